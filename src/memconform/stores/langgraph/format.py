"""LangGraph's items, in one spelling: that of `Item.dict()`."""

from collections.abc import Mapping, Set
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.declaration import Fields, Format
from memconform.stores.entries import EntryOptions, as_id, entry_row
from memconform.stores.limits import MalformedRow
from memconform.stores.row import LANGGRAPH, Row
from memconform.stores.source import Layout

LAYOUT = Layout(
    LANGGRAPH,
    "descendants",
    id="key",
    namespace="namespace",
    can_filter=True,
    expiry="expires_at",
    stamps=("created_at", "updated_at", "ttl_minutes"),
    labels=("memories", "memory", "users", "user", "facts", "notes", "profile", "preferences"),
    has_typed_filters=True,
    page_size=10,
)

_LEFT_OUT = "-"  # as the kind of a part of the namespace
_IN_TYPESCRIPT = {"createdAt": "created_at", "updatedAt": "updated_at"}
_MANGLED = (
    "this value's text reads as UTF-8 taken for Latin-1, which is how sqlite3 -json dumps a BLOB. "
    "Select CAST(value AS TEXT) AS value; if the store itself holds such text, give parity the store"
)


def item_fields(item: Mapping[str, Any]) -> Fields:
    """The fields of an item, or of a row of the table `store` whose `value` has been parsed."""
    fields = dict(item)
    if fields.get("namespace") is None and isinstance(fields.get("prefix"), str):
        fields["namespace"] = fields.pop("prefix").split(".")
    for other, name in _IN_TYPESCRIPT.items():
        if other in fields and name not in fields:
            fields[name] = fields.pop(other)
    return fields


def _refuse_mangled(text: str) -> None:
    """Repairing it would hide a migration that did the same to the text."""
    if text.isascii():
        return
    if "\uffffff" not in text:  # some releases escape each byte as a negative number
        try:
            text.encode("latin-1").decode()
        except UnicodeError:
            return
    raise MalformedRow(_MANGLED)


def _is_placed(names: Set[str]) -> bool:
    return "key" in names and ("namespace" in names or "prefix" in names)


def _id_and_text(options: EntryOptions) -> tuple[str, str]:
    return options.id_field or "key", options.text_field or "value.text"


def _namespace_kinds(levels: tuple[str, ...], depth: int) -> list[str]:
    defaults = (f"level{number}" if number > 1 else "tenant" for number in range(1, depth + 1))
    return [levels[at] if at < len(levels) else kind for at, kind in enumerate(defaults)]


def describe(options: EntryOptions) -> str:
    kinds = _namespace_kinds(options.levels, max(2, len(options.levels)))
    id, text = _id_and_text(options)
    return f"levels: the namespace as {', '.join(kinds)}, ...; id: {id}; text: {text}"


def _as_entry(value: Fields, options: EntryOptions, source: str, line: int) -> Row:
    if any("=" in level for level in options.levels):
        raise InputError(f"{source} holds LangGraph items, whose levels are kinds, as in tenant,user")
    namespace = item_fields(value).get("namespace")
    parts = namespace if isinstance(namespace, list) else []
    named = zip(_namespace_kinds(options.levels, len(parts)), parts, strict=True)
    levels = tuple((kind, as_id(part)) for kind, part in named if kind != _LEFT_OUT)
    return entry_row(LANGGRAPH, value, levels, *_id_and_text(options), source, line)


FORMAT = Format(
    LANGGRAPH,
    LAYOUT,
    marks=lambda names: "value" in names and _is_placed(names),
    normalize=lambda value: (item_fields(value), None, None),
    resembles=lambda names: _is_placed(names) and "field_name" not in names,  # those are of `store_vectors`
    json_column="value",
    check_json=_refuse_mangled,
    hints=_is_placed,
    as_entry=_as_entry,
)
