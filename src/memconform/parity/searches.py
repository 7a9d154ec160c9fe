"""The searches of both sides: which rows are searched for, and what the store before found for them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from memconform.base.text import counted
from memconform.parity.comparison import Comparison
from memconform.parity.cue_owners import ResolvedQuestion
from memconform.parity.mapping import BEFORE
from memconform.parity.pairing import PAIRED
from memconform.parity.row_search import RowSearcher, SearchRecord, StrayHit, rows_of
from memconform.parity.sampling import OWNERS_FOR_EACH_CUE
from memconform.parity.snapshots.stored import StoreSnapshot
from memconform.parity.workspace import listed_numbers
from memconform.stores.source import Scope

SEARCH = "search"  # as a difference's `field`, and as a name to ignore


class RowPair(NamedTuple):
    old: int
    new: int


class Searches:
    """The store before is asked only when a check needs to know, since a search may call an embedder."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison, mapping, before = comparison, comparison.mapping, comparison.sources[BEFORE]
        self.after = RowSearcher(comparison.after, mapping.after, mapping.hasher)
        self.before = RowSearcher(comparison.before, mapping.before, mapping.hasher)
        # The application still asks with the ids that it had.
        ids = (row.get(name) for row in comparison.before.sample for name in mapping.before.owners.fields)
        self.after.asks_for_integers = not any(type(id) is float for id in ids)
        self._found: dict[int, SearchRecord] = {}
        self._is_live = bool(before.searches_by)
        self._snapshot = before if isinstance(before, StoreSnapshot) else None

    @cached_property
    def drawn(self) -> list[RowPair]:
        comparison, rows = self._comparison, self._searchable
        if self._snapshot and self._snapshot.found:
            comparison.workspace.fill("searched", {"n": "BIGINT"}, zip(self._snapshot.found))
            rows += " AND a.n IN (FROM searched)"
        drawn = [
            RowPair(*row) for row in comparison.options.sampling.drawn(comparison.workspace, "a.n, b.n", rows)
        ]
        comparison.before.prefetch(listed_numbers(old for old, _ in drawn))
        return drawn

    @property
    def left_out(self) -> int:
        """The rows that the sample lacks."""
        return int(self._comparison.workspace.one(f"SELECT count(*) FROM {self._searchable}")) - len(
            self.drawn
        )

    @property
    def were_made_before(self) -> bool:
        return bool(self._snapshot.found) if self._snapshot else self._is_live

    def share(self, searches: int) -> str:
        return f"{searches:,} of {counted(self._comparison.searched_rows, 'search', 'searches')}"

    def askers_of_cues(self, firsts: Iterable[RowPair]) -> list[RowPair]:
        if self._snapshot:
            return [pair for pair in self.drawn if pair.old in self._snapshot.askers]
        return list(firsts)[:OWNERS_FOR_EACH_CUE]

    def olds_of(self, news: Iterable[int]) -> dict[int, int]:
        query = f"SELECT new, old FROM pairs WHERE new IN ({listed_numbers(news)})"
        return dict(self._comparison.workspace.rows(query))

    def news_of(self, olds: Iterable[int]) -> dict[int, int]:
        query = f"SELECT old, new FROM pairs WHERE old IN ({listed_numbers(olds)})"
        return dict(self._comparison.workspace.rows(query))

    def answered_before(self, askings: Sequence[ResolvedQuestion]) -> list[list[int | None]] | None:
        """The rows that each question found, if the store before can be asked."""
        if self._snapshot:
            return self._snapshot.answered([each.question for each in askings])
        if not self.before.by_text:
            return None
        found = []
        for done, (question, asker, without, _) in enumerate(askings):
            self._comparison.options.progress("Asking the old store the questions", done, len(askings))
            found.append(rows_of(self.before.hits(asker, question.cue, without=without)))
        return found

    def found_before(self, old: int) -> SearchRecord | None:
        if self._snapshot:
            return self._snapshot.found.get(old)
        if old not in self._found and (finder := self.live_before(old)):
            self._found[old] = finder.seek(old).found
        return self._found.get(old)

    def live_before(self, old: int) -> RowSearcher | None:
        """If it can search for this row."""
        return self.before if self._is_live and self.before.can_seek(old) else None

    def both_see(self, asker: RowPair, row: RowPair) -> bool:
        return self.before.sees(asker.old, row.old) and self.after.sees(asker.new, row.new)

    def texts_before(self, asker: int, cue: str) -> list[object] | None:
        if self._snapshot:
            return self._snapshot.texts(asker, cue)
        return [hit.text for hit in self.before.hits(asker, cue)] if self.before.by_text else None

    def served_before(self, asker: int, stray: StrayHit, cue: int | str) -> bool:
        """Whether this row's owner was served the same stray: for the cue, or for the stray's own text."""
        finder = self.before
        if self._snapshot:
            return (finder.query_for(asker).scope, stray) in self._recorded_strays
        return self._is_live and any(
            stray in hit.faults()
            for each in dict.fromkeys((cue, stray.row))
            if each is not None and (finder.by_text if isinstance(each, str) else finder.can_seek(each))
            for hit in finder.hits(asker, each)
        )

    @cached_property
    def recorded_leaks(self) -> set[int | None]:
        """The rows that a snapshot shows to have been served to other owners."""
        return {stray.row for _, stray in self._recorded_strays if stray.cause == "store-leaks"}

    @cached_property
    def _recorded_strays(self) -> set[tuple[Scope, StrayHit]]:
        strays = self._snapshot.strays if self._snapshot else ()
        return {(self.before.query_for(asker).scope, stray) for asker, stray in strays}

    @property
    def needs_vectors(self) -> bool:
        """Whether to pass over the rows without a vector, which are reported already."""
        return self._comparison.after.layout.has_vectors and not self._comparison.ignores("vector")

    @property
    def _searchable(self) -> str:
        return f"{PAIRED} WHERE NOT (a.hidden OR b.hidden)" + " AND b.dimensions > 0" * self.needs_vectors
