"""One side of a migration, read once to disk, with what its rows showed on the way."""

import random
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from memconform.base.progress import Progress
from memconform.parity.sketches import Sketch, sketch_of
from memconform.parity.spool import Spool
from memconform.parity.values import Fields, flattened
from memconform.rows.source import Layout, Scope, Source, StoredRow

_SAMPLED_ROWS = 1000
_ROWS_FOR_EACH_FIELD, _MOST_FIELDS_SAMPLED = 20, 500


class Served(NamedTuple):
    """Where a scratch store did not do what a row's scope says."""

    leaks_to: tuple[Scope, ...] = ()
    hidden_from: tuple[Scope, ...] = ()


class FlatRow(NamedTuple):
    source: str | None
    line: int | None
    fields: Fields
    hidden: str | None = None
    sketch: Sketch | None = None
    vector: bytes | None = None  # float32; kept only for a store that is searched by it
    note: str = ""  # why it was excluded or refused
    served: Served | None = None


class Side:
    def __init__(self, layout: Layout | None = None) -> None:
        if layout:
            self.layout = layout
        self._rows: Spool[tuple[Any, ...]] = Spool()  # plain tuples pickle several times faster
        self.names: Counter[str] = Counter()  # each field, with the number of rows that have it
        self.dimensions: Counter[int] = Counter()
        self._drawn: list[int] = []
        self._with_rare_fields: list[int] = []
        self._random = random.Random(0)

    @classmethod
    def of(cls, source: Source, doing: str, progress: Progress) -> "Side":
        side = cls()
        for row in source.rows():
            side.add(flat_row(row, keep_vector=source.searches_by == "vector"))
            if not len(side) % 1000:
                progress(doing, len(side), None)
        side.layout = source.layout
        return side

    def add(self, row: FlatRow) -> None:
        number, names = len(self._rows), self.names
        self._rows.append(tuple(row))
        names.update(row.fields.keys())
        if row.sketch:
            self.dimensions[int(row.sketch[0])] += 1
        if number < _SAMPLED_ROWS:
            self._drawn.append(number)
            return
        if (place := int(self._random.random() * (number + 1))) < _SAMPLED_ROWS:
            self._drawn[place] = number
        if len(names) <= _MOST_FIELDS_SAMPLED and (
            min(map(names.__getitem__, row.fields), default=number) <= _ROWS_FOR_EACH_FIELD
        ):
            self._with_rare_fields.append(number)

    def sample(self) -> list[Fields]:
        """Rows drawn evenly, and some more, so that a rare field is among them too."""
        return [self[number].fields for number in sorted({*self._drawn, *self._with_rare_fields})]

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, number: int) -> FlatRow:
        return FlatRow._make(self._rows[number])

    def __iter__(self) -> Iterator[FlatRow]:
        return map(FlatRow._make, self._rows)


def flat_row(row: StoredRow, *, keep_vector: bool = False) -> FlatRow:
    fields = flattened(row.fields)
    if row.vector is None:
        return FlatRow(row.source, row.line, fields, row.hidden)
    vector = np.asarray(row.vector, dtype=np.float32).tobytes() if keep_vector else None
    return FlatRow(row.source, row.line, fields, row.hidden, sketch_of(row.vector), vector)
