"""Whether a part of its text finds a row. Even a random embedder finds a row by its whole text."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.parity.checks.check import Check, Lines
from memconform.parity.checks.search.neighbours import NeighbourJudge
from memconform.parity.comparison import Comparison
from memconform.parity.questions import Question, to_ignore
from memconform.parity.row_search import TOP, Hit, RowSearcher, Search, SearchRank
from memconform.parity.searches import RowPair, Searches
from memconform.parity.vector_summary import VectorSummary
from memconform.stores.calls import SearchFailed

_MOST_SEARCHES = 100  # enough to tell a search from chance
_WORKS = 0.5  # of the way from chance to finding every row

PARTS = "search.parts"


class _PartialSearch(NamedTuple):
    pair: RowPair
    cue: str
    chance: float  # at most, that a random order puts a right row first


class PartialTextJudge(Check):
    def __init__(self, comparison: Comparison, searches: Searches, neighbours: NeighbourJudge) -> None:
        super().__init__(comparison)
        self._searches, self._neighbours = searches, neighbours
        self._of_rows: list[list[_PartialSearch]] = []
        self._parts: list[_PartialSearch] = []
        self._now: list[bool] = []  # for each part, whether it found its row
        self._was: list[bool] | None = None

    def note(self, pair: RowPair, search: Search) -> None:
        """A row without a rival is found by any text."""
        finder, hits = self._searches.after, search.hits[:TOP]
        is_wanted = finder.by_text and len(self._of_rows) < _MOST_SEARCHES
        if not is_wanted or search.found.rank != SearchRank.FIRST or self.comparison.ignores(PARTS):
            return
        text = self.comparison.after[pair.new].fields[self.comparison.mapping.after.text]
        cues = islice(_near(text, hits), _MOST_SEARCHES // (len(self._of_rows) + 1))
        chances = ((cue, [_is_right(finder, hit, pair.new, cue) for hit in hits]) for cue in cues)
        if parts := [_PartialSearch(pair, cue, sum(are) / len(are)) for cue, are in chances if not all(are)]:
            self._of_rows.append(parts)

    def search(self, note: Callable[[RowPair, str, list[Hit]], None]) -> dict[RowPair, str]:
        """Gives a search that raised an error. The store before is asked only if the one after does badly."""
        in_turn = filter(None, chain.from_iterable(zip_longest(*self._of_rows)))
        self._parts = list(islice(in_turn, _MOST_SEARCHES))
        for pair, cue, _ in self._parts:
            try:
                note(pair, cue, hits := self._searches.after.hits(pair.new, cue))
            except SearchFailed as error:
                self._parts, self._now = [], []
                return {pair: str(error)}
            self._now.append(bool(hits) and _is_right(self._searches.after, hits[0], pair.new, cue))
        before = self._searches.live_before(self._parts[0].pair.old) if self._is_poor else None
        if before and before.by_text:
            with suppress(InputError):  # the question then says that nothing shows how it was
                self._was = [
                    any(_is_right(before, hit, pair.old, cue) for hit in before.hits(pair.old, cue)[:1])
                    for pair, cue, _ in self._parts
                ]
        return {}

    def objections(self) -> Iterator[str]:
        if self._is_clear:
            yield (
                f"{self._told}, and did in {sum(self._was or ()):,}. The search matches only whole texts, as "
                f"with a fake or random embedder. If that is meant, give --after-ignore {PARTS}"
            )

    def questions(self) -> Iterator[Question]:
        if self._is_poor and not (self._is_clear or self._is_as_before):
            yield Question(
                f"Only a whole text finds its row reliably: {self._told}. Is the embedder the real one? "
                "If not, the application recalls the wrong memories.",
                to_ignore("after", PARTS),
            )

    def coverage(self) -> Lines:
        if self.comparison.ignores(PARTS):
            yield "searches by a part of a text", "you ignored them"
        elif self._is_poor and self._is_as_before:
            yield "whether a part of a text finds its row", "the old store did no better"
        elif self._parts:
            searches = counted(len(self._parts), "search", "searches")
            yield f"{searches} by a part of a text, of which {sum(self._now):,} put its row first"

    @property
    def _told(self) -> str:
        searches = counted(len(self._now), "search", "searches")
        return f"a text with one word changed puts its row first in {sum(self._now):,} of {searches}"

    def _skill(self, found: Sequence[bool]) -> float:
        chance = sum(part.chance for part in self._parts)
        return (sum(found) - chance) / (len(found) - chance)

    @property
    def _is_poor(self) -> bool:
        return bool(self._now) and self._skill(self._now) < _WORKS

    @property
    def _is_clear(self) -> bool:
        return (
            self._was is not None
            and self._skill(self._was) - max(self._skill(self._now), 0) > _WORKS
            and sum(self._was) - sum(self._now) >= TOP
        )

    @property
    def _is_as_before(self) -> bool:
        """Where the store before cannot be asked, another embedder would show in vectors or other hits."""
        if self._was is not None:
            return all(now or not was for was, now in zip(self._was, self._now, strict=True))
        are_kept = self._searches.were_made_before and VectorSummary(self.comparison).are_kept
        return are_kept or self._neighbours.were_compared


def _near(text: str, hits: list[Hit]) -> Iterator[str]:
    """The text without one word, and first without those that least tell it from its rivals.

    A text without spaces has nothing to leave out, so it comes twice.
    """
    words, rivals = text.split(), Counter(word for hit in hits for word in set(str(hit.text).split()))
    if len(words) == 1:
        yield f"{text} {text}"
        return
    for at in sorted(range(len(words)), key=lambda at: (-rivals[words[at]], abs(2 * at - len(words)))):
        yield " ".join(words[:at] + words[at + 1 :])


def _is_right(finder: RowSearcher, hit: Hit, row: int, cue: str) -> bool:
    return finder.stands_for(hit, row) or set(cue.split()) <= set(str(hit.text).split())
