"""symfonic's rows: entries, its two tables and its HTTP export. Who sees one is the suite's to say."""

from collections.abc import Callable, Iterable, Iterator, Set
from functools import lru_cache, partial
from typing import Any

import msgspec

from memconform.scope import SEPARATOR
from memconform.stores.decimals import number
from memconform.stores.declaration import Fields, Format, NormalizedRow, Test, never
from memconform.stores.entries import EntryOptions
from memconform.stores.limits import MalformedRow
from memconform.stores.owners import names_an_owner
from memconform.stores.row import (
    ENTRIES,
    EXPORT,
    NODES,
    VECTORS,
    LegacyScope,
    ParsedRow,
    Row,
    hidden_flaw,
    present,
)
from memconform.stores.source import Layout
from memconform_suite.legacy.visibility import HIDING_MARKS, stored_scope, why_hidden

LAYOUT = Layout(
    "symfonic",
    "ancestors",
    id="id",
    text="text",
    scope="scope",
    stamps=("created_at", "updated_at"),
    bookkeeping=(
        "tenant_id",  # these three are in `scope`
        "scope_path",
        "metadata.scope_path",
        "row_id",  # the table's own key, where `metadata.record_id` is the id
        "node_id",
        "score",
        "access_count",
        "metadata.__spreading_access_count",
    ),
)

# No user's data is lost with these: the store sets the times, and the contract says what the others become.
OWN_FIELDS = frozenset({*LAYOUT.stamps, "origin", *(f"metadata.{mark}" for mark in HIDING_MARKS)})

_MARKS = frozenset({"scope_path", "metadata", "properties", "layer", "node_id"})
_COLUMNS = _MARKS | {"id", "tenant_id", "content", "document", "label", "importance", "score", "embedding"}
_COLUMNS |= {"created_at", "updated_at", "access_count"}
_OUR_NAMES = frozenset({"text", "scope", "metadata"})
_LABEL_CHARS = 100
_ESCAPED_TWICE = (
    "the scope path spells \\u001f instead of holding it: COPY's text format doubles every backslash; "
    "dump with psql -At -c 'SELECT row_to_json(t) ...', or as CSV"
)


class _Parts(msgspec.Struct, gc=False):
    """What a row says, wherever its format keeps it."""

    text: Any
    layer: Any
    importance: Any
    bag: Any  # its metadata or properties, which may be junk
    path: Any
    is_reachable: bool
    hidden: str | None
    disagreement: str | None
    # The columns, and the members of the bag, that the parts were taken from.
    columns: tuple[str, ...]
    members: tuple[str, ...] = ()


def _entry_parts(value: Fields) -> _Parts:
    bag, layer = value.get("metadata"), value.get("layer")
    metadata = bag if isinstance(bag, dict) else {}
    path, disagreement = metadata.get("scope_path"), None
    # A team's own SELECT may flatten a table into entries. Ignoring its column would widen every row.
    if (column := value.get("scope_path")) and isinstance(column, str):
        path, disagreement = column, _disagreement(column, path, value.get("tenant_id"))
    elif not path:
        _refuse_unknown_scope(value)
    hidden = None if layer == "episodic" else why_hidden(layer, metadata)
    is_reachable = bag is None or bag is metadata
    text, importance = value.get("content"), value.get("importance")
    taken = ("content", "metadata", "importance")
    return _Parts(text, layer, importance, bag, path, is_reachable, hidden, disagreement, taken)


def _node_parts(value: Fields) -> _Parts:
    bag, layer, importance = value.get("properties"), value.get("layer"), value.get("importance")
    properties = bag if isinstance(bag, dict) else {}
    path, is_reachable, disagreement = _table_path(value, properties)
    if isinstance(importance, str):
        importance = number(importance)  # the column is a float, which some tools dump as text
    label, text = value.get("label"), properties.get("content")
    if text is None:
        text = label
    taken: tuple[str, ...] = ("properties", "importance")
    if label == text or (isinstance(text, str) and label == text[:_LABEL_CHARS]):
        taken = ("properties", "importance", "label")  # as the layers write it, it only repeats the text
    hidden = why_hidden(layer, properties)
    return _Parts(text, layer, importance, bag, path, is_reachable, hidden, disagreement, taken, ("content",))


