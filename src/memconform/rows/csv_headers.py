"""Finding a CSV file's header, below any title."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from memconform.base.errors import InputError
from memconform.rows.mapping import RowMapping
from memconform.rows.recognition import format_by_hints, format_by_marks
from memconform.stores.limits import bad_row
from memconform.stores.sql.format import TABLE

LINES_BEFORE_HEADER = 20

_DELIMITERS = ",;\t|"
_LONGEST_HEADER = 100_000
_PADDING = ' \t\xa0\ufeff"'
_NAMES_AN_ID = frozenset({"id", "key", "record_id"})
_LETTER = re.compile(r"[^\W\d]")


class Header(NamedTuple):
    line: int
    names: list[str]
    delimiter: str
    is_table: bool  # of no known format


def column_names(cells: list[str]) -> list[str]:
    return [cell.strip(_PADDING).lower().replace(" ", "_") for cell in cells]


def find_header(lines: dict[int, str], source: str, mapping: RowMapping, *, any_header: bool) -> Header:
    """A header of known columns, or with `any_header` the first line that the next row fits."""
    candidates = list(_candidates(lines))
    header = next((found for found in candidates if _is_known(column_names(found.names), mapping)), None)
    if any_header:
        guess = next((found for found in candidates if _fits(found, lines)), None)
        # A row may hold a word such as "memory", and a title may look like names.
        if (
            guess
            and _are_names(guess.names)
            and (not header or (guess.line < header.line and len(guess.names) >= len(header.names)))
        ):
            header = guess
    if header is None:
        wanted = "that names its columns" if any_header else "of known columns"
        raise InputError(
            f"{source} is neither JSON nor CSV with a header {wanted}, "
            "such as id, tenant_id, document, metadata, scope_path"
        )
    plain = column_names(header.names)
    is_table = mapping.format == TABLE.name or (
        any_header and not (mapping.format or format_by_marks(tuple(plain)))
    )
    names = header.names if is_table else plain
    if twice := next((name for name, count in Counter(names).items() if name and count > 1), None):
        raise bad_row(source, header.line, f"the header names the column {twice} twice")
    return header._replace(names=names, is_table=is_table)


def _candidates(lines: dict[int, str]) -> Iterator[Header]:
    for number, line in list(lines.items())[:LINES_BEFORE_HEADER]:
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter))
            names = [cell.strip(_PADDING) for cell in cells]
            if len(names) > 1 and any(names):
                while not names[-1]:
                    names.pop()
                yield Header(number, names, delimiter, is_table=False)


def _is_known(names: list[str], mapping: RowMapping) -> bool:
    if mapping.format:
        return not _NAMES_AN_ID.isdisjoint(names) or mapping.id_field in names
    return bool(format_by_hints(tuple(names)) or format_by_marks(tuple(names)))


def _are_names(cells: list[str]) -> bool:
    named = cells if cells[0] else cells[1:]  # a data frame's index has no name
    return all(map(_LETTER.search, named))


def _fits(header: Header, lines: dict[int, str]) -> bool:
    below = (line for number, line in lines.items() if number > header.line)
    cells = next((cells for cells in csv.reader(below, delimiter=header.delimiter) if any(cells)), [])
    return sum(map(bool, header.names)) > 1 and not any(cells[len(header.names) :])
