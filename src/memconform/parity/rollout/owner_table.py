"""The user's table of where each owner goes, with columns such as `before.user,after.org,after.user`."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from memconform.base.errors import InputError
from memconform.base.files import MIB, read_text

Ids = tuple[str, ...]  # one for each kind; empty where the owner lacks that level

_LARGEST_FILE = 256 * MIB
_SIDES = ("before", "after")
_EXAMPLE = "before.user,after.org,after.user"


@dataclass(frozen=True)
class OwnerTable:
    path: Path
    kinds: tuple[tuple[str, ...], tuple[str, ...]]  # before and after, each root first
    destinations: dict[Ids, Ids]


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
        if not any(new):
            raise InputError(f"{path}, line {line}: this owner goes nowhere; fill in the columns after")
        if destinations.setdefault(old, new) != new:
            raise InputError(f"{path}, line {line}: an earlier line gives this owner another place")
    if not destinations:
        raise InputError(f"{path} lists no owner")
    return OwnerTable(path, (before, after), destinations)


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    text = read_text(path, _LARGEST_FILE)
    header = text.lstrip().partition("\n")[0]
    delimiter = max(",;\t", key=header.count)  # a spreadsheet saves with any of these
    # Spaces are a part of an id, unless the header has one after each delimiter too.
    is_spaced = f"{delimiter} " in header
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, strict=True, skipinitialspace=is_spaced
    )
    try:
        yield from ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: not CSV: {error}") from None
