"""Whether a search gives as many results as before."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice

from memconform.parity.checks.check import Check, Lines
from memconform.parity.comparison import Comparison, rows_served
from memconform.parity.questions import Question, to_ignore
from memconform.parity.row_search import TOP, Search
from memconform.parity.searches import RowPair, Searches
from memconform.parity.vector_summary import VectorSummary
from memconform.stores.source import Level, Scope

RESULTS = "search.results"


class ResultCountJudge(Check):
    def __init__(self, comparison: Comparison, searches: Searches) -> None:
        super().__init__(comparison)
        self._searches, self._vectors = searches, VectorSummary(comparison)
        self._thresholds = [bool(each and each.has_threshold) for each in self._vectors.settings]
        self._doubts, self._held_back = Counter[str](), 0
        self.short: list[RowPair] = []

    def note(self, pair: RowPair, search: Search) -> None:
        """Rows that are gone from the listing are reported already, so no search is asked for them."""
        query, now = self._searches.after.query_for(pair.new).scope, len(search.found.places or ())
        strays = sum(bool(hit.stray) for hit in search.hits[:TOP])  # they are judged apart, but fill a page
        if now + strays >= TOP or now >= (listed := self._listed_for(query)):
            return
        found = self._searches.found_before(pair.old)
        was = None if found is None or found.places is None else len(found.places)
        if now >= (wanted := min(listed, self._rows[query] if was is None else was)):
            return
        had_threshold, has_threshold = self._thresholds
        if has_threshold and self._searches.after.candidates(pair.new) >= wanted:
            if had_threshold and was is not None and self._vectors.are_kept:
                self._doubts["than before, as the same vectors now score below the store's threshold"] += 1
            else:
                self._held_back += 1
        elif was is None:
            self._doubts["than the owner has rows, and the old store does not show how many it gave"] += 1
        elif was < listed and self._vectors.are_new and not has_threshold:
            self._doubts["than before, perhaps since the new embedder's scores miss a threshold"] += 1
        else:
            self.short.append(pair)

    def questions(self) -> Iterator[Question]:
        for than, searches in () if self.comparison.ignores(RESULTS) else self._doubts.items():
            yield Question(
                f"In {self._searches.share(searches)}, the store gives fewer results {than}. "
                "Is that meant? If not, the application misses memories.",
                to_ignore("after", RESULTS),
            )

    def coverage(self) -> Lines:
        if self._held_back:
            what = f"the number of results in {self._searches.share(self._held_back)}"
            yield what, "the index gives enough, and the store's own score threshold leaves some out"
        if self._doubts and self.comparison.ignores(RESULTS):
            yield f"the number of results in {self._searches.share(self._doubts.total())}", "you ignored it"

    @cached_property
    def _rows(self) -> Counter[Scope]:
        table = "(FROM news WHERE dimensions > 0)" if self._searches.needs_vectors else "news"
        return rows_served(self.comparison.workspace, self.comparison.scopes, table)

    @cached_property
    def _with_level(self) -> dict[Level, list[Scope]]:
        scopes = defaultdict[Level, list[Scope]](list)
        for scope in self._rows:
            for level in scope:
                scopes[level].append(scope)
        return scopes

    def _listed_for(self, query: Scope) -> int:
        """Up to a full page. A query sees only scopes that it starts with, or that have all its levels."""
        rows, model = self._rows, self.comparison.audience.after
        below = min((self._with_level[level] for level in query), key=len) if query else rows
        above = {query[:depth] for depth in range(len(query))}
        scopes = chain(above, (scope for scope in below if scope not in above))
        seen = (rows[scope] for scope in scopes if scope in rows and model.sees(query, scope))
        return min(sum(islice(seen, TOP)), TOP)
