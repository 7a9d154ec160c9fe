"""The legacy entry of a row whose format spells a scope as levels."""

from typing import Any

from memconform.rows.row import Levels, present
from memconform.scope import SEPARATOR, is_scope_part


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
