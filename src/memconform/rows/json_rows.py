"""Finding the rows in JSON: one after another, in an array, or inside an export's envelope."""

from collections.abc import Iterator

from memconform.rows.envelopes import Envelope, may_be_envelope
from memconform.rows.findings import Findings
from memconform.rows.json_cursor import INCOMPLETE, JsonCursor
from memconform.rows.row import Parsed

_DECODED_WHOLE = 100_000  # characters; a longer object may be an envelope, so it is walked


def json_rows(cursor: JsonCursor, findings: Findings | None = None) -> Iterator[Parsed]:
    holds_arrays = cursor.peek() == "["  # otherwise an array is one junk line among JSON lines
    while start := cursor.peek():
        if start == "[" and holds_arrays:
            yield from cursor.elements()
        elif start != "{":
            yield Parsed(cursor.line, cursor.value())
        elif rows := cursor.whole_lines(until=may_be_envelope):
            yield from rows
        else:
            line = cursor.line
            value, end = cursor.look_ahead(_DECODED_WHOLE)
            if value is INCOMPLETE or may_be_envelope(value):
                yield from Envelope(cursor, findings or Findings()).rows()
            else:
                cursor.move_to(end)
                yield Parsed(line, value)
