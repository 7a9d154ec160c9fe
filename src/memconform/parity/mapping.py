"""Which field became which: what the user says of it, and what parity works with."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Final

import msgspec
import tomli_w

from memconform.base.files import MIB, read_toml, write_atomically
from memconform.base.handwritten import VERSION, Section, checked
from memconform.parity.audience import Model
from memconform.parity.levels import Owners
from memconform.parity.questions import Question
from memconform.parity.scopes import renamed_scope
from memconform.parity.values import SURROGATE, Fields, Spelling, flattened, unsealed
from memconform.rows import RowMapping
from memconform.stores.source import Scope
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

    def ignores(self, name: str) -> bool:
        """A field includes those inside it."""
        return any(name == each or name.startswith(f"{each}.") for each in self.ignore)

    @classmethod
    def of(cls, mapping: RowMapping) -> "SideSettings":
        return cls(mapping.format, mapping.levels, mapping.id_field, mapping.text_field, mapping.null)

    def to_mapping(self) -> RowMapping:
        return RowMapping(self.format, self.levels, self.id_field, self.text_field, self.null)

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

    def over(self, other: "Pins") -> "Pins":
        before, after = self.before.over(other.before), self.after.over(other.after)
        return Pins(
            self.queries or other.queries,
            before,
            after,
            other.fields | self.fields,
            other.owners | self.owners,
        )


def read_pins(path: Path) -> Pins:
    content = read_toml(path, LARGEST_FILE)
    if isinstance(content.get("fields"), dict):  # to TOML, a dotted name without quotes is a table
        content["fields"] = flattened(content["fields"])
    return checked(path, content, FORMAT, Pins)


def write_pins(path: Path, pins: Pins) -> None:
    text = tomli_w.dumps({"format": FORMAT, "version": VERSION, **_writable(msgspec.to_builtins(pins))})
    write_atomically(path, text.encode())


def _writable(table: dict[str, Any]) -> dict[str, Any]:
    """TOML cannot spell half a surrogate pair. What is left out is learned again."""
    nested = {key: _writable(item) if isinstance(item, dict) else item for key, item in table.items()}
    return {
        key: item
        for key, item in nested.items()
        if not SURROGATE.search(json.dumps([key, item], ensure_ascii=False))
    }


@dataclass(frozen=True)
class SideMapping:
    owners: Owners
    text: str
    own_id: str | None  # what the store calls the row
    shared_id: str | None  # where it has the id that both sides have; None if ids were minted again
    visibility: Visibility

    @property
    def model(self) -> Model:
        return Model(self.visibility, self.owners.kinds, self.owners.filters)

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


@dataclass(frozen=True)
class FieldPair:
    before: str | None
    after: str | None  # None: no field holds it now
    spelling: Spelling
    is_expiry: bool = False
    default: Any = None  # a value that is the same as none
    hides: Callable[[Any], bool] | None = None  # of a new field, only such a value counts
    is_respelled: bool = False  # the sides spell one time in two ways, so SQL converts both

    @property
    def name(self) -> str:
        return self.before or self.after or ""

    def meaning(self, value: Any) -> object:
        if value is None or (self.hides and not self.hides(value)):
            return None
        meaning = self.spelling.meaning(value)
        return (
            None if self.default is not None and meaning == self.spelling.meaning(self.default) else meaning
        )


@dataclass(frozen=True)
class Mapping:
    before: SideMapping
    after: SideMapping
    fields: tuple[FieldPair, ...]
    pins: Pins = field(default_factory=Pins)
    seal: Callable[[str], str] = unsealed
    not_compared: tuple[tuple[str, str], ...] = ()  # what, and why
    keeps_ids: bool = False  # so a row with another id is another row
    questions: tuple[Question, ...] = ()

    @property
    def sides(self) -> tuple[SideMapping, SideMapping]:
        return self.before, self.after

    @cached_property
    def pairs_by_name(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        """On each side, where each field's name is among `fields`."""
        found: tuple[dict[str, list[int]], dict[str, list[int]]] = {}, {}
        for place, pair in enumerate(self.fields):
            for names, name in zip(found, (pair.before, pair.after), strict=True):
                if name is not None:
                    names.setdefault(name, []).append(place)
        return found

    @cached_property
    def text_of(self) -> Callable[[Any], str | None]:
        return Spelling(self.seal).of_text

    def scope_of(self, side: int, fields: Fields) -> Scope | None:
        """The row's owner, also if it is hidden."""
        if side == AFTER:
            return self.after.owners.scope_of(fields)
        scope = self.before.owners.scope_of(fields)
        return scope and renamed_scope(scope, self.pins.owners)

    def pinned(self) -> Pins:
        """Settings that give this mapping again, with nothing left to learn."""
        before, after = (
            msgspec.structs.replace(
                settings, levels=side.owners.levels, id_field=side.shared_id, text_field=side.text
            )
            for settings, side in ((self.pins.before, self.before), (self.pins.after, self.after))
        )
        fields = {pair.before: pair.after for pair in self.fields if pair.before and pair.after}
        return msgspec.structs.replace(self.pins, before=before, after=after, fields=fields)

    def table(self) -> Iterator[tuple[str, str, str]]:
        """For people: what it is, where it was, and where it is."""
        before, after = self.before, self.after
        yield "id", before.shared_id or before.own_id or "none", after.shared_id or "minted again"
        yield "text", before.text, after.text
        yield "owner", before.owner, after.owner
        yield "who sees a row", before.visibility, after.visibility
        for pair in self.fields:
            yield "field", pair.before or "none", pair.after or "none"
