"""Finding the rows in JSON: one after another, in an array, or inside an export's envelope."""

from collections.abc import Iterable, Iterator

from memconform.rows.envelopes import ROW_FIELDS, Envelope, may_be_envelope
from memconform.rows.findings import Findings
from memconform.rows.json_cursor import INCOMPLETE, JsonCursor
from memconform.stores.row import Parsed

DECODED_WHOLE = 100_000  # characters; a longer object may be an envelope, so it is walked


def json_rows(cursor: JsonCursor, findings: Findings | None = None) -> Iterator[Parsed]:
    findings = findings or Findings()
    holds_arrays = cursor.peek() == "["  # otherwise an array is one junk line among JSON lines
    if cursor.peek() == "{":
        yield from _value(cursor, findings, is_first=True)
    while start := cursor.peek():
        if start == "[" and holds_arrays:
            for _ in cursor.items("[", "]"):
                yield from _value(cursor, findings)
        else:
            yield from cursor.whole_lines(until=may_be_envelope) or _value(cursor, findings)


def _value(cursor: JsonCursor, findings: Findings, *, is_first: bool = False) -> Iterable[Parsed]:
    """One row, or those of an envelope."""
    if cursor.peek() != "{":
        return [Parsed(cursor.line, cursor.value())]
    line = cursor.line
    value, end = cursor.look_ahead(DECODED_WHOLE)
    if value is INCOMPLETE or may_be_envelope(value) or (is_first and ROW_FIELDS.isdisjoint(value)):
        return Envelope(cursor, findings).rows(is_first=is_first)
    cursor.move_to(end)
    return [Parsed(line, value)]
