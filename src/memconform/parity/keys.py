"""Each row as a few numbers, equal where the mapping says that two rows agree."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from memconform.base.progress import Progress
from memconform.parity.levels import with_parts
from memconform.parity.mapping import FieldPair, Mapping
from memconform.parity.scopes import renamed_scope
from memconform.parity.side import FlatRow, Side
from memconform.parity.sketches import PROJECTIONS, Sketch
from memconform.parity.values import Fields, Spelling, all_hashed, column, gist_of, hashed, id_of
from memconform.parity.workspace import Workspace
from memconform.rows.source import Scope

BEFORE: Final = 0
AFTER: Final = 1
TABLES: Final = ("olds", "news")
NOWHERE: Final = -1  # the number of a scope that no query can name

_NUMBERS = ("n", "id", "scope", "owner", "hidden", "text", "gist", "rest", "is_observed", "dimensions")
_COLUMNS = dict.fromkeys(_NUMBERS, "BIGINT") | {f"p{at}": "FLOAT" for at in range(PROJECTIONS)}
_VALUES_REMEMBERED = 256  # for each field; most have few
_LOW_BITS = (1 << 63) - 1


class Keys:
    """Fills a table for each side. `id` and `rest` are 0 for a row without an id, or without other fields."""

    def __init__(self, mapping: Mapping, sides: tuple[Side, Side]) -> None:
        self.mapping, self.sides = mapping, sides
        self._mappings = mapping.before, mapping.after
        self.scopes: list[Scope] = []
        self._numbers: dict[Scope | None, tuple[int, int]] = {None: (NOWHERE, NOWHERE)}
        self._old_ids: dict[str, set[str]] = {}  # by kind
        self.text_of = Spelling(mapping.seal).of_text

    def fill(self, workspace: Workspace, side: int, progress: Progress) -> None:
        if side == AFTER:
            known: dict[str, set[str]] = {}
            for kind, id in (level for scope in self.scopes for level in scope if len(level) == 2):
                known.setdefault(kind, set()).add(id)
            self.mapping.after.owners.known_ids = self._old_ids = known
        workspace.fill_by_column(TABLES[side], _COLUMNS, self._keys(side, progress))

    def served(self, workspace: Workspace, side: int) -> Counter[Scope]:
        """How many rows each scope has that somebody sees."""
        return self.by_scope(workspace, f"{TABLES[side]} a WHERE NOT hidden")

    def by_scope(self, workspace: Workspace, rows: str) -> Counter[Scope]:
        counts = workspace.rows(f"SELECT a.scope, count(*) FROM {rows} GROUP BY ALL ORDER BY 1")
        return Counter({self.scopes[scope]: count for scope, count in counts})

    def scope(self, number: int | None) -> Scope | None:
        return None if number is None or number == NOWHERE else self.scopes[number]

    def home(self, side: int, fields: Fields) -> Scope | None:
        """The row's owner, also if it is hidden."""
        scope = self._mappings[side].owners.scope_of(fields)
        return scope and renamed_scope(scope, self.mapping.pins.owners) if side == BEFORE else scope

    def served_at(self, side: int, row: FlatRow) -> Scope | None:
        return None if row.hidden else self.home(side, row.fields)

    def _keys(self, side: int, progress: Progress) -> Iterator[list[Any]]:
        rows, mapping = self.sides[side], self._mappings[side]
        pairs: dict[str, list[tuple[int, FieldPair]]] = {}
        for place, pair in enumerate(self.mapping.fields):
            if name := pair.after if side == AFTER else pair.before:
                pairs.setdefault(name, []).append((place, pair))
        cells = {name: _cell_hash(its_pairs) for name, its_pairs in pairs.items()}
        needs_parts = any(re.search(r"\[\d+\]$", name) for name in cells)
        numbered = lru_cache(maxsize=None)(partial(self._numbered, side))
        for block in rows.blocks():
            fields = [with_parts(row, rows.layout) for row in block.fields] if needs_parts else block.fields
            scopes, owners = np.array(list(map(numbered, mapping.owners.scopes_of(fields)))).T
            ids, texts = list(map(id_of, column(fields, mapping.shared_id))), column(fields, mapping.text)
            gists = [gist_of(text) if type(text) is str else "" for text in texts]
            yield [
                block.numbers,
                all_hashed(ids) * np.array(list(map(bool, ids))),
                scopes,
                owners,
                np.array(list(map(bool, block.hidden))) | (scopes == NOWHERE),
                all_hashed(map(self.text_of, texts)),
                np.where(list(map(bool, gists)), all_hashed(gists), -1 - side),  # an empty one pairs nothing
                [_rest(row, cells) for row in fields],
                [served is not None for served in block.served],
                *_sketch_columns(block.sketches),
            ]
            progress(f"Comparing the rows {('before', 'after')[side]}", block.numbers.stop, len(rows))

    def _numbered(self, side: int, scope: Scope | None) -> tuple[int, int]:
        """The scope's number, and a hash that ignores the order of its levels, and those of a new kind."""
        if scope and side == BEFORE:
            scope = renamed_scope(scope, self.mapping.pins.owners)
        if scope not in self._numbers:
            levels = list(scope or ())
            if side == AFTER and self.mapping.before.visibility != "ancestors":
                levels = [level for level in levels if level[0] in self._old_ids]
            self._numbers[scope] = len(self.scopes), hashed(sorted(levels))
            self.scopes.append(scope or ())
        return self._numbers[scope]


def _cell_hash(pairs: list[tuple[int, FieldPair]]) -> Callable[[Any], int]:
    def of_value(value: Any) -> int:
        total = 0
        for place, pair in pairs:
            if (meaning := pair.meaning(value)) is not None:
                total += hashed((place, meaning))
        return total

    remembered = lru_cache(maxsize=_VALUES_REMEMBERED, typed=True)(of_value)
    return lambda value: of_value(value) if isinstance(value, list | tuple) else remembered(value)


def _rest(fields: Fields, cells: dict[str, Callable[[Any], int]]) -> int:
    """A sum, so that neither the order of the fields nor an absent one counts."""
    total = 0
    for name in fields.keys() & cells.keys():
        total += cells[name](fields[name])
    return total & _LOW_BITS


def _sketch_columns(sketches: Sequence[Sketch | None]) -> NDArray[np.float64]:
    columns = np.zeros((1 + PROJECTIONS, len(sketches)))
    for at, sketch in enumerate(sketches):
        if sketch:
            columns[: len(sketch), at] = sketch
    return columns
