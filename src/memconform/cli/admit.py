"""`memconform admit`: what strict admission makes of a store's rows."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import typer

from memconform.base.errors import InputError
from memconform.base.spool import Spool
from memconform.cli.output import JsonOption, show, warn
from memconform.cli.report_files import write_report
from memconform.cli.row_options import (
    FormatOption,
    IdFieldOption,
    LevelsOption,
    NullOption,
    RowsArgument,
    TextFieldOption,
    row_mapping,
)

if TYPE_CHECKING:
    from memconform.rows import RowReader
    from memconform.stores.source import Located


def register(app: typer.Typer) -> None:
    app.command()(admit)


def admit(
    rows: RowsArgument,
    format: FormatOption = None,
    levels: LevelsOption = None,
    id_field: IdFieldOption = None,
    text_field: TextFieldOption = None,
    null: NullOption = None,
    json_file: JsonOption = None,
) -> None:
    """Show which legacy rows a migration would keep, and why not the rest.

    The rows go through the reference's strict admission, which excludes a row if its owner is not certain.
    With --json, the admitted records are written too, with their text. Excluded rows are not a failure.
    """
    from memconform.rows import RowReader
    from memconform.rows.reconcile import admit_row, located
    from memconform.stores.source import Located

    reader = RowReader(*rows, mapping=row_mapping(format, levels, id_field, text_field, null))
    admitted, records, excluded, disagreements = 0, Spool[str](), Spool[Located](), Spool[Located]()
    for row in reader:
        outcome = admit_row(row)
        if isinstance(outcome, Located):
            excluded.append(outcome)
        else:
            admitted += 1
            if json_file is not None:
                records.append(json.dumps(outcome.to_json()))
        if row.disagreement:
            disagreements.append(located(row, row.disagreement))
    if not reader.counts:
        raise InputError("the input holds no rows, so nothing was checked")

    if json_file is not None:
        lists: dict[str, Iterable[str]] = {
            "admitted": records,
            "excluded": (json.dumps(item._asdict()) for item in excluded),
            "disagreements": (json.dumps(item._asdict()) for item in disagreements),
        }
        if reader.warnings:  # so that a search of the log for the word finds only real ones
            lists["warnings"] = map(json.dumps, reader.warnings)
        write_report(json_file, _answer(reader.counts.total(), lists), private=True)
    show(_summary(reader, admitted, excluded, disagreements), json_file)
    for warning in reader.warnings:
        warn(warning)


def _answer(read: int, lists: dict[str, Iterable[str]]) -> Iterator[str]:
    """One item a line, so that a line number in `parity --after` points at a record."""
    from memconform.rows.envelopes import ADMISSION_FORMAT, ADMISSION_VERSION

    yield f'{{"format": "{ADMISSION_FORMAT}", "version": {ADMISSION_VERSION}, "read": {read}'
    for name, items in lists.items():
        yield f',\n "{name}": ['
        comma = ""
        for item in items:
            yield f"{comma}\n  {item}"
            comma = ","
        yield "\n ]" if comma else "]"
    yield "}\n"


def _summary(
    reader: "RowReader", admitted: int, excluded: Sequence["Located"], disagreements: Sequence["Located"]
) -> list[str]:
    from memconform.rows.reconcile import grouped_lines

    lines = [f"{source}: {count:,} read as {format}" for (source, format), count in reader.counts.items()]
    lines += [f"Mapping: {mapping}" for mapping in reader.mappings]
    lines += [f"Not read: {what}" for what in reader.unread]
    if excluded:
        lines += ["", "Excluded:", *grouped_lines(excluded)]
    if disagreements:
        lines += ["", "The scope_path column disagrees, and decides:", *grouped_lines(disagreements)]
    return [
        *lines,
        "",
        f"{reader.counts.total():,} read = {admitted:,} admitted + {len(excluded):,} excluded",
    ]
