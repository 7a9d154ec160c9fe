"""`--where`: only these rows are the store, as the application filters them."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from memconform.base.errors import InputError
from memconform.parity.guesses import leaf
from memconform.parity.learning.sampled import require_field
from memconform.parity.levels import with_parts
from memconform.parity.mapping import Pins, SideSettings
from memconform.parity.questions import flag
from memconform.parity.side import Side
from memconform.parity.values import id_of, typed_cell
from memconform.stores.source import Source, StoredRow


def conditions_in(where: Sequence[str], word: str) -> dict[str, set[str]]:
    """Each field must have one of its values."""
    conditions: dict[str, set[str]] = {}
    for name, equals, value in (each.partition("=") for each in where):
        if not (name and equals):
            raise InputError(f"{flag(word, 'where')} takes FIELD=VALUE, as in collection=notes")
        conditions.setdefault(name, set()).add(value)
    return conditions


def let_store_filter(source: Source, settings: SideSettings, word: str) -> None:
    """Only by a plain word, since each store spells null, truth and numbers in its own way."""
    for name, values in conditions_in(settings.where, word).items():
        if name in source.filters and not source.wanted and all(typed_cell(v) is v for v in values):
            source.wanted = {name: values}


def keep_where(side: Side, settings: SideSettings) -> None:
    if not (conditions := conditions_in(settings.where, side.word)):
        return
    if len(side):
        side.survey()
        for name in conditions:
            require_field(name, {*side.names, *side.filled}, side.word)

    def is_kept(row: StoredRow) -> bool:
        fields = with_parts(row.fields, side.layout)
        return all(
            any(_is(fields.get(name), value) for value in values) for name, values in conditions.items()
        )

    side.keep(is_kept)
    side.filtered_by = tuple(conditions)


def with_filters_aside(pins: Pins, old: Side, new: Side) -> Pins:
    """A field that only selects one side's rows needs no partner."""

    def aside(settings: SideSettings, side: Side, other: Side) -> SideSettings:
        theirs = set(map(leaf, other.names))
        own = (n for n in side.filtered_by if n in side.names and leaf(n) not in theirs)
        return settings.over(SideSettings(ignore=tuple(n for n in own if not _is_named(n, settings))))

    return replace(pins, before=aside(pins.before, old, new), after=aside(pins.after, new, old))


def _is_named(name: str, settings: SideSettings) -> bool:
    return any(level.startswith(f"{name}=") for level in settings.levels)


def _is(value: Any, word: str) -> bool:
    if word in ("", "null") and value in (None, ""):
        return True
    if type(value) is str:
        return value == word or (type(truth := typed_cell(word)) is bool and typed_cell(value) == truth)
    return value is not None and (id_of(value) == word or value == typed_cell(word))
