"""Whether searches reach the rows that they reached before, also as queries other than a row's own."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

from memconform.base.errors import InputError
from memconform.parity.checks.check import Check, Lines
from memconform.parity.comparison import Comparison
from memconform.parity.probes import without_rows
from memconform.parity.questions import Question, to_ignore
from memconform.parity.row_search import Search, SearchRank
from memconform.parity.searches import SEARCH, RowPair, Searches
from memconform.stores.calls import SearchFailed
from memconform.stores.source import Scope

_MOST_OWNERS = 200  # whose first row is sought by other queries; such a fault is in the filter, not in a row

REACH, TEXT = "search.reach", "search.text"


class ReachJudge(Check):
    def __init__(self, comparison: Comparison, searches: Searches) -> None:
        super().__init__(comparison)
        self._searches, self._never_found, self._failed_before = searches, 0, False
        self._textless = 0
        self._revived: list[RowPair] = []
        self._shown: dict[str, bool] = {}  # each fault, and whether the store before is known not to have it

    def note(self, pair: RowPair, search: Search) -> None:
        try:
            was = None if self._failed_before else self._searches.found_before(pair.old)
        except InputError:
            was, self._failed_before = None, True
        self._textless += bool(was and was.has_text and search.found.has_text is False)
        if was and was.rank == SearchRank.MISSING:
            if search.found.rank == SearchRank.MISSING:
                self._never_found += 1
            else:
                self._revived.append(pair)

    def probe(self, askers: Mapping[Scope, RowPair], firsts: Mapping[Scope, RowPair]) -> None:
        below = {scope[:depth]: asker for scope, asker in askers.items() for depth in range(len(scope))}
        for scope, row in islice(firsts.items(), 0 if self.comparison.ignores(REACH) else _MOST_OWNERS):
            above = (askers.get(scope[:depth]) for depth in range(1, len(scope)))
            for asker in filter(None, (below.get(scope), *above)):
                self._seek_as(asker, row)
            self._seek_without_rows(row)

    def objections(self) -> Iterator[str]:
        return (f"{fault}, unlike before" for fault, is_new in self._shown.items() if is_new)

    def questions(self) -> Iterator[Question]:
        comparison, flags = self.comparison, to_ignore("after", REACH)
        if self._never_found and self._never_found == comparison.searched_rows:
            yield Question(
                "No search finds its own row, before or after. Does `search` get the scope as it expects? "
                "Until a search finds something, search is not tested.",
                to_ignore("after", SEARCH),
            )
        if self._textless and not comparison.ignores(TEXT):
            yield Question(
                f"In {self._searches.share(self._textless)}, hits no longer give their text. Does the "
                "application look it up by the id? If not, it recalls nothing.",
                to_ignore("after", TEXT),
            )
        if comparison.ignores(REACH):
            return
        if self._revived:
            yield Question(
                f"In {self._searches.share(len(self._revived))}, a row is found that the old store did not "
                f"find, as row {comparison.after[self._revived[0].new].line} of the new store. Is that "
                "meant? If the old search left out deleted rows, they are now recalled.",
                flags,
            )
        if self._failed_before:
            yield Question("A search of the old store fails. Did it find every row that is listed?", flags)
        for fault in (fault for fault, is_new in self._shown.items() if not is_new):
            yield Question(f"In the new store, {fault}. Was that so before?", flags)

    def coverage(self) -> Lines:
        if self.comparison.ignores(REACH):
            yield "which rows other queries reach, and rows that were not found before", "you ignored it"
        if self._textless and self.comparison.ignores(TEXT):
            yield "whether hits give their text", "you ignored it"
        if self._never_found:
            yield f"the row sought in {self._searches.share(self._never_found)}", "neither store finds it"

    def _seek_as(self, asker: RowPair, row: RowPair) -> None:
        after, before = self._searches.after, self._searches.live_before(row.old)
        if not self._searches.both_see(asker, row):
            return
        ranks = (after.seek(row.new, each).found.rank == SearchRank.MISSING for each in (asker.new, None))
        if not next(ranks) or next(ranks):  # a row that its own owner misses is reported already
            return
        if not before or before.seek(row.old, asker.old).found.rank != SearchRank.MISSING:
            self._shown["a search misses rows of a level above or below it that it should see"] = bool(before)

    def _seek_without_rows(self, row: RowPair) -> None:
        after, before = self._searches.after, self._searches.live_before(row.old)
        olds = without_rows(before.query_for(row.old)) if before else {}
        for who, query in without_rows(after.query_for(row.new)).items():
            now, was = set[int](), None
            with suppress(SearchFailed):  # a query that is refused is served nothing
                now = after.leaks(query, row.new)
                was = before.leaks(olds[who], row.old) if now and before and who in olds else None
            paired = self._searches.olds_of(now) if now else {}
            if any(paired.get(number, -1) not in (was or self._searches.recorded_leaks) for number in now):
                self._shown[f"a search as {who} is served the rows of others"] = was is not None
