"""Finding the rows in JSON: one after another, in an array, or inside an export's envelope."""

import io
from collections.abc import Iterator, Sequence

from memconform.rows.envelopes import EXPORT_OR_ROW, Envelope, scrolled, starts_scroll
from memconform.rows.export_members import ROW_FIELDS, may_be_envelope
from memconform.rows.findings import ReadFindings
from memconform.rows.json_cursor import INCOMPLETE, JsonCursor
from memconform.rows.object_walker import member_at
from memconform.rows.places import BELOW_HEADER, RowPaths
from memconform.stores.limits import bad_row
from memconform.stores.row import ParsedRow

DECODED_WHOLE = 100_000  # characters; a longer object may be an envelope, so it is walked


def json_rows(
    cursor: JsonCursor, findings: ReadFindings | None = None, rows_at: Sequence[str] = ()
) -> Iterator[ParsedRow]:
    """An object that has one of the places in `rows_at` is given whole, as a document."""
    findings, places = findings or ReadFindings(), RowPaths.parsed(rows_at)
    if cursor.peek() == '"':
        line, text = cursor.line, cursor.value()
        if text.startswith("{") and not cursor.peek():  # Letta and LlamaIndex have saved their files so
            cursor = JsonCursor(io.StringIO(text), cursor.source)
        else:
            yield ParsedRow(line, text)
    if BELOW_HEADER in rows_at or places.key:
        yield from _documents(cursor, by_member=bool(places.key))
        return
    first_lines: dict[bool, int] = {}  # of an export, and of a row outside one

    def note(line: int, *, is_export: bool) -> None:
        first_lines.setdefault(is_export, line)
        if len(first_lines) > 1:
            cause = f"this object looks like an export, but line {first_lines[False]} has a plain row"
            raise bad_row(cursor.source, first_lines[True], f"{cause}. {EXPORT_OR_ROW}")

    def next_value(*, is_first: bool = False) -> Iterator[ParsedRow]:
        """One row, or those of an export."""
        start, line = cursor.peek(), cursor.line
        if start != "{":
            yield ParsedRow(line, cursor.value())
            return
        value, end = cursor.look_ahead(DECODED_WHOLE)
        if value is INCOMPLETE or may_be_envelope(value) or (is_first and ROW_FIELDS.isdisjoint(value)):
            is_export = yield from Envelope(cursor, findings, places).rows(is_first=is_first)
            if is_export is not None:
                note(line, is_export=is_export)
        else:
            note(line, is_export=False)
            cursor.move_to(end)
            yield ParsedRow(line, value)

    holds_arrays = cursor.peek() == "["  # otherwise an array is one junk line among JSON lines
    if cursor.peek() == "{":
        yield from next_value(is_first=True)
    while start := cursor.peek():
        if start == "[" and holds_arrays:
            elements = cursor.items("[", "]")
            for position, _ in enumerate(elements):
                if not position and starts_scroll(cursor):
                    yield from scrolled(cursor, elements, findings)
                else:
                    yield from next_value()
        elif rows := cursor.whole_lines(until=may_be_envelope):
            note(rows[0].line, is_export=False)
            yield from rows
        else:
            yield from next_value()


def _documents(cursor: JsonCursor, *, by_member: bool) -> Iterator[ParsedRow]:
    """Where no object is an export. A map of any size is given member by member."""
    while start := cursor.peek():
        for _ in cursor.items("[", "]") if start == "[" else [None]:
            if by_member and cursor.peek() == "{":
                yield from (ParsedRow(cursor.line, {name: member_at(cursor)}) for name in cursor.names())
            else:
                yield ParsedRow(cursor.line, cursor.value())
