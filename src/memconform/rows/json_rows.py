"""Finding the rows in JSON: one after another, in an array, or inside an export's envelope."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from memconform.rows.json_cursor import INCOMPLETE, JsonCursor
from memconform.rows.limits import MAX_ROW_CHARS, bad_row, too_long
from memconform.rows.row import EXPORT

# Members under which tools list rows. An object that has an id is itself a row, whatever else it holds.
_LISTS = frozenset(
    {
        "admitted",
        "entries",
        "items",
        "memories",
        "memory_nodes",
        "memory_vectors",
        "records",
        "results",
        "rows",
    }
)
_IDS = frozenset({"id", "key", "record_id"})
_BULKY = frozenset({"edges", "excluded", "relations"})


class Found(NamedTuple):
    line: int
    value: Any
    format: str | None = None  # where the envelope tells


def json_rows(cursor: JsonCursor) -> Iterator[Found]:
    holds_arrays = cursor.peek() == "["  # otherwise an array is one junk line among JSON lines
    while start := cursor.peek():
        if start == "[" and holds_arrays:
            yield from _elements(cursor)
            continue
        line = cursor.line
        if start != "{":
            yield Found(line, cursor.value())
            continue
        value, end = cursor.look_ahead()
        if value is INCOMPLETE or (value.keys().isdisjoint(_IDS) and not _LISTS.isdisjoint(value)):
            yield from _envelope_or_row(cursor)
        else:
            cursor.move_to(end)
            yield Found(line, value)


def _elements(cursor: JsonCursor) -> Iterator[Found]:
    for _ in _items(cursor, "[", "]"):
        yield Found(cursor.line, cursor.value())


def _names(cursor: JsonCursor) -> Iterator[str]:
    """Each member's name, leaving the cursor at its value."""
    for _ in _items(cursor, "{", "}"):
        if cursor.peek() != '"':
            raise cursor.error("expected a name in double quotes")
        name = cursor.value()
        cursor.take(":")
        yield name


def _items(cursor: JsonCursor, opening: str, closing: str) -> Iterator[None]:
    cursor.take(opening)
    if cursor.peek() == closing:
        cursor.take(closing)
        return
    while True:
        cursor.peek()
        yield
        if cursor.take("," + closing) == closing:
            return


def _envelope_or_row(cursor: JsonCursor) -> Iterator[Found]:
    """Walks an object member by member, since an envelope may be as large as the file."""
    line, held = cursor.line, 0
    members: dict[str, Any] = {}
    exported: list[Found] | None = None
    listed = False
    for name in _names(cursor):
        start = cursor.peek() if members.keys().isdisjoint(_IDS) else ""
        if name in _LISTS and start == "[":
            listed = True
            yield from _elements(cursor)
        elif name == "memories" and start == "{":
            exported = [found for _layer in _names(cursor) for found in _elements(cursor)]
        elif name in _BULKY and start == "[":
            for _ in _elements(cursor):
                pass
        else:
            before = cursor.offset
            members[name] = cursor.value()
            held += len(name) + cursor.offset - before
            if held > MAX_ROW_CHARS:
                raise too_long(cursor.source, line)
    if exported is not None:
        yield from _export_rows(exported, members, cursor.source, line)
    elif not listed:
        yield Found(line, members)


def _export_rows(nodes: list[Found], envelope: dict[str, Any], source: str, line: int) -> Iterator[Found]:
    """The export names its tenant once, possibly after the rows."""
    version = str(envelope.get("schema_version", "1"))
    if version.partition(".")[0] != "1":
        raise bad_row(source, line, f"the export has schema_version {version[:20]}; only 1.x is known")
    tenant = {"tenant_id": envelope.get("tenant_id")}
    for node in nodes:
        yield Found(node.line, tenant | node.value if isinstance(node.value, dict) else node.value, EXPORT)
