"""Whether the store after may filter too late: of the nearest rows of everybody, few may be one owner's."""

from collections.abc import Iterator

from memconform.base.text import counted
from memconform.parity.checks.check import Check, Lines
from memconform.parity.questions import Question, to_ignore
from memconform.stores.source import LATE_FILTER, NO_STATISTICS, merged

_WORDS = {LATE_FILTER: "the application's `fetch_k`", NO_STATISTICS: "the plan of a search after ANALYZE"}


class LateFilterCheck(Check):
    def questions(self) -> Iterator[Question]:
        for name, text in self._doubts():
            if not self.comparison.ignores(name):
                yield Question(text, to_ignore("after", name))

    def coverage(self) -> Lines:
        ignored = (name for name, _ in self._doubts() if self.comparison.ignores(name))
        return ((_WORDS[name], "you ignored it") for name in ignored)

    def _doubts(self) -> Iterator[tuple[str, str]]:
        old, new = (merged(source.companions) for source in self.comparison.sources)
        if LATE_FILTER in new and LATE_FILTER not in old and (starved := new[LATE_FILTER].count):
            yield (
                LATE_FILTER,
                "FAISS applies a filter only to the `fetch_k` nearest rows of all owners. With the default "
                f"of 20, an owner got too few results in {counted(starved, 'search', 'searches')}. "
                "Does the application pass a larger `fetch_k`? If not, it misses memories.",
            )
        if NO_STATISTICS in new and new[NO_STATISTICS].count and self.comparison.searched_rows:
            yield (
                NO_STATISTICS,
                "The new table was never analyzed, so Postgres may soon change whether it uses the vector "
                "index, and an owner may then get too few results. Is that acceptable? If not, run "
                "ANALYZE, and check again.",
            )
