"""Letting the stores filter their rows, by a guess at their columns that the mapping must then confirm."""

from collections.abc import Iterable, Sequence, Set
from itertools import islice

from memconform.parity.guesses import ID_NAMES, TEXT_NAMES, kind_named, leaf
from memconform.parity.levels import Owners
from memconform.parity.mapping import AFTER, BEFORE, Mapping, Pins, SideMapping
from memconform.parity.rollout.wave import Wave
from memconform.parity.values import id_of
from memconform.stores.source import Source, StoredRow, Wanted

_ROWS_TO_LEARN_FROM = 1000  # beside those of a recheck


class NeedsAllRows(Exception):
    """A store was asked to filter by a column that turns out to be the wrong one."""


class StoreFilters:
    """Sets `Source.wanted`. A leaked copy may have any id and owner, so rows are also selected by text."""

    def __init__(self, sources: tuple[Source, Source], pins: Pins) -> None:
        self._sources, self._settings = sources, (pins.before, pins.after)

    def select_wave(self, only: Wave) -> None:
        before, after = self._sources
        has_visibility = any(settings.visibility for settings in self._settings)
        if only.moves or has_visibility or before.wanted or after.wanted:
            return
        before.wanted = self._owners(BEFORE, only)
        if before.wanted and self._has_text_columns and (owners := self._owners(AFTER, only)):
            after.wanted = {**owners, **dict.fromkeys(self._text_columns(AFTER), self._texts_before())}

    def confirm_wave(self, only: Wave, mapping: Mapping) -> None:
        for at, (source, named) in enumerate(zip(self._sources, mapping.sides, strict=True)):
            if source.wanted.keys().isdisjoint(self._owners(at, only)):
                continue
            wanted = source.wanted
            has_owners = all(id in wanted.get(named.owners.place_of(kind), ()) for kind, id in only.levels)
            if not has_owners or (at == AFTER and not self._selects_texts(mapping)):
                raise NeedsAllRows

    def select_rows(self, ids: Set[str]) -> bool:
        """Select these rows, and some more to learn the mapping from. Returns whether the stores can."""
        before, columns = self._sources[BEFORE], [self._id_columns(at) for at in (BEFORE, AFTER)]
        if not (all(columns) and self._has_text_columns):
            return False
        more = _values(islice(before.rows(), _ROWS_TO_LEARN_FROM), columns[BEFORE])
        before.wanted = dict.fromkeys(columns[BEFORE], ids)
        texts = self._texts_before()
        for at, source in enumerate(self._sources):
            source.wanted = dict.fromkeys(columns[at], more | ids) | dict.fromkeys(
                self._text_columns(at), texts
            )
        return True

    def confirm_rows(self, mapping: Mapping) -> None:
        sides = zip(mapping.sides, map(self._id_columns, (BEFORE, AFTER)), strict=True)
        if not (self._selects_texts(mapping) and all(has_ids_in(*side) for side in sides)):
            raise NeedsAllRows

    def clear(self) -> None:
        for source in self._sources:
            source.wanted = {}

    @property
    def _has_text_columns(self) -> bool:
        return all(map(self._text_columns, (BEFORE, AFTER)))

    def _texts_before(self) -> frozenset[str]:
        return _values(self._sources[BEFORE].rows(), self._text_columns(BEFORE))

    def _selects_texts(self, mapping: Mapping) -> bool:
        is_wanted = mapping.after.text in self._sources[AFTER].wanted
        return is_wanted and mapping.before.text in self._text_columns(BEFORE)

    def _text_columns(self, at: int) -> list[str]:
        named = self._settings[at].text_field
        columns = self._sources[at].filters
        return [name for name in columns if (name == named if named else leaf(name) in TEXT_NAMES)]

    def _id_columns(self, at: int) -> list[str]:
        source = self._sources[at]
        named = self._settings[at].id_field, source.layout.id
        return [name for name in source.filters if name in named or leaf(name) in ID_NAMES]

    def _owners(self, at: int, only: Wave) -> Wanted:
        """The wave's ids by column. Empty if the store cannot filter by one of its levels."""
        source = self._sources[at]
        kinds = Owners(source.layout, self._settings[at].levels).fields or {
            name: kind_named(name) or "" for name in source.filters
        }
        wanted: dict[str, set[str]] = {}
        for kind, id in only.levels:
            if not (names := [name for name in source.filters if kinds.get(name) == kind]):
                return {}
            for name in names:
                wanted.setdefault(name, set()).add(id)
        return wanted


def has_ids_in(side: SideMapping, columns: Sequence[str]) -> bool:
    return side.shared_id in columns and side.own_id in (None, *columns)


def _values(rows: Iterable[StoredRow], names: Sequence[str]) -> frozenset[str]:
    return frozenset(filter(None, (id_of(row.fields.get(name)) for row in rows for name in names)))
