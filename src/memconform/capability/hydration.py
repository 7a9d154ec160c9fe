"""Choosing which recalled records a turn gets."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from memconform.bridge import Hit, Served
from memconform.capability.stages import Dropped, settled
from memconform.record import MemoryRecord
from memconform.scope import MemoryScope
from memconform.store.ports import ReadPort, Recalled


@dataclass(frozen=True)
class RecallBudget:
    """Caps the summed length of the texts recalled. A record fits whole or not at all."""

    max_chars: int

    def __post_init__(self) -> None:
        if self.max_chars < 0:
            raise ValueError(f"max_chars must not be negative, got {self.max_chars}")


class Hydration(NamedTuple):
    records: tuple[MemoryRecord, ...]
    dropped: tuple[Dropped, ...]


@dataclass(frozen=True)
class HydrationCoordinator:
    """Asks a store or a legacy bridge once, and trusts neither its filter, its order nor its count."""

    source: ReadPort

    async def hydrate(
        self, scope: MemoryScope, cue: str, limit: int = 5, budget: RecallBudget | None = None
    ) -> Hydration:
        recalled: Recalled = await settled(self.source.recall(scope, cue, limit))
        hits, excluded = recalled if isinstance(recalled, Served) else Served(tuple(recalled), ())
        records, dropped = _select(hits, scope, limit, budget)
        unread = tuple(Dropped(id, f"excluded: {reason}") for id, reason in excluded)
        return Hydration(records, unread + dropped)


def _select(hits: Iterable[Hit], scope: MemoryScope, limit: int, budget: RecallBudget | None) -> Hydration:
    room = budget.max_chars if budget is not None else math.inf
    kept: list[MemoryRecord] = []
    dropped = []
    for record, _ in sorted(hits, key=_relevance, reverse=True):
        if not scope.sees(record.scope_path):
            dropped.append(Dropped(record.record_id, "out_of_scope"))
        elif len(kept) >= limit:
            dropped.append(Dropped(record.record_id, "over_limit"))
        elif len(record.text) > room:
            dropped.append(Dropped(record.record_id, "over_budget"))
        else:
            kept.append(record)
            room -= len(record.text)
    return Hydration(tuple(kept), tuple(dropped))


def _relevance(hit: Hit) -> float:
    return hit.score if hit.score == hit.score else -math.inf  # NaN would scramble the others
