"""Parity between two sides that may have to be read more than once."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.parity.checks.vectors import VECTOR
from memconform.parity.compare import ComparisonResult, compare_sources
from memconform.parity.comparison import Options
from memconform.parity.differences import Difference
from memconform.parity.mapping import AFTER, BEFORE, Pins
from memconform.parity.opening import OpenSide
from memconform.parity.questions import Question
from memconform.parity.result import Coverage, Parity
from memconform.parity.rollout.filtering import NeedsAllRows, StoreFilters, has_ids_in
from memconform.parity.rollout.live import wait_until_settled
from memconform.parity.rollout.repair import RepairList
from memconform.parity.rollout.wave import Wave
from memconform.parity.rollout.where import let_store_filter
from memconform.parity.sampling import Sampling
from memconform.parity.searches import SEARCH
from memconform.parity.waivers import Waiver
from memconform.stores.places import StoreChanged
from memconform.stores.source import Source

_MOST_IDS = 50_000  # that a store is asked for at once


@dataclass(frozen=True)
class ParityRun:
    sides: tuple[OpenSide, OpenSide]
    pins: Pins
    waivers: Sequence[Waiver]
    options: Options

    def parity(self, recheck: RepairList | None, settle: float | None) -> Parity:
        first = self._rechecked(recheck) if recheck else self._first()
        if settle is not None and first.mapping:
            return wait_until_settled(
                first.parity, lambda rows: self._again(first, rows), settle, self.options.progress
            )
        if first.parity.verdict == "failed":  # it may only have been read at two moments
            for side in self.sides:
                side.require_unchanged()
        return first.parity

    @property
    def _sources(self) -> tuple[Source, Source]:
        return self.sides[BEFORE].source, self.sides[AFTER].source

    def _compared(self, options: Options) -> ComparisonResult:
        return compare_sources(*self._sources, self.pins, self.waivers, options)

    def _first(self) -> ComparisonResult:
        (before, after), filters = self._sources, StoreFilters(self._sources, self.pins)
        let_store_filter(before, self.pins.before, "before")
        let_store_filter(after, self.pins.after, "after")
        if self.pins.only and not (self.pins.owners or self.pins.owner_table):
            filters.select_wave(Wave.of(self.pins.only, self.pins.moves()))
        with suppress(NeedsAllRows):
            return self._compared(self.options)
        filters.clear()
        return self._compared(self.options)

    def _compared_by_ids(self, ids: frozenset[str], options: Options) -> ComparisonResult | None:
        """None if these rows cannot be judged without reading all the others."""
        filters = StoreFilters(self._sources, self.pins)
        if len(ids) <= _MOST_IDS and filters.select_rows(ids):
            found = self._compared(options)
            with suppress(NeedsAllRows):
                if found.mapping and found.has_independent_rows:
                    filters.confirm_rows(found.mapping)
                    return found
            filters.clear()
        return None

    def _rechecked(self, listed: RepairList) -> ComparisonResult:
        ids = listed.ids[BEFORE] | listed.ids[AFTER]
        sampling = replace(
            self.options.sampling, searches=0 if self.options.sampling.searches == 0 else len(ids) or 1
        )
        options = replace(
            self.options, sampling=sampling, listed=listed, sought=listed.ids[BEFORE], expect_rows=None
        )
        is_whole = listed.scopes or listed.conversations or self._sources[AFTER].searches_by or self.pins.only
        found = (None if is_whole else self._compared_by_ids(ids, options)) or self._compared(options)
        part = f"a recheck of the {counted(listed.count, 'row')} in {listed.path}, and not of the whole store"
        coverage = replace(found.parity.coverage, part=part)
        return found._replace(
            parity=replace(found.parity, rows=listed.count, left_behind=(), coverage=coverage)
        )

    def _again(self, first: ComparisonResult, pending: Sequence[Difference]) -> Sequence[Difference]:
        mapping, rows = first.mapping, [row for each in pending for row in each.rows if row]
        assert mapping
        fields = {each.field for each in pending}
        sampling = (
            replace(self.options.sampling, cues=(), min_overlap=None) if SEARCH in fields else Sampling(0)
        )
        sought = frozenset(each.record_id for each in pending if each.field == SEARCH)
        options = replace(self.options, sampling=sampling, sought=sought, expect_rows=None)
        with self._opened_again() as (before, after):
            # What a vector or a search shows depends on the other rows.
            can_name = fields.isdisjoint((SEARCH, VECTOR)) and all(row.id for row in rows)
            can_filter = all(map(has_ids_in, mapping.sides, (before.filters, after.filters)))
            if can_name and can_filter and first.has_independent_rows and len(rows) <= _MOST_IDS:
                ids = first.sampled_ids.union(id for row in rows for id in (row.id, row.shared_id) if id)
                for source, named in zip((before, after), mapping.sides, strict=True):
                    source.wanted = dict.fromkeys(filter(None, (named.own_id, named.shared_id)), ids)
            again = compare_sources(before, after, mapping, self.waivers, options)
        # In another shape no pending row would be found, and each would count as agreed.
        if again.mapping is None or again.lacking_text - first.lacking_text:
            raise InputError(
                f"{before.name} or {after.name} has another shape than at the first reading, "
                "so its rows cannot be read again. Run again once every dump has the same shape"
            )
        return again.parity.differences

    @contextmanager
    def _opened_again(self) -> Iterator[tuple[Source, Source]]:
        with ExitStack() as stack:
            before, after = (stack.enter_context(side.again()) for side in self.sides)
            yield before, after


def ask_for_live(change: StoreChanged) -> Parity:
    question = Question(
        f"{change.name} changed while it was checked. Is it in use? Then a row may differ only for a moment. "
        "Either stop what writes to it, or let parity read such rows again.",
        ("--live",),
    )
    return Parity("the migrated rows", 0, asked=(question,), coverage=Coverage())
