"""Each row as a few numbers, equal where the mapping says that two rows agree."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Final

import numpy as np

from memconform.base.progress import Progress
from memconform.parity.cells import OtherFields, ids_in, texts_in
from memconform.parity.flat_rows import FlatRow
from memconform.parity.hashes import hashed
from memconform.parity.mapping import Mapping
from memconform.parity.scope_numbers import NOWHERE, ScopeNumbers
from memconform.parity.scopes import renamed_scope
from memconform.parity.side import Side
from memconform.parity.sketches import PROJECTIONS
from memconform.parity.values import Fields, Spelling, gist_of
from memconform.parity.workspace import Workspace
from memconform.stores.source import Scope

BEFORE: Final = 0
AFTER: Final = 1
TABLES: Final = ("olds", "news")

_COLUMNS = {"n": "INTEGER", "scope": "INTEGER", "hidden": "BOOLEAN", "is_observed": "BOOLEAN"}
_COLUMNS |= dict.fromkeys(("id", "owner", "text", "rest"), "UBIGINT")
_OF_VECTORS = {"dimensions": "INTEGER"} | {f"p{at}": "FLOAT" for at in range(PROJECTIONS)}


class Keys:
    """Fills a table for each side. `id` and `rest` are 0 for a row without an id, or without other fields."""

    def __init__(self, mapping: Mapping, sides: tuple[Side, Side]) -> None:
        self.mapping, self.sides = mapping, sides
        self._mappings = mapping.before, mapping.after
        self._spelling = Spelling(mapping.seal)
        self.text_of = self._spelling.of_text
        self._numbers = ScopeNumbers(mapping)
        self.scopes = self._numbers.scopes

    def fill(self, workspace: Workspace, side: int, progress: Progress) -> None:
        if side == AFTER:
            self._numbers.turn_to_after()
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

    def _keys(self, side: int, has_vectors: bool, progress: Progress) -> Iterator[list[Any]]:
        rows, mapping = self.sides[side], self._mappings[side]
        named = [(pair.after if side == AFTER else pair.before, pair) for pair in self.mapping.fields]
        others = OtherFields(rows.layout, named)
        for block in rows.blocks():
            scopes, digest = self._numbers.of(block), block.digest
            keys = [
                np.arange(block.numbers.start, block.numbers.stop),
                scopes,
                digest.hidden | (scopes == NOWHERE),
                digest.is_observed,
                ids_in(block, mapping.shared_id),
                self._numbers.owners_of(scopes),
                texts_in(block, mapping.text, self._spelling),
                others.of(block),
            ]
            if has_vectors:
                keys.extend(digest.sketches_or_zeros())
            yield keys
            progress(f"Comparing the rows {('before', 'after')[side]}", block.numbers.stop, len(rows))
