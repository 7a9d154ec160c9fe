"""Each row as a few numbers, equal where the mapping says that two rows agree."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from memconform.base.progress import Progress
from memconform.parity.cells import OtherFields, ids_in, texts_in
from memconform.parity.flat_rows import FlatRow
from memconform.parity.hashes import Hashes, hashed, weight
from memconform.parity.mapping import Mapping
from memconform.parity.scopes import renamed_scope
from memconform.parity.side import Block, Side
from memconform.parity.sketches import PROJECTIONS
from memconform.parity.values import Fields, Spelling, gist_of
from memconform.parity.workspace import Workspace
from memconform.rows.source import Scope

BEFORE: Final = 0
AFTER: Final = 1
TABLES: Final = ("olds", "news")
NOWHERE: Final = -1  # the number of a scope that no query can name

_COLUMNS = {"n": "INTEGER", "scope": "INTEGER", "hidden": "BOOLEAN", "is_observed": "BOOLEAN"}
_COLUMNS |= dict.fromkeys(("id", "owner", "text", "rest"), "UBIGINT")
_OF_VECTORS = {"dimensions": "INTEGER"} | {f"p{at}": "FLOAT" for at in range(PROJECTIONS)}
_UNKNOWN = -2


class Keys:
    """Fills a table for each side. `id` and `rest` are 0 for a row without an id, or without other fields."""

    def __init__(self, mapping: Mapping, sides: tuple[Side, Side]) -> None:
        self.mapping, self.sides = mapping, sides
        self._mappings = mapping.before, mapping.after
        self._spelling = Spelling(mapping.seal)
        self.text_of = self._spelling.of_text
        self.scopes: list[Scope] = []
        self._numbers: dict[Scope | None, int] = {None: NOWHERE}
        self._owners = np.zeros(0, np.uint64)  # by the scope's number
        self._old_ids: dict[str, set[str]] = {}  # by kind
        self._by_spelling: dict[int, int] = {}  # the scope's number, by a hash of the fields that name it

    def fill(self, workspace: Workspace, side: int, progress: Progress) -> None:
        if side == AFTER:
            self._turn_to_after()
        table, has_vectors = TABLES[side], bool(self.sides[side].dimensions)
        columns = _COLUMNS | _OF_VECTORS if has_vectors else _COLUMNS
        workspace.fill_by_column(f"{table}_keys", columns, self._keys(side, has_vectors, progress))
        zeros = "" if has_vectors else "".join(f", 0::{type} AS {name}" for name, type in _OF_VECTORS.items())
        workspace.run(f"CREATE VIEW {table} AS SELECT *{zeros} FROM {table}_keys")

    def gists(self, side: int, numbers: Iterable[int]) -> Iterator[tuple[int, int]]:
        """Few rows come so far in pairing, so they are read again. An empty gist pairs nothing."""
        for number in numbers:
            text = self.sides[side][number].fields.get(self._mappings[side].text)
            yield number, hashed(gist) if type(text) is str and (gist := gist_of(text)) else side

    def served(self, workspace: Workspace, side: int) -> Counter[Scope]:
        """How many rows each scope has that somebody sees."""
        return self.by_scope(workspace, f"{TABLES[side]} a WHERE NOT hidden")

    def by_scope(self, workspace: Workspace, rows: str) -> Counter[Scope]:
        numbers, counts = workspace.columns(f"SELECT a.scope, count(*) FROM {rows} GROUP BY ALL ORDER BY 1")
        return Counter(dict(zip(map(self.scopes.__getitem__, numbers), counts, strict=True)))

    def scope(self, number: int | None) -> Scope | None:
        return None if number is None or number == NOWHERE else self.scopes[number]

    def home(self, side: int, fields: Fields) -> Scope | None:
        """The row's owner, also if it is hidden."""
        scope = self._mappings[side].owners.scope_of(fields)
        return scope and renamed_scope(scope, self.mapping.pins.owners) if side == BEFORE else scope

    def served_at(self, side: int, row: FlatRow) -> Scope | None:
        return None if row.hidden else self.home(side, row.fields)

    def _turn_to_after(self) -> None:
        for level in set().union(*self.scopes):
            if len(level) == 2:
                self._old_ids.setdefault(level[0], set()).add(level[1])
        old, new = (mapping.owners for mapping in self._mappings)
        new.known_ids = self._old_ids
        if self.mapping.pins.owners or not old.reads_like(new):
            self._by_spelling = {}

    def _keys(self, side: int, has_vectors: bool, progress: Progress) -> Iterator[list[Any]]:
        rows, mapping = self.sides[side], self._mappings[side]
        named = [(pair.after if side == AFTER else pair.before, pair) for pair in self.mapping.fields]
        others = OtherFields(rows.layout, named)
        for block in rows.blocks():
            scopes, digest = self._scopes_in(side, block), block.digest
            keys = [
                np.arange(block.numbers.start, block.numbers.stop),
                scopes,
                digest.hidden | (scopes == NOWHERE),
                digest.is_observed,
                ids_in(block, mapping.shared_id),
                self._owners_of(scopes),
                texts_in(block, mapping.text, self._spelling),
                others.of(block),
            ]
            if has_vectors:
                none = np.zeros((len(_OF_VECTORS), digest.size))
                keys.extend(none if digest.sketches is None else digest.sketches)
            yield keys
            progress(f"Comparing the rows {('before', 'after')[side]}", block.numbers.stop, len(rows))

    def _scopes_in(self, side: int, block: Block) -> NDArray[np.int32]:
        owners = self._mappings[side].owners
        columns = {name: found.spellings for name in owners.names if (found := block.column(name))}
        if len(columns) < len(owners.names):
            return np.array(self._numbered(side, map(owners.scope_of, block.fields)), np.int32)
        spelled = np.zeros(len(block.numbers), np.uint64)
        for place, spellings in enumerate(columns.values()):
            spelled += spellings * np.uint64(weight(place))
        known = map(self._by_spelling.get, spelled.tolist(), repeat(_UNKNOWN))
        numbers = np.fromiter(known, np.int32, len(spelled))
        if len(new := np.flatnonzero(numbers == _UNKNOWN)):
            values = {name: block.some_values(name, new.tolist()) for name in columns}
            numbers[new] = found_numbers = self._numbered(side, owners.scopes_of(values, len(new)))
            self._by_spelling.update(zip(spelled[new].tolist(), found_numbers, strict=True))
        return numbers

    def _numbered(self, side: int, scopes: Iterable[Scope | None]) -> list[int]:
        if side == BEFORE and (renamed := self.mapping.pins.owners):
            scopes = (scope and renamed_scope(scope, renamed) for scope in scopes)
        numbers, owners = [], []
        ignores_new_kinds = side == AFTER and self.mapping.before.visibility != "ancestors"
        for scope in scopes:
            numbers.append(number := self._numbers.setdefault(scope, len(self.scopes)))
            if number == len(self.scopes):
                levels: Sequence[Any] = scope or ()
                self.scopes.append(scope or ())
                if ignores_new_kinds:
                    levels = [level for level in levels if level[0] in self._old_ids]
                owners.append(hashed(tuple(sorted(levels))))
        if len(self.scopes) > len(self._owners):
            self._owners = np.resize(self._owners, 2 * len(self.scopes))
        self._owners[len(self.scopes) - len(owners) : len(self.scopes)] = np.array(owners, np.uint64)
        return numbers

    def _owners_of(self, scopes: NDArray[np.int32]) -> Hashes:
        """A hash that ignores the order of a scope's levels, and those of a new kind."""
        owners = np.zeros(len(scopes), np.uint64)
        owners[scopes != NOWHERE] = self._owners[scopes[scopes != NOWHERE]]
        return owners
