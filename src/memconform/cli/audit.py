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
            metavar="OBSERVATIONS",
            help="A JSON array with one object for each session. Paths in it are relative to this file.",
        ),
    ],
    revision: Annotated[
        int,
        typer.Argument(
            metavar="REVISION",
            help="The number of this run. To change STATE, it must be higher than the last one.",
        ),
    ],
    json: JsonOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    evidence: EvidenceOption = None,
    preview_chars: PreviewCharsOption = None,
    preview_entries: PreviewEntriesOption = None,
    vector_chars: VectorCharsOption = None,
    allow_outside: Annotated[
        bool,
        typer.Option(
            "--allow-outside", help="Also read transcripts that are outside the folder of OBSERVATIONS."
        ),
    ] = False,
) -> None:
    """Audit the sessions that a JSON file lists.

    The results are saved in STATE, which is created if it does not exist. Finding a loss is not a failure:
    the exit code is 1 only if the audit refuses the input, as it does an old REVISION.
    """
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
    every: Annotated[
        bool, typer.Option("--all", help="Certify every session, and exit 1 if any is not lossless.")
    ] = False,
) -> None:
    """Certify a session as lossless, or say why it is not.

    A certificate has the SHA-256 of the transcript that was audited. The exit code is 1 if there is none.
    """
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
        show([f"{source} is lossless; its transcript has SHA-256 {certificate['raw_sha256']}", *notes], json)
    write_json(_destination(context, json), certificate)


def report(context: typer.Context, state: StateArgument, json: JsonOption = None) -> None:
    """Show which copies of each session exist, and what they lost."""
    from memconform.cli.audit_text import report_lines
    from memconform.source_audit.state_file import open_state

    found = open_state(state).report()
    destination = _destination(context, json)
    if not is_stdout(destination):
        show(report_lines(found), json)
    write_json(destination, found)


def _destination(context: typer.Context, json: str | None) -> str | None:
    return STDOUT if json is None and context.obj is _FOR_PROGRAMS else json


def _new_app() -> typer.Typer:
    return typer.Typer(
        help="Audit chat transcripts, export them, and verify the import.\n\n"
        "The usual order is `scan`, `export`, your own importer, and then `verify`. "
        "In the output, a source is one session, and its raw is its transcript file.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def _with_record_commands(app: typer.Typer) -> typer.Typer:
    for command in (report, certify, run):
        app.command()(command)
    return app


def register(app: typer.Typer) -> None:
    audit_app = _new_app()
    for command in (scan, export, verify):
        command.register(audit_app)
    app.add_typer(_with_record_commands(audit_app), name="audit")


def main() -> None:
    with running(sys.argv[1:]):
        _with_record_commands(_new_app())(prog_name="python -m memconform.source_audit", obj=_FOR_PROGRAMS)
