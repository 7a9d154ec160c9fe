"""Finding a row's source, uuid, text, label and order among its fields."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from memconform.base.errors import InputError
from memconform.parity.values import Fields, flattened, instant_of
from memconform.stores.source import Layout

NO_NUMBER = math.nan

# For each role, the names that its field may have at any depth, the likeliest first.
_USUAL_NAMES = {
    "source": ("source",),
    "uuid": ("uuid",),
    "text": ("text",),
    "label": ("label",),
    "order": ("position", "seq", "sequence"),
    "time": ("timestamp", "time", "created_at"),
}
_MOST_SHAPES, _MOST_NAMES = 1024, 30


class FieldFinder:
    """`named` has the dotted path that the user gave for a role, such as `value.body` or `namespace.1`."""

    def __init__(self, named: Mapping[str, str]) -> None:
        self._named = named
        self._paths: dict[tuple[str, ...], dict[str, list[str]]] = {}  # for each shape of row
        self._seen: dict[str, None] = {}
        self.used: dict[str, dict[str, None]] = {role: {} for role in _USUAL_NAMES}

    def values(self, row: Mapping[str, Any], layout: Layout) -> dict[str, Any]:
        """By role, leaving out those that the row has no value for."""
        fields = flattened(row)
        for path in self._named.values():
            _add_list_item(fields, path)
        shape = tuple(fields)
        if (paths := self._paths.get(shape)) is None:
            if len(self._paths) == _MOST_SHAPES:
                self._paths.clear()
            paths = self._paths[shape] = {role: self._paths_of(role, shape, layout) for role in _USUAL_NAMES}
            if len(self._seen) < _MOST_NAMES:
                self._seen |= dict.fromkeys(shape)
        values = {}
        for role, candidates in paths.items():
            for path in candidates:
                if (value := fields[path]) is not None:
                    values[role], self.used[role][path] = value, None
                    break
        return values

    def require_fields(self, name: str, *, needs_uuid: bool) -> None:
        """After the last row. A misspelt name must not switch the check of labels or of order off."""
        for role in dict.fromkeys(["source", "text", *["uuid"] * needs_uuid, *self._named]):
            if not self.used[role]:
                raise InputError(
                    f"no row of {name} has the field '{self._named.get(role, role)}'. Name the right one "
                    f"with --{role}-field, or {role}_field in a config. The rows have: "
                    + ", ".join(list(self._seen)[:_MOST_NAMES])
                )
        for role in ("source", "uuid"):  # reports quote these
            if self.used[role].keys() & self.used["text"].keys():
                raise InputError(f"the {role} and the text of {name} are one field; name each one's own")

    def _paths_of(self, role: str, shape: tuple[str, ...], layout: Layout) -> list[str]:
        if role in self._named:
            wanted = self._named[role]
            return [wanted] if wanted in shape else list(_ending_in(wanted, shape))
        # The time at which a store wrote a row says nothing of the row's place in its session.
        paths = [
            path
            for name in _USUAL_NAMES[role]
            for path in _ending_in(name, shape)
            if path not in layout.stamps
        ]
        return [layout.text, *paths] if role == "text" and layout.text and layout.text in shape else paths


def _ending_in(name: str, shape: tuple[str, ...]) -> Iterator[str]:
    """The least deep first."""
    paths = (path for path in shape if path == name or path.endswith(f".{name}"))
    return iter(sorted(paths, key=lambda path: path.count(".")))


def _add_list_item(fields: Fields, path: str) -> None:
    parent, _, index = path.rpartition(".")
    if isinstance(items := fields.get(parent), list):
        with suppress(ValueError, IndexError):
            fields[path] = items[int(index)]


def as_text(value: Any) -> str:
    """Some stores cannot tell an empty text from none, or an id of digits from a number."""
    return value if type(value) is str else "" if value is None else json.dumps(value)


def as_number(value: Any) -> float:
    """A number or a time, however it is spelled."""
    if value is None:
        return NO_NUMBER
    if instant := instant_of(value):
        return float(instant.microseconds)
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return NO_NUMBER
