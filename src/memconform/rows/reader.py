"""Reading rows from files and databases."""

from collections import Counter
from collections.abc import Iterable, Iterator
from os import PathLike, fspath

from memconform.base.errors import InputError
from memconform.rows.csv_rows import csv_rows
from memconform.rows.formats import detect, translate
from memconform.rows.json_cursor import JsonCursor
from memconform.rows.json_rows import Parsed, json_rows
from memconform.rows.mapping import RowMapping
from memconform.rows.row import ENTRIES, FORMATS, LANGGRAPH, MEM0, Row
from memconform.rows.text import open_text
from memconform.rows.warnings import NO_ROWS, Signs

_NAMES_AN_ID = frozenset({"id", "key", "record_id"})


def is_database(source: str) -> bool:
    """Anything like a URL or a libpq string counts, so that its password is never shown as a file's name."""
    return "://" in source or any(f" {word}=" in f" {source}" for word in ("password", "dbname", "host"))


class RowReader:
    """The rows of files (`-` is stdin) and Postgres URLs, in order. Iterate, then ask what it noticed."""

    def __init__(self, *sources: str | PathLike[str], mapping: RowMapping | None = None) -> None:
        self._sources = [fspath(source) for source in sources]
        self._mapping = mapping or RowMapping()
        self.counts: Counter[tuple[str, str]] = Counter()  # by source and format
        self.warnings: list[str] = []

    @property
    def mappings(self) -> list[str]:
        """How scopes were made for the formats that have none."""
        formats = {format for _, format in self.counts}
        return [f"{name} ({self._mapping.describe(name)})" for name in (MEM0, LANGGRAPH) if name in formats]

    def __iter__(self) -> Iterator[Row]:
        self.counts.clear()
        self.warnings.clear()
        for source in self._sources:
            if is_database(source):
                from memconform.rows.postgres import live_tables  # loads the driver

                for table, found in live_tables(source, self._mapping.format):
                    yield from self._rows(table, found)
            elif not source:
                raise InputError("the name of a file of rows is empty; is a variable unset?")
            else:
                yield from self._rows(source, self._file(source))
                if all(name != source for name, _ in self.counts):
                    self.warnings.append(f"{source}: {NO_ROWS}")
        if self._mapping.overrides and self.counts and not self.mappings:
            raise InputError(
                "levels, id field and text field apply to mem0 and LangGraph rows; these are neither"
            )

    def _file(self, name: str) -> Iterator[Parsed]:
        with open_text(name) as (stream, is_json):
            yield from (
                json_rows(JsonCursor(stream, name)) if is_json else csv_rows(stream, name, self._is_header)
            )

    def _is_header(self, names: list[str]) -> bool:
        if self._mapping.format:
            return not _NAMES_AN_ID.isdisjoint(names) or self._mapping.id_field in names
        return detect(names) is not None

    def _rows(self, source: str, found: Iterable[Parsed]) -> Iterator[Row]:
        """Each row is judged by its own fields, so that dumps of both tables may share a file."""
        signs, named = Signs(), self._mapping.format
        format, is_known, has_rows = named or ENTRIES, False, False
        for line, value, told in found:
            has_rows = True
            if isinstance(value, dict):
                detected = told or detect(value)
                format = named or detected or format  # a row that lacks its text is like the one before
                is_known = is_known or bool(named or detected) or "tenant_id" in value
                signs.notice(told or format, value)
            self.counts[source, format] += 1
            yield translate(format, value, self._mapping, source, line)
        if has_rows and not is_known:
            raise InputError(f"{source}: no row has the fields of a known format ({', '.join(FORMATS)})")
        self.warnings += [f"{source}: {warning}" for warning in signs.warnings()]
