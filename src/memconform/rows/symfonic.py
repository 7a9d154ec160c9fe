"""symfonic's rows: entries, its two tables and its HTTP export."""

from collections.abc import Mapping
from typing import Any

from memconform.rows.cells import number
from memconform.rows.limits import bad_row
from memconform.rows.row import ENTRIES, VECTORS, Row, Stored, present
from memconform.scope import SEPARATOR

_ESCAPED_TWICE = (
    "the scope path spells \\u001f instead of holding it: COPY's text format doubles every backslash; "
    "dump with psql -At -c 'SELECT row_to_json(t) ...', or as CSV"
)


def entry_row(value: Any, source: str, line: int) -> Row:
    if not isinstance(value, dict):
        flaw = "the row is null" if value is None else "the row is not an object"
        return Row(source, line, ENTRIES, value, None, flaw)
    metadata = value.get("metadata")
    if metadata is not None and not isinstance(metadata, dict):
        return Row(source, line, ENTRIES, value, None)
    tenant, path, disagreement = value.get("tenant_id"), (metadata or {}).get("scope_path"), None
    # A team's own SELECT may flatten a table into entries. Ignoring its column would widen every row.
    if (column := value.get("scope_path")) and isinstance(column, str):
        path, disagreement = column, _disagreement(column, path, tenant)
        value = value | {"metadata": (metadata or {}) | {"scope_path": column}}
    return Row(source, line, ENTRIES, value, Stored(tenant, path), None, disagreement)


def table_row(format: str, value: Mapping[str, Any], source: str, line: int) -> Row:
    """A row of either table. The column replaces the JSON copy, since the store's queries read the column."""
    bag = value.get("metadata" if format == VECTORS else "properties")
    fields = bag if isinstance(bag, dict) else {}
    tenant, copy = value.get("tenant_id"), fields.get("scope_path")
    has_column = "scope_path" in value
    path = value["scope_path"] if has_column else copy
    if _is_escaped_twice(path) or _is_escaped_twice(copy):
        raise bad_row(source, line, _ESCAPED_TWICE)
    if format == VECTORS:
        layer, importance = fields.get("layer") or "episodic", fields.get("importance")
        text = value.get("document")
    else:
        layer, importance = value.get("layer"), value.get("importance")
        if isinstance(importance, str):
            importance = number(importance)  # the column is a float, which some tools dump as text
        text = value.get("label") if fields.get("content") is None else fields["content"]
    entry = {
        "id": value.get("id"),
        "layer": layer,
        "tenant_id": tenant,
        "content": text,
        "importance": importance,
        "metadata": fields | {"scope_path": path} if bag is None or bag is fields else bag,
    }
    if has_column and path == "":
        # The store's SQL falls back to the tenant root for NULL alone.
        return Row(
            source, line, format, present(entry), None, None, "the column is '', which no query matched"
        )
    disagreement = _disagreement(path, copy, tenant) if has_column else None
    return Row(source, line, format, present(entry), Stored(tenant, path), None, disagreement)


def _is_escaped_twice(path: object) -> bool:
    return isinstance(path, str) and "\\u001f" in path and SEPARATOR not in path


def _disagreement(column: Any, copy: Any, tenant: Any) -> str | None:
    if copy in (None, "") or copy == column:
        return None
    if column is not None:
        return "the column and the JSON copy name different scopes"
    if copy == f"tenant{SEPARATOR}{tenant}":
        return None
    return "the column is null, which is the tenant root, but the JSON copy names another scope"
