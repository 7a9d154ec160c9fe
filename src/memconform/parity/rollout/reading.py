"""Parity between two sides that may have to be read more than once."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import islice

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.parity.checks.vectors import VECTOR
from memconform.parity.compare import Compared, compared
from memconform.parity.comparison import Options
from memconform.parity.differences import Difference
from memconform.parity.guesses import ID_NAMES, leaf
from memconform.parity.mapping import AFTER, BEFORE, Mapping, Pins, SideSettings
from memconform.parity.opening import OpenSide
from memconform.parity.questions import Question
from memconform.parity.result import Coverage, Parity
from memconform.parity.rollout.filtering import NeedsAllRows, let_stores_filter, text_fields
from memconform.parity.rollout.live import settled
from memconform.parity.rollout.repair import Listed
from memconform.parity.rollout.wave import Only
from memconform.parity.rollout.where import let_store_filter
from memconform.parity.sampling import Sampling
from memconform.parity.searches import SEARCH
from memconform.parity.values import id_of
from memconform.parity.waivers import Waiver
from memconform.stores.places import StoreChanged
from memconform.stores.source import Source, StoredRow

_ROWS_TO_LEARN_FROM = 1000  # beside those of a recheck
_MOST_IDS = 50_000  # that a store is asked for at once


@dataclass(frozen=True)
class Reading:
    sides: tuple[OpenSide, OpenSide]
    pins: Pins
    waivers: Sequence[Waiver]
    options: Options

    def parity(self, recheck: Listed | None, settle: float | None) -> Parity:
        first = self._rechecked(recheck) if recheck else self._first()
        if settle is not None and first.mapping:
            return settled(first.parity, lambda rows: self._again(first, rows), settle, self.options.progress)
        if first.parity.verdict == "failed":  # it may only have been read at two moments
            for side in self.sides:
                side.require_unchanged()
        return first.parity

    @property
    def _sources(self) -> tuple[Source, Source]:
        return self.sides[BEFORE].source, self.sides[AFTER].source

    def _first(self) -> Compared:
        before, after = self._sources
        let_store_filter(before, self.pins.before, "before")
        let_store_filter(after, self.pins.after, "after")
        if self.pins.only and not (self.pins.owners or self.pins.owner_table):
            let_stores_filter(Only.of(self.pins.only, self.pins.moves()), before, after, self.pins)
        try:
            return compared(before, after, self.pins, self.waivers, self.options)
        except NeedsAllRows:
            before.wanted = after.wanted = {}
            return compared(before, after, self.pins, self.waivers, self.options)

    def _rechecked(self, listed: Listed) -> Compared:
        (before, after), ids = self._sources, listed.ids[BEFORE] | listed.ids[AFTER]
        sampling = replace(
            self.options.sampling, searches=0 if self.options.sampling.searches == 0 else len(ids) or 1
        )
        options = replace(
            self.options, sampling=sampling, listed=listed, sought=listed.ids[BEFORE], expect_rows=None
        )
        names = _id_fields(before, self.pins.before), _id_fields(after, self.pins.after)
        texts = text_fields(before, self.pins.before), text_fields(after, self.pins.after)
        is_whole = listed.scopes or listed.conversations or after.searches_by or self.pins.only
        found = None
        if all((*names, *texts)) and not is_whole and len(ids) <= _MOST_IDS:
            firsts = _values(islice(before.rows(), _ROWS_TO_LEARN_FROM), names[BEFORE])
            before.wanted = dict.fromkeys(names[BEFORE], ids)
            # A copy of a listed row may have any id.
            theirs = _values(before.rows(), texts[BEFORE])
            for source, id_fields, its_texts in zip((before, after), names, texts, strict=True):
                source.wanted = dict.fromkeys(id_fields, ids | firsts) | dict.fromkeys(its_texts, theirs)
            found = compared(before, after, self.pins, self.waivers, options)
            has_texts = found.mapping and all(
                named.text in its for named, its in zip(found.mapping.sides, texts, strict=True)
            )
            if not (has_texts and _is_by_ids(found, (names[BEFORE], names[AFTER]))):
                before.wanted, after.wanted, found = {}, {}, None
        found = found or compared(before, after, self.pins, self.waivers, options)
        part = f"a recheck of the {counted(listed.count, 'row')} in {listed.path}, and not of the whole store"
        coverage = replace(found.parity.coverage, part=part)
        return found._replace(
            parity=replace(found.parity, rows=listed.count, left_behind=(), coverage=coverage)
        )

    def _again(self, first: Compared, pending: Sequence[Difference]) -> Sequence[Difference]:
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
            if can_name and len(rows) <= _MOST_IDS and _is_by_ids(first, (before.filters, after.filters)):
                ids = first.witnesses.union(id for row in rows for id in (row.id, row.shared_id) if id)
                for source, named in zip((before, after), mapping.sides, strict=True):
                    source.wanted = dict.fromkeys(filter(None, (named.own_id, named.shared_id)), ids)
            again = compared(before, after, mapping, self.waivers, options)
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


def asking_for_live(change: StoreChanged) -> Parity:
    question = Question(
        f"{change.name} changed while it was checked. Is it in use? Then a row may differ only for a moment. "
        "Either stop what writes to it, or let parity read such rows again.",
        ("--live",),
    )
    return Parity("the migrated rows", 0, asked=(question,), coverage=Coverage())


def _values(rows: Iterable[StoredRow], names: Sequence[str]) -> frozenset[str]:
    return frozenset(filter(None, (id_of(row.fields.get(name)) for row in rows for name in names)))


def _id_fields(source: Source, settings: SideSettings) -> list[str]:
    """A guess at what to read. `_is_by_ids` says afterwards whether it was enough."""
    named = {settings.id_field, source.layout.id}
    return [name for name in source.filters if name in named or leaf(name) in ID_NAMES]


def _is_by_ids(found: Compared, fields: tuple[Sequence[str], Sequence[str]]) -> bool:
    """Whether a row can be judged from the rows that have its id in these fields."""
    mapping: Mapping | None = found.mapping
    return bool(mapping and found.parity.coverage.rows_after and found.has_lone_rows) and all(
        named.shared_id in names and named.own_id in (None, *names)
        for named, names in zip(mapping.sides if mapping else (), fields, strict=True)
    )
