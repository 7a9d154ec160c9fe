"""Reading one JSON object member by member, since it may be as large as its file."""

from collections.abc import Generator, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

from memconform.base.errors import InputError
from memconform.base.spool import Spool
from memconform.rows.export_members import (
    BULKY,
    LINK_LISTS,
    LISTS,
    MAYBE_LISTS,
    NESTS,
    ROW_FIELDS,
    is_memory,
    is_row,
)
from memconform.rows.json_cursor import INCOMPLETE, JsonCursor
from memconform.rows.pages import Page
from memconform.rows.places import NestedRowsError, RowPaths, places_in
from memconform.stores.documents import LargeObject
from memconform.stores.limits import MAX_ROW_CHARS, too_long
from memconform.stores.mcp import format as mcp
from memconform.stores.row import ParsedRow

HELD_CHARS = 1_000_000  # of a list that must wait for the rest of its object; a longer one goes to disk

Item = TypeVar("Item")


def member_at(cursor: JsonCursor) -> Any:
    """The next value. A large list or object goes to disk."""
    value, end = cursor.look_ahead(HELD_CHARS)
    if value is not INCOMPLETE:
        cursor.move_to(end)
        return value
    if cursor.peek() == "[":
        return Spool(element.value for element in cursor.elements())
    if cursor.peek() == "{":
        return LargeObject((name, cursor.value()) for name in cursor.names())
    return cursor.value()


class ObjectWalker:
    """Streams the lists in which exports have their rows, and notes what those rows have in common."""

    def __init__(self, cursor: JsonCursor, places: RowPaths) -> None:
        self._cursor, self._places = cursor, places
        self.page = Page(cursor.source, cursor.line)
        self.has_items = False
        self.lists_memories = True  # each item has an id, a text or an owner
        self.exported: Sequence[ParsedRow] | None = None  # symfonic's nodes, which wait for their tenant
        self.in_every_row: set[str] | None = None
        self._held = 0
        self._firsts: dict[str, list[Any]] = {}  # of each list whose rows were given

    def members(self, *, may_nest: bool = True) -> Generator[ParsedRow, None, dict[str, Any]]:
        """Yield the rows of its lists, and return its other members."""
        cursor, members = self._cursor, dict[str, Any]()
        for name in cursor.names():
            is_place = may_nest and name in self._places.members
            start = cursor.peek() if ROW_FIELDS.isdisjoint(members) and not is_place else ""
            if start == "[" and self._lists_rows(name):
                listed = len(self.page.keys)
                self._firsts.setdefault(name if may_nest else "", [cursor.first_element()])
                yield from self.listed(cursor.elements())
                if len(self.page.keys) == listed:
                    members[name] = []
            elif start == "[" and name in BULKY:
                members[name] = self._waiting(element.value for element in cursor.elements())
            elif start == "{" and name == "memories":
                self.exported = self._waiting(row for _layer in cursor.names() for row in cursor.elements())
            elif start == "{" and name in NESTS and may_nest:
                members[name] = yield from self.members(may_nest=False)
            else:
                before = cursor.offset
                members[name] = member_at(cursor)
                is_held = not isinstance(members[name], Spool | LargeObject)
                self._held += len(name) + (cursor.offset - before) * is_held
                if self._held > MAX_ROW_CHARS:
                    raise self.proposing(str(too_long(cursor.source, self.page.line)), members)
        return members

    def _waiting(self, items: Iterator[Item]) -> Sequence[Item]:
        held, start = [], self._cursor.offset
        for item in items:
            held.append(item)
            if self._cursor.offset - start > HELD_CHARS:
                return Spool(chain(held, items))
        return held

    def _lists_rows(self, name: str) -> bool:
        if name not in LISTS and name not in MAYBE_LISTS:
            return False
        first = self._cursor.first_element()
        if name in LISTS:
            return first is None or isinstance(first, dict)  # None is an empty list, or a null for a row
        # The relations of the MCP server are rows. Those of other graphs only link rows.
        return is_row(first) and (name not in LINK_LISTS or mcp.FORMAT.marks(first.keys()))

    def listed(self, rows: Iterator[ParsedRow]) -> Iterator[ParsedRow]:
        for row in rows:
            self.has_items = True
            self.page.add(row.value)
            if isinstance(row.value, dict):
                if self.in_every_row is None:
                    self.in_every_row = set(row.value)
                self.in_every_row.intersection_update(row.value)
                self.lists_memories = self.lists_memories and is_memory(row.value)
            yield row

    def proposing(self, message: str, members: dict[str, Any]) -> InputError:
        """An error that parity turns into a question, if it can tell where the rows are."""
        is_plain = "" not in self._firsts and self.exported is None
        places = list(places_in(self._firsts | members)) if is_plain else []
        return (
            NestedRowsError(message, places) if places and not self._places.is_given else InputError(message)
        )
