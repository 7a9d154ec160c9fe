"""Whether searches still find what they found, and nothing of other owners."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean
from typing import Protocol

from memconform.admission import UNIDENTIFIED
from memconform.base.errors import InputError
from memconform.base.progress import Progress
from memconform.parity.causes import Cause
from memconform.parity.comparison import Comparison
from memconform.parity.differences import Difference
from memconform.parity.finder import TOP, Finder, Hit, Standing
from memconform.parity.flat_rows import FlatRow
from memconform.parity.keys import AFTER
from memconform.parity.pairing import PAIRED
from memconform.parity.probes import Probes
from memconform.parity.sampling import OWNERS_FOR_EACH_CUE, Sampling
from memconform.stores.source import Scope

SEARCH = "search"  # as a difference's `field`
_MOST_ERRORS = 5
# Of the rows with a rival, the share that may fall behind their like.
# With vectors from another embedder, half or more do.
_MOST_BEHIND = 0.3
_LEEWAY = 2  # rows that may come first, where a row is not embedded just as its text is when asked for

_PHRASES = {
    Standing.MISSING: f"a search by its own text does not find it in the top {TOP}",
    Standing.BEHIND_OTHERS: "a search by its own text puts other rows first",
    Standing.BEHIND_ITS_LIKE: "a search by its own text puts other rows first",
}


class Earlier(Protocol):
    """What searches found before: a live store, or a snapshot of one."""

    searched: list[int] | None  # the only rows that it can tell of
    askers: set[int] | None  # the only rows as whose owners it asked the cues

    def standing(self, number: int, row: FlatRow) -> Standing: ...
    def texts(self, number: int, row: FlatRow, cue: str) -> list[object] | None: ...
    def leaks(self, asker: FlatRow, row: FlatRow) -> bool: ...


class LiveEarlier:
    searched: list[int] | None = None
    askers: set[int] | None = None

    def __init__(self, finder: Finder, comparison: Comparison) -> None:
        self._finder, self._model = finder, comparison.audience.before

    def standing(self, number: int, row: FlatRow) -> Standing:
        return self._finder.seek(row).standing if self._finder.can_seek(row) else Standing.MISSING

    def texts(self, number: int, row: FlatRow, cue: str) -> list[object] | None:
        finder = self._finder
        return [hit.text for hit in finder.hits(finder.query_for(row), cue)] if finder.by_text else None

    def leaks(self, asker: FlatRow, row: FlatRow) -> bool:
        query = self._finder.query_for(asker)
        hits = self._finder.hits(query, row) if self._finder.can_seek(row) else []
        return any(not self._model.sees(query.scope, hit.scope) for hit in hits)


class Searches:
    def __init__(
        self,
        comparison: Comparison,
        finder: Finder,
        earlier: Earlier | None,
        sampling: Sampling,
        progress: Progress,
    ) -> None:
        self._comparison, self._finder, self._earlier = comparison, finder, earlier
        self._sampling, self._progress = sampling, progress
        self._drawn = self._draw()
        self._first_of_owner: dict[Scope, tuple[int, int]] = {}
        self._leaked: set[tuple[str | None, Scope | None]] = set()
        self.rows = 0
        self.old_leaks = 0

    @property
    def owners(self) -> int:
        return len(self._first_of_owner)

    def differences(self) -> Iterator[Difference]:
        before, after = self._comparison.before, self._comparison.after
        behind, own_scores, contested, errors = [], [], 0, 0
        for done, (old, new) in enumerate(self._drawn):
            self._progress("Searching", done, len(self._drawn))
            if not self._finder.can_seek(row := after[new]):
                continue
            self.rows += 1
            self._first_of_owner.setdefault(self._finder.query_for(row).scope, (old, new))
            try:
                standing, hits, place = self._finder.seek(row)
            except InputError as error:
                yield self._lost(old, row, Cause("search-fails", str(error)))
                if (errors := errors + 1) == _MOST_ERRORS:
                    return
                continue
            yield from self._leaks(hits, (old, new), old)
            contested += len(hits) > 1
            own_scores.append(None if place is None else hits[place].score)
            was = self._earlier.standing(old, before[old]) if self._earlier and standing else Standing.FIRST
            if standing > was and (was == Standing.FIRST or standing == Standing.MISSING):
                phrase = (
                    _PHRASES[standing]
                    if self._finder.by_text
                    else "a search by its own vector does not find it"
                )
                behind.append((standing, place or 0, self._lost(old, row, Cause("not-found", phrase))))
        is_common = len(behind) > max(_MOST_BEHIND * contested, 1)
        leeway = _LEEWAY if _vary(own_scores) else 0
        for standing, ahead, lost in behind:
            if (
                is_common
                or standing == Standing.MISSING
                or (standing == Standing.BEHIND_OTHERS and ahead > leeway)
            ):
                yield lost
        if not errors:
            yield from self._from_lookalikes()

    def overlap(self) -> float | None:
        """Of the texts in the top ten for the user's cues before, the average share that is there now."""
        comparison, shares = self._comparison, []
        asking = list(self._first_of_owner.values())[:OWNERS_FOR_EACH_CUE]
        if self._earlier and self._earlier.askers is not None:
            asking = [(old, new) for old, new in self._drawn if old in self._earlier.askers]
        for done, cue in enumerate(self._sampling.cues):
            self._progress("Asking the cues", done, len(self._sampling.cues))
            for old, new in asking if self._earlier and self._finder.by_text else ():
                if self._earlier and (texts := self._earlier.texts(old, comparison.before[old], cue)):
                    hits = self._finder.hits(self._finder.query_for(comparison.after[new]), cue)
                    was, now = (
                        Counter(map(comparison.keys.text_of, found))
                        for found in (texts, (hit.text for hit in hits))
                    )
                    shares.append((was & now).total() / was.total())
        return fmean(shares) if shares else None

    def _draw(self) -> list[tuple[int, ...]]:
        workspace, rows = self._comparison.workspace, f"{PAIRED} WHERE NOT (a.hidden OR b.hidden)"
        if self._comparison.after.layout.has_vectors:
            rows += " AND b.dimensions > 0"  # the others are reported already
        if self._earlier and self._earlier.searched is not None:
            workspace.fill("searched", {"n": "BIGINT"}, ((number,) for number in self._earlier.searched))
            rows += " AND a.n IN (FROM searched)"
        return self._sampling.drawn(workspace, "a.n, b.n", rows)

    def _from_lookalikes(self) -> Iterator[Difference]:
        """Each owner's row is sought by the owners that a careless match would take for its own."""
        comparison = self._comparison
        firsts = comparison.workspace.rows(
            f"SELECT b.scope, min(a.n), arg_min(b.n, a.n) FROM {PAIRED} GROUP BY ALL"
        )
        askers = {
            scope: (old, new) for number, old, new in firsts if (scope := comparison.keys.scope(number))
        }
        probes = Probes(askers)
        for scope, (old, new) in self._first_of_owner.items():
            for lookalike in probes.confusable(scope) if scope else ():
                query = self._finder.query_for(comparison.after[askers[lookalike][1]])
                yield from self._leaks(
                    self._finder.hits(query, comparison.after[new]), askers[lookalike], old
                )

    def _leaks(self, hits: list[Hit], asker: tuple[int, int], cue: int) -> Iterator[Difference]:
        comparison = self._comparison
        query = self._finder.query_for(comparison.after[asker[1]]).scope
        strangers = [hit for hit in hits if not comparison.audience.after.sees(query, hit.scope)]
        if (
            strangers
            and self._earlier
            and self._earlier.leaks(comparison.before[asker[0]], comparison.before[cue])
        ):
            self.old_leaks += 1
            return
        for hit in strangers:
            if hit[:2] not in self._leaked:
                self._leaked.add(hit[:2])
                detail = "the store serves it outside its scope"
                yield Difference(
                    "widened",
                    hit.id or UNIDENTIFIED,
                    None,
                    None,
                    hit.scope,
                    hit.scope,
                    query,
                    detail,
                    "store-leaks",
                    SEARCH,
                )

    def _lost(self, old: int, new: FlatRow, cause: Cause) -> Difference:
        now = self._comparison.keys.served_at(AFTER, new)
        return self._comparison.judge.difference(
            "lost", self._comparison.before[old], now, now, cause, SEARCH
        )


def _vary(own_scores: list[float | None]) -> bool:
    """Where cues and rows are embedded alike, nearly every row scores the same against its own text."""
    rounded = Counter(round(score, 3) for score in own_scores if score is not None)
    return bool(rounded) and 2 * max(rounded.values()) < rounded.total()
