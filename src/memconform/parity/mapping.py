"""Which field became which: what the user says of it, and what parity works with."""

import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Final, NamedTuple

import msgspec
import tomli_w

from memconform.base.files import MIB, read_toml, write_atomically
from memconform.base.handwritten import VERSION, Section, checked
from memconform.parity.audience import VisibilityModel
from memconform.parity.levels import STRAY, Owners
from memconform.parity.questions import Question
from memconform.parity.rollout.moves import OwnerMoves
from memconform.parity.rollout.owner_table import read_owner_table
from memconform.parity.scopes import format_scope
from memconform.parity.values import SURROGATE, Fields, ValueComparer, flattened, is_same_expiry, no_hasher
from memconform.parity.words import shown_id
from memconform.rows import RowMapping
from memconform.stores.source import Layout, Scope
from memconform_suite.store_model.visibility import Visibility

FORMAT = "memconform-mapping"
LARGEST_FILE = 64 * MIB

BEFORE: Final = 0
AFTER: Final = 1

_Name = Annotated[str, msgspec.Meta(min_length=1)]


class SideSettings(Section, frozen=True, omit_defaults=True):
    """What the user says of one side. Parity learns the rest."""

    format: str | None = None
    levels: tuple[str, ...] = ()
    id_field: _Name | None = None
    text_field: _Name | None = None
    null: str | None = None
    visibility: Visibility | None = None
    ignore: tuple[_Name, ...] = ()  # fields, and whatever else a question names, that the user has set aside
    where: tuple[_Name, ...] = ()  # FIELD=VALUE: only these rows are the store
    rows_at: tuple[_Name, ...] = ()  # the places inside each document that hold its rows
    conversation: tuple[_Name, ...] = ()  # the fields that name a conversation, or the word "none"
    order: tuple[_Name, ...] = ()  # the fields that order its messages, or a word

    def ignores(self, name: str) -> bool:
        """A field includes those inside it."""
        return any(name == each or name.startswith(f"{each}.") for each in self.ignore)

    @classmethod
    def of(cls, mapping: RowMapping) -> "SideSettings":
        return cls(**asdict(mapping))

    def to_mapping(self) -> RowMapping:
        return RowMapping(self.format, self.levels, self.id_field, self.text_field, self.null, self.rows_at)

    def over(self, other: "SideSettings") -> "SideSettings":
        both = {"ignore": tuple(dict.fromkeys((*other.ignore, *self.ignore)))}
        return msgspec.convert(msgspec.to_builtins(other) | msgspec.to_builtins(self) | both, SideSettings)


class Pins(Section, frozen=True, omit_defaults=True):
    """What the user says of the mapping; the content of a mapping file."""

    queries: tuple[_Name, ...] = ()  # each a shape of owner, such as `user+agent`
    before: SideSettings = SideSettings()
    after: SideSettings = SideSettings()
    fields: dict[str, _Name] = {}  # noqa: RUF012 - msgspec copies it
    owners: dict[str, dict[str, _Name]] = {}  # noqa: RUF012 - by kind, each old id with its new one
    expect_rows: Annotated[int, msgspec.Meta(ge=0)] | None = None  # of the store before
    owner_table: _Name | None = None  # a path; in a mapping file, from that file's folder
    only: tuple[_Name, ...] = ()  # KIND=ID: the owners who are judged

    def moves(self) -> OwnerMoves:
        return OwnerMoves(self.owners, read_owner_table(Path(self.owner_table)) if self.owner_table else None)

    def over(self, other: "Pins") -> "Pins":
        before, after = self.before.over(other.before), self.after.over(other.after)
        return Pins(
            self.queries or other.queries,
            before,
            after,
            other.fields | self.fields,
            other.owners | self.owners,
            other.expect_rows if self.expect_rows is None else self.expect_rows,
            self.owner_table or other.owner_table,
            self.only or other.only,
        )


def read_pins(path: Path) -> Pins:
    content = read_toml(path, LARGEST_FILE)
    if isinstance(content.get("fields"), dict):  # to TOML, a dotted name without quotes is a table
        content["fields"] = flattened(content["fields"])
    pins = checked(path, content, FORMAT, Pins)
    return msgspec.structs.replace(pins, owner_table=pins.owner_table and str(path.parent / pins.owner_table))


