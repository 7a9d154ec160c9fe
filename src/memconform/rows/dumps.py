"""Dumps and symfonic's live tables as one side of a migration, with all their fields."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memconform.admission import UNIDENTIFIED
from memconform.base.errors import InputError
from memconform.compat import entry_field
from memconform.rows.findings import Findings
from memconform.rows.formats import DECLARED, symfonic
from memconform.rows.formats.declaration import Fields, Format
from memconform.rows.formats.tables import TABLE
from memconform.rows.inputs import is_database, read_inputs
from memconform.rows.limits import Misread, bad_row
from memconform.rows.reader import RowReader
from memconform.rows.reconcile import Located, row_id
from memconform.rows.row import MEM0, Parsed, Row, Stored
from memconform.rows.source import Source, StoredRow
from memconform.rows.text import STDIN
from memconform.rows.vectors import VECTOR_FIELDS, take_vector


class DumpSource(Source):
    """Of the reader's mapping, only the format and the word for null apply. Unknown rows are a table's."""

    def __init__(self, reader: RowReader) -> None:
        self._sources, self._mapping = reader.sources, reader.mapping
        self._named = {field.partition(".")[0] for field in self._mapping.named_fields}
        self.name = ", ".join(map(_printable_name, self._sources))
        self.identities = frozenset().union(
            *(_identities(name, self._mapping.format) for name in self._sources)
        )
        self.layout = DECLARED[self._mapping.format or TABLE.name].layout
        self.disagreements: list[Located] = []  # between symfonic's scope_path column and its JSON copy

    def rows(self) -> Iterator[StoredRow]:
        findings, has_vectors = Findings(), False
        layout, first = None, ""
        for source, rows in read_inputs(self._sources, self._mapping, findings, for_admission=False):
            for row, format in rows:
                if format.layout is not layout:
                    if layout:
                        raise _two_layouts(first, format, source, row.line)
                    layout, first = format.layout, f"{source}, line {row.line} is a {format.layout.name} row"
                    self.layout = layout
                value, vector = row.value, None
                if type(value) is not dict:
                    yield _junk(format, source, row.line)
                    continue
                if not VECTOR_FIELDS.isdisjoint(value):
                    has_column, vector = take_vector(value)
                    has_vectors |= has_column
                try:
                    fields, hidden, disagreement = format.spell(value)
                except Misread as cause:
                    raise bad_row(source, row.line, str(cause)) from None
                if disagreement:
                    id = str(value.get("id") or UNIDENTIFIED)
                    self.disagreements.append(Located(id, disagreement, source, row.line))
                if self._named and format.name == MEM0:
                    fields = self._as_named(row, fields)
                yield StoredRow(source, row.line, fields, vector, hidden)
        self.layout = replace(self.layout, has_vectors=has_vectors, is_untyped=findings.has_csv)
        self.doubts, self.unread = findings.warnings, findings.unread
        if findings.counted and findings.counted == findings.counts.total():
            self.counted = findings.counted

    def _as_named(self, row: Parsed, fields: Fields) -> Fields:
        """An option may name a field as the file has it, such as `session_id`. Then the row stays so."""
        for value in (row.value, row.packed or {}):
            if any(name in value and name not in fields for name in self._named):
                return {name: cell for name, cell in value.items() if name not in VECTOR_FIELDS}
        return fields


def _two_layouts(first: str, format: Format, source: str, line: int) -> InputError:
    return InputError(
        f"one side holds rows of two kinds of store: {first}, but {source}, line {line} is a "
        f"{format.layout.name} row. Compare them apart, or name the format if they are of one kind"
    )


def _junk(format: Format, source: str, line: int) -> StoredRow:
    """symfonic served such an entry to nobody. No other store can hold one, so there it is a bad dump."""
    if format.layout is not symfonic.LAYOUT:
        raise bad_row(source, line, "this row is not an object with named fields")
    return StoredRow(source, line, {"id": None, "text": None, "layer": "semantic", "scope": None})


def _printable_name(source: str) -> str:
    if not is_database(source):
        return source
    from memconform.postgres import name_of_database  # loads the driver

    return name_of_database(source)


def _identities(source: str, format: str | None) -> set[str]:
    if is_database(source):
        from memconform.rows.postgres import table_identities

        return table_identities(source, format)
    with suppress(OSError, ValueError):  # reading it will say why
        return {file_identity(os.fstat(sys.stdin.fileno()) if source == STDIN else Path(source).stat())}
    return set()


def file_identity(status: os.stat_result) -> str:
    return f"file:{status.st_dev}:{status.st_ino}"


def stored_row(row: Row) -> StoredRow:
    """A legacy entry's id, text, layer and scope. Who sees it is the suite's to say, never admission's."""
    entry = row.entry if isinstance(row.entry, dict) else {}
    record_id = entry_field(entry.get("metadata"), "record_id")
    if isinstance(row.place, Stored):
        scope = symfonic.scope_of(row.place.tenant_id, row.place.path)
    else:
        scope = None if row.place is None else [list(level) for level in row.place]
    fields = {
        "id": str(record_id) if record_id else row_id(row),
        "text": entry.get("content"),
        "layer": str(entry.get("layer") or "semantic"),
        "scope": scope,
    }
    return StoredRow(row.source, row.line, fields, hidden=row.hidden)
