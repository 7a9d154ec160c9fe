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

from memconform.stores.source import Layout
from memconform.stores.sql.format import TABLE
from memconform.stores.store import Listed
from memconform.stores.values import AS_THEY_ARE, as_json, as_vectors, joined
from memconform.stores.vectors import numbers_in

Page = dict[str, Sequence[Any]]  # the cells of some rows, by column

SAMPLE_ROWS = 100

_VECTOR_NAME = re.compile(r"(.*_)?(vec|vector|embedding)s?", re.IGNORECASE)
# A memory may itself be JSON, and must stay the text that it is in other stores.
_TEXT_NAMES = frozenset({"content", "document", "memory", "text"})
_OPENINGS = ("{", "[", b"{", b"[")
_decode = msgspec.json.Decoder().decode


def table_layout(key: Sequence[str]) -> Layout:
    return replace(TABLE.layout, id=key[0] if len(key) == 1 else None, has_vectors=True)


class Columns:
    """Turns a table's pages into rows. The first rows decide what the types leave open."""

    def __init__(
        self,
        first: Page,
        *,
        vectors: Collection[str] = (),
        json_texts: Collection[str] = (),
        parsed: Collection[str] = (),
    ) -> None:
        """The keywords name columns of known type: a vector, JSON as text, JSON that is parsed already."""
        self.vectors, self._json_texts, self._parsed = set(vectors), json_texts, parsed
        self._maybe_json: set[str] = set()
        for name in first.keys() - self.vectors:
            values = [value for value in first[name][:SAMPLE_ROWS] if value is not None]
            if _VECTOR_NAME.fullmatch(name) and all(_vector(value) is not None for value in values):
                self.vectors.add(name)
            elif name.lower() not in _TEXT_NAMES and name not in parsed and all(map(_may_be_json, values)):
                self._maybe_json.add(name)

    def rows(self, page: Page) -> Iterator[Listed]:
        fields = {name: self._values(name, cells) for name, cells in page.items() if name not in self.vectors}
        rows = list(records(fields)) or [{} for _ in next(iter(page.values()), ())]
        vectors = {name: self._vectors(name, page[name], rows) for name in sorted(self.vectors & page.keys())}
        if len(vectors) > 1:
            return zip(rows, map(joined, records(vectors)), strict=True)
        return zip(rows, next(iter(vectors.values()), repeat(None)), strict=False)

    def _values(self, name: str, cells: Sequence[Any]) -> Sequence[Any]:
        if name in self._json_texts:
            return parsed_cells(cells)
        if name in self._maybe_json:
            return _containers(cells)
        if name in self._parsed or AS_THEY_ARE.issuperset(map(type, cells)):
            return cells
        return list(map(as_json, cells))

    def _vectors(self, name: str, cells: Sequence[Any], rows: list[dict[str, Any]]) -> Sequence[Any]:
        """A cell that is no vector stays a field of its row."""
        if getattr(cells, "ndim", 1) > 1:
            return as_vectors(cells)
        vectors = list(map(_vector, cells))
        for row, cell, vector in zip(rows, cells, vectors, strict=True):
            if vector is None:
                [row[name]] = self._values(name, [cell])
        return as_vectors(vectors)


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


def _vector(value: Any) -> Any:
    """None for what is no vector."""
    if isinstance(value, bytes):
        return None if len(value) % 4 else value
    return value if hasattr(value, "dtype") else numbers_in(value)
