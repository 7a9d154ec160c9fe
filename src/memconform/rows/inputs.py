"""Opening each of one side's files and databases, and giving its rows with their formats."""

from collections.abc import Iterable, Iterator, Sequence

from memconform.base.errors import InputError
from memconform.rows.csv_rows import csv_rows
from memconform.rows.findings import ReadFindings
from memconform.rows.formats import DECLARED
from memconform.rows.json_cursor import JsonCursor
from memconform.rows.json_rows import json_rows
from memconform.rows.mapping import RowMapping
from memconform.rows.pages import refuse_partial
from memconform.rows.recognition import RecognisedRow, recognise_entries, recognise_stored
from memconform.rows.text import is_parquet, open_text
from memconform.stores.row import ParsedRow
from memconform.stores.symfonic import format as symfonic
from memconform.stores.symfonic.warnings import DumpWarnings

NO_ROWS = "this file holds no rows, as after a dump that failed. If its table is empty, leave it out."


def is_database(source: str) -> bool:
    """Anything like a URL or a libpq string counts, so that its password is never shown as a file's name."""
    return "://" in source or any(f" {word}=" in f" {source}" for word in ("password", "dbname", "host"))


def read_inputs(
    sources: Sequence[str], mapping: RowMapping, findings: ReadFindings, *, for_admission: bool
) -> Iterator[tuple[str, Iterator[RecognisedRow]]]:
    """Each file's or table's name and rows. Raises at the end if they are only some pages of an export."""
    named = DECLARED[mapping.format] if mapping.format else None
    recognise = recognise_entries if for_admission else recognise_stored
    for source in sources:
        if is_database(source):
            from memconform.stores.symfonic.tables import live_tables  # loads the driver

            tables = live_tables(source, mapping.format, findings.companions, with_vectors=not for_admission)
            before = findings.counts.total()
            for table, rows in tables:
                yield table, _tallied(recognise(rows, named, table), table, findings)
            findings.counted += findings.counts.total() - before
        elif not source:
            raise InputError("the name of a file of rows is empty; is a variable unset?")
        else:
            rows = _file(source, mapping, findings, for_admission)
            yield source, _tallied(recognise(rows, named, source), source, findings)
            if all(name != source for name, _ in findings.counts):
                findings.warnings.append(f"{source}: {NO_ROWS}")
    refuse_partial(findings.pages)
    findings.counted += sum(len(page.keys) for page in findings.pages if page.total is not None)


def _file(name: str, mapping: RowMapping, findings: ReadFindings, for_admission: bool) -> Iterator[ParsedRow]:
    if is_parquet(name):
        from memconform.rows.parquet import parquet_rows  # loads DuckDB

        yield from parquet_rows(name, findings.binary_columns)
        return
    with open_text(name) as (stream, is_json):
        if is_json:
            yield from json_rows(JsonCursor(stream, name), findings, mapping.rows_at)
        else:
            findings.csv_files.add(name)
            yield from csv_rows(stream, name, mapping, any_header=not for_admission)


def _tallied(rows: Iterable[RecognisedRow], source: str, findings: ReadFindings) -> Iterator[RecognisedRow]:
    signs, counts = DumpWarnings(), findings.counts
    for found in rows:
        row, format = found
        counts[source, format.name] += 1
        if format.layout is symfonic.LAYOUT and isinstance(row.value, dict):
            signs.notice(row.format or format.name, row.value)
        yield found
    findings.warnings += [f"{source}: {warning}" for warning in signs.warnings()]