def as_saved_in(path: Path, pins: Pins) -> Pins:
    table = pins.owner_table and os.path.relpath(pins.owner_table, path.parent)
    return msgspec.structs.replace(pins, owner_table=table)


def write_pins(path: Path, pins: Pins) -> None:
    content = writable(msgspec.to_builtins(as_saved_in(path, pins)))
    text = tomli_w.dumps({"format": FORMAT, "version": VERSION, **content})
    write_atomically(path, [text.encode()])  # in parts, so that not even a kill leaves its draft


def writable(table: dict[str, Any]) -> dict[str, Any]:
    """TOML cannot spell half a surrogate pair. What is left out is learned again."""
    nested = {key: writable(item) if isinstance(item, dict) else item for key, item in table.items()}
    return {
        key: item
        for key, item in nested.items()
        if not SURROGATE.search(json.dumps([key, item], ensure_ascii=False))
    }


def have_typed_filters(*layouts: Layout) -> bool:
    """And whether the rows show their types."""
    return all(layout.has_typed_filters and not layout.is_untyped for layout in layouts)


@dataclass(frozen=True)
class SideMapping:
    owners: Owners
    text: str
    own_id: str | None  # what the store calls the row
    shared_id: str | None  # where it has the id that both sides have; None if ids were minted again
    visibility: Visibility

    @property
    def model(self) -> VisibilityModel:
        return VisibilityModel(self.visibility, self.owners.kinds, self.owners.filters)

    @property
    def owner(self) -> str:
        """Where it is, for people."""
        owners, layout = self.owners, self.owners.layout
        if layout.scope:
            return "its scope"
        parts = [f"{layout.namespace} ({', '.join(map(str, owners.parts))})"] if owners.parts else []
        fields = [
            f"{name}={kind}{' as a filter' * bool(layout.namespace)}" for name, kind in owners.fields.items()
        ]
        return ", ".join([*parts, *fields]) or "none"


class Link(NamedTuple):
    """The field that has the ids which a link holds, on each side."""

    before: str
    after: str | None


@dataclass(frozen=True)
class FieldPair:
    before: str | None
    after: str | None  # None: no field holds it now
    comparer: ValueComparer
    is_expiry: bool = False
    default: Any = None  # a value that is the same as none
    hides: Callable[[Any], bool] | None = None  # of a new field, only such a value counts
    is_respelled: bool = False  # the sides spell one time in two ways, so SQL converts both
    has_slack: bool = False  # the store after cannot hold an expiry to the microsecond
    link: Link | None = None  # it holds the ids of other rows, so it is compared through the pairing
    is_pinnable: bool = True  # unless a question is about it, or the field after is only a second copy

    @property
    def name(self) -> str:
        return self.before or self.after or ""

    def value(self, value: Any) -> Any:
        """None also for what counts as none."""
        is_default = self.default is not None and self.comparer.same(self.default, value)
        return None if value is None or is_default or (self.hides and not self.hides(value)) else value

    def typed_on(self, *sides: bool) -> "FieldPair":
        """For rows that have their types, although other files of their side are CSV."""
        if not any(sides):
            return self
        untyped = tuple(was and not now for was, now in zip(self.comparer.untyped, sides, strict=True))
        return replace(self, comparer=replace(self.comparer, untyped=untyped))

    def agrees(self, old: Any, new: Any) -> bool:
        old, new = self.value(old), self.value(new)
        return self.comparer.same(old, new) or (self.has_slack and is_same_expiry(old, new, self.comparer))


