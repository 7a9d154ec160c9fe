"""The columns of a table that say less than they hold: JSON in text, and vectors in blobs or lists."""

import itertools
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from memconform.connectors.store import Listed
from memconform.connectors.values import as_json, joined
from memconform.rows.formats.tables import TABLE
from memconform.rows.source import Layout
from memconform.rows.vectors import numbers_in

SAMPLE_ROWS = 100

_VECTOR_NAME = re.compile(r"(.*_)?(vec|vector|embedding)s?", re.IGNORECASE)
# A memory may itself be JSON, and must stay the text that it is in other stores.
_TEXT_NAMES = frozenset({"content", "document", "memory", "text"})


def table_layout(key: Sequence[str]) -> Layout:
    return replace(TABLE.layout, id=key[0] if len(key) == 1 else None, has_vectors=True)


class Columns:
    """Turns a table's records into rows. The first records decide what the types leave open."""

    def __init__(
        self,
        records: Iterable[dict[str, Any]],
        *,
        vectors: Collection[str] = (),
        json_texts: Collection[str] = (),
        parsed: Collection[str] = (),
    ) -> None:
        """The keywords name columns of known type: a vector, JSON as text, JSON that its driver parsed."""
        sample = list(itertools.islice(records, SAMPLE_ROWS))
        self.vectors, self.json_texts = set(vectors), set(json_texts)
        self._maybe_json: set[str] = set()
        for name in sample[0].keys() - self.vectors if sample else ():
            values = [value for record in sample if (value := record[name]) is not None]
            if _VECTOR_NAME.fullmatch(name) and all(_vector(value) is not None for value in values):
                self.vectors.add(name)
            elif name.lower() not in _TEXT_NAMES and name not in parsed and all(map(_may_be_json, values)):
                self._maybe_json.add(name)

    def row(self, record: dict[str, Any]) -> Listed:
        vectors = {}
        for name in self.vectors:
            if (vector := _vector(record.get(name))) is not None:
                vectors[name] = vector
                record.pop(name, None)
        for name in self._maybe_json - self.json_texts:
            record[name] = _container(record.get(name))
        for name in self.json_texts & record.keys():
            record[name] = _parsed(record[name])
        return as_json(record), joined(vectors)

    def rows(self, records: Iterable[dict[str, Any]]) -> Iterator[Listed]:
        return map(self.row, records)


def _parsed(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str | bytes) else value
    except ValueError:
        return value


def _container(value: Any) -> Any:
    return _parsed(value) if isinstance(value, str | bytes) and value[:1] in ("{", "[", b"{", b"[") else value


def _may_be_json(value: Any) -> bool:
    return isinstance(value, str | bytes) and (not value or isinstance(_container(value), dict | list))


def _vector(value: Any) -> Any:
    """None for what is no vector."""
    if hasattr(value, "dtype"):
        return value
    if isinstance(value, bytes):
        return None if len(value) % 4 else value
    return numbers_in(value)
