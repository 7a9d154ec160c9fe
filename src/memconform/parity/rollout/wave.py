"""Which owners `--only` selects, on each side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from memconform.base.errors import InputError
from memconform.parity.mapping import AFTER, BEFORE
from memconform.parity.rollout.moves import OwnerMoves
from memconform.parity.rollout.owner_table import Ids
from memconform.stores.source import Level, Scope


@dataclass(frozen=True)
class Wave:
    levels: frozenset[Level]
    moves: OwnerMoves

    @classmethod
    def of(cls, words: Sequence[str], moves: OwnerMoves) -> "Wave":
        levels = [(kind, id) for kind, _, id in (word.partition("=") for word in words)]
        if not all(map(all, levels)):
            raise InputError("--only takes KIND=ID, as in --only user=ann")
        return cls(frozenset(levels), moves)

    def has(self, scope: Scope | None) -> bool:
        """Whether an owner before is in the wave, or goes to the same place as one who is."""
        return not self._with_partners.isdisjoint(scope or ()) or self._is_listed(scope)

    def has_after(self, scope: Scope | None) -> bool:
        """All that lies in a new level of the wave. But another customer may have a user with the same id."""
        if not self.new_levels.isdisjoint(scope or ()):
            return True
        was = scope and self.moves.backward(scope)
        return bool(scope and was and self.has(was) and set(self.moves.forward(was)) == set(scope))

    def ids_before(self) -> set[str]:
        return {id for _, id in self._with_partners}.union(*self._listed)

    @cached_property
    def new_levels(self) -> frozenset[Level]:
        """The wave's levels that only the owners table gives, such as a new org."""
        olds, news = self.moves.table.kinds if self.moves.table else ((), ())
        return frozenset(level for level in self.levels if level[0] in news and level[0] not in olds)

    @cached_property
    def _with_partners(self) -> frozenset[Level]:
        renamed = self.moves.renamed
        news = {(kind, renamed.get(kind, {}).get(id, id)) for kind, id in self.levels}
        partners = {
            (kind, old) for kind, ids in renamed.items() for old, new in ids.items() if (kind, new) in news
        }
        return self.levels.union(partners, (each for each in news if each[1] not in renamed.get(each[0], ())))

    @cached_property
    def _listed(self) -> set[Ids]:
        """The table's owners who go where one of these goes."""
        if not (table := self.moves.table):
            return set()
        places = {
            new
            for old, new in table.destinations.items()
            if not self.levels.isdisjoint(zip(table.kinds[BEFORE], old, strict=True))
            or not self.new_levels.isdisjoint(zip(table.kinds[AFTER], new, strict=True))
        }
        return {old for old, new in table.destinations.items() if new in places}

    def _is_listed(self, scope: Scope | None) -> bool:
        ids, table = dict(self.moves.listed_part(scope or ())), self.moves.table
        return bool(table and tuple(ids.get(kind, "") for kind in table.kinds[BEFORE]) in self._listed)
