"""Naming the rows of a difference, so that they can be mended and read again."""

from functools import cached_property

import numpy as np
from xxhash import xxh3_64_intdigest

from memconform.parity.differences import RowName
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
        partner = int(self._partners[row.number])
        return self.of(BEFORE, row), None if partner < 0 else self.of(AFTER, self._sides[AFTER][partner])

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
            id, shared_id, named.owners.scope_of(fields), place, is_served, key, state, row.source, row.line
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
