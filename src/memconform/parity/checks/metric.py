"""Whether the metric of the store after finds the same rows nearest."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import combinations

from memconform.base.text import counted
from memconform.parity.checks.check import Check, Lines
from memconform.parity.questions import Question, to_ignore
from memconform.parity.searches import Searches
from memconform.parity.vector_summary import VectorSummary
from memconform.stores.calls import SearchFailed

_MOST_SEARCHES = 200  # that try to show a change; if none does, parity asks

METRIC = "metric"


class MetricCheck(Check):
    def objections(self) -> Iterator[str]:
        (reordered, tried), (old, new) = self._reordered, self._vectors.metrics
        if reordered:
            searches = counted(tried, "search", "searches")
            yield f"the metric {old} became {new}: other rows are nearest in {reordered:,} of {searches}"

    def questions(self) -> Iterator[Question]:
        if not self._is_open or self._reordered[0]:
            return
        old, new = self._vectors.metrics
        if old and new:
            text = f"The metric {old} became {new}. Is that meant?"
        elif new:
            text = (
                f"The new store ranks by {new}, and the vectors differ in length. Did the old store use "
                "that metric too?"
            )
        elif self._vectors.counts[2]:
            text = f"{counted(self._vectors.counts[2], 'vector')} changed in length. Do you rank by cosine?"
        else:
            text = (
                f"The old store ranks by {old}, and the vectors differ in length. Does the new store use "
                "that metric too?"
            )
        yield Question(f"{text} If not, searches find other rows first.", to_ignore("after", METRIC))

    def coverage(self) -> Lines:
        old, new = self._vectors.metrics
        if self.comparison.ignores(METRIC):
            yield "the metric", "you ignored it"
        elif old and old == new:
            yield f"the metric, {new}"
        elif old and new:
            yield f"the metric: {old} became {new}" + ", which ranks these vectors alike" * (
                not self._is_open
            )
        elif old or new:
            yield "the metric", f"the {'new' if old else 'old'} store does not show it"

    @cached_property
    def _vectors(self) -> VectorSummary:
        return VectorSummary(self.comparison)

    @cached_property
    def _is_open(self) -> bool:
        """Whether the metrics may differ in a way that matters."""
        ignores, vectors = self.comparison.ignores, self._vectors
        is_set_aside = ignores(METRIC) or (ignores("vector") and not any(vectors.metrics))
        return not is_set_aside and vectors.metric_may_differ

    @cached_property
    def _reordered(self) -> tuple[int, int]:
        """How many searches rank the same vectors in another order, and of how many."""
        vectors, searches = self._vectors, Searches(self.comparison)
        if not (self._is_open and all(vectors.metrics) and vectors.are_kept and self.comparison.searches_by):
            return 0, 0
        try:
            both = [
                (dict(was.places), dict(searches.after.seek(new).found.places or ()))
                for old, new in searches.drawn[:_MOST_SEARCHES]
                if searches.after.can_seek(new) and (was := searches.found_before(old)) and was.places
            ]
        except SearchFailed:  # the search check reports it
            return 0, 0
        olds = searches.olds_of({row for _, now in both for row in now})
        changes = (_swaps(was, {olds[row]: now[row] for row in now if row in olds}) for was, now in both)
        return sum(changes), len(both)


def _swaps(was: Mapping[int, int], now: Mapping[int, int]) -> bool:
    """Whether two rows changed places. One that a search lacks may tie with its last."""
    last = [max(places.values(), default=0) for places in (was, now)]
    rows = [(was.get(row, last[0]), now.get(row, last[1])) for row in was.keys() | now.keys()]
    return any((one[0] - other[0]) * (one[1] - other[1]) < 0 for one, other in combinations(rows, 2))
