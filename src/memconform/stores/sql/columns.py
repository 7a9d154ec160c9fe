"""The columns of a table that say less than they hold: JSON in text, and vectors in blobs or lists.

A page is converted column by column, since one look at a column's types then settles all its cells.
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from typing import Any

import msgspec
import numpy as np

from memconform.stores.source import Layout
from memconform.stores.sql.format import TABLE
from memconform.stores.store import ListedRow
from memconform.stores.values import AS_THEY_ARE, as_json, as_vectors, joined
from memconform.stores.vectors import VECTOR_NAME, form_of, numbers_in

Page = dict[str, Sequence[Any]]  # the cells of some rows, by column

SAMPLE_ROWS = 100

# A memory may itself be JSON, and must stay the text that it is in other stores.
_TEXT_NAMES = frozenset({"content", "document", "memory", "text"})
# Under such a name, whole numbers are counters, as in `version_vector`.
_MAY_COUNT = re.compile(r".+_vec(tor)?s?", re.IGNORECASE)
_LARGEST_NUMBER = 1e12  # no embedding has such a one, and bytes that are read as the wrong type soon do
_OPENINGS = ("{", "[", b"{", b"[")
_decode = msgspec.json.Decoder().decode


def table_layout(key: Sequence[str]) -> Layout:
    return replace(TABLE.layout, id=key[0] if len(key) == 1 else None, has_vectors=True)


def names_memories(column: str) -> bool:
    return column.lower() in _TEXT_NAMES or bool(VECTOR_NAME.fullmatch(column))


class Columns:
    """Turns a table's pages into rows. The first rows decide what the types leave open."""

    def __init__(
        self,
        first: Page,
        *,
        vectors: Collection[str] = (),
        json_texts: Collection[str] = (),
        parsed: Collection[str] = (),
        booleans: Collection[str] = (),
        texts: Collection[str] = (),
        unparsed: Collection[str] = (),
    ) -> None:
        """The keywords name columns of known type: a vector, JSON as text, parsed JSON, a boolean, text.

        The `unparsed` ones stay text, even if they look like JSON.
        """
        self.vectors, self._json_texts, self._parsed = set(vectors), json_texts, parsed
        self._booleans, self._texts, self._maybe_json = booleans, texts, set[str]()
        self._counters = set(filter(_MAY_COUNT.fullmatch, first.keys() - self.vectors))
        self.binary: set[str] = set()  # as in `Layout.binary_columns`
        self.blob_types: dict[str, str] = {}
        self.forms: set[tuple[str, str]] = set()  # as in `Layout.vector_columns`
        for name in first.keys() - self.vectors:
            values = [value for value in first[name][:SAMPLE_ROWS] if value is not None]
            if VECTOR_NAME.fullmatch(name) and all(self._vector(name, value) is not None for value in values):
                self.vectors.add(name)
            elif name.lower() in _TEXT_NAMES or name in parsed or name in unparsed:
                continue
            elif all(map(_may_be_json, values)):
                self._maybe_json.add(name)

    def rows(self, page: Page) -> Iterator[ListedRow]:
        fields = {name: self._values(name, cells) for name, cells in page.items() if name not in self.vectors}
        rows = list(records(fields)) or [{} for _ in next(iter(page.values()), ())]
        vectors = {name: self._vectors(name, page[name], rows) for name in sorted(self.vectors & page.keys())}
        if len(vectors) > 1:
            return zip(rows, map(joined, records(vectors)), strict=True)
        return zip(rows, next(iter(vectors.values()), repeat(None)), strict=False)

    def _values(self, name: str, cells: Sequence[Any]) -> Sequence[Any]:
        if name in self._booleans:  # SQLite gives 0 and 1
            return [bool(cell) if cell in (0, 1) else as_json(cell) for cell in cells]
        if name in self._json_texts:
            return parsed_cells(cells)
        if name in self._maybe_json:
            return _containers(cells)
        if name in self._parsed or AS_THEY_ARE.issuperset(map(type, cells)):
            return cells
        if name in self._texts:  # SQLite takes a blob there too, which no comparison with a text matches
            return [[f"blob {cell.hex()}"] if type(cell) is bytes else as_json(cell) for cell in cells]
        if not {bytes, memoryview}.isdisjoint(map(type, cells)):
            self.binary.add(name)
        return list(map(as_json, cells))

    def _vectors(self, name: str, cells: Sequence[Any], rows: list[dict[str, Any]]) -> Sequence[Any]:
        """A cell that is no vector stays a field of its row."""
        self.forms.update(zip(repeat(name), set(map(form_of, cells))))
        if getattr(cells, "ndim", 1) > 1:
            return as_vectors(cells)
        if blobs := [cell for cell in cells if type(cell) is bytes and cell]:
            number = self.blob_types.get(name) or self.blob_types.setdefault(name, _number_type(blobs))
            if len(blobs) == len(cells) and len(set(map(len, blobs))) == 1:
                matrix = _numbers(b"".join(blobs), number)
                if matrix is not None and len(blobs[0]) % matrix.itemsize == 0:
                    return list(matrix.reshape(len(blobs), -1))
            vectors = [
                _numbers(cell, number) if type(cell) is bytes else self._vector(name, cell) for cell in cells
            ]
        else:
            vectors = [self._vector(name, cell) for cell in cells]
        for row, cell, vector in zip(rows, cells, vectors, strict=True):
            if vector is None:
                [row[name]] = self._values(name, [cell])
        return as_vectors(vectors)

    def _vector(self, name: str, cell: Any) -> Any:
        """None for what is no vector."""
        if isinstance(cell, bytes):
            return None if len(cell) % 4 else cell
        listed = _container(cell) if name in self._counters else None
        if isinstance(listed, list) and set(map(type, listed)) == {int}:
            return None
        return cell if hasattr(cell, "dtype") else numbers_in(cell)


def records(page: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    return map(dict, map(zip, repeat(tuple(page)), zip(*page.values(), strict=True)))


def parsed_cells(cells: Sequence[Any]) -> list[Any]:
    """The value of each cell that is JSON. Whatever msgspec refuses, such as NaN, is left to `json`."""
    with suppress(ValueError, TypeError, msgspec.DecodeError):
        return [None if cell is None else _decode(cell) for cell in cells]
    return [as_json(_parsed(cell)) for cell in cells]


def _containers(cells: Sequence[Any]) -> Sequence[Any]:
    with suppress(ValueError, TypeError, KeyError, msgspec.DecodeError):
        return [
            _decode(cell) if cell is not None and cell[:1] in _OPENINGS else as_json(cell) for cell in cells
        ]
    return [as_json(_container(cell)) for cell in cells]


def _parsed(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str | bytes) else value
    except ValueError:
        return value


def _container(value: Any) -> Any:
    return _parsed(value) if isinstance(value, str | bytes) and value[:1] in _OPENINGS else value


def _may_be_json(value: Any) -> bool:
    return isinstance(value, str | bytes) and (not value or isinstance(_container(value), dict | list))


def _number_type(blobs: Sequence[bytes]) -> str:
    """float32 can often be read as float64, but not the other way round."""
    for number in ("<f4", "<f8"):
        if 2 * sum(_numbers(blob, number) is not None for blob in blobs) > len(blobs):
            return number
    return "<f4"


def _numbers(blob: bytes, number: str) -> Any:
    """None unless all are in range. As a vector, one NaN or huge number would hide all the others."""
    if len(blob) % np.dtype(number).itemsize:
        return None
    numbers = np.frombuffer(blob, number)
    with np.errstate(invalid="ignore"):
        return numbers if (np.abs(numbers) < _LARGEST_NUMBER).all() else None
