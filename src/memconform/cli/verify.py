"""`memconform audit verify`: hold an import to the audit's record."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from memconform.base.progress import showing_progress
from memconform.cli.audit_shared import StateArgument
from memconform.cli.output import JsonOption, Reports, show, warn
from memconform.cli.row_options import NullOption
from memconform.cli.scan import AllowOutsideOption

_MOST_FAULTS = 20  # of each kind, in the terminal


def _field(what: str) -> Any:
    return typer.Option(metavar="FIELD", help=f"Where a row has {what}.")


def register(app: typer.Typer) -> None:
    app.command()(verify)


def verify(
    state: StateArgument,
    imported: Annotated[
        list[str],
        typer.Argument(
            metavar="IMPORTED...",
            help="A folder of transcripts; or rows: files, a store's path or URL, or FILE.py:NAME.",
        ),
    ],
    source_field: Annotated[str | None, _field("its session's name, such as namespace.1")] = None,
    uuid_field: Annotated[str | None, _field("its entry's uuid")] = None,
    text_field: Annotated[str | None, _field("its text, such as value.content")] = None,
    label_field: Annotated[str | None, _field("its label")] = None,
    order_field: Annotated[str | None, _field("the number or time that puts it in order")] = None,
    unordered: Annotated[
        bool, typer.Option("--unordered", help="The order in which the rows are listed means nothing.")
    ] = False,
    null: NullOption = None,
    transcripts: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The audited transcripts, to tell a fault more exactly. Optional."),
    ] = None,
    accepted: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Sources whose loss is accepted, with reasons.")
    ] = None,
    allow_outside: AllowOutsideOption = False,
    json: JsonOption = None,
) -> None:
    """Check that an import holds every certified entry once, whole and in order."""
    from memconform.imports.accepted import read_accepted
    from memconform.imports.copies import raws_in_folder
    from memconform.imports.reading import ImportSpec, read_import
    from memconform.imports.result import some_sources
    from memconform.imports.verify import verify as verify_import
    from memconform.source_audit.state_file import open_state

    record = open_state(state).record().sources
    reasons = read_accepted(accepted) if accepted else {}
    fields = {
        "source": source_field,
        "uuid": uuid_field,
        "text": text_field,
        "label": label_field,
        "order": order_field,
    }
    with showing_progress(sys.stderr) as progress:
        raws = raws_in_folder(transcripts, progress, allow_outside=allow_outside) if transcripts else {}
        spec = ImportSpec(imported, fields, unordered, allow_outside, null)
        found = verify_import(read_import(spec, record, progress), raws, reasons)
    losses = {held.classification["source"] for held in record if not held.is_intact}.union(found.accepted)
    if unused := [source for source in reasons if source not in losses]:
        warn(f"accepted, but not lost: {some_sources(unused)}")
    show(found.lines(_MOST_FAULTS), json)
    Reports(json).finish(passed=found.passed, json=found.to_json)
