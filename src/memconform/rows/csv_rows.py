"""Rows from CSV, as Postgres writes it and as spreadsheets save it again."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, TextIO

from memconform.base.errors import InputError
from memconform.rows.cells import typed_row
from memconform.rows.json_rows import Parsed
from memconform.rows.limits import MAX_ROW_CHARS, bad_row, too_long
from memconform.rows.text import refuse_bad_bytes

_DELIMITERS = ",;\t|"
_LINES_BEFORE_HEADER = 20
_LONGEST_HEADER = 100_000
_PSQL_FOOTER = re.compile(r"\(\d+ rows?\)")
_PSQL_RULER = re.compile(r"-+(\+-+)+\s*")


class _Lines:
    """Feeds the CSV parser, and keeps the text of the row that it is reading."""

    def __init__(self, stream: TextIO, source: str) -> None:
        self._stream, self._source = stream, source
        self.count = 0
        self.begin_row()

    def begin_row(self) -> None:
        self.row_line = self.count + 1
        self.of_row: list[str] = []
        self._room = MAX_ROW_CHARS

    def not_blank(self) -> Iterator[str]:
        for line in self:
            if line.strip():
                yield line
            self.begin_row()

    def __iter__(self) -> Iterator[str]:
        while line := self._stream.readline(self._room + 1):
            self.count += 1
            self._room -= len(line)
            if self._room < 0:
                raise too_long(self._source, self.row_line)
            refuse_bad_bytes(line, self._source, self.count)
            self.of_row.append(line)
            yield line


def csv_rows(stream: TextIO, source: str, is_header: Callable[[list[str]], bool]) -> Iterator[Parsed]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    lines = _Lines(stream, source)
    header = _find_header(lines, source, is_header)
    if header is None:
        return
    names, delimiter = header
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
        if _holds_no_row(cells, names):
            continue
        if len(cells) < len(names) or any(cells[len(names) :]):
            raise bad_row(source, lines.row_line, _ragged(cells, names))
        row: dict[str, Any] = typed_row(dict(zip(names, cells, strict=False)), source, lines.row_line)
        if quotes_mean_text and "scope_path" in row and not cells[column := names.index("scope_path")]:
            row["scope_path"] = "" if _is_quoted("".join(lines.of_row), column, delimiter) else None
        yield Parsed(lines.row_line, row)


def _find_header(
    lines: _Lines, source: str, is_header: Callable[[list[str]], bool]
) -> tuple[list[str], str] | None:
    """The column names and the delimiter, below any title. None if the file is blank."""
    is_blank = True
    for line in islice(lines.not_blank(), _LINES_BEFORE_HEADER):
        is_blank = False
        for delimiter in _DELIMITERS:
            names = _column_names(next(csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter)))
            if len(names) > 1 and is_header(names):
                while not names[-1]:
                    names.pop()
                if twice := next(
                    (name for name, count in Counter(names).items() if name and count > 1), None
                ):
                    raise bad_row(source, lines.count, f"the header names the column {twice} twice")
                return names, delimiter
    if is_blank:
        return None
    raise InputError(
        f"{source} is neither JSON nor CSV with a header of known columns, "
        "such as id, tenant_id, document, metadata, scope_path"
    )


def _column_names(cells: list[str]) -> list[str]:
    return [cell.strip(' \t\xa0\ufeff"').lower().replace(" ", "_") for cell in cells]


def _holds_no_row(cells: list[str], names: list[str]) -> bool:
    """Blank lines, psql's row count, and the header again where two dumps were joined."""
    if not any(cell.strip(" \t") for cell in cells):
        return True
    if len(cells) == 1:
        return bool(_PSQL_FOOTER.fullmatch(cells[0]))
    return _column_names(cells[:1]) == names[:1] and _column_names(cells[: len(names)]) == names


def _ragged(cells: list[str], names: list[str]) -> str:
    if _PSQL_RULER.fullmatch(cells[0]):
        return "this is psql's aligned table, which changes values; dump with psql --csv"
    return f"the header has {len(names)} columns, but this row has {len(cells)}"


def _is_quoted(row_text: str, column: int, delimiter: str) -> bool:
    gap = re.escape(delimiter)
    cell = f'(?:"(?:[^"]++|"")*+"|[^{gap}]*+){gap}'
    return re.match(f'(?:{cell}){{{column}}}+"', row_text) is not None
