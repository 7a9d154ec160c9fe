"""Telling an export, which is an object that lists rows, from a row. Neither may hide a row.

An export has a list of objects under a usual name, and only members that exports have. A row may have any.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

from memconform.base.errors import InputError
from memconform.base.spool import Spool
from memconform.base.text import counted
from memconform.rows.findings import Findings
from memconform.rows.json_cursor import INCOMPLETE, JsonCursor
from memconform.rows.pages import PAGING, Page
from memconform.rows.places import HoldsRows, Places, holds_prose, is_prose, places_in
from memconform.rows.recognition import hinted, marked
from memconform.stores.chroma.format import CHROMA
from memconform.stores.documents import LargeObject, in_memory
from memconform.stores.limits import MAX_ROW_CHARS, bad_row, nests_too_deep, too_deep, too_long
from memconform.stores.mcp import format as mcp
from memconform.stores.owners import names_an_owner
from memconform.stores.qdrant.format import QDRANT
from memconform.stores.row import EXPORT, Parsed
from memconform.stores.source import LINKS, Companion, digest_of
from memconform.stores.weaviate import format as weaviate

# What `memconform admit --json` writes.
ADMISSION_FORMAT, ADMISSION_VERSION = "memconform-admission", 1

# An object with an id or a text is a row, whatever else it holds.
_TEXT_FIELDS = frozenset({"content", "document", "memory", "text"})
ROW_FIELDS = _TEXT_FIELDS | {"id", "key", "record_id"}
# Members under which tools list rows.
_LISTS = frozenset({"admitted", "entries", "items", "memories", "records", "results", "rows"})
_LISTS |= {"memory_nodes", "memory_vectors", "points"}
# These hold other things too, so their first element decides.
_MAYBE_LISTS = frozenset({"data", "entities", "nodes", "objects", "relations", "result", "vectors"})
_NESTS = frozenset({"data", "result"})
_LINKS = frozenset({"edges", "memory_edges", "relations"})
_OF_ADMISSION = frozenset({"disagreements", "excluded"})
_CHROMA_COLUMNS = {
    "ids": "id",
    "documents": "document",
    "metadatas": "metadata",
    "embeddings": "embedding",
    "uris": "uri",
}
_SIGNS = _LISTS | _MAYBE_LISTS | {"ids"}
_BULKY = _LINKS | _OF_ADMISSION | _CHROMA_COLUMNS.keys()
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
_HELD_CHARS = 1_000_000  # of a list that must wait for the rest of its object; a longer one goes to disk

EXPORT_OR_ROW = (
    "If it is an export, save just its rows, as an array. If it is a row, name its first field id or text"
)

Item = TypeVar("Item")


def may_be_envelope(value: dict[str, Any]) -> bool:
    return ROW_FIELDS.isdisjoint(value) and not _SIGNS.isdisjoint(value)


def starts_scroll(cursor: JsonCursor) -> bool:
    first = cursor.first_element() if cursor.peek() == "[" else None
    return isinstance(first, dict) and QDRANT.marks(first.keys())


def scrolled(cursor: JsonCursor, pair: Iterator[None], findings: Findings) -> Iterator[Parsed]:
    """The pair that Qdrant's `scroll()` gives in Python: the points, and the next page's offset."""
    page = Page(cursor.source, cursor.line)
    for row in cursor.elements():
        page.add(row.value)
        yield row
    rest = [cursor.value() for _ in islice(pair, 2)]
    if len(rest) != 1 or isinstance(rest[0], list | dict):
        raise bad_row(
            page.source, page.line, "these points lack their offset; save the pair that scroll() gives"
        )
    page.note({"next_page_offset": rest[0]})
    findings.pages.append(page)


def member_at(cursor: JsonCursor) -> Any:
    """The next value. A large list or object goes to disk."""
    value, end = cursor.look_ahead(_HELD_CHARS)
    if value is not INCOMPLETE:
        cursor.move_to(end)
        return value
    if cursor.peek() == "[":
        return Spool(element.value for element in cursor.elements())
    if cursor.peek() == "{":
        return LargeObject((name, cursor.value()) for name in cursor.names())
    return cursor.value()


class Envelope:
    """Walks an object member by member, since it may be as large as the file. It may turn out to be a row."""

    def __init__(self, cursor: JsonCursor, findings: Findings, places: Places) -> None:
        self._cursor, self._findings, self._places = cursor, findings, places
        self._page = Page(cursor.source, cursor.line)
        self._has_items = False
        self._lists_memories = True  # each item has an id, a text or an owner
        self._exported: Sequence[Parsed] | None = None
        self._in_every_row: set[str] | None = None
        self._held = 0
        self._firsts: dict[str, list[Any]] = {}  # of each list whose rows were given

    def rows(self, *, is_first: bool) -> Generator[Parsed, None, bool | None]:
        """Returns whether it was an export; None for symfonic's, which may share a file with rows."""
        start = self._cursor.offset
        members = yield from self._walk(may_nest=True)
        if self._is_document(members):
            yield Parsed(self._page.line, members)
            return False
        if members.get("format") == ADMISSION_FORMAT:
            if members.get("version") != ADMISSION_VERSION:
                raise self._error(
                    f"this release reads only version {ADMISSION_VERSION} of {ADMISSION_FORMAT}"
                )
            members = {name: value for name, value in members.items() if name not in _OF_ADMISSION}
        is_only = is_first and not self._cursor.peek()
        if self._in_every_row and weaviate.FORMAT.marks(self._in_every_row):
            members.pop("totalResults", None)  # it counts only its own page
        is_empty_page = _has_empty_list(members) and (is_only or not _own_members(members))
        if self._exported is not None:
            yield from self._listed(self._export_rows(self._exported, members))
        elif _is_chroma(members):
            yield from self._listed(self._chroma_rows(members))
        elif not self._has_items and not (is_empty_page and ROW_FIELDS.isdisjoint(members)):
            yield self._as_row(members, self._cursor.offset - start, is_only)
            return False
        if not ROW_FIELDS.isdisjoint(members):
            raise self._refusal(
                "this object has both an id and a list of rows; put a row's id first", members
            )
        members = {
            name: in_memory(value) if isinstance(value, LargeObject) else value
            for name, value in members.items()
        }
        self._account_for(members, members)
        if own := _own_members(members):
            # A whole file that is one object with memories in it can only be their export.
            if not (is_only and self._has_items and self._lists_memories):
                raise self._refusal(
                    f"this object has the list of an export, but also {', '.join(list(own)[:5])}, "
                    f"as a row would. {EXPORT_OR_ROW}",
                    members,
                )
            self._findings.companions += [
                Companion(
                    f"export:{name}",
                    f"the export's own {name}",
                    is_data=True,
                    digest=digest_of([in_memory(value)]),
                )
                for name, value in own.items()
                if value not in (None, "", [], {})
            ]
        self._page.note(members)
        self._findings.pages.append(self._page)
        return None if self._exported and "schema_version" in members else True

    def _is_document(self, members: dict[str, Any]) -> bool:
        """Whether the user or a format says where it holds its rows."""
        if self._has_items or self._exported is not None:
            return False
        heads = self._places.members.keys() & members.keys()
        if heads & _SIGNS:  # it may still say that it is one page of many
            for row in chain.from_iterable(
                members[h] for h in heads & _SIGNS if isinstance(members[h], list | Spool)
            ):
                self._page.add(row)
            self._page.note(members)
            self._findings.pages.append(self._page)
        return bool(heads or ((format := marked(tuple(members))) and format.unpack))

    def _as_row(self, members: dict[str, Any], chars: int, is_only: bool) -> Parsed:
        if chars > MAX_ROW_CHARS:
            raise self._proposing(str(too_long(self._page.source, self._page.line)), members)
        members = in_memory(members)
        if nests_too_deep(members):
            raise too_deep(self._page.source, self._page.line)
        # As one row, it would hide many.
        if is_only and ROW_FIELDS.isdisjoint(members) and not self._places.is_given:
            for name in (name for name, value in members.items() if _holds_rows(value, _is_row)):
                raise self._refusal(
                    f"this object seems to list rows under {name}, which may be their owner's name. "
                    "Save the rows as an array, each with its owner",
                    members,
                )
            is_known = marked(tuple(members)) or hinted(tuple(members))
            if (
                not is_known
                and not any(map(is_prose, members.values()))
                and any(map(holds_prose, places_in(members).values()))
            ):
                raise self._refusal("this object seems to hold rows. Save them as an array", members)
        return Parsed(self._page.line, members)

    def _walk(self, *, may_nest: bool) -> Generator[Parsed, None, dict[str, Any]]:
        cursor, members = self._cursor, dict[str, Any]()
        for name in cursor.names():
            is_place = may_nest and name in self._places.members
            start = cursor.peek() if ROW_FIELDS.isdisjoint(members) and not is_place else ""
            if start == "[" and self._lists_rows(name):
                listed = len(self._page.keys)
                self._firsts.setdefault(name if may_nest else "", [cursor.first_element()])
                yield from self._listed(cursor.elements())
                if len(self._page.keys) == listed:
                    members[name] = []
            elif start == "[" and name in _BULKY:
                members[name] = self._waiting(element.value for element in cursor.elements())
            elif start == "{" and name == "memories":
                self._exported = self._waiting(row for _layer in cursor.names() for row in cursor.elements())
            elif start == "{" and name in _NESTS and may_nest:
                members[name] = yield from self._walk(may_nest=False)
            else:
                before = cursor.offset
                members[name] = member_at(cursor)
                is_held = not isinstance(members[name], Spool | LargeObject)
                self._held += len(name) + (cursor.offset - before) * is_held
                if self._held > MAX_ROW_CHARS:
                    raise self._proposing(str(too_long(cursor.source, self._page.line)), members)
        return members

    def _waiting(self, items: Iterator[Item]) -> Sequence[Item]:
        held, start = [], self._cursor.offset
        for item in items:
            held.append(item)
            if self._cursor.offset - start > _HELD_CHARS:
                return Spool(chain(held, items))
        return held

    def _lists_rows(self, name: str) -> bool:
        if name not in _LISTS and name not in _MAYBE_LISTS:
            return False
        first = self._cursor.first_element()
        if name in _LISTS:
            return first is None or isinstance(first, dict)  # None is an empty list, or a null for a row
        # The relations of the MCP server are rows. Those of other graphs only link rows.
        return _is_row(first) and (name not in _LINKS or mcp.FORMAT.marks(first.keys()))

    def _listed(self, rows: Iterator[Parsed]) -> Iterator[Parsed]:
        for row in rows:
            self._has_items = True
            self._page.add(row.value)
            if isinstance(row.value, dict):
                if self._in_every_row is None:
                    self._in_every_row = set(row.value)
                self._in_every_row.intersection_update(row.value)
                self._lists_memories = self._lists_memories and _is_memory(row.value)
            yield row

    def _account_for(self, members: dict[str, Any], whole: dict[str, Any]) -> None:
        for name, value in members.items():
            if name in _NESTS and isinstance(value, dict) and ROW_FIELDS.isdisjoint(value):
                self._account_for(value, whole)
            elif name in _LINKS and isinstance(value, list | Spool):
                self._findings.companions.append(
                    Companion(
                        LINKS, f"the links in {name}", len(value), is_data=True, digest=digest_of(value)
                    )
                )
            elif _holds_rows(value, lambda item: isinstance(item, dict)) or _holds_text(value):
                raise self._refusal(
                    f"beside its rows, this export holds more objects under {name}, which would go unread. "
                    "If they are rows, give them in a file of their own; then remove the member",
                    whole,
                )
            elif value and names_an_owner(name) and self._lack(name):
                raise self._refusal(
                    f"this export names its {name} once, and not in each row; copy it into each", whole
                )

    def _lack(self, name: str) -> bool:
        """Whether some rows have no owner at all, and do not hold one in a payload either."""
        fields = self._in_every_row
        if fields is None or name in fields or "payload" in fields or "prefix" in fields:
            return False
        return name.endswith("_id") or not any(map(names_an_owner, fields))

    def _export_rows(self, nodes: Iterable[Parsed], envelope: dict[str, Any]) -> Iterator[Parsed]:
        """symfonic's export names its tenant once, possibly after the rows."""
        version = str(envelope.get("schema_version", "1"))
        if version.partition(".")[0] != "1":
            raise self._error(f"the export has schema_version {version[:20]}; only 1.x is known")
        tenant = {"tenant_id": envelope.get("tenant_id")}
        for node in nodes:
            yield Parsed(
                node.line, tenant | node.value if isinstance(node.value, dict) else node.value, EXPORT
            )

    def _chroma_rows(self, members: dict[str, Any]) -> Iterator[Parsed]:
        """A row's line is its position, since each column has it elsewhere."""
        ids, columns = members["ids"], {}
        if any(isinstance(id, list) for id in ids):
            raise self._error("this is the answer of Chroma's query(), which is partial; export with get()")
        for name, field in _CHROMA_COLUMNS.items():
            if (column := members.pop(name, None)) is None:
                continue
            if not isinstance(column, list | Spool):
                raise self._error(f"{name} is no list; turn a NumPy array into one with tolist()")
            if len(column) != len(ids):
                raise self._error(f"this export has {counted(len(ids), 'id')}, but {len(column):,} in {name}")
            columns[field] = column
        for position, cells in enumerate(zip(*columns.values(), strict=True), start=1):
            yield Parsed(position, dict(zip(columns, cells, strict=True)), CHROMA.name)

    def _error(self, cause: str) -> InputError:
        return bad_row(self._page.source, self._page.line, cause)

    def _refusal(self, cause: str, members: dict[str, Any]) -> InputError:
        return self._proposing(str(self._error(cause)), members)

    def _proposing(self, message: str, members: dict[str, Any]) -> InputError:
        """An error that parity turns into a question, if it can tell where the rows are."""
        is_plain = "" not in self._firsts and self._exported is None
        places = list(places_in(self._firsts | members)) if is_plain else []
        return HoldsRows(message, places) if places and not self._places.is_given else InputError(message)


