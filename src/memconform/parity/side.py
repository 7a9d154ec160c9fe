"""One side of a migration, read once to disk, with what its rows showed on the way."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from memconform.base.progress import Progress
from memconform.base.spool import Spool, in_blocks
from memconform.parity.sketches import Sketch, sketch_of
from memconform.parity.values import Fields, column, flattened, id_of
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


class Block(NamedTuple):
    numbers: range
    fields: Sequence[Fields]
    hidden: Sequence[str | None]
    sketches: Sequence[Sketch | None]
    served: Sequence[Served | None]


class Side:
    """Rows are handled a block at a time, and column by column, so that most of the work runs in C."""

    def __init__(self, layout: Layout | None = None, rows: Iterable[FlatRow] = ()) -> None:
        if layout:
            self.layout = layout
        self._rows: Spool[tuple[Any, ...]] = Spool()  # plain tuples pickle several times faster
        self.names: Counter[str] = Counter()  # each field, with the number of rows that have it
        self.dimensions: Counter[int] = Counter()
        self._examples: dict[str, list[int]] = {}  # the first rows with a value in each field
        for block in in_blocks(rows):
            self.extend(block)

    @classmethod
    def of(cls, source: Source, doing: str, progress: Progress) -> "Side":
        side, keep_vector = cls(), source.searches_by == "vector"
        for block in in_blocks(flat_row(row, keep_vector) for row in source.rows()):
            side.extend(block)
            progress(doing, len(side), None)
        side.layout = source.layout
        return side

    def extend(self, rows: Sequence[FlatRow]) -> None:
        fields = [row.fields for row in rows]
        names = Counter(chain.from_iterable(fields))
        for name in names if len(self.names) <= _MOST_FIELDS_SAMPLED else ():
            # In a table every row has every column, so only a value counts.
            if len(examples := self._examples.setdefault(name, [])) < _ROWS_FOR_EACH_FIELD:
                having = (
                    n for n, value in enumerate(column(fields, name), len(self)) if value not in (None, "")
                )
                examples += islice(having, _ROWS_FOR_EACH_FIELD - len(examples))
        self.names.update(names)
        self.dimensions.update(int(row.sketch[0]) for row in rows if row.sketch)
        self._rows.extend(map(tuple, rows))

    def sample(self) -> list[Fields]:
        """Rows drawn evenly, and some more, so that a rare field is among them too."""
        drawn = random.Random(0).sample(range(len(self)), min(len(self), _SAMPLED_ROWS))
        return [self[number].fields for number in sorted(set(drawn).union(*self._examples.values()))]

    def ever_differ(self, first: str, *others: str) -> bool:
        """Whether these fields are not the same in some row, sampled or not."""
        return any(
            id_of(fields.get(first)) != id_of(fields.get(other))
            for block in self.blocks()
            for fields in block.fields
            for other in others
        )

    def blocks(self) -> Iterator[Block]:
        first = 0
        for rows in self._rows.blocks():
            _, _, fields, hidden, sketches, _, _, served = zip(*rows, strict=True)
            yield Block(range(first, first := first + len(rows)), fields, hidden, sketches, served)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, number: int) -> FlatRow:
        return FlatRow._make(self._rows[number])

    def __iter__(self) -> Iterator[FlatRow]:
        return map(FlatRow._make, self._rows)


def flat_row(row: StoredRow, keep_vector: bool = False) -> FlatRow:
    fields = flattened(row.fields)
    if row.vector is None:
        return FlatRow(row.source, row.line, fields, row.hidden)
    vector = np.asarray(row.vector, dtype=np.float32).tobytes() if keep_vector else None
    return FlatRow(row.source, row.line, fields, row.hidden, sketch_of(row.vector), vector)