@dataclass(frozen=True)
class Mapping:
    before: SideMapping
    after: SideMapping
    fields: tuple[FieldPair, ...]
    pins: Pins = field(default_factory=Pins)
    hasher: Callable[[str], str] = no_hasher
    not_compared: tuple[tuple[str, str], ...] = ()  # what, and why
    keeps_ids: bool = False  # so a row with another id is another row
    questions: tuple[Question, ...] = ()
    unsettled: frozenset[str] = frozenset()  # the keys of a side's settings that those are about
    is_one_library: bool = False
    moves: OwnerMoves = field(default_factory=OwnerMoves)

    @property
    def sides(self) -> tuple[SideMapping, SideMapping]:
        return self.before, self.after

    @cached_property
    def pairs_by_name(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        """On each side, where each field's name is among `fields`. Links are no part of a row's keys."""
        found: tuple[dict[str, list[int]], dict[str, list[int]]] = {}, {}
        for place, pair in enumerate(self.fields):
            for names, name in zip(found, (pair.before, pair.after), strict=True):
                if name is not None and not pair.link:
                    names.setdefault(name, []).append(place)
        return found

    def fields_in(self, old: Fields, new: Fields) -> list[FieldPair]:
        """A store may have far more fields than any two rows have."""
        sides = zip(self.pairs_by_name, (old, new), strict=True)
        places = {place for names, fields in sides for name in fields for place in names.get(name, ())}
        return [self.fields[place] for place in sorted(places)]

    def agrees(self, old: Fields, new: Fields) -> bool:
        """In all fields but links, which only the pairing can judge."""
        return all(
            pair.link or pair.agrees(old.get(pair.before or ""), new.get(pair.after or ""))
            for pair in self.fields_in(old, new)
        )

    @cached_property
    def is_typed(self) -> bool:
        """Whether the same typed filters read both sides, so that each value must keep its type and place."""
        return self.is_one_library and have_typed_filters(*(side.owners.layout for side in self.sides))

    @cached_property
    def owner_fields(self) -> list[tuple[str, str]]:
        """Before and after, for each level that is a field on both sides. CSV cannot show their types."""
        before, after = self.before.owners, self.after.owners
        if before.layout.is_untyped or after.layout.is_untyped:
            return []
        news = {kind: name for name, kind in after.fields.items()}
        return [(name, news[kind]) for name, kind in before.fields.items() if kind in news]

    @cached_property
    def in_other_units(self) -> list[FieldPair]:
        return [pair for pair in self.fields if pair.comparer.has_two_units]

    @cached_property
    def text_of(self) -> Callable[[Any], str | None]:
        return ValueComparer(self.hasher).of_text

    def text_in(self, side: int, fields: Fields) -> str | None:
        return self.text_of(fields.get(self.sides[side].text))

    def may_be_new(self, kind: str) -> bool:
        """Within one library, a new level is a difference until the user declares it."""
        is_declared = bool(self.pins.after.levels) or self.pins.after.ignores(
            self.after.owners.place_of(kind)
        )
        return not re.fullmatch(rf"{STRAY}\d+", kind) and (is_declared or not self.is_one_library)

    def scope_of(self, side: int, fields: Fields) -> Scope | None:
        """The row's owner, also if it is hidden."""
        if side == AFTER:
            return self.after.owners.scope_of(fields)
        scope = self.before.owners.scope_of(fields)
        return None if scope is None else self.moves.forward(scope)

    def pinned(self, *, has_open_levels: bool = False) -> Pins:
        """Settings that give this mapping again. What is in question is left out, so it is asked again."""

        def of_side(settings: SideSettings, side: SideMapping) -> SideSettings:
            learned = {
                "levels": side.owners.levels,
                "id_field": side.shared_id,
                "text_field": side.text or None,
            }
            return msgspec.structs.replace(
                settings, **{k: v for k, v in learned.items() if v and k not in unsettled}
            )

        unsettled = self.unsettled | {"levels"} if has_open_levels else self.unsettled
        before, after = of_side(self.pins.before, self.before), of_side(self.pins.after, self.after)
        fields = {p.before: p.after for p in self.fields if p.before and p.after and p.is_pinnable}
        return msgspec.structs.replace(self.pins, before=before, after=after, fields=fields)

    def table(self) -> Iterator[tuple[str, str, str]]:
        """For people: what it is, where it was, and where it is."""
        before, after = self.before, self.after
        was = before.shared_id or before.own_id
        yield "id", was or "none", after.shared_id or ("new ids" if was else after.own_id or "none")
        yield "text", before.text, after.text
        yield "owner", before.owner, after.owner
        yield "who sees a row", before.visibility, after.visibility
        for pair in self.fields:
            yield "field", pair.before or "none", pair.after or "none"
        for kind, ids in self.pins.owners.items():
            for old, new in ids.items():
                yield (
                    "renamed owner",
                    format_scope(((kind, shown_id(old)),)),
                    format_scope(((kind, shown_id(new)),)),
                )
