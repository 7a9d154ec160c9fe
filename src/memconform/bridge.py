"""Serving legacy entries to a query, for as long as they have not been migrated."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from memconform.admission import Exclusion, admit_legacy_pairs
from memconform.compat import entry_field
from memconform.record import MemoryRecord
from memconform.scope import MemoryScope

__all__ = ["Hit", "Served", "serve_legacy"]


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


def _score(entry: object) -> float:
    """An entry without a usable score ranks last; NaN would scramble the order of the others."""
    score = entry_field(entry, "score")
    return score if isinstance(score, int | float) and score == score else -math.inf
