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
from memconform.cli.adapter_options import (
    HtmlOption,
    JunitOption,
    end_cleanly_on_signals,
    require_distinct_reports,
)
from memconform.cli.output import FAILED, JsonOption, people_stream, write_json, write_report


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
) -> None:
    """Run conformance, parity, audit and snapshots to one verdict."""
    require_distinct_reports(json, junit, html)
    if demo and config is not None:
        raise InputError("give either CONFIG or --demo, not both")
    from memconform.gate.reports.ci import gate_annotations, gate_junit, gate_summary
    from memconform.gate.reports.html import gate_page
    from memconform.gate.reports.terminal import print_verdict
    from memconform.gate.run import run_gate
    from memconform_suite.reports.github import report_to_github

    end_cleanly_on_signals()
    with _located(config, demo) as path:
        verdict = run_gate(path, _watching)
    stream = people_stream(json, junit, html)
    print(file=sys.stderr, flush=True)
    print_verdict(verdict, stream)
    if json is not None:
        write_json(json, verdict.to_json())
    if junit is not None:
        write_report(junit, gate_junit(verdict))
    if html is not None:
        write_report(html, gate_page(verdict))
    report_to_github(gate_annotations(verdict), gate_summary(verdict), stream)
    if not verdict.passed:
        raise typer.Exit(FAILED)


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
