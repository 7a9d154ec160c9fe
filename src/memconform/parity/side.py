"""One side of a migration: its rows, a digest of each block of them, and what they showed on the way."""

import pickle
import random
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from memconform.base.spool import Spool, in_blocks
from memconform.parity.digests import Column, Digest, digest_of
from memconform.parity.flat_rows import FlatRow
from memconform.parity.hashes import EMPTY, all_hashed
from memconform.parity.values import Fields, column, id_of
from memconform.stores.source import Layout

_SAMPLED_ROWS = 1000
_ROWS_FOR_EACH_FIELD, _MOST_FIELDS_SAMPLED = 20, 1000
_SINGLE_ROW_COST = 3  # against a row that is read with its block
_SIEVE_MASK = np.uint64((1 << 20) - 1)


@dataclass
class Block:
    """Its rows are read again only if its digest cannot answer."""

    numbers: range
    digest: Digest
    _read: Callable[[range], Sequence[FlatRow]]

    @cached_property
    def fields(self) -> list[Fields]:
        return [row.fields for row in self._read(self.numbers)]

    def some_fields(self, places: Sequence[int]) -> list[Fields]:
        if len(places) * _SINGLE_ROW_COST > len(self.numbers):
            return [self.fields[at] for at in places]
        return [self._read(self.numbers[at : at + 1])[0].fields for at in places]

    def some_values(self, name: str, places: Sequence[int]) -> list[Any]:
        found = self.column(name)
        if found and not found.types:
            return [None] * len(places)
        if found and found.pickled:
            values = list(chain.from_iterable(map(pickle.loads, found.pickled)))
            return [values[at] for at in places]
        return column(self.some_fields(places), name)

    def column(self, name: str | None) -> Column | None:
        """None if only the rows can tell."""
        if self.digest.columns is None:
            return None
        return (name is not None and self.digest.columns.get(name)) or Column.absent(len(self.numbers))


class Side:
    def __init__(self, layout: Layout | None = None, rows: Iterable[FlatRow] = ()) -> None:
        if layout:
            self.layout = layout
        self._spool: Spool[tuple[Any, ...]] = Spool()  # plain tuples pickle several times faster
        self._digests: Spool[Digest] = Spool()
        self._size = 0
        self.names: Counter[str] = Counter()  # each field, with the number of rows that have it
        self.dimensions: Counter[int] = Counter()
        self._examples: dict[str, list[int]] = {}  # the first rows with a value in each field
        for block in in_blocks(rows):
            self.extend(block)

    def extend(self, rows: Sequence[FlatRow]) -> None:
        self._spool.extend(map(tuple, rows))
        self._note(digest_of(rows))

    def _rows(self, numbers: range) -> Sequence[FlatRow]:
        """Of one block."""
        return list(map(FlatRow._make, self._spool.between(numbers.start, numbers.stop)))

    def _note(self, digest: Digest) -> None:
        block = Block(range(self._size, self._size + digest.size), digest, self._rows)
        self._digests.append(digest)
        self._size += digest.size
        self.dimensions.update(digest.dimensions)
        if digest.columns is not None and digest.columns.keys() <= self.names.keys():
            names = Counter({name: found.rows for name, found in digest.columns.items()})
        else:  # new names keep the order that the rows have them in
            names = Counter(chain.from_iterable(block.fields))
        self.names.update(names)
        for name in names:
            if len(self._examples) < _MOST_FIELDS_SAMPLED:
                self._examples.setdefault(name, [])
            if (examples := self._examples.get(name)) is not None and len(examples) < _ROWS_FOR_EACH_FIELD:
                examples += islice(_having(block, name), _ROWS_FOR_EACH_FIELD - len(examples))

    @cached_property
    def sample(self) -> list[Fields]:
        """Rows drawn evenly, and some more, so that a rare field is among them too."""
        drawn = random.Random(0).sample(range(len(self)), min(len(self), _SAMPLED_ROWS))
        return [self[number].fields for number in sorted(set(drawn).union(*self._examples.values()))]

    def that_may_hold(self, texts: Collection[str] | None) -> Iterator[tuple[int, Fields]]:
        """At least the rows in which a field is one of these, or a whole number spelled so. None is any."""
        wanted, sieve = all_hashed(list(texts or ())), np.zeros(int(_SIEVE_MASK) + 1, np.bool_)
        sieve[wanted & _SIEVE_MASK] = True
        exactly = set(wanted.tolist())
        for block in self.blocks():
            if texts is None or block.digest.columns is None:
                yield from zip(block.numbers, block.fields, strict=True)
                continue
            places = {
                at
                for found in block.digest.columns.values()
                for at in np.flatnonzero(sieve[found.spellings & _SIEVE_MASK]).tolist()
                if found.spellings.item(at) in exactly
            }
            ordered = sorted(places)
            yield from zip(map(block.numbers.__getitem__, ordered), block.some_fields(ordered), strict=True)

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
        for at in range(len(self._digests)):
            digest = self._digests[at]
            yield Block(range(first, first := first + digest.size), digest, self._rows)

    def require_unchanged(self) -> None:
        """Raises `InputError` if its rows are no longer those that were digested."""

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, number: int) -> FlatRow:
        return self._rows(range(number, number + 1))[0]

    def __iter__(self) -> Iterator[FlatRow]:
        return chain.from_iterable(self._rows(block.numbers) for block in self.blocks())


def _having(block: Block, name: str) -> Iterable[int]:
    """In a table every row has every column, so only a value counts."""
    if found := block.column(name):
        places = np.flatnonzero((found.spellings != 0) & (found.spellings != EMPTY))
        return map(int, places + block.numbers.start)
    values = enumerate(column(block.fields, name), block.numbers.start)
    return (number for number, value in values if value not in (None, ""))
