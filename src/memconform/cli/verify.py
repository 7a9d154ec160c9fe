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


def _many(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{help} Repeatable.")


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
    type_field: Annotated[str | None, _field("its type, such as user or assistant")] = None,
    timestamp_field: Annotated[str | None, _field("its entry's time")] = None,
    tools_field: Annotated[str | None, _field("the names of the tools that it calls")] = None,
    label_field: Annotated[str | None, _field("its label")] = None,
    copy_field: Annotated[str | None, _field("the name of the copy that it is from")] = None,
    sha256_field: Annotated[str | None, _field("that copy's hash")] = None,
    order_field: Annotated[str | None, _field("the number or time that puts it in order")] = None,
    unordered: Annotated[
        bool, typer.Option("--unordered", help="The order in which the rows are listed means nothing.")
    ] = False,
    type_name: Annotated[
        list[str] | None, _many("TYPE=NAME", "The import's word for a type: user=human.")
    ] = None,
    ignore: Annotated[
        list[str] | None, _many("WHAT", "Leave this unchecked, as a question proposes.")
    ] = None,
    ignore_field: Annotated[list[str] | None, _many("FIELD", "Do not read this field of the import.")] = None,
    ignore_source: Annotated[list[str] | None, _many("SOURCE", "Leave this session unchecked.")] = None,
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
    """Check that an import holds all that survives of each session, once, whole and in order."""
    from memconform.imports.accepted import read_accepted
    from memconform.imports.copies import raws_in_folder
    from memconform.imports.reading import read_import
    from memconform.imports.result import some_sources
    from memconform.imports.spec import ImportSpec
    from memconform.imports.verify import verify as verify_import
    from memconform.parity.reports.answers import flags_of, for_shell
    from memconform.source_audit.state_file import open_state
    from memconform_suite.reports.questions import QuestionList

    record = open_state(state).record().sources
    reasons = read_accepted(accepted) if accepted else {}
    fields = {
        "source": source_field,
        "uuid": uuid_field,
        "text": text_field,
        "type": type_field,
        "timestamp": timestamp_field,
        "tools": tools_field,
        "label": label_field,
        "copy": copy_field,
        "sha256": sha256_field,
        "order": order_field,
    }
    set_aside = (ignore or (), ignore_field or (), ignore_source or ())
    spec = ImportSpec(imported, fields, unordered, allow_outside, null, *set_aside, type_name or ())
    with showing_progress(sys.stderr) as progress:
        raws = raws_in_folder(transcripts, progress, allow_outside=allow_outside) if transcripts else {}
        found = verify_import(read_import(spec, record, raws, progress), raws, reasons)
    losses = {held.classification["source"] for held in record if not held.is_intact}.union(found.accepted)
    if unused := [source for source in reasons if source not in losses]:
        warn(f"accepted, but not lost: {some_sources(unused)}")
    items = [(question, for_shell(flags)) for question, flags in found.questions]
    together = for_shell(flags_of(found.questions)) if sum(bool(flags) for _, flags in items) > 1 else ""
    asked = QuestionList(items, "add", together, "add").paragraphs()
    show(found.lines(_MOST_FAULTS, [line for paragraph in asked for line in paragraph]), json)
    Reports(json).finish(passed=found.passed, undecided=found.status == "undecided", json=found.to_json)
