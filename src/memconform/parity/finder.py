"""Searching a live store for a row, as its owner would."""

import math
import re
from enum import IntEnum
from typing import NamedTuple

from memconform.parity.mapping import SideMapping
from memconform.parity.values import Fields, flattened, id_of
from memconform.stores.source import Query, Scope, Source, StoredRow

TOP = 10
_AMPLE = 200  # asked for before a row is called missing, since ties and approximate indexes may hide it


class SearchRank(IntEnum):
    """Where a row's own text puts it; lower is better. Rows that tie with it do not count."""

    FIRST = 0
    BEHIND_ITS_LIKE = 1  # a real embedder may do this to near-equal sentences
    BEHIND_OTHERS = 2
    MISSING = 3  # not in the top ten


class Hit(NamedTuple):
    id: str | None
    scope: Scope | None
    text: object
    score: float | None


class Search(NamedTuple):
    rank: SearchRank
    hits: list[Hit]
    place: int | None = None  # of the row among them


class Finder:
    def __init__(self, source: Source, mapping: SideMapping) -> None:
        self._source, self._mapping = source, mapping
        self.by_text = source.searches_by == "text"
        self.searches = 0

    def query_for(self, row: StoredRow) -> Query:
        return self._mapping.owners.query_for(row.fields)

    def can_seek(self, row: StoredRow) -> bool:
        text = row.fields.get(self._mapping.text)
        return (
            isinstance(text, str) and bool(text.strip())
            if self.by_text
            else bool(row.sketch and row.sketch[1:])
        )

    def hits(self, query: Query, cue: StoredRow | str, limit: int = TOP) -> list[Hit]:
        self.searches += 1
        if isinstance(cue, StoredRow):
            cue = cue.fields[self._mapping.text] if self.by_text else cue.vector.tolist()
        return [
            self._hit(flattened(match.fields), match.score, query)
            for match in self._source.search(query, cue, limit)
        ]

    def seek(self, row: StoredRow) -> Search:
        query = self.query_for(row)
        sought = self._hit(row.fields, None, query)
        for limit in (TOP, _AMPLE):
            hits = self.hits(query, row, limit)
            if (at := next((at for at, hit in enumerate(hits) if _is(hit, sought)), None)) is not None:
                return Search(self._rank(hits[at], hits[:at]), hits, at)
            if len(hits) < limit:
                return Search(SearchRank.MISSING, hits)
        is_crowded_out = all(_words(hit.text) == _words(sought.text) for hit in hits)
        return Search(SearchRank.FIRST if is_crowded_out else SearchRank.MISSING, hits)

    def _hit(self, fields: Fields, score: float | None, query: Query) -> Hit:
        mapping, layout = self._mapping, self._mapping.owners.layout
        names_its_owner = not fields.keys().isdisjoint(
            (layout.scope, layout.namespace, *mapping.owners.fields)
        )
        scope = mapping.owners.scope_of(fields) if names_its_owner else query.scope
        return Hit(id_of(fields.get(mapping.own_id or "")), scope, fields.get(mapping.text), score)

    def _rank(self, found: Hit, earlier: list[Hit]) -> SearchRank:
        if not self.by_text:  # by inner product, a vector need not be nearest to itself
            return SearchRank.FIRST
        words = _words(found.text)
        ahead = [other for hit in earlier if (other := _words(hit.text)) != words and not _ties(hit, found)]
        if not ahead:
            return SearchRank.FIRST
        if len(ahead) >= TOP:
            return SearchRank.MISSING
        are_alike = all(2 * len(words & other) >= len(words) for other in ahead)
        return SearchRank.BEHIND_ITS_LIKE if are_alike else SearchRank.BEHIND_OTHERS


def _is(hit: Hit, sought: Hit) -> bool:
    """A user's own `search` may give only the id, or only the text."""
    if hit.id is None and hit.text is None:
        return False
    return hit.id in (None, sought.id) and hit.text in (None, sought.text) and hit.scope == sought.scope


def _words(text: object) -> frozenset[str]:
    return frozenset(re.findall(r"\w+|[^\w\s]{2,}", str(text).casefold()) or [str(text)])


def _ties(one: Hit, other: Hit) -> bool:
    return (
        one.score is not None
        and other.score is not None
        and math.isclose(one.score, other.score, abs_tol=1e-5)
    )
