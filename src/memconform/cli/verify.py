"""`memconform audit verify`: hold an import to the audit's record."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from memconform.base.progress import showing_progress
from memconform.cli.audit_shared import StateArgument
from memconform.cli.help_groups import grouped_help
from memconform.cli.output import JsonOption, Reports, show, warn
from memconform.cli.row_options import NullOption
from memconform.cli.scan import AllowOutsideOption

_MOST_FAULTS = 20  # of each kind, in the terminal
_HELP_GROUPS = {
    "Name the import's fields, if they are not found": "--source-field --uuid-field --text-field "
    "--type-field --timestamp-field --tools-field --label-field --copy-field --sha256-field --order-field",
    "Say how to read the import": "--type-name --unordered --null --allow-outside",
    "Answer questions, and accept losses": "--ignore --ignore-field --ignore-source --accepted",
    "Get more detail": "--transcripts --json",
}


def _field(what: str) -> Any:
    return typer.Option(metavar="FIELD", help=f"The field with {what}.")


def _many(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{help} Repeatable.")


def register(app: typer.Typer) -> None:
    app.command(cls=grouped_help(_HELP_GROUPS))(verify)


def verify(
    state: StateArgument,
    imported: Annotated[
        list[str],
        typer.Argument(
            metavar="IMPORTED...",
            help="What your importer wrote: files of rows, a store's path or URL, a function that returns "
            "the store (FILE.py:NAME), or a folder of copied transcripts.",
        ),
    ],
    source_field: Annotated[str | None, _field("the session's name, such as namespace.1")] = None,
    uuid_field: Annotated[str | None, _field("the message's uuid")] = None,
    text_field: Annotated[str | None, _field("the text, such as value.content")] = None,
    type_field: Annotated[str | None, _field("the type, such as user or assistant")] = None,
    timestamp_field: Annotated[str | None, _field("the message's time")] = None,
    tools_field: Annotated[str | None, _field("the names of the tools that the message calls")] = None,
    label_field: Annotated[str | None, _field("the label, such as lossless")] = None,
    copy_field: Annotated[str | None, _field("the name of the copy that the row came from")] = None,
    sha256_field: Annotated[str | None, _field("the hash of that copy")] = None,
    order_field: Annotated[str | None, _field("the number or time by which the messages are sorted")] = None,
    unordered: Annotated[
        bool,
        typer.Option(
            "--unordered", help="Do not take the order of a file's rows for the order of the messages."
        ),
    ] = False,
    type_name: Annotated[
        list[str] | None, _many("TYPE=NAME", "Your name for a type, as in user=human.")
    ] = None,
    ignore: Annotated[
        list[str] | None,
        _many("WHAT", "Do not check this, such as tools or order. A question gives the word."),
    ] = None,
    ignore_field: Annotated[list[str] | None, _many("FIELD", "Do not read this field of the import.")] = None,
    ignore_source: Annotated[list[str] | None, _many("SOURCE", "Do not check this session.")] = None,
    null: NullOption = None,
    transcripts: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The audited transcripts. With them, a fault says whether a text was cut or changed.",
        ),
    ] = None,
    accepted: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A file that lists the sessions whose loss you accept, with reasons."
        ),
    ] = None,
    allow_outside: AllowOutsideOption = False,
    json: JsonOption = None,
) -> None:
    """Check that an import has every message once, whole and in order.

    The import is compared with the hashes in STATE, so the old stores are not needed.

    The exit code is 0 if the import is verified, 1 if it has a fault, and 2 if there are questions or an
    error. Each question comes with the options that answer it.
    """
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
