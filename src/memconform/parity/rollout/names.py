"""Naming the rows of a difference, so that they can be mended and read again."""

from functools import cached_property

import numpy as np
from xxhash import xxh3_64_intdigest

from memconform.parity.differences import RowName
from memconform.parity.levels import with_namespace_parts
from memconform.parity.mapping import AFTER, BEFORE, Mapping
from memconform.parity.pairing import UNPAIRED_NEWS
from memconform.parity.privacy import repeats_text
from memconform.parity.side import Side
from memconform.parity.values import id_of
from memconform.parity.words import is_sentence
from memconform.stores.source import StoredRow


class RowNames:
    def __init__(self, mapping: Mapping, sides: tuple[Side, Side]) -> None:
        self._mapping, self._sides = mapping, sides

    def of_pair(self, side: int, row: StoredRow) -> tuple[RowName | None, RowName | None]:
        """The row before, and the row after."""
        if side == AFTER:
            twin = self._twins.get(row.number)
            return None if twin is None else self.of(BEFORE, self._sides[BEFORE][twin]), self.of(AFTER, row)
        if (number := int(self._partners[row.number])) < 0:
            return self.of(BEFORE, row), None
        new = self.of(AFTER, partner := self._sides[AFTER][number])
        return self.of(BEFORE, row), new._replace(place=None) if self._is_astray(row, partner) else new

    def _is_astray(self, old: StoredRow, new: StoredRow) -> bool:
        """A field may have become a part of the namespace, so that a right copy would land elsewhere."""
        olds, news = (
            with_namespace_parts(row.fields, side.layout)
            for row, side in zip((old, new), self._sides, strict=True)
        )
        in_parts = (
            pair
            for pair in self._mapping.fields_in(olds, news)
            if (pair.after or "") not in self._sides[AFTER].names
        )
        return any(
            pair.after and not pair.agrees(olds.get(pair.before or ""), news.get(pair.after))
            for pair in in_parts
        )

    def of(self, side: int, row: StoredRow) -> RowName:
        mapping, named, fields = self._mapping, self._mapping.sides[side], row.fields
        text, place = fields.get(named.text), mapping.scope_of(side, fields)
        id, shared_id = (id_of(fields.get(name or "")) for name in (named.own_id, named.shared_id))
        key = _digest(shared_id or (mapping.text_of(text),), sorted(place or ()))
        id, shared_id = (
            None if x and (repeats_text(x, text) or is_sentence(x)) else x for x in (id, shared_id)
        )
        state = _digest(sorted(fields.items()), row.sketch, row.hidden)
        is_served = not row.hidden and place is not None
        return RowName(
            id,
            shared_id,
            named.owners.scope_of(fields),
            place,
            is_served,
            key,
            state,
            row.source,
            row.line,
            row.position,
        )

    @cached_property
    def _twins(self) -> dict[int, int]:
        """Deleting a second copy by its id and owner deletes the first too."""
        query = (
            f"SELECT b.n, a.n FROM ({UNPAIRED_NEWS}) b JOIN olds a USING (id, "
            "owner) WHERE id <> 0 AND b.own = 0"
        )
        return dict(self._sides[BEFORE].workspace.rows(query))

    @cached_property
    def _partners(self) -> np.ndarray:
        partners = np.full(len(self._sides[BEFORE]), -1, np.int32)
        olds, news = self._sides[BEFORE].workspace.columns("SELECT old, new FROM pairs")
        partners[olds] = news
        return partners


def _digest(*values: object) -> int:
    return xxh3_64_intdigest(ascii(values).encode())
