"""Whether each row's own text still finds it, and as early as before."""

from collections import Counter
from collections.abc import Iterator

from memconform.parity.checks.check import Check, Lines
from memconform.parity.comparison import Comparison
from memconform.parity.questions import Question, to_ignore
from memconform.parity.row_search import TOP, Search, SearchRank, SearchRecord
from memconform.parity.searches import RowPair, Searches

# These only choose between a failure and a question. No row that fell behind passes.
_MOST_BEHIND = 0.3  # of the rows with a rival; with vectors from another embedder, half or more fall behind
_LEEWAY = 2  # rows that may come first, where a row is not embedded just as its text is when asked for
_SCORE_DIGITS = 3  # to which rows score the same against their own text, where both are embedded alike

ORDER = "search.order"


class RankJudge(Check):
    def __init__(self, comparison: Comparison, searches: Searches) -> None:
        super().__init__(comparison)
        self._searches, self._contested = searches, 0
        self._own_scores = Counter[float]()
        self._behind: dict[
            RowPair, tuple[SearchRecord, bool]
        ] = {}  # with whether it is known to have been first

    def note(self, pair: RowPair, search: Search) -> None:
        now = search.found
        self._contested += len(search.hits) > 1
        if search.own_score is not None:
            self._own_scores[round(search.own_score, _SCORE_DIGITS)] += 1
        if now.rank == SearchRank.FIRST:
            return
        was = self._searches.found_before(pair.old) or SearchRecord(SearchRank.FIRST)
        is_further = was.ahead is not None and (now.ahead or 0) > was.ahead
        if was.rank != SearchRank.MISSING and (now.rank > was.rank or is_further):
            self._behind[pair] = now, was.rank == SearchRank.FIRST

    def faults(self) -> Iterator[tuple[RowPair, str]]:
        """What is left after these is a question."""
        cue, scores = self.comparison.searches_by, self._own_scores
        were_first = sum(was_first for _, was_first in self._behind.values())
        is_common = were_first > max(_MOST_BEHIND * self._contested, 1)
        leeway = _LEEWAY if scores and 2 * max(scores.values()) < scores.total() else 0
        for pair, (now, was_first) in list(self._behind.items()):
            is_far = now.rank == SearchRank.BEHIND_OTHERS and (now.ahead or 0) > leeway
            if now.rank == SearchRank.MISSING:
                yield pair, f"a search by its own {cue} does not find it in the top {TOP}"
            elif was_first and (is_common or is_far):
                yield pair, f"a search by its own {cue} puts other rows first"
            else:
                continue
            del self._behind[pair]

    def questions(self) -> Iterator[Question]:
        if self._behind and not self.comparison.ignores(ORDER):
            share, pair = self._searches.share(len(self._behind)), next(iter(self._behind))
            yield Question(
                f"In {share}, a row's own {self.comparison.searches_by} now puts other rows before it, as "
                f"for row {self.comparison.after[pair.new].line} of the new store. Is that acceptable? An "
                "application that takes the first result gets another memory.",
                to_ignore("after", ORDER),
            )

    def coverage(self) -> Lines:
        if self._behind and self.comparison.ignores(ORDER):
            yield f"the order of results in {self._searches.share(len(self._behind))}", "you ignored it"