def _vector_parts(value: Fields) -> _Parts:
    bag, text = value.get("metadata"), value.get("document")
    metadata = bag if isinstance(bag, dict) else {}
    path, is_reachable, disagreement = _table_path(value, metadata)
    layer, importance = metadata.get("layer") or "episodic", metadata.get("importance")
    columns, members = ("document", "metadata"), ("layer", "importance")
    return _Parts(text, layer, importance, bag, path, is_reachable, None, disagreement, columns, members)


def _table_path(value: Fields, bag: Fields) -> tuple[Any, bool, str | None]:
    """The column replaces the JSON copy, since the store's queries read the column."""
    copy = bag.get("scope_path")
    path = value.get("scope_path", copy)
    if _is_escaped_twice(path) or (copy != path and _is_escaped_twice(copy)):
        raise MalformedRow(_ESCAPED_TWICE)
    if "scope_path" not in value:
        if not copy:
            _refuse_unknown_scope(value)
        return path, True, None
    if path == "":  # the store's SQL falls back to the tenant root for NULL alone
        return path, False, "the column is '', which no query matched"
    return path, True, _disagreement(path, copy, value.get("tenant_id"))


def _is_escaped_twice(path: object) -> bool:
    return isinstance(path, str) and SEPARATOR not in path and "\\u001f" in path


def _disagreement(column: Any, copy: Any, tenant: Any) -> str | None:
    if copy == column or copy in (None, ""):
        return None
    if column is not None:
        return "the column and the JSON copy name different scopes"
    if copy == f"tenant{SEPARATOR}{tenant}":
        return None
    return "the column is null, which is the tenant root, but the JSON copy names another scope"


def holds_a_path(value: Fields) -> bool:
    """Whether a tenant's row has a scope's wire form in a column that symfonic does not have."""
    return "tenant_id" in value and any(_is_path(value[name]) for name in value.keys() - _COLUMNS)


def _is_path(cell: object) -> bool:
    return isinstance(cell, str) and SEPARATOR in cell


def _refuse_unknown_scope(value: Fields) -> None:
    """A row without a path is at the tenant root, where all of the tenant's users see it."""
    if "scope_path" in value or value.get("tenant_id") is None:
        return
    for name in sorted(value.keys() - _COLUMNS):
        if value[name] not in (None, "") and (names_an_owner(name) or _is_path(value[name])):
            raise MalformedRow(
                f"the row has no scope_path, and its column {name} looks like a scope; without it, the whole "
                "tenant would see the row. Dump the scope as scope_path, or, if these rows are not "
                "symfonic's, give parity the format table"
            )


def scope_of(tenant: Any, path: Any) -> list[list[str]] | None:
    """One list for the many rows of a scope."""
    if not isinstance(tenant, str):
        return None
    return _shared_scope(tenant, path if isinstance(path, str) else None)


_shared_scope = lru_cache(maxsize=1 << 16)(stored_scope)


