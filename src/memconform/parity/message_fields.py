"""Reading a framework's store and the application's own table of the same messages alike.

A user's message has its text in `content`, a tool's call in `arguments`, and an answer inside a list. The
framework's connector gives each row one text. So the other side's messages are split in the same way.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from memconform.base.errors import InputError
from memconform.parity.mapping import Mapping, Pins
from memconform.parity.side import Side
from memconform.parity.snapshots.stored import StoreSnapshot
from memconform.parity.values import Fields, flattened, nested
from memconform.stores.messages import PLACES, parsed, split_text
from memconform.stores.source import Layout, Source, StoredRow

TEXT = "first_text"


def keep_message_texts(*sources: Source) -> None:
    """Before reading. To a framework, the arguments of a call are a text, although they are JSON."""
    if any(source.layout.message for source in sources):
        for source in sources:
            source.text_columns = PLACES


def split_messages(old: Side, new: Side, known: Pins | Mapping) -> None:
    named = (
        [side.text for side in known.sides]
        if isinstance(known, Mapping)
        else [known.before.text_field, known.after.text_field]
    )
    for side, other, text in zip((old, new), (new, old), named, strict=True):
        if side.layout.text not in (None, TEXT) or TEXT in side.names or not other.layout.message:
            continue
        _drop_implied_rows(other, side)
        if text not in (None, TEXT) or not (splitter := _splitter(side, other)):
            continue
        if text or not splitter.has_one_text_field(side.sample):
            if isinstance(side.source, StoreSnapshot):
                raise InputError(
                    f"{side.source.file} is a snapshot, and its messages have their texts in several fields. "
                    f"To compare them with those of {other.layout.name}, give the old store itself"
                )
            side.reshape(splitter.rows)
            side.source.layout = replace(side.layout, text=TEXT)


def _drop_implied_rows(side: Side, plain: Side) -> None:
    """A table of messages needs no row for a session, unless that session is empty."""
    layout = side.layout
    kind, implied = layout.kind or "", layout.implied_kind
    if not implied or isinstance(side.source, StoreSnapshot):
        return
    if any(implied in row.values() for row in plain.sample):  # it has such rows too
        return

    def name_of(row: StoredRow) -> tuple[Any, ...]:
        return tuple(map(row.fields.get, layout.conversation))

    filled = {name_of(row) for row in side if row.fields.get(kind) is None}
    side.reshape(
        lambda rows: (row for row in rows if row.fields.get(kind) != implied or name_of(row) not in filled)
    )


@dataclass(frozen=True)
class _Splitter:
    prefix: str  # of the fields of a message; "" if the row itself is one
    framework: Layout
    is_all_json: bool  # every `content` is saved as JSON, even a plain text

    def rows(self, rows: Iterable[StoredRow]) -> Iterator[StoredRow]:
        return (msgspec.structs.replace(row, fields=self._split(row.fields)) for row in rows)

    def has_one_text_field(self, sample: Iterable[Fields]) -> bool:
        marks = {
            (name, value is True)
            for fields in sample
            for name, value in self._split(fields).items()
            if name != TEXT and value != fields[name]
        }
        return len(marks) <= 1 and all(is_plain for _, is_plain in marks) and not self.is_all_json

    def _split(self, fields: Fields) -> Fields:
        prefix, defaults = self.prefix, dict(self.framework.defaults)
        inside = {name.removeprefix(prefix): fields[name] for name in fields if name.startswith(prefix)}
        content = _json_in(inside.get("content"))
        if content is not None and (self.is_all_json or _are_parts(content)):
            inside["content"] = content
        text, rest = split_text(nested(inside))
        split = fields | {prefix + name: value for name, value in flattened(rest).items() if name in inside}
        for name, value in inside.items():
            if type(value) is str and defaults.get(f"{self.framework.message}.{name}") == value:
                del split[prefix + name]
        return split | {TEXT: text}


def _splitter(side: Side, framework: Side) -> _Splitter | None:
    """For the object of this side that has most members of the framework's messages."""
    members = _members(framework, f"{framework.layout.message}.")
    prefixes = [*sorted({f"{name.partition('.')[0]}." for name in side.filled if "." in name}), ""]
    shared = {prefix: len(_members(side, prefix) & members) for prefix in prefixes}
    if shared[best := max(shared, key=shared.__getitem__)] < 2:
        return None
    cells = [cell for row in side.sample if (cell := row.get(f"{best}content")) is not None]
    return _Splitter(best, framework.layout, bool(cells) and None not in map(_json_in, cells))


def _members(side: Side, prefix: str) -> set[str]:
    return {name.removeprefix(prefix).partition(".")[0] for name in side.filled if name.startswith(prefix)}


def _json_in(cell: Any) -> Any:
    """The text or the list that a cell spells as JSON."""
    with suppress(ValueError, RecursionError):
        if type(cell) is str and cell.startswith(("[", '"')):
            return parsed(cell)
    return None


def _are_parts(content: Any) -> bool:
    return type(content) is list and bool(content) and all(type(x) is dict and "type" in x for x in content)
