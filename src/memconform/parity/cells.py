"""The hashes of a block's ids, texts and other fields: from its digest if it can, else from its rows."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from memconform.parity.digests import Column
from memconform.parity.hashes import ALL_BITS, EMPTY, Hashes, all_hashed, hashed, weight
from memconform.parity.levels import with_parts
from memconform.parity.mapping import FieldPair
from memconform.parity.side import Block
from memconform.parity.values import Spelling, column, id_of, unsealed
from memconform.stores.source import Layout

_VALUES_REMEMBERED = 256  # for each field; most have few
_PART = re.compile(r"\[\d+\]$")


def ids_in(block: Block, name: str | None) -> Hashes:
    if (found := block.column(name)) and found.types <= {"str", "int"}:
        return np.where(found.spellings == EMPTY, np.uint64(0), found.spellings)
    return all_hashed(list(map(id_of, column(block.fields, name))))


def texts_in(block: Block, name: str, spelling: Spelling) -> Hashes:
    if spelling.seal is unsealed and (found := block.column(name)) and found.types <= {"str"}:
        return found.spellings
    return all_hashed(list(map(spelling.of_text, column(block.fields, name))))


class OtherFields:
    """One number for each row: a sum, so that neither the order of the fields nor an absent one counts."""

    def __init__(self, layout: Layout, named: Sequence[tuple[str | None, FieldPair]]) -> None:
        """`named` has each pair with this side's name for it."""
        self._layout = layout
        self._pairs: dict[str, list[tuple[int, FieldPair]]] = {}
        for place, (name, pair) in enumerate(named):
            if name:
                self._pairs.setdefault(name, []).append((weight(place), pair))
        self._cell_hashes = {name: _cell_hash(pairs) for name, pairs in self._pairs.items()}
        self._parts = set(filter(_PART.search, self._pairs))

    def of(self, block: Block) -> Hashes:
        total, columns = np.zeros(len(block.numbers), np.uint64), block.digest.columns
        left = set(self._pairs if columns is None else self._parts)
        for name, found in (columns or {}).items():
            pairs = self._pairs.get(name, ())
            if not pairs or name in left:
                continue
            if found.meanings is not None and all(_is_served(pair, found) for _, pair in pairs):
                total += found.meanings * np.uint64(sum(factor for factor, _ in pairs) & ALL_BITS)
            else:
                left.add(name)
        if left:
            rows = [with_parts(row, self._layout) for row in block.fields] if self._parts else block.fields
            hashes = self._cell_hashes
            sums = (sum(hashes[name](row[name]) for name in row if name in left) & ALL_BITS for row in rows)
            total += np.fromiter(sums, np.uint64, len(rows))
        return total


def _is_served(pair: FieldPair, found: Column) -> bool:
    """Whether the pair gives these values the meaning that a plain `Spelling` does."""
    spelling = pair.spelling
    if pair.default is not None or pair.hides or spelling.is_untyped or spelling.seal is not unsealed:
        return False
    return not spelling.is_time or found.types <= {"str"}


def _cell_hash(pairs: list[tuple[int, FieldPair]]) -> Callable[[Any], int]:
    def of_value(value: Any) -> int:
        return sum(factor * hashed(pair.meaning(value)) for factor, pair in pairs)

    remembered = lru_cache(maxsize=_VALUES_REMEMBERED, typed=True)(of_value)
    return lambda value: of_value(value) if isinstance(value, list | tuple) else remembered(value)
