"""Rows from CSV, as Postgres writes it and as spreadsheets save it again."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from memconform.rows.cells import Cells
from memconform.rows.csv_headers import LINES_BEFORE_HEADER, column_names, find_header
from memconform.rows.mapping import RowMapping
from memconform.rows.text import refuse_bad_bytes
from memconform.stores.limits import MAX_ROW_CHARS, bad_row, too_long
from memconform.stores.row import Parsed

_PSQL_FOOTER = re.compile(r"\(\d+ rows?\)")
_PSQL_RULER = re.compile(r"-+(\+-+)+\s*")


class _Lines:
    """Feeds the CSV parser, and keeps the text of the row that it is reading."""

    def __init__(self, stream: TextIO, source: str) -> None:
        self._stream, self._source = stream, source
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
                raise too_long(self._source, self.row_line)
            refuse_bad_bytes(line, self._source, self.count)
            self.of_row.append(line)
            yield line


def csv_rows(stream: TextIO, source: str, mapping: RowMapping, *, any_header: bool) -> Iterator[Parsed]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    lines = _Lines(stream, source)
    if not (first := lines.first()):
        return
    header_line, names, delimiter, is_table = find_header(first, source, mapping, any_header=any_header)
    deque(islice(lines, header_line), maxlen=0)
    types = Cells(source, mapping.null, mapping.level_fields, is_table=is_table)
    plain_names = column_names(names)
    # Postgres quotes only what it must, so there `""` is an empty string and a bare gap is NULL.
    quotes_mean_text = '"' not in lines.of_row[-1]
    # Spaces are data, unless the header itself has one after each delimiter.
    is_spaced = lines.of_row[-1].count(f"{delimiter} ") >= len(names) - 1
    parser = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=is_spaced)
    while True:
        lines.begin_row()
        try:
            cells = next(parser, None)
        except csv.Error as error:
            raise bad_row(source, lines.row_line, f"not CSV: {error}; check this row's quotes") from None
        if cells is None:
            return
        if _holds_no_row(cells, plain_names):
            continue
        if len(cells) < len(names) or any(cells[len(names) :]):
            raise bad_row(source, lines.row_line, _ragged(cells, names))
        row = types.typed(dict(zip(names, cells, strict=False)), lines.row_line)
        if quotes_mean_text and "scope_path" in row and not cells[column := names.index("scope_path")]:
            row["scope_path"] = "" if _is_quoted("".join(lines.of_row), column, delimiter) else None
        yield Parsed(lines.row_line, row)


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
