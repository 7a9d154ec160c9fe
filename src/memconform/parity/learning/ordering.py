"""Finding a side's conversations and their order: from the user, from its store, or from its rows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Literal

from msgspec.structs import replace

from memconform.parity import guesses
from memconform.parity.conversations.ordering import CAST, DESCENDING, FILE, NONE, Ordering
from memconform.parity.guesses import kind_named, leaf
from memconform.parity.learning.sampled import require_field
from memconform.parity.mapping import SideMapping, SideSettings
from memconform.parity.side import Side
from memconform.parity.snapshots.stored import StoreSnapshot
from memconform.parity.values import hashed_length, instant_of, typed_cell, unit_of
from memconform.parity.words import is_phrase
from memconform.stores.source import PLAIN

_MOST_COUNTERS = 6


def is_set_aside(*settings: SideSettings) -> bool:
    return any((NONE,) in (each.conversation, each.order) for each in settings)


def ordering_of(
    side: Side, settings: SideSettings, mapping: SideMapping, hasher: Callable[[str], str]
) -> Ordering:
    """What the user says comes first, then what the store declares, and then what the rows suggest."""
    taken = side.source.ordering if isinstance(side.source, StoreSnapshot) else None
    ordering = taken or _Sample(side, mapping, hasher).ordering()
    if side.layout.conversation and not taken:
        # A document's list may also hold plain memories.
        is_declared = not settings.rows_at or ordering.evidence in ("look", "speaker")
        ordering = replace(ordering, conversation=side.layout.conversation, given=(), lists_in_order=True)
        ordering = replace(ordering, evidence="declared" if is_declared else "session")
    if settings.conversation:
        ordering = replace(ordering, evidence="declared", conversation=_named(side, settings.conversation))
    if settings.order:
        is_listed = ordering.lists_in_order or settings.order[-1].removesuffix(DESCENDING) == FILE
        given = _named(side, [word.replace(CAST, "") for word in settings.order])
        cast = tuple(
            word.partition(CAST)[0].removesuffix(DESCENDING) for word in settings.order if CAST in word
        )
        hashed = _fields_with(side, [name.removesuffix(DESCENDING) for name in given], hashed_length)
        ordering = replace(ordering, evidence="declared", given=given, lists_in_order=is_listed)
        ordering = replace(ordering, sealed=next(iter(hashed), None), cast=cast)
    names = [name for name in ordering.conversation if name not in mapping.owners.fields]
    return replace(ordering, titles=_fields_with(side, names, is_phrase))


def _named(side: Side, words: Sequence[str]) -> tuple[str, ...]:
    for name in {word.removesuffix(DESCENDING) for word in words} - {FILE}:
        require_field(name, side.names, side.word)
    return tuple(word for word in words if word != FILE)


def _fields_with(side: Side, names: Iterable[str], test: Callable[[str], object]) -> tuple[str, ...]:
    """List the fields that have such a text in the sample."""
    return tuple(n for n in names if any(type(row.get(n)) is str and test(row[n]) for row in side.sample))


class _Sample:
    def __init__(self, side: Side, mapping: SideMapping, hasher: Callable[[str], str]) -> None:
        self._side, self._mapping, self._hasher = side, mapping, hasher
        self._values = defaultdict[str, list[Any]](list)
        self._rows = [fields for fields in side.sample if fields.get(side.layout.kind or "") is None]
        for fields in self._rows:
            for name, value in fields.items():
                if value not in (None, "") and not isinstance(value, list):
                    self._values[name].append(value)
        self._filled = [name for name, values in self._values.items() if len(values) == len(self._rows)]

    def ordering(self) -> Ordering:
        layout, table = self._side.layout, self._side.source.table_settings
        is_plain = layout.name in PLAIN
        serial = self._serial()
        counters = [
            name
            for name, numbers in self._numbers.items()
            if name not in (serial, self._session, *self._mapping.owners.fields) and len(set(numbers)) > 1
        ]
        position = next((name for name in counters if guesses.names_position(name)), None)
        return Ordering(
            self._evidence() if is_plain or layout.conversation else "none",
            (*self._holders(), *filter(None, [self._session])),
            None,
            position,
            serial,
            self._time(),
            () if position or serial else tuple(counters[:_MOST_COUNTERS]),
            # Postgres lists rows where they happen to lie.
            is_plain and not (table and table.product.startswith("Postgres")),
        )

    def _evidence(self) -> Literal["look", "speaker", "session", "none"]:
        if not self._speaker:
            return "session" if self._session else "none"
        is_grouped = self._session or not (self._mapping.owners.names or self.groupings())
        name = leaf(self._speaker)
        # A role may also be `admin`.
        is_speaker = any(self._parties(self._speaker)) if name == "role" else name in guesses.SPEAKER_NAMES
        return "look" if is_grouped and is_speaker else "speaker"

    def groupings(self) -> list[str]:
        """Fields that might name a conversation, whatever they are called."""
        taken = (self._speaker, self._mapping.text, *self._mapping.owners.fields)
        return [
            name
            for name in self._filled
            if name not in taken
            and 1 < len(set(values := self._values[name])) <= len(values) // 2
            and not (instant_of(values[0]) or unit_of(values[0]) or type(values[0]) is bool)
        ]

    @cached_property
    def _session(self) -> str | None:
        owners = self._mapping.owners.fields
        ranks = {name: guesses.session_rank(name, owners.get(name)) for name in self._values}
        named = [name for name, rank in ranks.items() if rank is not None and name != self._mapping.own_id]
        return min(named, key=lambda name: (name not in self._filled, ranks[name], len(name)), default=None)

    @cached_property
    def _speaker(self) -> str | None:
        def speaks(name: str) -> bool:
            if leaf(name) in guesses.SPEAKER_NAMES - guesses.ALSO_OTHER_LABELS:
                return len(set(self._values[name])) > 1
            return leaf(name) not in guesses.PROVENANCE_NAMES and all(self._parties(name))

        names = [name for name in self._values if name != self._mapping.text and speaks(name)]
        return min(names, key=lambda name: leaf(name) not in guesses.SPEAKER_NAMES, default=None)

    def _parties(self, name: str) -> list[bool]:
        """Whether it has a usual word for who asks, and one for who answers."""
        return [not words.isdisjoint(self._values[name]) for words in self._party_words]

    @cached_property
    def _party_words(self) -> list[set[str]]:
        return [
            {self._hasher(form) for word in words for form in (word, word.title(), word.upper())}
            for words in (guesses.ASKERS, guesses.ANSWERERS)
        ]

    def _holders(self) -> list[str]:
        """Two users may each have a session `default`. But in a group's chat, a user is only who speaks."""
        names = [name for name, kind in self._mapping.owners.fields.items() if kind in guesses.HOLDERS]
        if not self._session:
            return list(self._mapping.owners.names)

        def has_both_sides(name: str) -> bool:
            pairs = {(repr(row[name]), repr(row.get(self._speaker or ""))) for row in self._rows}
            return not self._speaker or len(pairs) > len(set(self._values[name]))

        return [name for name in names if name in self._filled and has_both_sides(name)]

    @cached_property
    def _numbers(self) -> dict[str, list[int]]:
        """The fields that may count something in every row."""
        found = {}
        for name in self._filled:
            is_id = name in (self._mapping.own_id, self._mapping.shared_id)
            may_be_text = is_id or self._side.is_untyped(name) or guesses.names_position(name)
            numbers = [typed_cell(v) if may_be_text and type(v) is str else v for v in self._values[name]]
            if all(type(each) is int and 0 <= each < guesses.LARGEST_SERIAL for each in numbers):
                found[name] = numbers
        return found

    def _serial(self) -> str | None:
        named = [name for name in self._numbers if guesses.names_message_id(name)]
        ids = (self._mapping.own_id, self._mapping.shared_id, *named)
        return next((id for id in ids if id in self._numbers and not kind_named(id)), None)

    def _time(self) -> str | None:
        def is_time(name: str) -> bool:
            values = self._values[name]
            if self._side.is_untyped(name):
                values = [typed_cell(value) if type(value) is str else value for value in values]
            return all(map(instant_of, values)) or (guesses.names_time(name) and all(map(unit_of, values)))

        layout = self._side.layout
        times = [n for n in self._filled if n != layout.expiry and not guesses.mark_named(n) and is_time(n)]
        return min(times, key=lambda name: (name in layout.stamps, guesses.time_rank(name)), default=None)


def likeliest_conversation(side: Side, mapping: SideMapping, hasher: Callable[[str], str]) -> list[str]:
    """For a question, where no field has the name of one."""
    return _Sample(side, mapping, hasher).groupings()[:1]
