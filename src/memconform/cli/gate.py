"""`memconform gate`: conformance, parity, audit and snapshots, to one verdict."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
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
            help="A file or its folder. By default memconform.toml, or [tool.memconform] in pyproject.toml.",
        ),
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Run on the bundled corpus; needs no server.")] = False,
    json: JsonOption = None,
    junit: JunitOption = None,
    html: HtmlOption = None,
    _show_values: ShowValuesOption = False,
) -> None:
    """Run conformance, parity, audit and snapshots to one verdict."""
    if demo and config is not None:
        raise InputError("give either CONFIG or --demo, not both")
    from memconform.gate.reports.ci import gate_annotations, gate_junit, gate_summary
    from memconform.gate.reports.html import gate_page
    from memconform.gate.reports.terminal import print_verdict
    from memconform.gate.run import run_gate

    with _located(config, demo) as path:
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


@contextmanager
def _located(config: Path | None, demo: bool) -> Iterator[Path]:
    from memconform.gate.bundled import demo_corpus
    from memconform.gate.config import find_config

    if not demo:
        yield find_config(config)
        return
    # A copy, since a check leaves caches in its folder, and the package may be read-only.
    with tempfile.TemporaryDirectory(prefix="memconform-demo-") as scratch:
        for file in filter(Path.is_file, demo_corpus().rglob("*")):
            copy = scratch / file.relative_to(demo_corpus())
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        yield find_config(Path(scratch))
