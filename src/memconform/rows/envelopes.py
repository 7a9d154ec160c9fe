"""Telling an export, which is an object that lists rows, from a row. Neither may hide a row.

An export has a list of objects under a usual name, and only members that exports have. A row may have any.
"""

from collections.abc import Generator, Iterator
from itertools import chain, islice
from typing import Any

from memconform.base.errors import InputError
from memconform.base.spool import Spool
from memconform.rows.export_members import (
    LINK_LISTS,
    NESTS,
    OF_ADMISSION,
    ROW_FIELDS,
    SIGNS,
    has_empty_list,
    holds_rows,
    holds_text,
    is_chroma,
    is_row,
    own_members,
)
from memconform.rows.findings import ReadFindings
from memconform.rows.json_cursor import JsonCursor
from memconform.rows.object_walker import ObjectWalker
from memconform.rows.pages import Page
from memconform.rows.places import RowPaths, holds_prose, is_prose, places_in
from memconform.rows.recognition import format_by_hints, format_by_marks
from memconform.stores.chroma.format import rows_of_columns
from memconform.stores.documents import LargeObject, in_memory
from memconform.stores.limits import MAX_ROW_CHARS, MalformedRow, bad_row, nests_too_deep, too_deep, too_long
from memconform.stores.owners import names_an_owner
from memconform.stores.qdrant.format import QDRANT
from memconform.stores.row import ParsedRow
from memconform.stores.source import LINKS, Companion, digest_of
from memconform.stores.symfonic.format import rows_of_export
from memconform.stores.weaviate import format as weaviate

# What `memconform admit --json` writes.
ADMISSION_FORMAT, ADMISSION_VERSION = "memconform-admission", 1

EXPORT_OR_ROW = (
    "If it is an export, save just its rows, as an array. If it is a row, name its first field id or text"
)


def starts_scroll(cursor: JsonCursor) -> bool:
    first = cursor.first_element() if cursor.peek() == "[" else None
    return isinstance(first, dict) and QDRANT.marks(first.keys())


def scrolled(cursor: JsonCursor, pair: Iterator[None], findings: ReadFindings) -> Iterator[ParsedRow]:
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


class Envelope:
    """One object at the top of a file, which turns out to be an export, a document or a row."""

    def __init__(self, cursor: JsonCursor, findings: ReadFindings, places: RowPaths) -> None:
        self._cursor, self._findings, self._places = cursor, findings, places
        self._walker = ObjectWalker(cursor, places)
        self._page = self._walker.page

    def rows(self, *, is_first: bool) -> Generator[ParsedRow, None, bool | None]:
        """Returns whether it was an export; None for symfonic's, which may share a file with rows."""
        start = self._cursor.offset
        members = yield from self._walker.members()
        if self._is_document(members):
            yield ParsedRow(self._page.line, members)
            return False
        if members.get("format") == ADMISSION_FORMAT:
            if members.get("version") != ADMISSION_VERSION:
                raise self._error(
                    f"this release reads only version {ADMISSION_VERSION} of {ADMISSION_FORMAT}"
                )
            members = {name: value for name, value in members.items() if name not in OF_ADMISSION}
        is_only = is_first and not self._cursor.peek()
        if self._walker.in_every_row and weaviate.FORMAT.marks(self._walker.in_every_row):
            members.pop("totalResults", None)  # it counts only its own page
        is_empty_page = has_empty_list(members) and (is_only or not own_members(members))
        if self._walker.exported is not None:
            yield from self._unpacked(rows_of_export(self._walker.exported, members))
        elif is_chroma(members):
            yield from self._unpacked(rows_of_columns(members))
        elif not self._walker.has_items and not (is_empty_page and ROW_FIELDS.isdisjoint(members)):
            yield self._as_row(members, self._cursor.offset - start, is_only)
            return False
        self._note_export(members, is_only=is_only)
        return None if self._walker.exported and "schema_version" in members else True

    def _note_export(self, members: dict[str, Any], *, is_only: bool) -> None:
        """Account for all that an export holds beside its rows."""
        if not ROW_FIELDS.isdisjoint(members):
            raise self._refusal(
                "this object has both an id and a list of rows; put a row's id first", members
            )
        members = {
            name: in_memory(value) if isinstance(value, LargeObject) else value
            for name, value in members.items()
        }
        self._account_for(members, members)
        if own := own_members(members):
            # A whole file that is one object with memories in it can only be their export.
            if not (is_only and self._walker.has_items and self._walker.lists_memories):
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

    def _is_document(self, members: dict[str, Any]) -> bool:
        """Whether the user or a format says where it holds its rows."""
        if self._walker.has_items or self._walker.exported is not None:
            return False
        heads = self._places.members.keys() & members.keys()
        if heads & SIGNS:  # it may still say that it is one page of many
            for row in chain.from_iterable(
                members[h] for h in heads & SIGNS if isinstance(members[h], list | Spool)
            ):
                self._page.add(row)
            self._page.note(members)
            self._findings.pages.append(self._page)
        return bool(heads or ((format := format_by_marks(tuple(members))) and format.unpack))

    def _as_row(self, members: dict[str, Any], chars: int, is_only: bool) -> ParsedRow:
        if chars > MAX_ROW_CHARS:
            raise self._walker.proposing(str(too_long(self._page.source, self._page.line)), members)
        members = in_memory(members)
        if nests_too_deep(members):
            raise too_deep(self._page.source, self._page.line)
        # As one row, it would hide many.
        if is_only and ROW_FIELDS.isdisjoint(members) and not self._places.is_given:
            for name in (name for name, value in members.items() if holds_rows(value, is_row)):
                raise self._refusal(
                    f"this object seems to list rows under {name}, which may be their owner's name. "
                    "Save the rows as an array, each with its owner",
                    members,
                )
            is_known = format_by_marks(tuple(members)) or format_by_hints(tuple(members))
            if (
                not is_known
                and not any(map(is_prose, members.values()))
                and any(map(holds_prose, places_in(members).values()))
            ):
                raise self._refusal("this object seems to hold rows. Save them as an array", members)
        return ParsedRow(self._page.line, members)

    def _account_for(self, members: dict[str, Any], whole: dict[str, Any]) -> None:
        for name, value in members.items():
            if name in NESTS and isinstance(value, dict) and ROW_FIELDS.isdisjoint(value):
                self._account_for(value, whole)
            elif name in LINK_LISTS and isinstance(value, list | Spool):
                self._findings.companions.append(
                    Companion(
                        LINKS, f"the links in {name}", len(value), is_data=True, digest=digest_of(value)
                    )
                )
            elif holds_rows(value, lambda item: isinstance(item, dict)) or holds_text(value):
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
        fields = self._walker.in_every_row
        if fields is None or name in fields or "payload" in fields or "prefix" in fields:
            return False
        return name.endswith("_id") or not any(map(names_an_owner, fields))

    def _unpacked(self, rows: Iterator[ParsedRow]) -> Iterator[ParsedRow]:
        try:
            yield from self._walker.listed(rows)
        except MalformedRow as cause:
            raise self._error(str(cause)) from None

    def _error(self, cause: str) -> InputError:
        return bad_row(self._page.source, self._page.line, cause)

    def _refusal(self, cause: str, members: dict[str, Any]) -> InputError:
        return self._walker.proposing(str(self._error(cause)), members)
