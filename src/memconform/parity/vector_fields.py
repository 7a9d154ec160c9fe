"""Finding the vectors of a side that has them in a field like any other, as Pinecone has in `values`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import msgspec

from memconform.parity.guesses import leaf
from memconform.parity.side import Side
from memconform.parity.sketches import is_same_vector, sketch_of
from memconform.parity.snapshots.stored import StoreSnapshot
from memconform.stores.source import Source, StoredRow
from memconform.stores.vectors import VECTOR_NAME, numbers_in

_SKETCHES_SOUGHT = 20  # one that the other side has is proof enough
_ROWS_LOOKED_AT = 1000


def take_vector_fields(old: Side, new: Side) -> None:
    """Shape alone proves nothing, since data may be a list of numbers too.

    A field is the vector if the other side has its numbers as a vector, or if it is named as a table's is.
    """
    sides = (old, new), (new, old)
    for side, name in [(side, _vector_field(side, other)) for side, other in sides]:
        if name:
            source, side.source = side.source, _WithVectorField(side, name)
            side.load()
            side.source, source.layout = source, replace(source.layout, has_vectors=True)


def _vector_field(side: Side, other: Side) -> str | None:
    names = _number_lists(side)
    if not names or _has_vectors(side):
        return None
    if not _has_vectors(other):
        return next(filter(_is_named, names), None) if any(map(_is_named, _number_lists(other))) else None
    kept = set(map(leaf, other.filled))
    names = [name for name in names if leaf(name) not in kept]
    return next((name for name in names if _is_named(name) or _has_numbers_of(other, side, name)), None)


def _number_lists(side: Side) -> list[str]:
    def is_one(name: str) -> bool:
        cells = (row[name] for row in side.sample if row.get(name) not in (None, ""))
        has_fractions = False
        for cell in cells:
            if not (vector := _numbers(cell)):
                return False
            has_fractions = has_fractions or not all(map(float.is_integer, vector))
        return has_fractions

    if isinstance(side.source, StoreSnapshot):  # it has only digests of such a field
        return []
    return sorted(filter(is_one, side.filled & side.names.keys()))


def _numbers(cell: Any) -> list[float] | None:
    return numbers_in(cell) if isinstance(cell, list | str) else None


def _is_named(name: str) -> bool:
    return bool(VECTOR_NAME.fullmatch(name))


def _has_vectors(side: Side) -> bool:
    """A table may have a place for them, and none."""
    return side.layout.has_vectors and any(row.sketch for row in islice(side, _ROWS_LOOKED_AT))


def _has_numbers_of(other: Side, side: Side, name: str) -> bool:
    vectors = [vector for row in side.sample if (vector := _numbers(row.get(name)))][:_SKETCHES_SOUGHT]
    sketches = [sketch for sketch in map(sketch_of, vectors) if sketch[1:]]
    return any(is_same_vector(row.sketch, each) for row in other if row.sketch for each in sketches)


class _WithVectorField(Source):
    """The rows that a side has loaded, with one field as their vector."""

    def __init__(self, side: Side, name: str) -> None:
        self.name, self.layout, self.searches_by = side.source.name, side.layout, side.source.searches_by
        self._side, self._field = side, name

    def rows(self) -> Iterator[StoredRow]:
        for row in self._side:
            fields, cell = dict(row.fields), row.fields.get(self._field)
            if (vector := [] if cell is None else _numbers(cell)) is not None:
                fields.pop(self._field, None)
            yield msgspec.structs.replace(row, fields=fields, vector=vector or row.vector)
