"""`--where`: only these rows are the store, as the application filters them."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from memconform.base.errors import InputError
from memconform.parity.guesses import leaf
from memconform.parity.learning.sampled import require_field
from memconform.parity.levels import with_namespace_parts
from memconform.parity.mapping import Pins, SideSettings
from memconform.parity.questions import flag
from memconform.parity.side import Side
from memconform.parity.values import Fields, typed_cell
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
    tests = {name: {word: _test(side, name, word) for word in words} for name, words in conditions.items()}
    met = set[tuple[str, str]]()

    def is_kept(row: StoredRow) -> bool:
        fields = with_namespace_parts(row.fields, side.layout)
        found = [
            {(name, word) for word, test in its.items() if test(fields.get(name))}
            for name, its in tests.items()
        ]
        if all(found):
            met.update(*found)
        return all(found)

    side.keep(is_kept)
    side.filtered_by = tuple(conditions)
    if unmet := {(name, word) for name, words in conditions.items() for word in words} - met:
        condition = "=".join(min(unmet))
        raise InputError(f"{flag(side.word, 'where')} {condition} selects no row of {side.source.name}")


def may_be_selected(side: Side, settings: SideSettings) -> Callable[[Fields], bool]:
    """Test a document without rows, which can fail only the conditions on its own fields."""
    conditions = conditions_in(settings.where, side.word)
    tests = {name: [_test(side, name, word) for word in words] for name, words in conditions.items()}
    return lambda fields: all(
        any(test(fields[name]) for test in tests[name]) for name in tests.keys() & fields.keys()
    )


def with_filters_aside(pins: Pins, old: Side, new: Side) -> Pins:
    """A field that only selects one side's rows needs no partner."""

    def aside(settings: SideSettings, side: Side, other: Side) -> SideSettings:
        theirs = set(map(leaf, other.names))
        own = (n for n in side.filtered_by if n in side.names and leaf(n) not in theirs)
        return settings.over(SideSettings(ignore=tuple(n for n in own if not _is_named(n, settings))))

    return replace(pins, before=aside(pins.before, old, new), after=aside(pins.after, new, old))


def _is_named(name: str, settings: SideSettings) -> bool:
    return any(level.startswith(f"{name}=") for level in settings.levels)


def _test(side: Side, name: str, word: str) -> Callable[[Any], bool]:
    """As the store compares. It may overlook case, and no filter matches both 7 and "7"."""
    if word in ("", "null"):
        return lambda value: value in (None, "")
    if (typed := typed_cell(word)) is not word:
        if side.layout.is_untyped:
            return lambda value: (typed_cell(value) if type(value) is str else value) == typed
        values = [row.get(name) for row in side.sample]
        if values.count(typed) >= values.count(word):
            return lambda value: value is not None and value == typed
    settings = side.source.table_settings
    folding = settings.foldings.get(name) if settings else None
    fold = (
        str
        if folding is None
        else (lambda text: text.rstrip(" "))
        if folding == "end-spaces"
        else str.casefold
    )
    return lambda value: type(value) is str and fold(value) == fold(word)
