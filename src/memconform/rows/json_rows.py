"""Finding the rows in JSON: one after another, in an array, or inside an export's envelope."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from memconform.rows.json_cursor import INCOMPLETE, JsonCursor
from memconform.rows.limits import MAX_ROW_CHARS, bad_row, nests_too_deep, too_deep, too_long
from memconform.rows.row import EXPORT

# What `memconform admit --json` writes.
ADMISSION_FORMAT, ADMISSION_VERSION = "memconform-admission", 1

# Members under which tools list rows. An object with an id or a text is a row, whatever else it holds.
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
_ROW_FIELDS = frozenset({"id", "key", "record_id", "content", "document", "memory"})
_DECODED_WHOLE = 100_000  # characters; a longer object may be an envelope, so it is walked
_BULKY = frozenset({"disagreements", "edges", "excluded", "relations"})


class Parsed(NamedTuple):
    line: int
    value: Any
    format: str | None = None  # where the envelope tells


def json_rows(cursor: JsonCursor) -> Iterator[Parsed]:
    holds_arrays = cursor.peek() == "["  # otherwise an array is one junk line among JSON lines
    while start := cursor.peek():
        if start == "[" and holds_arrays:
            yield from _elements(cursor)
            continue
        line = cursor.line
        if start != "{":
            yield Parsed(line, cursor.value())
            continue
        value, end = cursor.look_ahead(_DECODED_WHOLE)
        if value is INCOMPLETE or (value.keys().isdisjoint(_ROW_FIELDS) and not _LISTS.isdisjoint(value)):
            yield from _envelope_or_row(cursor)
        else:
            cursor.move_to(end)
            yield Parsed(line, value)


def _elements(cursor: JsonCursor) -> Iterator[Parsed]:
    for _ in _items(cursor, "[", "]"):
        yield Parsed(cursor.line, cursor.value())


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
        if cursor.peek() == closing:
            raise cursor.error("a comma comes before the closing bracket")
        yield
        if cursor.take("," + closing) == closing:
            return


def _envelope_or_row(cursor: JsonCursor) -> Iterator[Parsed]:
    """Walks an object member by member, since an envelope may be as large as the file."""
    line, held = cursor.line, 0
    members: dict[str, Any] = {}
    exported: list[Parsed] | None = None
    listed = False
    for name in _names(cursor):
        start = cursor.peek() if members.keys().isdisjoint(_ROW_FIELDS) else ""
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
    if members.get("format") == ADMISSION_FORMAT and members.get("version") != ADMISSION_VERSION:
        raise bad_row(
            cursor.source, line, f"this release reads only version {ADMISSION_VERSION} of {ADMISSION_FORMAT}"
        )
    if exported is not None:
        yield from _export_rows(exported, members, cursor.source, line)
    elif not listed:
        if nests_too_deep(members):
            raise too_deep(cursor.source, line)
        yield Parsed(line, members)
    elif not members.keys().isdisjoint(_ROW_FIELDS):
        raise bad_row(
            cursor.source, line, "this object has both an id and a list of rows; put a row's id first"
        )


def _export_rows(nodes: list[Parsed], envelope: dict[str, Any], source: str, line: int) -> Iterator[Parsed]:
    """The export names its tenant once, possibly after the rows."""
    version = str(envelope.get("schema_version", "1"))
    if version.partition(".")[0] != "1":
        raise bad_row(source, line, f"the export has schema_version {version[:20]}; only 1.x is known")
    tenant = {"tenant_id": envelope.get("tenant_id")}
    for node in nodes:
        yield Parsed(node.line, tenant | node.value if isinstance(node.value, dict) else node.value, EXPORT)
