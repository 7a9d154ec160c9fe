"""Dumps and symfonic's live tables as one side of a migration, with all their fields."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memconform.compat import entry_field
from memconform.rows.findings import ReadFindings, are_two_tables
from memconform.rows.formats import DECLARED
from memconform.rows.inputs import is_database, read_inputs
from memconform.rows.nested import NestedSource
from memconform.rows.normalizer import RowNormalizer
from memconform.rows.reader import RowReader
from memconform.rows.reconcile import row_id
from memconform.rows.text import STDIN
from memconform.stores.row import LegacyScope, Row
from memconform.stores.source import Source, StoredRow
from memconform.stores.sql.format import TABLE
from memconform.stores.symfonic import format as symfonic


class DumpSource(Source):
    """Uses only the mapping's format and word for null. Rows of no known format are a table's."""

    def __init__(self, reader: RowReader) -> None:
        self.sources, self.mapping = reader.sources, reader.mapping
        self.name = name_of_dumps(self.sources)
        self.identities = frozenset().union(
            *(_identities(name, self.mapping.format) for name in self.sources)
        )
        self.layout = DECLARED[self.mapping.format or TABLE.name].layout
        self._counts = Counter[tuple[str, str]]()

    def are_two_tables(self, one: str, other: str) -> bool:
        return are_two_tables(self._counts, one, other)

    def rows(self) -> Iterator[StoredRow]:
        self._counts.clear()
        findings, normalizer = ReadFindings(self._counts), RowNormalizer(self.mapping)
        inputs = read_inputs(self.sources, self.mapping, findings, for_admission=False)
        rows = (normalizer.row(source, *found) for source, recognised in inputs for found in recognised)
        count = 0
        for row in normalizer.unpacked(rows):
            self.layout, count = normalizer.layout or self.layout, count + 1  # some read it with each row
            yield row
        self.layout = replace(
            normalizer.final_layout(self.layout),
            is_untyped=bool(findings.csv_files),
            binary_columns=tuple(sorted(findings.binary_columns)),
        )
        self.typed_files = frozenset(self.sources) - findings.csv_files if findings.csv_files else frozenset()
        self.doubts, self.companions = findings.warnings, [*findings.companions, *normalizer.companions]
        self.disagreements, self.empty_documents = normalizer.disagreements, normalizer.empty_documents
        if findings.counted and findings.counted == count:
            self.counted = findings.counted


def dump_source(reader: RowReader) -> Source:
    """Open the dumps. With `rows_at`, the rows and the format are those inside the documents."""
    if not reader.mapping.has_places:
        return DumpSource(reader)
    documents = RowReader(*reader.sources, mapping=replace(reader.mapping, format=TABLE.name))
    return NestedSource(DumpSource(documents), reader.mapping)


def name_of_dumps(sources: Iterable[str]) -> str:
    return ", ".join(map(_printable_name, sources))


def _printable_name(source: str) -> str:
    if not is_database(source):
        return source
    from memconform.postgres import name_of_database  # loads the driver

    return name_of_database(source)


def _identities(source: str, format: str | None) -> set[str]:
    if is_database(source):
        from memconform.stores.symfonic.tables import table_identities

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
    if isinstance(row.place, LegacyScope):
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
