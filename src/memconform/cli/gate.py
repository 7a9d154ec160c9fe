"""`memconform gate`: conformance, parity, audit and snapshots, to one verdict."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from memconform.base.errors import InputError
from memconform.base.progress import Progress, showing_progress
from memconform.cli.configured_inputs import declare_configured_inputs
from memconform.cli.output import HtmlOption, JsonOption, JunitOption, Reports, ShowValuesOption


def register(app: typer.Typer) -> None:
    app.command()(gate)


def gate(
    config: Annotated[
        Path | None,
        typer.Argument(
            metavar="[CONFIG]",
            help="The config file, or its folder. The default is memconform.toml in the current folder, "
            "or else [tool.memconform] in pyproject.toml.",
        ),
    ] = None,
    demo: Annotated[
        bool, typer.Option("--demo", help="Check the bundled corpus. This needs no config and no server.")
    ] = False,
    json: JsonOption = None,
    junit: JunitOption = None,
    html: HtmlOption = None,
    _show_values: ShowValuesOption = False,
) -> None:
    """Run the checks in a config file, and give one verdict.

    Each of the tables [conformance], [parity], [audit], [verify] and [snapshots] turns one check on.

    The exit code is 0 if the gate passed, 1 if it failed, and 2 if it has questions or met an error.
    """
    if demo and config is not None:
        raise InputError("give either CONFIG or --demo, not both")
    from memconform.gate.bundled import demo_config
    from memconform.gate.config import find_config
    from memconform.gate.reports.ci import gate_annotations, gate_junit, gate_summary
    from memconform.gate.reports.html import gate_page
    from memconform.gate.reports.terminal import print_verdict
    from memconform.gate.run import run_gate

    with demo_config() if demo else nullcontext(find_config(config)) as path:
        declare_configured_inputs(path)
        verdict = run_gate(path, _watching)
    reports = Reports(json, junit, html)
    print(file=sys.stderr, flush=True)
    print_verdict(verdict, reports.people_stream)
    reports.finish(
        passed=verdict.passed,
        undecided=verdict.status == "undecided",
        json=verdict.to_json,
        junit=lambda: gate_junit(verdict),
        html=lambda: gate_page(verdict),
        github=(gate_annotations(verdict), gate_summary(verdict)),
    )


@contextmanager
def _watching(part: str) -> Iterator[Progress]:
    print(f"Checking {part} ...", file=sys.stderr, flush=True)
    with showing_progress(sys.stderr) as progress:
        yield progress