def _normalize(parts_of: Callable[[Fields], _Parts], value: Fields) -> NormalizedRow:
    parts, fields = parts_of(value), value.copy()
    for name in parts.columns:
        fields.pop(name, None)
    id, metadata = value.get("id"), {} if parts.bag is None else parts.bag
    if isinstance(metadata, dict):
        metadata = metadata.copy()
        for name in parts.members:
            metadata.pop(name, None)
        if record_id := metadata.pop("record_id", None):
            fields["row_id"], id = id, record_id
        if origin := metadata.pop("origin", None):
            fields["origin"] = origin
    if parts.importance is not None:
        fields["importance"] = parts.importance
    if not _OUR_NAMES.isdisjoint(fields):  # a team's own columns may have them too
        fields["columns"] = {name: fields[name] for name in sorted(_OUR_NAMES.intersection(fields))}
    fields["id"] = None if id is None else str(id)
    fields["text"], fields["layer"], fields["metadata"] = parts.text, parts.layer or "semantic", metadata
    fields["scope"] = scope_of(value.get("tenant_id"), parts.path) if parts.is_reachable else None
    return fields, parts.hidden, parts.disagreement


def _entry_row(value: Any, options: EntryOptions, source: str, line: int) -> Row:
    if not isinstance(value, dict):
        flaw = "the row is null" if value is None else "the row is not an object"
        return Row(source, line, ENTRIES, value, None, flaw)
    parts = _entry_parts(value)
    if parts.is_reachable and parts.path and parts.path == value.get("scope_path"):
        value = value | {"metadata": (parts.bag or {}) | {"scope_path": parts.path}}
    return _row(ENTRIES, value, parts, source, line)


def _table_row(
    name: str, parts_of: Callable[[Fields], _Parts], value: Fields, _: EntryOptions, source: str, line: int
) -> Row:
    parts = parts_of(value)
    bag = {} if parts.bag is None else parts.bag
    if isinstance(bag, dict) and not parts.hidden and why_hidden(parts.layer, bag):
        # These marks hide no vector. In an entry, admission would take them for a node's.
        bag = {key: item for key, item in bag.items() if key not in HIDING_MARKS}
    entry = {
        "id": value.get("id"),
        "layer": parts.layer,
        "tenant_id": value.get("tenant_id"),
        "content": parts.text,
        "importance": parts.importance,
        "metadata": bag | {"scope_path": parts.path} if isinstance(bag, dict) else bag,
    }
    return _row(name, present(entry), parts, source, line)


def _row(name: str, entry: Fields, parts: _Parts, source: str, line: int) -> Row:
    place = LegacyScope(entry.get("tenant_id"), parts.path) if parts.is_reachable else None
    return Row(source, line, name, entry, place, hidden_flaw(parts.hidden), parts.disagreement, parts.hidden)


def _is_marked(names: Set[str]) -> bool:
    if "tenant_id" not in names:
        return False
    return names <= _COLUMNS or any(name in _MARKS or "scope" in name.lower() for name in names)


def _format(name: str, parts_of: Callable[[Fields], _Parts], bag: str | None, hints: Test) -> Format:
    return Format(
        name,
        LAYOUT,
        marks=lambda names: hints(names) and _is_marked(names),
        normalize=partial(_normalize, parts_of),
        resembles=lambda names: "tenant_id" in names or names <= _COLUMNS,
        json_column=bag,
        hints=hints,
        as_entry=_entry_row if name == ENTRIES else partial(_table_row, name, parts_of),
    )


FORMATS = (
    _format(ENTRIES, _entry_parts, None, lambda names: "content" in names),
    _format(VECTORS, _vector_parts, "metadata", lambda names: "document" in names),
    _format(NODES, _node_parts, "properties", lambda names: "properties" in names or "label" in names),
    _format(EXPORT, _node_parts, None, never),  # its envelope tells
)


def rows_of_export(nodes: Iterable[ParsedRow], envelope: Fields) -> Iterator[ParsedRow]:
    """The HTTP export names its tenant once, possibly after the rows."""
    version = str(envelope.get("schema_version", "1"))
    if version.partition(".")[0] != "1":
        raise MalformedRow(f"the export has schema_version {version[:20]}; only 1.x is known")
    tenant = {"tenant_id": envelope.get("tenant_id")}
    for node in nodes:
        yield ParsedRow(
            node.line, tenant | node.value if isinstance(node.value, dict) else node.value, EXPORT
        )
