"""Asking a table for the rows of a wave, by a guess at its columns that is checked afterwards."""

from memconform.parity.guesses import TEXT_NAMES, kind_named, leaf
from memconform.parity.levels import Owners
from memconform.parity.mapping import Mapping, Pins, SideSettings
from memconform.parity.rollout.wave import Only
from memconform.parity.side import Side
from memconform.parity.values import id_of
from memconform.stores.source import Source


class NeedsAllRows(Exception):
    """A store was asked to filter by a field that turns out not to be the one that counts."""


def let_stores_filter(only: Only, before: Source, after: Source, pins: Pins) -> None:
    """The rows after are those of these owners, and all that have one of their texts."""
    is_plain = not (
        only.moves or pins.before.visibility or pins.after.visibility or before.wanted or after.wanted
    )
    if not is_plain or not (owners := _owners(only, before, pins.before)):
        return
    before.wanted, names = owners, text_fields(before, pins.before)
    if (owners := _owners(only, after, pins.after)) and names and (places := text_fields(after, pins.after)):
        texts = {text for row in before.rows() for name in names if (text := id_of(row.fields.get(name)))}
        after.wanted = {**owners, **dict.fromkeys(places, texts)}


def _owners(only: Only, source: Source, settings: SideSettings) -> dict[str, set[str]]:
    kinds = Owners(source.layout, settings.levels).fields or {
        name: kind_named(name) or "" for name in source.filters
    }
    wanted: dict[str, set[str]] = {}
    for kind, id in only.levels:
        if not (names := [name for name in source.filters if kinds.get(name) == kind]):
            return {}
        for name in names:
            wanted.setdefault(name, set()).add(id)
    return wanted


def text_fields(source: Source, settings: SideSettings) -> list[str]:
    if settings.text_field:
        return [settings.text_field] * (settings.text_field in source.filters)
    return [name for name in source.filters if leaf(name) in TEXT_NAMES]


def require_filtered_rightly(only: Only, mapping: Mapping, sides: tuple[Side, Side], pins: Pins) -> None:
    before, after = (side.source for side in sides)
    for source, named, settings in (before, mapping.before, pins.before), (after, mapping.after, pins.after):
        if not source.wanted or source.wanted.keys().isdisjoint(_owners(only, source, settings)):
            continue
        is_right = all(id in source.wanted.get(named.owners.place_of(kind), ()) for kind, id in only.levels)
        has_texts = mapping.after.text in after.wanted and mapping.before.text in text_fields(
            before, pins.before
        )
        if not is_right or (source is after and not has_texts):
            raise NeedsAllRows
