"""Serving legacy entries to a query, for as long as they have not been migrated."""

import inspect
import math
from collections.abc import Awaitable, Callable, Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import NamedTuple, cast

from memconform.admission import Exclusion, admit_legacy_pairs
from memconform.compat import entry_field
from memconform.record import MemoryRecord
from memconform.scope import MemoryScope

__all__ = ["Hit", "LegacyBridge", "Served", "serve_legacy"]


class Hit(NamedTuple):
    """A record and its relevance to one query; higher is better."""

    record: MemoryRecord
    score: float


class Served(NamedTuple):
    hits: tuple[Hit, ...]
    excluded: tuple[Exclusion, ...]


def serve_legacy(scope: MemoryScope, entries: Iterable[object], limit: int, *, strict: bool = True) -> Served:
    """Admit, keep what the scope sees, rank by the entries' scores, and only then cut at the limit."""
    if limit < 0:
        raise ValueError(f"limit must not be negative, got {limit}")
    pairs, excluded = admit_legacy_pairs(entries, strict=strict)
    hits = [Hit(record, _score(entry)) for record, entry in pairs if scope.sees(record.scope_path)]
    hits.sort(key=lambda hit: hit.score, reverse=True)  # stable, so ties stay as given
    return Served(tuple(hits[:limit]), excluded)


Fetch = Callable[[MemoryScope, str], Iterable[object] | Awaitable[Iterable[object]]]


class LegacyBridge:
    """A read port over legacy entries, or over a function `fetch(scope, cue)` that finds them.

    `fetch` is not told the limit, which only applies once what the scope cannot see is gone.
    """

    def __init__(self, entries: Iterable[object] | Fetch, *, strict: bool = True) -> None:
        if isinstance(entries, Mapping | str):
            raise TypeError("a LegacyBridge takes a collection of entries or a function, not one entry")
        self._entries = entries if callable(entries) else tuple(entries)
        self._strict = strict

    def recall(self, scope: MemoryScope, cue: str, limit: int = 5) -> Served | Awaitable[Served]:
        """Awaitable if `fetch` is."""
        entries = self._entries(scope, cue) if callable(self._entries) else self._entries
        if inspect.isawaitable(entries):
            return self._serve_later(scope, entries, limit)
        return serve_legacy(scope, entries, limit, strict=self._strict)

    async def _serve_later(
        self, scope: MemoryScope, entries: Awaitable[Iterable[object]], limit: int
    ) -> Served:
        return serve_legacy(scope, await entries, limit, strict=self._strict)


def _score(entry: object) -> float:
    """An entry without a usable score ranks last; NaN would scramble the order of the others."""
    score = entry_field(entry, "score")
    if isinstance(score, Decimal):  # as Postgres gives a numeric
        score = math.nan if score.is_nan() else float(score)
    return cast(float, score) if isinstance(score, Real) and score == score else -math.inf
