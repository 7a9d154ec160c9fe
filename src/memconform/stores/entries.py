"""The legacy entry of a row whose format spells a scope as levels."""

from collections.abc import Mapping
from typing import Any, Protocol

from memconform.scope import SEPARATOR, is_scope_part
from memconform.stores.row import Levels, Row, hidden_flaw, present


class EntryOptions(Protocol):
    """What the user says of rows that have no scope path."""

    @property
    def levels(self) -> tuple[str, ...]: ...
    @property
    def id_field(self) -> str | None: ...
    @property
    def text_field(self) -> str | None: ...


def entry_row(
    format: str,
    value: Mapping[str, Any],
    levels: Levels,
    id_field: str,
    text_field: str,
    source: str,
    line: int,
    hidden: str | None = None,
) -> Row:
    fields = {"id": field_at(value, id_field), "content": field_at(value, text_field)}
    flaw = hidden_flaw(hidden) or scope_flaw(levels)
    if not flaw and not isinstance(fields["content"], str):
        flaw = f"{text_field} holds no text; name the field that does with --text-field"
    return Row(source, line, format, entry_at(levels, fields), levels or None, flaw, hidden=hidden)


def entry_at(levels: Levels, fields: dict[str, Any]) -> dict[str, Any]:
    if scope_flaw(levels):
        return present(fields) | {"metadata": {}}  # joined, an id that holds the separator would forge levels
    path = SEPARATOR.join(part for level in levels for part in level)
    return present(fields) | {"tenant_id": levels[0][1], "metadata": {"scope_path": path}}


def scope_flaw(levels: Levels) -> str | None:
    if not levels:
        return "the row names no scope"
    if not all(is_scope_part(kind) and is_scope_part(id) for kind, id in levels):
        return "a level of the scope is blank, is no string or holds U+001F"
    return None


def as_id(value: object) -> str:
    """Numeric user ids are common. Anything else becomes blank, which no scope accepts."""
    return str(value) if type(value) in (str, int) else ""


def field_at(value: Any, path: str) -> Any:
    if path in value:
        return value[path]
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def has_field(value: Mapping[str, Any], path: str) -> bool:
    """Even if it is null."""
    parents, _, name = path.rpartition(".")
    return path in value or (isinstance(parent := field_at(value, parents), dict) and name in parent)
