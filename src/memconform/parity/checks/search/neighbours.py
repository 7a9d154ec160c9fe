"""Whether the other hits of a search are the same rows as before, and in the same order."""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.parity.checks.check import Check, Lines
from memconform.parity.checks.search.recall import RecallJudge
from memconform.parity.comparison import Comparison
from memconform.parity.pairing import PAIRED
from memconform.parity.questions import Question, to_ignore
from memconform.parity.row_search import Search, SearchRank
from memconform.parity.searches import RowPair, Searches
from memconform.parity.vector_summary import RESCALED, SAME, VectorSummary, is_one_kind
from memconform.parity.workspace import listed_numbers

_MOST_SEARCHES = 200  # each is made of the store before too
# Of the pairs of hits; it only chooses between a failure and a question. No index is worse than chance.
_MOST_REVERSED = 0.5

OTHERS = "search.others"


class _SearchPair(NamedTuple):
    sought: RowPair
    was: dict[int, int]  # the place of each row before
    now: list[int]  # the rows after, in order


class NeighbourJudge(Check):
    def __init__(self, comparison: Comparison, searches: Searches, recall: RecallJudge) -> None:
        super().__init__(comparison)
        self._searches, self._vectors = searches, VectorSummary(comparison)
        self._recall = recall
        self._both: list[_SearchPair] = []
        self._has_rivals = self._failed_before = False

    def note(self, pair: RowPair, search: Search) -> None:
        """A search that does not put its own row first is judged by that."""
        now = [row for row, _ in search.found.places or ()]
        if len(now) <= 2 or search.found.rank != SearchRank.FIRST:
            return
        self._has_rivals = True
        if self._why_not or self._failed_before or len(self._both) == _MOST_SEARCHES:
            return
        try:
            found = self._searches.found_before(pair.old)
        except InputError:
            self._failed_before = True
            return
        if found and found.places:
            self._both.append(_SearchPair(pair, dict(reversed(found.places)), now))

    def objections(self) -> Iterator[str]:
        if self._is_clear:
            yield (
                f"the vectors are the same, but {self._share} give other rows or another order after the "
                f"first hit. If that is meant, give --after-ignore {OTHERS}"
            )

    def questions(self) -> Iterator[Question]:
        flags = to_ignore("after", OTHERS)
        if self._failed_before:
            yield Question(
                "A search of the old store fails, so the hits after the first cannot be compared. Is it "
                "enough that each row finds itself? The application may recall other memories.",
                flags,
            )
        elif self._differing and not (self._is_clear or self._are_misses):
            cause = "an approximate index" if self._vectors.are_kept else "a new embedder"
            yield Question(
                f"After the first hit, {self._share} give other rows or another order, as for row "
                f"{self.comparison.after[self._differing[0].new].line} of the new store. Is that meant, as "
                f"with {cause} or a new ranking? If not, the application recalls the wrong memories.",
                flags,
            )

    def coverage(self) -> Lines:
        if self._both:
            yield f"the other hits of {counted(len(self._both), 'search', 'searches')}, and their order"
            if self._differing and self._are_misses:
                yield (
                    f"the exact hits of {self._share}",
                    "an approximate index missed some, and its recall is high",
                )
        elif self._has_rivals:
            yield "the other hits of each search", self._why_not or "the old store does not show them"

    @property
    def were_compared(self) -> bool:
        return bool(self._both)

    @cached_property
    def _why_not(self) -> str | None:
        if self.comparison.ignores(OTHERS):
            return "you ignored them"
        if self._vectors.are_new:
            return "a new embedder is meant to find other rows; --cues measures how many"
        return "the metric may differ" if self._vectors.metric_may_differ or self._is_metric_guessed else None

    @property
    def _is_metric_guessed(self) -> bool:
        """Without an index, each search names its metric, and parity takes the store's usual one."""
        sides = zip(self.comparison.sources, self._vectors.metrics, strict=True)
        is_guessed = any(source.searches_by == "vector" and not metric for source, metric in sides)
        return is_guessed and not (is_one_kind(self.comparison) or self._vectors.rank_alike)

    @property
    def _differing(self) -> list[RowPair]:
        return [both.sought for both, turned in zip(self._both, self._turned, strict=True) if any(turned)]

    @cached_property
    def _are_misses(self) -> bool:
        """Whether both sides rank by the same vectors, and the recall accounts for every other hit."""
        differing = set(self._differing)
        searches = [both for both in self._both if both.sought in differing]
        news = self._searches.news_of({row for both in searches for row in both.was})
        return self._vectors.are_kept and all(
            self._recall.explains(
                sought.new, now, [news[row] for row in sorted(was, key=was.__getitem__) if row in news]
            )
            for sought, was, now in searches
        )

    @property
    def _share(self) -> str:
        return f"{len(self._differing):,} of {counted(len(self._both), 'search', 'searches')}"

    @property
    def _is_clear(self) -> bool:
        turned, pairs = sum(map(sum, self._turned)), sum(map(len, self._turned))
        return self._vectors.are_kept and len(self._differing) > 1 and turned > _MOST_REVERSED * pairs

    @cached_property
    def _turned(self) -> list[list[bool]]:
        """For each search and each two hits that were in order, whether they now come the other way round.

        Only ties before count, since a broken search may give all rows one score. Equal texts are one hit.
        """
        steady, searches = self._steady() if self._both else {}, []
        of_old, of_new = {pair.old: pair for pair in steady}, {pair.new: pair for pair in steady}
        for sought, before, after in self._both:
            was, now, last = dict[int, int](), dict[int, int](), max(before.values())
            for pair, place in ((of_old[row], before[row]) for row in before if row in of_old):
                if self._searches.both_see(sought, pair):
                    was[steady[pair]] = min(place, was.get(steady[pair], place))
            for pair in (of_new[row] for row in after if row in of_new):
                if self._searches.both_see(sought, pair):
                    now.setdefault(steady[pair], len(now))
            # A row that the search before lacks may have tied with its last.
            texts = (was.keys() | now.keys()) - {steady[sought]} if sought in steady else set()
            places = sorted((was.get(text, last), now.get(text, len(now))) for text in texts)
            pairs = combinations(places, 2)
            searches.append([one[1] > two[1] for one, two in pairs if one[0] != two[0] and one[1] != two[1]])
        return searches

    def _steady(self) -> dict[RowPair, int]:
        """The hits with the same text and vector as before, by a hash of it. The others are reported."""
        olds = listed_numbers({row for both in self._both for row in (both.sought.old, *both.was)})
        news = listed_numbers({row for both in self._both for row in both.now})
        is_kept = SAME + f" AND NOT {RESCALED}" * self._vectors.length_counts
        rows = self.comparison.workspace.rows(f"""
            SELECT old, new, a.text FROM {PAIRED}
            WHERE (old IN ({olds}) OR new IN ({news})) AND a.text = b.text AND NOT (a.hidden OR b.hidden)
            AND if(b.dimensions = 0, NOT {self._searches.needs_vectors}, a.dimensions = 0 OR {is_kept})
        """)
        return {RowPair(old, new): text for old, new, text in rows}
