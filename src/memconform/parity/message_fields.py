"""Finding the texts of a side that keeps a framework's messages whole, as in a column of JSON.

A user's message has its text in `content`, a tool's call in `arguments`, and an answer inside a list. The
framework's connector gives each row one text. So the other side's messages are split in the same way.
"""

from dataclasses import replace
from functools import partial

import msgspec

from memconform.parity.mapping import Mapping, Pins
from memconform.parity.side import Side
from memconform.parity.snapshots.stored import StoreSnapshot
from memconform.parity.values import Fields, flattened, nested
from memconform.stores.messages import split_text
from memconform.stores.source import StoredRow

TEXT = "first_text"


def split_messages(old: Side, new: Side, known: Pins | Mapping) -> None:
    named = (
        [side.text for side in known.sides]
        if isinstance(known, Mapping)
        else [known.before.text_field, known.after.text_field]
    )
    for side, other, text in zip((old, new), (new, old), named, strict=True):
        is_plain = not (side.layout.text or TEXT in side.names or isinstance(side.source, StoreSnapshot))
        if not (is_plain and other.layout.message and text in (None, TEXT)):
            continue
        prefix = _prefix_like(side, _members(other, f"{other.layout.message}."))
        if prefix is not None and (text or not _has_one_text_field(side, prefix)):
            side.reshape(partial(_with_text, prefix))
            side.source.layout = replace(side.layout, text=TEXT)


def _members(side: Side, prefix: str) -> set[str]:
    return {name.removeprefix(prefix).partition(".")[0] for name in side.filled if name.startswith(prefix)}


def _prefix_like(side: Side, members: set[str]) -> str | None:
    """The object that has most of these members. The row itself is the prefix ""."""
    prefixes = [*sorted({f"{name.partition('.')[0]}." for name in side.filled if "." in name}), ""]
    shared = {prefix: len(_members(side, prefix) & members) for prefix in prefixes}
    best = max(shared, key=shared.__getitem__)
    return best if shared[best] > 1 else None


def _has_one_text_field(side: Side, prefix: str) -> bool:
    places = {
        (name, type(fields[name]))
        for fields in side.sample
        for name, value in _split(prefix, fields).items()
        if name != TEXT and value != fields[name]
    }
    return len(places) <= 1 and all(kind is str for _, kind in places)


def _split(prefix: str, fields: Fields) -> Fields:
    inside = {name.removeprefix(prefix): fields[name] for name in fields if name.startswith(prefix)}
    text, rest = split_text(nested(inside))
    marked = {prefix + name: value for name, value in flattened(rest).items() if name in inside}
    return {**fields, **marked, TEXT: text}


def _with_text(prefix: str, row: StoredRow) -> StoredRow:
    return msgspec.structs.replace(row, fields=_split(prefix, row.fields))
