"""How much of what the user's own searches found they still find."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from memconform.base.text import counted
from memconform.parity.checks.check import Check, Lines
from memconform.parity.comparison import Comparison
from memconform.parity.questions import Question
from memconform.parity.result import Parity
from memconform.parity.row_search import TOP, Hit
from memconform.parity.searches import RowPair, Searches
from memconform.parity.vector_summary import VectorSummary

# The floor without `--min-overlap`. A right change of the embedder keeps about 70% of a small top ten.
_LEAST_OVERLAP = 0.5

_CUES_FIND = "the cues find"


def without_floor(parity: Parity) -> Parity:
    """For a caller that holds the overlap to a floor of its own."""
    objections = tuple(each for each in parity.objections if not each.startswith(_CUES_FIND))
    asked = tuple(each for each in parity.asked if "--min-overlap" not in each.flags)
    return replace(parity, objections=objections, asked=asked)


class CueOverlapJudge(Check):
    def __init__(self, comparison: Comparison, searches: Searches) -> None:
        super().__init__(comparison)
        self._searches, self._sampling = searches, comparison.options.sampling
        self._vectors = VectorSummary(comparison)
        self._shares: list[float] = []

    def note(self, asker: RowPair, cue: str, hits: list[Hit]) -> None:
        self.compare(self._searches.texts_before(asker.old, cue), hits)

    def compare(self, texts: Sequence[object] | None, hits: list[Hit]) -> None:
        if texts:
            text_of = self.comparison.mapping.text_of
            was, now = Counter(map(text_of, texts[:TOP])), Counter(text_of(hit.text) for hit in hits[:TOP])
            self._shares.append((was & now).total() / was.total())

    @property
    def overlap(self) -> float | None:
        """Return the average share of the top ten texts before that a search still finds."""
        return fmean(self._shares) if self._shares else None

    def objections(self) -> Iterator[str]:
        if (overlap := self.overlap) is None:
            return
        if (least := self._sampling.min_overlap) is None:
            least = 0 if self._vectors.are_new else _LEAST_OVERLAP
        if overlap < least:
            yield f"{_CUES_FIND} {overlap:.0%} of what they found; the least is {least:.0%}"

    def questions(self) -> Iterator[Question]:
        """A new embedder is meant to find other rows. Without one, every result should stay."""
        if (overlap := self.overlap) is None or self._sampling.min_overlap is not None:
            return
        if overlap < _LEAST_OVERLAP if self._vectors.are_new else _LEAST_OVERLAP <= overlap < 1:
            percent = math.floor(100 * overlap)
            yield Question(
                f"The cues find {percent}% of what they found. Is that enough? "
                "The application will recall other memories for the same questions.",
                ("--min-overlap", f"{percent / 100:g}"),
            )

    def coverage(self) -> Lines:
        if self.overlap is not None:
            cues = counted(len(self._sampling.cues), "cue")
            yield f"{cues} of your own, whose top {TOP} overlap by {self.overlap:.0%}"
