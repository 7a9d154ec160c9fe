"""The user's table of where each owner goes, with columns such as `before.user,after.org,after.user`."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from memconform.base.errors import InputError
from memconform.base.files import MIB, read_text

Ids = tuple[str, ...]  # one for each kind; empty where the owner lacks that level

_LARGEST_FILE = 256 * MIB
_SIDES = ("before", "after")
_MOST_TITLE_LINES = 20
_EXPONENT, _POINT_ZERO = re.compile(r"\d([.,]\d+)?E\+\d\d"), re.compile(r"\d+\.0")
_EXAMPLE = "before.user,after.org,after.user"


@dataclass(frozen=True)
class OwnerTable:
    path: Path
    kinds: tuple[tuple[str, ...], tuple[str, ...]]  # before and after, each root first
    destinations: dict[Ids, Ids]

    @cached_property
    def with_upper_levels(self) -> dict[Ids, Ids]:
        """Add the levels above the listed owners, such as an app that has rows of its own.

        Such a level goes where all of its owners take it. If the table adds a level, nothing says where.
        """
        olds, news = self.kinds
        places: dict[Ids, set[Ids]] = {}
        for depth in range(1, len(olds)) if set(olds) == set(news) else ():
            for old, new in self.destinations.items():
                upper = tuple(id * (kind in olds[:depth]) for kind, id in zip(news, new, strict=True))
                places.setdefault(old[:depth] + ("",) * (len(olds) - depth), set()).add(upper)
        implied = {old: new for old, (new, *others) in places.items() if any(old) and any(new) and not others}
        return implied | self.destinations


def read_owner_table(path: Path) -> OwnerTable:
    rows = _rows(path)
    line, header = next(rows, (0, []))
    columns = [name.strip().partition(".") for name in header]
    # Other columns, such as a customer's name, are for people.
    places = [
        [at for at, (its_side, _, _) in enumerate(columns) if its_side.lower() == side] for side in _SIDES
    ]
    before, after = (tuple(columns[at][2] for at in its_places) for its_places in places)
    if not all(kinds and "" not in kinds and len(set(kinds)) == len(kinds) for kinds in (before, after)):
        raise InputError(f"{path} must start with a header that names each level once, such as {_EXAMPLE}")
    destinations: dict[Ids, Ids] = {}
    for line, cells in rows:
        if len(cells) != len(header):
            raise InputError(
                f"{path}, line {line}: the header has {len(header)} columns, and this row {len(cells)}"
            )
        old, new = (tuple(cells[at] for at in its_places) for its_places in places)
        if number := next(filter(_EXPONENT.fullmatch, (*old, *new)), None):
            raise InputError(
                f"{path}, line {line}: a spreadsheet has turned an id into the number {number}. "
                "Format the column as text, and fill it in again"
            )
        if not any(new):
            raise InputError(f"{path}, line {line}: this owner goes nowhere; fill in the `after.` columns")
        if destinations.setdefault(old, new) != new:
            raise InputError(f"{path}, line {line}: an earlier line gives this owner another place")
    if not destinations:
        raise InputError(f"{path} lists no owner")
    for ids in zip(*((*old, *new) for old, new in destinations.items()), strict=True):
        if (filled := list(filter(None, ids))) and all(map(_POINT_ZERO.fullmatch, filled)):
            raise InputError(
                f"{path}: a column has its ids as decimal numbers, such as {filled[0]}. Write them without .0"
            )
    return OwnerTable(path, (before, after), destinations)


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    text = read_text(path, _LARGEST_FILE)
    # A title, or Excel's `sep=;`, may stand above the header.
    lines = io.StringIO(text, newline="").readlines()
    above = next((at for at, line in enumerate(lines[:_MOST_TITLE_LINES]) if _is_header(line)), 0)
    header = "".join(lines[above : above + 1])
    delimiter = max(",;\t", key=header.count)  # a spreadsheet saves with any of these
    # Spaces are a part of an id, unless the header has one after each delimiter too.
    is_spaced = f"{delimiter} " in header
    reader = csv.reader(lines[above:], delimiter=delimiter, strict=True, skipinitialspace=is_spaced)
    try:
        yield from ((above + reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
    except csv.Error as error:
        raise InputError(f"{path}, line {above + reader.line_num}: not CSV: {error}") from None


def _is_header(line: str) -> bool:
    return all(re.search(rf'(^|[,;\t])[\s"]*{side}\.\w', line, re.IGNORECASE) for side in _SIDES)
