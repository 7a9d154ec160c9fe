"""Whether the index gives each owner the rows that an exact search of the store's own vectors gives."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.parity.checks.check import Check, Lines
from memconform.parity.comparison import Comparison
from memconform.parity.exact_search import METRICS, ExactSearch, Matrix
from memconform.parity.guesses import (
    BY_CHANCE,
    CUTOFF_SHARE,
    HIGH_RECALL,
    IN_ORDER_SHARE,
    STARVED_RECALL,
    USUAL_RECALL,
)
from memconform.parity.mapping import AFTER
from memconform.parity.questions import Question, to_ignore
from memconform.parity.retrieval import OwnerRecall, Recall, percent
from memconform.parity.row_search import TOP, Search, SearchRank
from memconform.parity.searches import RowPair, Searches
from memconform.parity.statistics import binomial_tail, sign_test
from memconform.parity.vector_summary import VectorSummary
from memconform.stores.source import Scope

RECALL = "search.recall"

_SEARCHES_FOR_EACH_OWNER = 50  # each is compared with all of the owner's rows
_SEARCHES_FOR_ORDER = 200
_READINGS, _LEAST_READ = 3, 200_000  # of all rows; owners who share many would read them without end


class _SearchResult(NamedTuple):
    pair: RowPair
    rows: list[int]  # the rightful hits, in order
    room: int  # the places that no stray took; those are judged apart


class _Measurement(NamedTuple):
    pair: RowPair
    nearest: Matrix  # the distances that an exact search gives
    served: Matrix
    tolerance: float

    def found(self, distances: Matrix) -> int:
        """A row that ties with the last of the nearest is as good."""
        if not len(self.nearest):
            return 0
        return min(int((distances <= self.nearest[-1] + self.tolerance).sum()), len(self.nearest))

    @property
    def missed(self) -> int:
        return len(self.nearest) - self.found(self.served)


class _Findings(NamedTuple):
    starved: list[Scope]
    low: list[Scope]
    as_before: list[Scope]


class RecallJudge(Check):
    def __init__(self, comparison: Comparison, searches: Searches) -> None:
        super().__init__(comparison)
        self._searches, self._vectors = searches, VectorSummary(comparison)
        self._served = defaultdict[Scope, list[_SearchResult]](list)
        self._unfound: list[int] = []
        self._left_out = 0  # owners

    def note(self, pair: RowPair, search: Search) -> None:
        """A row that finds itself on neither side is one that the application filters out."""
        was = self._searches.found_before(pair.old) if search.found.rank == SearchRank.MISSING else None
        if was and was.rank == SearchRank.MISSING:
            self._unfound.append(pair.new)
        elif self._searches.needs_vectors:
            served = self._served[self._searches.after.query_for(pair.new).scope]
            if len(served) < _SEARCHES_FOR_EACH_OWNER:
                room = TOP - sum(bool(hit.stray) for hit in search.hits[:TOP])
                served.append(_SearchResult(pair, [row for row, _ in search.found.places or ()], room))

    def faults(self) -> Iterator[RowPair]:
        return (
            each.pair for scope in self._findings.starved for each in self._measures[scope] if each.missed
        )

    @cached_property
    def measured(self) -> Recall | None:
        if not (self._measures and self._exact):
            return None
        owners = (_summed(scope, measures) for scope, measures in self._measures.items())
        return Recall(self._exact.metric, tuple(sorted(owners, key=lambda each: (each.recall, each.scope))))

    def explains(self, sought: int, *results: Sequence[int]) -> bool:
        """Whether these results differ only by what a good index of a store's library may miss."""
        if not (self._exact and self._is_high and self._usable([sought])):
            return False
        return all(self._is_in_order(self._exact, sought, rows) for rows in results)

    def questions(self) -> Iterator[Question]:
        if self._findings.low and not self.comparison.ignores(RECALL):
            measures = [each for scope in self._findings.low for each in self._measures[scope]]
            low, worst = _summed((), measures), max(measures, key=lambda each: each.missed)
            owners, line = (
                counted(len(self._findings.low), "owner"),
                self.comparison.after[worst.pair.new].line,
            )
            yield Question(
                f"For {owners}, the index gives {percent(low.found, low.nearest)} of the rows that an exact "
                f"search of its own vectors gives, as for row {line} of the new store. Is that enough? If "
                "not, let the index look at more candidates, as with a larger ef_search.",
                to_ignore("after", RECALL),
            )

    def coverage(self) -> Lines:
        if self._served and not self._exact:
            yield "the recall of the index", "the order of hits does not show a ranking by one stored vector"
        if not self.measured:
            return
        yield f"the recall of the index, for {counted(len(self._measures), 'owner')}"
        unjudged = {
            "the old store missed as many rows": len(self._findings.as_before),
            "you ignored it": len(self._findings.low) * self.comparison.ignores(RECALL),
        }
        yield from ((f"the low recall of {counted(n, 'owner')}", why) for why, n in unjudged.items() if n)
        if self._left_out:
            yield f"the recall of {counted(self._left_out, 'more owner')}", "they share too many rows"

    @cached_property
    def _scopes(self) -> Matrix:
        """By row, the number of its scope; NaN for a row that no exact search could give."""
        scopes = np.full(len(self.comparison.after), np.nan)
        columns = self.comparison.workspace.connection.execute(f"""
            SELECT n, scope FROM news WHERE NOT hidden AND length > 0 AND isfinite(length)
            AND dimensions = {self._vectors.usual[AFTER]}
        """).fetchnumpy()
        scopes[columns["n"]] = columns["scope"]
        scopes[self._unfound] = np.nan
        return scopes

    def _usable(self, rows: Sequence[int]) -> list[int]:
        return [row for row in rows if not np.isnan(self._scopes[row])]

    @cached_property
    def _exact(self) -> ExactSearch | None:
        """A search by text may embed a query in its own way, or rank by words too. Its order shows that."""
        settings, metric = self._vectors.settings[AFTER], self._vectors.metrics[AFTER]
        if not self._served or (settings and len(settings.vectors) > 1) or metric not in (None, *METRICS):
            return None
        exact = [ExactSearch(self.comparison.after, each) for each in ([metric] if metric else METRICS)]
        if metric and not self._searches.after.by_text:
            return exact[0]
        served = (each for each in chain(*self._served.values()) if self._usable([each.pair.new]))
        telling = [each for each in served if len(self._usable(each.rows)) > 2]
        tried = list(islice(telling, 0, None, len(telling) // _SEARCHES_FOR_ORDER + 1))
        in_order = [
            sum(self._is_in_order(search, each.pair.new, each.rows) for each in tried) for search in exact
        ]
        is_shown = tried and max(in_order) >= IN_ORDER_SHARE * len(tried)
        return exact[in_order.index(max(in_order))] if is_shown else None

    def _is_in_order(self, exact: ExactSearch, sought: int, rows: Sequence[int]) -> bool:
        distances = exact.distances(sought, self._usable(rows))
        return bool((np.diff(distances) >= -exact.tolerance(sought)).all())

    @cached_property
    def _is_high(self) -> bool:
        """A user's own search is not known to be approximate, so what it misses may be a filter's doing."""
        if not (self.measured and self._vectors.settings[AFTER]) or self._left_out:
            return False
        owners = self.measured.owners
        is_any_low = any(_is_low(owner, len(owners), HIGH_RECALL) for owner in owners)
        return self.measured.whole.recall >= HIGH_RECALL and not is_any_low

    @cached_property
    def _measures(self) -> dict[Scope, list[_Measurement]]:
        if not (exact := self._exact):
            return {}
        order = np.argsort(self._scopes, kind="stable")
        ordered, measures = self._scopes[order], dict[Scope, list[_Measurement]]()
        budget = max(_READINGS * len(order), _LEAST_READ)
        for done, (owner, served) in enumerate(self._served.items()):
            self.comparison.options.progress("Searching exactly", done, len(self._served))
            served = [each for each in served if each.room and self._usable([each.pair.new])]
            # Only the scopes that this owner is served from, as a store may be stricter than its model.
            scopes = np.unique(self._scopes[self._usable([r for s in served for r in (s.pair.new, *s.rows)])])
            spans = [slice(ordered.searchsorted(s), ordered.searchsorted(s, "right")) for s in scopes]
            if (size := sum(span.stop - span.start for span in spans)) > budget:
                self._left_out += 1
            elif size > 1:
                budget -= size
                among = np.concatenate([order[span] for span in spans])
                nearest = exact.nearest([each.pair.new for each in served], among, TOP)
                measures[owner] = [self._measure(exact, *both) for both in zip(served, nearest, strict=True)]
        return self._within_cutoff(measures) if self._searches.after.by_text else measures

    def _measure(self, exact: ExactSearch, served: _SearchResult, nearest: Matrix) -> _Measurement:
        """A hit without a usable vector takes a place too."""
        rows, sought = self._usable(served.rows), served.pair.new
        room = max(served.room - len(served.rows) + len(rows), 1)
        return _Measurement(
            served.pair, nearest[:room], exact.distances(sought, rows), exact.tolerance(sought)
        )

    def _within_cutoff(self, measures: dict[Scope, list[_Measurement]]) -> dict[Scope, list[_Measurement]]:
        """An application may drop hits that score too low. It drops none that is nearer than one it gave."""
        farthest = max((each.served.max(initial=-np.inf) for each in chain(*measures.values())), default=0)

        def cut(each: _Measurement) -> _Measurement:
            nearer = int((each.nearest < farthest - each.tolerance).sum())
            return each._replace(nearest=each.nearest[: max(nearer, len(each.served), 1)])

        short = [each for each in chain(*measures.values()) if len(each.served) < len(each.nearest)]
        unexplained = sum(len(each.served) < len(cut(each).nearest) for each in short)
        settings = self._vectors.settings[AFTER]
        if unexplained > max((1 - CUTOFF_SHARE) * len(short), 1) and not (
            settings and settings.has_threshold
        ):
            return measures
        return {owner: list(map(cut, each)) for owner, each in measures.items()}

    @cached_property
    def _findings(self) -> _Findings:
        findings = _Findings([], [], [])
        if not (measured := self.measured):
            return findings
        clear = dict.fromkeys(owner for owner in measured.owners if _is_low(owner, len(measured.owners)))
        # Many owners with few searches each may be low only together.
        rest = [owner for owner in measured.owners if owner not in clear]
        is_spread = rest and _is_low(Recall(measured.metric, tuple(rest)).whole, 1)
        for owner in (*clear, *(each for each in rest if is_spread and each.recall < USUAL_RECALL)):
            changes = self._changes(self._measures[owner.scope])
            is_starved = owner.recall < STARVED_RECALL and owner.searches > 1 and owner in clear
            if changes is not None and sum(changes) >= 0:
                findings.as_before.append(owner.scope)
            elif is_starved and (changes is None or _is_clearly_worse(changes)):
                findings.starved.append(owner.scope)
            else:
                findings.low.append(owner.scope)
        return findings

    def _changes(self, measures: list[_Measurement]) -> list[int] | None:
        """For each search, how many more of the nearest rows it finds than before, if that is known."""
        if not (self._exact and self._vectors.are_kept):
            return None
        try:
            found = [self._searches.found_before(each.pair.old) for each in measures]
        except InputError:  # the other hits are a question then
            return None
        if any(each is None or each.places is None for each in found):
            return None
        olds = [[row for row, _ in each.places or ()] for each in found if each]
        news = self._searches.news_of(chain(*olds))
        rows = (self._usable([news[row] for row in each if row in news]) for each in olds)
        return [
            each.found(each.served) - each.found(self._exact.distances(each.pair.new, was))
            for each, was in zip(measures, rows, strict=True)
        ]


def _summed(scope: Scope, measures: Sequence[_Measurement]) -> OwnerRecall:
    nearest = sum(len(each.nearest) for each in measures)
    return OwnerRecall(scope, len(measures), nearest, nearest - sum(each.missed for each in measures))


def _is_low(owner: OwnerRecall, owners: int, usual: float = USUAL_RECALL) -> bool:
    """Whether an index with the usual recall would hardly do this to any of so many owners."""
    missed, level = owner.nearest - owner.found, BY_CHANCE / owners
    return owner.recall < usual and binomial_tail(missed, owner.nearest, 1 - usual) < level


def _is_clearly_worse(changes: Sequence[int]) -> bool:
    """By the rows, since an owner may have few searches."""
    return (
        sign_test(-sum(each for each in changes if each < 0), sum(each for each in changes if each > 0))
        < BY_CHANCE
    )
