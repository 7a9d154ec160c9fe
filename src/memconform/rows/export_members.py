"""Which members an export of rows has, and which show that an object is a row itself."""

from collections.abc import Callable
from typing import Any

from memconform.base.spool import Spool
from memconform.rows.pages import PAGING
from memconform.stores.chroma.format import CHROMA_COLUMNS
from memconform.stores.mcp import format as mcp
from memconform.stores.owners import names_an_owner

# An object with an id or a text is a row, whatever else it holds.
_TEXT_FIELDS = frozenset({"content", "document", "memory", "text"})
ROW_FIELDS = _TEXT_FIELDS | {"id", "key", "record_id"}
# Members under which tools list rows.
LISTS = frozenset({"admitted", "entries", "items", "memories", "records", "results", "rows"})
LISTS |= {"memory_nodes", "memory_vectors", "points"}
# These hold other things too, so their first element decides.
MAYBE_LISTS = frozenset({"data", "entities", "nodes", "objects", "relations", "result", "vectors"})
NESTS = frozenset({"data", "result"})
LINK_LISTS = frozenset({"edges", "memory_edges", "relations"})
OF_ADMISSION = frozenset({"disagreements", "excluded"})
SIGNS = LISTS | MAYBE_LISTS | {"ids"}
BULKY = LINK_LISTS | OF_ADMISSION | CHROMA_COLUMNS.keys()
# What exports say of themselves, without case and underscores.
_HEADERS = PAGING | {"page", "pagenumber", "pagesize", "perpage", "currentpage", "size", "limit", "offset"}
_HEADERS |= {"cursor", "previous", "prev", "prevcursor", "hasprevious", "firstid", "lastid", "object"}
_HEADERS |= {
    "format",
    "version",
    "schemaversion",
    "exportedat",
    "generatedat",
    "read",
    "included",
    "distances",
}
_HEADERS |= {"status", "ok", "success", "error", "errors", "warnings", "time", "took", "usage", "requestid"}
_HEADERS |= {"deprecations"}


def may_be_envelope(value: dict[str, Any]) -> bool:
    return ROW_FIELDS.isdisjoint(value) and not SIGNS.isdisjoint(value)


def is_chroma(members: dict[str, Any]) -> bool:
    has_columns = isinstance(members.get("ids"), list | Spool) and (
        "documents" in members or "metadatas" in members
    )
    return has_columns and ROW_FIELDS.isdisjoint(members)


def has_empty_list(members: dict[str, Any]) -> bool:
    return any(
        has_empty_list(value) if name in NESTS and isinstance(value, dict) else value == []
        for name, value in members.items()
        if name in LISTS or name in MAYBE_LISTS
    )


def own_members(members: dict[str, Any]) -> dict[str, Any]:
    """Select the members that no export has."""
    own: dict[str, Any] = {}
    for name, value in members.items():
        if name in NESTS and isinstance(value, dict):
            own |= own_members(value)
        elif name in SIGNS or name in BULKY:
            own |= (
                {name: value}
                if value and not (name in LINK_LISTS and isinstance(value, list | Spool))
                else {}
            )
        elif name.lower().replace("_", "") not in _HEADERS and not names_an_owner(name):
            own[name] = value
    return own


def is_memory(value: dict[str, Any]) -> bool:
    return not ROW_FIELDS.isdisjoint(value) or is_row(value) or any(map(names_an_owner, value))


def is_row(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return "id" in value or "key" in value or "record_id" in value or mcp.FORMAT.marks(value.keys())


def holds_rows(value: Any, is_row: Callable[[Any], bool]) -> bool:
    """Whether it has a list of them, at any depth."""
    if isinstance(value, list | Spool):
        return any(is_row(item) or holds_rows(item, is_row) for item in value)
    return isinstance(value, dict) and any(holds_rows(item, is_row) for item in value.values())


def holds_text(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return any(isinstance(value.get(name), str) for name in _TEXT_FIELDS) or any(
        map(holds_text, value.values())
    )