def _is_chroma(members: dict[str, Any]) -> bool:
    has_columns = isinstance(members.get("ids"), list | Spool) and (
        "documents" in members or "metadatas" in members
    )
    return has_columns and ROW_FIELDS.isdisjoint(members)


def _has_empty_list(members: dict[str, Any]) -> bool:
    return any(
        _has_empty_list(value) if name in _NESTS and isinstance(value, dict) else value == []
        for name, value in members.items()
        if name in _LISTS or name in _MAYBE_LISTS
    )


def _own_members(members: dict[str, Any]) -> dict[str, Any]:
    """Those that no export has."""
    own: dict[str, Any] = {}
    for name, value in members.items():
        if name in _NESTS and isinstance(value, dict):
            own |= _own_members(value)
        elif name in _SIGNS or name in _BULKY:
            own |= {name: value} if value and not (name in _LINKS and isinstance(value, list | Spool)) else {}
        elif name.lower().replace("_", "") not in _HEADERS and not names_an_owner(name):
            own[name] = value
    return own


def _is_memory(value: dict[str, Any]) -> bool:
    return not ROW_FIELDS.isdisjoint(value) or _is_row(value) or any(map(names_an_owner, value))


def _is_row(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return "id" in value or "key" in value or "record_id" in value or mcp.FORMAT.marks(value.keys())


def _holds_rows(value: Any, is_row: Callable[[Any], bool]) -> bool:
    """Whether it has a list of them, at any depth."""
    if isinstance(value, list | Spool):
        return any(is_row(item) or _holds_rows(item, is_row) for item in value)
    return isinstance(value, dict) and any(_holds_rows(item, is_row) for item in value.values())


def _holds_text(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return any(isinstance(value.get(name), str) for name in _TEXT_FIELDS) or any(
        map(_holds_text, value.values())
    )
