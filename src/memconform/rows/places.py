"""The places in a document that hold its rows, as `--rows-at` names them and as parity proposes them.

| place | its rows are |
| `messages`, `chat.messages` | the items of this list; lists on the way are walked too |
| `users.{user_id}` | in each member of this object; the member's name becomes the field `user_id` |
| `below-header` | the lines after the first |
| `none` | the documents themselves |
"""

import json
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from memconform.base.errors import InputError
from memconform.base.spool import Spool
from memconform.stores.documents import Fields, LargeObject
from memconform.stores.limits import is_too_deep

BELOW_HEADER, NOWHERE = "below-header", "none"

_KEY = re.compile(r"\{([^{}.]+)\}")
_WORD = re.compile(r"[^\W\d][\w-]{0,39}")  # any other name may be an id, or a memory's text
_ITEMS_SEEN, _DEEPEST = 50, 4
_TEXT_NAMES = frozenset({"content", "document", "memory", "message", "text"})
_SPEAKERS = frozenset({"author", "role", "sender"})
_PARTS_OF_A_MESSAGE = frozenset({"blocks", "content", "parts"})


@dataclass
class RowPaths:
    """The places at or below one value, as a tree."""

    members: dict[str, "RowPaths"] = field(default_factory=dict)
    key: tuple[str, "RowPaths"] | None = None  # the field for each member's name, and what is below it
    name: str | None = None  # if a place ends here
    is_given: bool = False  # the user has said where the rows are, so nothing is proposed

    @classmethod
    def parsed(cls, names: Sequence[str]) -> "RowPaths":
        if len(names) > 1 and (word := next((n for n in names if n in (BELOW_HEADER, NOWHERE)), None)):
            raise InputError(f"--rows-at takes {word} alone, without other places")
        root = cls(is_given=bool(names))
        for name in () if BELOW_HEADER in names or NOWHERE in names else names:
            node = root
            for step in name.split("."):
                node = node._below(step, name)
            node.name = name
        root._require_apart()
        return root

    def _below(self, step: str, name: str) -> "RowPaths":
        if key := _KEY.fullmatch(step):
            self.key = self.key or (key[1], RowPaths())
            return self.key[1]
        if not step or step == "*" or "{" in step or "}" in step:
            raise InputError(
                f"{name} is no place of rows; write one as chat.messages or as users.{{user_id}}"
            )
        return self.members.setdefault(step, RowPaths())

    def _require_apart(self) -> None:
        if bool(self.members) + bool(self.key) + bool(self.name) > 1:
            raise InputError("one place of --rows-at is inside another; name only the innermost lists")
        for node in chain(self.members.values(), self.key[1:] if self.key else ()):
            node._require_apart()


class NestedRowsError(InputError):
    """A document that is neither one row nor a usual export. Parity asks, in place of this error."""

    def __init__(self, message: str, places: Sequence[str]) -> None:
        super().__init__(f"{message}. Parity and snapshots take --rows-at {shlex.quote(','.join(places))}")
        self.places = tuple(places)


def as_container(value: Any) -> Any:
    """A column may hold its JSON as text, and some drivers encode that once more."""
    if isinstance(value, str) and value.startswith(("[", "{", '"[', '"{')):
        with suppress(ValueError, RecursionError):
            if not is_too_deep(decoded := json.loads(value), value):
                return found if isinstance(found := as_container(decoded), list | dict) else value
    return value


def places_in(document: Fields) -> dict[str, list[Any]]:
    """Where it seems to hold rows, each with some of them. A guess, so it only ever leads to a question."""
    return dict(_places([document], (), _DEEPEST))


def is_prose(value: object, name: str = "") -> bool:
    return isinstance(value, str) and (" " in value or not value.isascii() or name in _TEXT_NAMES)


def _places(objects: list[Fields], path: tuple[str, ...], depth: int) -> Iterator[tuple[str, list[Any]]]:
    """Search the objects that share one path in the document."""
    members = [member for each in objects for member in each.items()]
    if not depth or not members:
        return
    if _is_a_map(objects, members):
        values = [_sample(value) for _, value in members[:_ITEMS_SEEN]]
        inner = list(_below(values, (*path, _free("group", path)), depth))
        if inner and (isinstance(values[0], list) or not _has_text(values)):
            yield from inner
        else:
            yield ".".join((*path, _free("id", path))), values
        return
    for name in dict(members):
        if _WORD.fullmatch(name) and name not in _PARTS_OF_A_MESSAGE:
            values = [_sample(each[name]) for each in objects if name in each]
            yield from _below(values, (*path, name), depth)


def _below(values: list[Any], path: tuple[str, ...], depth: int) -> Iterator[tuple[str, list[Any]]]:
    items = [item for value in values if isinstance(value, list) for item in value][:_ITEMS_SEEN]
    objects = [item for item in items if isinstance(item, dict)]
    if not items:
        yield from _places([value for value in values if isinstance(value, dict)], path, depth - 1)
    elif objects:
        # Conversations hold messages. A message holds only the parts of its own text.
        inner = [] if _has_text(objects) or _is_message(objects) else list(_places(objects, path, depth - 1))
        yield from [each for each in inner if holds_prose(each[1])] or [(".".join(path), items)]
    elif any(map(is_prose, items)):
        yield ".".join(path), items


def _is_a_map(objects: list[Fields], members: list[tuple[str, Any]]) -> bool:
    """Its members are all alike, and their names are data."""
    values = [_sample(value) for _, value in members[:_ITEMS_SEEN]]
    if not (all(isinstance(v, dict) for v in values) or all(isinstance(v, list) for v in values)):
        return False
    if not all(_WORD.fullmatch(name) for name, _ in members):
        return True
    if all(len(each) < 2 for each in objects):
        return False
    items = [item for value in values for item in (value[:1] if isinstance(value, list) else [value])]
    shapes = [set(item) if isinstance(item, dict) else {""} for item in items]
    return len(shapes) > 1 and 2 * len(set.intersection(*shapes)) > min(map(len, shapes))


def _is_message(objects: list[Fields]) -> bool:
    return any(not _SPEAKERS.isdisjoint(each) for each in objects)


def _has_text(values: Iterable[Any]) -> bool:
    names = _TEXT_NAMES | _PARTS_OF_A_MESSAGE
    return any(isinstance(value, dict) and not names.isdisjoint(value) for value in values)


def holds_prose(value: Any, name: str = "") -> bool:
    if isinstance(value, dict):
        return any(holds_prose(member, key) for key, member in value.items())
    return any(map(holds_prose, value)) if isinstance(value, list) else is_prose(value, name)


def _free(name: str, path: tuple[str, ...]) -> str:
    taken = sum(step.startswith(f"{{{name}") for step in path)
    return f"{{{name}{taken + 1 if taken else ''}}}"


def _sample(value: Any) -> Any:
    value = as_container(value)
    if isinstance(value, LargeObject):
        return dict(islice(value.items(), _ITEMS_SEEN))
    return list(islice(value, _ITEMS_SEEN)) if isinstance(value, list | Spool) else value
