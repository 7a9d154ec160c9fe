"""Finding the listed rows that a search's hit stands for."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from memconform.parity.mapping import SideMapping
from memconform.parity.side import Side
from memconform.parity.values import Fields, ValueComparer, id_of, no_hasher
from memconform.parity.workspace import Numbers
from memconform.stores.source import Scope

_text_of = ValueComparer(no_hasher).of_text


class RowKey(NamedTuple):
    """What is None matches any row, since a user's own `search` may give only a part."""

    id: str | None
    text: str | None
    scope: Scope | None

    @classmethod
    def of(cls, fields: Fields, mapping: SideMapping) -> "RowKey":
        id, text = id_of(fields.get(mapping.own_id or "")), _text_of(fields.get(mapping.text))
        return cls(id, text, mapping.owners.scope_of(fields))


class RowIndex:
    """It keeps a hash and a number for each row, and reads the rows once for each kind of key."""

    def __init__(self, side: Side, mapping: SideMapping) -> None:
        self._side, self._mapping = side, mapping
        self._indexes: dict[tuple[int, ...], tuple[Numbers, Numbers]] = {}

    def matching(self, key: RowKey) -> Iterator[int]:
        parts = tuple(at for at, part in enumerate(key) if part is not None)
        if parts not in self._indexes:
            keys = (RowKey.of(row.fields, self._mapping) for row in self._side)
            hashes = np.fromiter((_hash(each, parts) for each in keys), np.int64, len(self._side))
            order = np.argsort(hashes, kind="stable")
            self._indexes[parts] = hashes[order], order
        (hashes, order), wanted = self._indexes[parts], _hash(key, parts)
        return map(int, order[hashes.searchsorted(wanted) : hashes.searchsorted(wanted, "right")])


def _hash(key: RowKey, parts: tuple[int, ...]) -> int:
    return xxh3_64_intdigest(ascii([key[at] for at in parts]).encode()) >> 1
