"""Whether searches still find what they found, and nothing of other owners."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from statistics import fmean
from typing import Protocol

from memconform.admission import UNIDENTIFIED
from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.parity.causes import Cause
from memconform.parity.checks.check import Check, Lines
from memconform.parity.comparison import Comparison
from memconform.parity.differences import Difference
from memconform.parity.finder import TOP, Finder, Hit, SearchRank
from memconform.parity.mapping import AFTER, BEFORE
from memconform.parity.pairing import PAIRED
from memconform.parity.privacy import TextAsId, repeats_text
from memconform.parity.probes import Probes
from memconform.parity.sampling import OWNERS_FOR_EACH_CUE
from memconform.parity.snapshots.stored import StoreSnapshot
from memconform.parity.workspace import listed_numbers
from memconform.stores.source import Scope, StoredRow

SEARCH = "search"  # as a difference's `field`
_MOST_ERRORS = 5
# Of the rows with a rival, the share that may fall behind their like.
# With vectors from another embedder, half or more do.
_MOST_BEHIND = 0.3
_LEEWAY = 2  # rows that may come first, where a row is not embedded just as its text is when asked for

_PHRASES = {
    SearchRank.MISSING: f"a search by its own text does not find it in the top {TOP}",
    SearchRank.BEHIND_OTHERS: "a search by its own text puts other rows first",
    SearchRank.BEHIND_ITS_LIKE: "a search by its own text puts other rows first",
}


class EarlierSearches(Protocol):
    """What searches found before: a live store, or a snapshot of one."""

    searched: list[int] | None  # the only rows that it can tell of
    askers: set[int] | None  # the only rows as whose owners it asked the cues

    def rank(self, number: int, row: StoredRow) -> SearchRank: ...
    def texts(self, number: int, row: StoredRow, cue: str) -> list[object] | None: ...
    def leaks(self, asker: StoredRow, row: StoredRow) -> bool: ...


class LiveSearches:
    searched: list[int] | None = None
    askers: set[int] | None = None

    def __init__(self, finder: Finder, comparison: Comparison) -> None:
        self._finder, self._model = finder, comparison.audience.before

    def rank(self, number: int, row: StoredRow) -> SearchRank:
        return self._finder.seek(row).rank if self._finder.can_seek(row) else SearchRank.MISSING

    def texts(self, number: int, row: StoredRow, cue: str) -> list[object] | None:
        finder = self._finder
        return [hit.text for hit in finder.hits(finder.query_for(row), cue)] if finder.by_text else None

    def leaks(self, asker: StoredRow, row: StoredRow) -> bool:
        query = self._finder.query_for(asker)
        hits = self._finder.hits(query, row) if self._finder.can_seek(row) else []
        return any(not self._model.sees(query.scope, hit.scope) for hit in hits)


class SearchCheck(Check):
    overlap: float | None = None

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        (before, after), mapping = comparison.sources, comparison.mapping
        self._sampling, self._progress = comparison.options.sampling, comparison.options.progress
        self._finder = Finder(after, mapping.after)
        self._earlier: EarlierSearches | None = before if isinstance(before, StoreSnapshot) else None
        if before.searches_by:
            self._earlier = LiveSearches(Finder(before, mapping.before), comparison)
        self._first_of_owner: dict[Scope, tuple[int, int]] = {}
        self._leaked: set[tuple[str | None, Scope | None]] = set()
        self._old_leaks = 0

    def of_store(self) -> Iterator[Difference]:
        if self.comparison.searches_by:
            self.comparison.before.prefetch(listed_numbers(old for old, _ in self._drawn))
            yield from self._of_rows()
            self.overlap = self._overlap()

    def objections(self) -> Iterator[str]:
        overlap, least = self.overlap, self._sampling.min_overlap
        if overlap is not None and least is not None and overlap < least:
            yield f"the cues find {overlap:.0%} of what they found; the least is {least:.0%}"

    def coverage(self) -> Lines:
        after, served, searched = (
            self.comparison.sources[AFTER],
            self.comparison.served[BEFORE],
            self.comparison.searched_rows,
        )
        if after.is_recalled:
            yield "a recall of every row by its own text"
            return
        if not searched:
            reason = "the rows after are not a store that can be searched"
            yield "search", "no row was searched for" if after.searches_by else reason
            return
        owners = f"{len(self._first_of_owner):,} of {counted(len(served), 'owner')}"
        yield (
            f"a search for {counted(searched, 'row')} by their own {after.searches_by}, "
            f"covering {owners} (seed {self._sampling.seed})"
        )
        if (left := served.total() - searched) > 0 and searched == self._sampling.searches:
            yield f"search, for {counted(left, 'more row')}", "it is a sample; --searches all tries every row"
        if after.searches_by == "vector":
            yield "the application's embedder", "the store after is searched by stored vectors, not by text"
        if self._old_leaks:
            leaks = counted(self._old_leaks, "search", "searches")
            yield f"{leaks} that served other owners' rows", "the store before did so too"
        if self.overlap is not None:
            cues = counted(len(self._sampling.cues), "cue")
            yield f"{cues} of your own, whose top {TOP} overlap by {self.overlap:.0%}"

    def field_rows(self) -> dict[str, int]:
        return {SEARCH: self.comparison.searched_rows} if self.comparison.searched_rows else {}

    def _of_rows(self) -> Iterator[Difference]:
        before, after = self.comparison.before, self.comparison.after
        behind, own_scores, contested, errors = [], [], 0, 0
        for done, (old, new) in enumerate(self._drawn):
            self._progress("Searching", done, len(self._drawn))
            if not self._finder.can_seek(row := after[new]):
                continue
            self.comparison.searched_rows += 1
            self._first_of_owner.setdefault(self._finder.query_for(row).scope, (old, new))
            try:
                rank, hits, place = self._finder.seek(row)
            except InputError as error:
                yield self._lost(old, row, Cause("search-fails", str(error)))
                if (errors := errors + 1) == _MOST_ERRORS:
                    return
                continue
            yield from self._leaks(hits, (old, new), old)
            contested += len(hits) > 1
            own_scores.append(None if place is None else hits[place].score)
            was = self._earlier.rank(old, before[old]) if self._earlier and rank else SearchRank.FIRST
            if rank > was and (was == SearchRank.FIRST or rank == SearchRank.MISSING):
                phrase = (
                    _PHRASES[rank] if self._finder.by_text else "a search by its own vector does not find it"
                )
                behind.append((rank, place or 0, self._lost(old, row, Cause("not-found", phrase))))
        is_common = len(behind) > max(_MOST_BEHIND * contested, 1)
        leeway = _LEEWAY if _vary(own_scores) else 0
        for rank, ahead, lost in behind:
            if (
                is_common
                or rank == SearchRank.MISSING
                or (rank == SearchRank.BEHIND_OTHERS and ahead > leeway)
            ):
                yield lost
        if not errors:
            yield from self._from_lookalikes()

    def _overlap(self) -> float | None:
        """Of the texts in the top ten for the user's cues before, the average share that is there now."""
        comparison, shares = self.comparison, []
        asking = list(self._first_of_owner.values())[:OWNERS_FOR_EACH_CUE]
        if self._earlier and self._earlier.askers is not None:
            asking = [(old, new) for old, new in self._drawn if old in self._earlier.askers]
        for done, cue in enumerate(self._sampling.cues):
            self._progress("Asking the cues", done, len(self._sampling.cues))
            for old, new in asking if self._earlier and self._finder.by_text else ():
                if self._earlier and (texts := self._earlier.texts(old, comparison.before[old], cue)):
                    hits = self._finder.hits(self._finder.query_for(comparison.after[new]), cue)
                    was, now = (
                        Counter(map(comparison.mapping.text_of, found))
                        for found in (texts, (hit.text for hit in hits))
                    )
                    shares.append((was & now).total() / was.total())
        return fmean(shares) if shares else None

    @cached_property
    def _drawn(self) -> list[tuple[int, ...]]:
        workspace, rows = self.comparison.workspace, f"{PAIRED} WHERE NOT (a.hidden OR b.hidden)"
        if self.comparison.after.layout.has_vectors:
            rows += " AND b.dimensions > 0"  # the others are reported already
        if self._earlier and self._earlier.searched is not None:
            workspace.fill("searched", {"n": "BIGINT"}, ((number,) for number in self._earlier.searched))
            rows += " AND a.n IN (FROM searched)"
        return self._sampling.drawn(workspace, "a.n, b.n", rows)

    def _from_lookalikes(self) -> Iterator[Difference]:
        """Each owner's row is sought by the owners that a careless match would take for its own."""
        comparison = self.comparison
        firsts = comparison.workspace.rows(
            f"SELECT b.scope, min(a.n), arg_min(b.n, a.n) FROM {PAIRED} WHERE b.scope >= 0 GROUP BY ALL"
        )
        askers = {scope: (old, new) for number, old, new in firsts if (scope := comparison.scopes[number])}
        probes = Probes(askers)
        for scope, (old, new) in self._first_of_owner.items():
            for lookalike in probes.confusable(scope) if scope else ():
                query = self._finder.query_for(comparison.after[askers[lookalike][1]])
                yield from self._leaks(
                    self._finder.hits(query, comparison.after[new]), askers[lookalike], old
                )

    def _leaks(self, hits: list[Hit], asker: tuple[int, int], cue: int) -> Iterator[Difference]:
        comparison = self.comparison
        query = self._finder.query_for(comparison.after[asker[1]]).scope
        strangers = [hit for hit in hits if not comparison.audience.after.sees(query, hit.scope)]
        if (
            strangers
            and self._earlier
            and self._earlier.leaks(comparison.before[asker[0]], comparison.before[cue])
        ):
            self._old_leaks += 1
            return
        for hit in strangers:
            if hit[:2] not in self._leaked:
                self._leaked.add(hit[:2])
                detail = "the store serves it outside its scope"
                yield Difference(
                    "widened",
                    TextAsId(hit.id) if hit.id and repeats_text(hit.id, hit.text) else hit.id or UNIDENTIFIED,
                    None,
                    None,
                    hit.scope,
                    hit.scope,
                    query,
                    detail,
                    "store-leaks",
                    SEARCH,
                )

    def _lost(self, old: int, new: StoredRow, cause: Cause) -> Difference:
        now = self.comparison.served_at(AFTER, new)
        return self.comparison.difference("lost", self.comparison.before[old], now, now, cause, SEARCH)


def _vary(own_scores: list[float | None]) -> bool:
    """Where cues and rows are embedded alike, nearly every row scores the same against its own text."""
    rounded = Counter(round(score, 3) for score in own_scores if score is not None)
    return bool(rounded) and 2 * max(rounded.values()) < rounded.total()
