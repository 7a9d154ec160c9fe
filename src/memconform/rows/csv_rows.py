"""Rows from CSV, as Postgres writes it and as spreadsheets save it again."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TextIO

from memconform.rows.cells import CellParser
from memconform.rows.csv_headers import LINES_BEFORE_HEADER, column_names, find_header
from memconform.rows.mapping import RowMapping
from memconform.rows.text import refuse_bad_bytes
from memconform.stores.limits import MAX_ROW_CHARS, bad_row, too_long
from memconform.stores.row import ParsedRow

_PSQL_FOOTER = re.compile(r"\(\d+ rows?\)")
_PSQL_RULER = re.compile(r"-+(\+-+)+\s*")


class CsvLines:
    """Feeds the CSV parser, and keeps the text of the row that it is reading."""

    def __init__(self, stream: TextIO, source: str) -> None:
        self._stream, self.source = stream, source
        self._ahead: deque[str] = deque()
        self.count = 0
        self.begin_row()

    def begin_row(self) -> None:
        self.row_line = self.count + 1
        self.of_row: list[str] = []
        self._room = MAX_ROW_CHARS

    def first(self) -> dict[int, str]:
        """The first lines that are not blank, by number. They will be read again."""
        found: dict[int, str] = {}
        for line in self:
            if line.strip():
                found[self.count] = line
            self.row_line = self.count + 1
            if len(found) > LINES_BEFORE_HEADER or self._room < MAX_ROW_CHARS // 2:
                break
        self._ahead, self.count = deque(self.of_row), 0
        self.begin_row()
        return found

    def __iter__(self) -> Iterator[str]:
        while line := self._ahead.popleft() if self._ahead else self._stream.readline(self._room + 1):
            self.count += 1
            self._room -= len(line)
            if self._room < 0:
                raise too_long(self.source, self.row_line)
            refuse_bad_bytes(line, self.source, self.count)
            self.of_row.append(line)
            yield line


class CsvDialect:
    """What a file's header shows, and how its cells become a row."""

    def __init__(
        self, lines: CsvLines, first: dict[int, str], mapping: RowMapping, *, any_header: bool
    ) -> None:
        """Reads `lines` up to the first row."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
        self._source = lines.source
        header = find_header(first, lines.source, mapping, any_header=any_header)
        self.header_line, self.names, self.delimiter, is_table = header
        deque(islice(lines, self.header_line), maxlen=0)
        self.cells = CellParser(lines.source, mapping.null, mapping.level_fields, is_table=is_table)
        below = csv.reader(
            (line for number, line in first.items() if number > self.header_line), delimiter=self.delimiter
        )
        for cells in [cells for cells in below if len(cells) == len(self.names)]:
            nulls = {"", mapping.null}
            self.cells.plain.update(
                name
                for name, cell in zip(self.names, cells, strict=True)
                if cell not in nulls and not cell.lstrip(' "').startswith("{")
            )
        self._plain_names = column_names(self.names)
        # Postgres quotes only what it must, so there `""` is an empty string and a bare gap is NULL.
        self._quotes_mean_text = '"' not in lines.of_row[-1]
        # Spaces are data, unless the header itself has one after each delimiter.
        self.is_spaced = lines.of_row[-1].count(f"{self.delimiter} ") >= len(self.names) - 1

    def row(self, lines: Iterable[str], line: int, text: list[str]) -> ParsedRow | None:
        """The next record of `lines`, unless it is no row. `text` holds its lines once it is read."""
        parser = csv.reader(lines, delimiter=self.delimiter, strict=True, skipinitialspace=self.is_spaced)
        try:
            cells, names = next(parser, []), self.names
        except csv.Error as error:
            raise bad_row(self._source, line, f"not CSV: {error}; check this row's quotes") from None
        if _holds_no_row(cells, self._plain_names):
            return None
        if len(cells) < len(names) or any(cells[len(names) :]):
            raise bad_row(self._source, line, _ragged(cells, names))
        row = self.cells.typed(dict(zip(names, cells, strict=False)), line)
        if self._quotes_mean_text and "scope_path" in row and not cells[column := names.index("scope_path")]:
            row["scope_path"] = "" if _is_quoted("".join(text), column, self.delimiter) else None
        return ParsedRow(line, row)


def csv_rows(stream: TextIO, source: str, mapping: RowMapping, *, any_header: bool) -> Iterator[ParsedRow]:
    lines = CsvLines(stream, source)
    if not (first := lines.first()):
        return
    dialect, remaining = CsvDialect(lines, first, mapping, any_header=any_header), iter(lines)
    while lines.of_row:
        lines.begin_row()
        if row := dialect.row(remaining, lines.row_line, lines.of_row):
            yield row


def _holds_no_row(cells: list[str], names: list[str]) -> bool:
    """Blank lines, psql's row count, and the header again where two dumps were joined."""
    if not any(cell.strip(" \t") for cell in cells):
        return True
    if len(cells) == 1:
        return bool(_PSQL_FOOTER.fullmatch(cells[0]))
    return column_names(cells[:1]) == names[:1] and column_names(cells[: len(names)]) == names


def _ragged(cells: list[str], names: list[str]) -> str:
    if _PSQL_RULER.fullmatch(cells[0]):
        return "this is psql's aligned table, which changes values; dump with psql --csv"
    return f"the header has {len(names)} columns, but this row has {len(cells)}"


def _is_quoted(row_text: str, column: int, delimiter: str) -> bool:
    gap = re.escape(delimiter)
    cell = f'(?:"(?:[^"]++|"")*+"|[^{gap}]*+){gap}'
    return re.match(f'(?:{cell}){{{column}}}+"', row_text) is not None
