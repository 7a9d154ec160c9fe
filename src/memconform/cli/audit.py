"""`memconform audit run|certify|report`, and `python -m memconform.source_audit`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from memconform.base.errors import InputError
from memconform.cli import export, scan, verify
from memconform.cli.audit_shared import (
    EvidenceOption,
    JobsOption,
    PreviewCharsOption,
    PreviewEntriesOption,
    SchedulerOption,
    StateArgument,
    VectorCharsOption,
    given_caps,
    refusals_exit,
    run_and_show,
)
from memconform.cli.certificates import certify_all
from memconform.cli.output import JsonOption, show, warn, write_json
from memconform.cli.report_files import STDOUT, is_stdout
from memconform.cli.running import running

_FOR_PROGRAMS = object()  # the context's `obj` under `python -m`, where the only output is JSON


def run(
    context: typer.Context,
    state: StateArgument,
    observations: Annotated[
        Path,
        typer.Argument(
            metavar="OBSERVATIONS", help="A JSON array; each raw is a path relative to this file."
        ),
    ],
    revision: Annotated[
        int, typer.Argument(metavar="REVISION", help="Must be above the record's if anything changes.")
    ],
    json: JsonOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    evidence: EvidenceOption = None,
    preview_chars: PreviewCharsOption = None,
    preview_entries: PreviewEntriesOption = None,
    vector_chars: VectorCharsOption = None,
    allow_outside: Annotated[
        bool, typer.Option("--allow-outside", help="Follow raw paths that leave the list's folder.")
    ] = False,
) -> None:
    """Audit a list of observations into the record."""
    from memconform.source_audit.observation_list import read_observations

    with refusals_exit():
        listed = read_observations(observations, allow_outside=allow_outside, warn=warn)
    if not listed:
        raise InputError(f"{observations} lists no observation, so nothing was audited")
    run_and_show(
        state,
        listed,
        revision,
        caps=given_caps(preview_chars, preview_entries, vector_chars),
        jobs=jobs,
        scheduler=scheduler,
        evidence=evidence,
        json=_destination(context, json),
        total=len(listed),
        summary=context.obj is not _FOR_PROGRAMS,
    )


def certify(
    context: typer.Context,
    state: StateArgument,
    source: Annotated[str | None, typer.Argument(metavar="SOURCE", help="The session's name.")] = None,
    json: JsonOption = None,
    every: Annotated[bool, typer.Option("--all", help="Every source; exits 1 if any is refused.")] = False,
) -> None:
    """Certify one source as lossless, or say why not."""
    from memconform.source_audit.state_file import open_state

    if every == (source is not None):
        raise InputError("give either SOURCE or --all")
    if source is None:
        certify_all(open_state(state), _destination(context, json))
        return
    with refusals_exit():
        audit = open_state(state)
        certificate = audit.certify(source)
    if context.obj is not _FOR_PROGRAMS:
        notes = [f"note: {note}" for note in audit.notes(source)]
        show([f"{source} is lossless; its raw has SHA-256 {certificate['raw_sha256']}", *notes], json)
    write_json(_destination(context, json), certificate)


def report(context: typer.Context, state: StateArgument, json: JsonOption = None) -> None:
    """Show what survives of every source."""
    from memconform.cli.audit_text import report_lines
    from memconform.source_audit.state_file import open_state

    found = open_state(state).report()
    destination = _destination(context, json)
    if not is_stdout(destination):
        show(report_lines(found), json)
    write_json(destination, found)


def _destination(context: typer.Context, json: str | None) -> str | None:
    return STDOUT if json is None and context.obj is _FOR_PROGRAMS else json


def _audit_app() -> typer.Typer:
    app = typer.Typer(
        help="Find what survives of each legacy session, and certify those that are whole.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for command in (run, certify, report):
        app.command()(command)
    return app


def register(app: typer.Typer) -> None:
    audit_app = _audit_app()
    for command in (scan, export, verify):
        command.register(audit_app)
    app.add_typer(audit_app, name="audit")


def main() -> None:
    with running(sys.argv[1:]):
        _audit_app()(prog_name="python -m memconform.source_audit", obj=_FOR_PROGRAMS)
