"""Finding the fields that `export` writes among those of an import's rows."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from memconform.base.errors import InputError
from memconform.imports.rivals import RivalFields
from memconform.imports.spec import ImportSpec
from memconform.parity.private_names import with_text_as
from memconform.parity.questions import Question
from memconform.parity.values import Fields, flattened, instant_of
from memconform.parity.words import hashed
from memconform.stores.source import Layout

# For each role, the names that its field may have at any depth, the likeliest first.
_USUAL_NAMES = {
    "source": ("source",),
    "uuid": ("uuid",),
    "type": ("role", "type"),
    "timestamp": ("timestamp", "time", "created_at"),
    "tools": ("tools", "tool_names"),
    "text": ("text", "content"),
    "label": ("label",),
    "copy": ("copy",),
    "sha256": ("sha256",),
    "order": ("position", "seq", "sequence"),
}
_MOST_SHAPES, _MOST_NAMES, _SAMPLE = 1024, 30, 200


class FieldFinder:
    """A role has one field in a row. A copy elsewhere never stands in for it, even if it is empty."""

    def __init__(self, spec: ImportSpec) -> None:
        self._spec, self._named = spec, spec.named
        self._shapes: dict[tuple[str, ...], tuple[dict[str, str], list[str]]] = {}
        self._seen: dict[str, None] = {}
        self._columns: set[str] | None = None  # the fields at the top of every row
        self._unmet = set(spec.ignore_field)
        self._rivals = RivalFields()
        self._used: dict[str, dict[str, None]] = {role: {} for role in _USUAL_NAMES}
        self.sample: list[
            tuple[str, Fields]
        ] = []  # of the first rows, the source and the fields with no role

    @property
    def used(self) -> dict[str, str]:
        return {role: ", ".join(map(self.shown, paths)) for role, paths in self._used.items() if paths}

    def shown(self, path: str) -> str:
        """A key may be a message's text. The heading of a column is none."""
        is_column = path in (self._columns or ()) and len(self.sample) > 1
        return path if is_column else with_text_as(path, hashed)

    def values(self, row: Mapping[str, Any], layout: Layout) -> dict[str, Any]:
        """By role, leaving out those that the row has no value for."""
        fields = flattened(row)
        for path in self._named.values():
            _add_list_item(fields, path)
        shape = tuple(fields)
        paths, spare = self._shapes.get(shape) or self._learn(shape, layout)
        values = {}
        for role, path in paths.items():
            if (value := fields[path]) is not None:
                values[role], self._used[role][path] = value, None
        self._rivals.add(fields, spare, paths)
        if len(self.sample) < _SAMPLE:
            unused = {path: value for path, value in fields.items() if path not in paths.values()}
            self.sample.append((as_text(values.get("source")), unused))
        return values

    def require_fields(self, name: str) -> None:
        """After the last row. A misspelt name must not switch a check off."""
        having = f"The rows have: {', '.join(map(self.shown, list(self._seen)[:_MOST_NAMES]))}"
        for role in dict.fromkeys(["source", "text", *self._named]):
            if not self._used[role]:
                raise InputError(
                    f"no row of {name} has the field '{self._named.get(role, role)}'. Name the right one "
                    f"with --{role}-field, or {role}_field in a config. {having}"
                )
        if self._unmet:
            raise InputError(
                f"no row of {name} has the field '{min(self._unmet)}', which is to be ignored. {having}"
            )
        for role in ("source", "uuid", "type"):  # reports quote these
            if self._used[role].keys() & self._used["text"].keys():
                raise InputError(f"the {role} and the text of {name} are one field; name each one's own")

    def questions(self) -> Iterator[Question]:
        settled = {*self._named, *self._spec.ignore}
        for role, paths in self._used.items():
            is_meant = role in self._named and self._named[role] not in paths  # it names the end of each
            if len(paths) > 1 and not is_meant and role not in self._spec.ignore:
                main, *others = map(self.shown, sorted(paths, key=_depth))
                question = f"Rows without '{main}' have their {role} in '{others[0]}'. Is that only a copy?"
                yield Question(question, tuple(word for path in others for word in ("--ignore-field", path)))
                settled.add(role)
        yield from self._rivals.questions(
            {role: path for role, path in self.used.items() if role not in settled}, self.shown
        )

    def _learn(self, shape: tuple[str, ...], layout: Layout) -> tuple[dict[str, str], list[str]]:
        """The field of each role in rows of this shape, and the fields that nothing accounts for."""
        if len(self._shapes) == _MOST_SHAPES:
            self._shapes.clear()
        if len(self._seen) < _MOST_NAMES:
            self._seen |= dict.fromkeys(shape)
        at_top = {path for path in shape if "." not in path}
        self._columns = at_top if self._columns is None else self._columns & at_top
        ignored = {(path, name) for path in shape for name in self._spec.ignore_field if _is_in(path, name)}
        self._unmet -= {name for _, name in ignored}
        kept = tuple(path for path in shape if path not in dict(ignored))
        found = {role: self._paths_of(role, kept, layout) for role in _USUAL_NAMES}
        paths = {role: its[0] for role, its in found.items() if its}
        spare = [
            path
            for path in kept
            if path not in (*paths.values(), *layout.stamps, *layout.fills_in, layout.id)
            and not layout.is_bookkeeping(path)
            and path.rpartition(".")[2] not in ("format", "version")  # of the export
        ]
        self._shapes[shape] = paths, spare
        return paths, spare

    def _paths_of(self, role: str, shape: tuple[str, ...], layout: Layout) -> list[str]:
        """The least deep first."""
        if role in self._named:
            wanted = self._named[role]
            return [path for path in shape if _is(path, wanted)] or sorted(
                _ending_in(wanted, shape), key=_depth
            )
        # The time at which a store wrote a row says nothing of the row's place in its session.
        by_name = [
            sorted((path for path in _ending_in(name, shape) if path not in layout.stamps), key=_depth)
            for name in _USUAL_NAMES[role]
        ]
        paths = [path for named in by_name for path in named]
        if role in ("text", "type"):
            paths.sort(key=_depth)
        return [layout.text, *paths] if role == "text" and layout.text and layout.text in shape else paths


def _depth(path: str) -> int:
    return path.count(".")


def _is(path: str, name: str) -> bool:
    """An answer may name a field as reports show it."""
    return name in (path, with_text_as(path, hashed))


def _is_in(path: str, parent: str) -> bool:
    return _is(path, parent) or path.startswith(f"{parent}.")


def _ending_in(name: str, shape: tuple[str, ...]) -> Iterator[str]:
    return (path for path in shape if path == name or path.endswith(f".{name}"))


def _add_list_item(fields: Fields, path: str) -> None:
    parent, _, index = path.rpartition(".")
    if isinstance(items := fields.get(parent), list):
        with suppress(ValueError, IndexError):
            fields[path] = items[int(index)]


def as_text(value: Any) -> str:
    """Some stores cannot tell an empty text from none, or an id of digits from a number."""
    return value if type(value) is str else "" if value is None else json.dumps(value)


def as_names(value: Any) -> list[str]:
    """A list; or a text that spells one, for a store that has no lists."""
    if isinstance(value, list):
        return list(map(as_text, value))
    names = as_text(value).strip("[]{}")
    return [name.strip(" \"'") for name in names.split(",")] if names else []


def as_number(value: Any) -> float:
    """A number or a time, however it is spelled; NaN if it is neither."""
    if instant := instant_of(value):
        return float(instant.microseconds)
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
