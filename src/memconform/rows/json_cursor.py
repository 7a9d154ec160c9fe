"""A position in a stream of JSON text. It holds one row at a time, and knows its line."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TextIO

import msgspec

from memconform.base.errors import InputError
from memconform.rows.text import refuse_bad_bytes
from memconform.stores.limits import MAX_DEPTH, MAX_ROW_CHARS, bad_row, is_too_deep, too_deep, too_long
from memconform.stores.row import ParsedRow

CHUNK_CHARS = 1 << 18
INCOMPLETE: Any = object()

# Joined files leave byte order marks between values.
_SPACE = re.compile("[ \t\r\n\ufeff]*")
# A token that the buffer's end cuts (`-Infinit`, `1e`, half an escape) is shorter than this.
_LONGEST_CUT_TOKEN = 16
_decode = json.JSONDecoder().raw_decode
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode
_LINES_AT_ONCE = 200  # more would be old enough to keep the garbage collector busy


class JsonCursor:
    def __init__(self, stream: TextIO, source: str) -> None:
        self.source = source
        self._stream = stream
        self._buffer = ""
        self._at = 0
        self._at_end = False
        self._line = 1
        self._counted = 0  # how much of the buffer `_line` accounts for
        self._dropped = 0

    @property
    def offset(self) -> int:
        return self._dropped + self._at

    @property
    def line(self) -> int:
        self._line += self._buffer.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def peek(self) -> str:
        """The next character that is no space, or "" at the end."""
        while True:
            self._at = _SPACE.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._buffer) or self._at_end:
                return self._buffer[self._at : self._at + 1]
            self._read_more()

    def take(self, expected: str) -> str:
        """Pass the next character, which must be one of those given."""
        found = self.peek()
        if not found or found not in expected:
            wanted = " or ".join(map(repr, expected))
            raise self.error(f"expected {wanted}" if found else "the file ends too early")
        self._at += 1
        return found

    def value(self) -> Any:
        value, end = self.look_ahead(MAX_ROW_CHARS)
        if value is INCOMPLETE:
            raise too_long(self.source, self.line)
        self.move_to(end)
        return value

    def whole_lines(self, until: Callable[[dict[str, Any]], bool]) -> list[ParsedRow]:
        """The objects that each fill a line of the buffer. Whatever msgspec refuses is left to `value`."""
        buffer, at, line = self._buffer, self._at, self.line
        rows: list[ParsedRow] = []
        while len(rows) < _LINES_AT_ONCE and at < (end := buffer.find("\n", at)) <= at + CHUNK_CHARS:
            try:
                value = _decode_object(buffer[at:end])
            except (msgspec.DecodeError, RecursionError):
                break
            if until(value) or (end - at > 2 * MAX_DEPTH and is_too_deep(value, buffer, at, end)):
                break
            rows.append(ParsedRow(line, value))
            at, line = end + 1, line + 1
        self._at, self._counted, self._line = at, at, line
        return rows

    def elements(self) -> Iterator[ParsedRow]:
        for _ in self.items("[", "]"):
            yield ParsedRow(self.line, self.value())

    def first_element(self) -> Any:
        """Peek at the first element of the next array. Returns None if the array is empty."""
        while (start := _SPACE.match(self._buffer, self._at + 1).end()) == len(self._buffer):  # type: ignore[union-attr]
            if self._at_end or start - self._at > MAX_ROW_CHARS:
                return None
            self._read_more()
        if self._buffer[start] == "]":
            return None
        return self.look_ahead(MAX_ROW_CHARS, skip=start - self._at)[0]

    def names(self) -> Iterator[str]:
        """Each member's name, leaving the cursor at its value."""
        for _ in self.items("{", "}"):
            if self.peek() != '"':
                raise self.error("expected a name in double quotes")
            name = self.value()
            self.take(":")
            yield name

    def items(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each element or member, for the caller to read it."""
        self.take(opening)
        if self.peek() == closing:
            self.take(closing)
            return
        while True:
            if self.peek() == closing:
                raise self.error("a comma comes before the closing bracket")
            yield
            if self.take("," + closing) == closing:
                return

    def look_ahead(self, chars: int, *, skip: int = 0) -> tuple[Any, int]:
        """The next value and its end, without moving; `INCOMPLETE` if it is longer than `chars`."""
        self.peek()
        while True:
            value, end = self._in_buffer(self._at + skip)
            if value is not INCOMPLETE:
                return (value if end - self._at <= chars else INCOMPLETE), end
            if len(self._buffer) - self._at > chars + _LONGEST_CUT_TOKEN:
                return INCOMPLETE, end
            self._read_more()

    def move_to(self, end: int) -> None:
        self._at = end

    def error(self, cause: str) -> InputError:
        return bad_row(self.source, self.line, f"not JSON: {cause}")

    def _in_buffer(self, start: int) -> tuple[Any, int]:
        buffer = self._buffer
        certain_until = len(buffer) if self._at_end else len(buffer) - _LONGEST_CUT_TOKEN
        try:
            value, end = _decode(buffer, start)
        except json.JSONDecodeError as error:
            if not self._at_end and (error.pos > certain_until or error.msg.startswith("Unterminated")):
                return INCOMPLETE, start
            raise self._syntax_error(error) from None
        except RecursionError:
            raise too_deep(self.source, self.line) from None
        except ValueError:
            raise self.error("a number has too many digits") from None
        if end > certain_until:
            return INCOMPLETE, start
        if is_too_deep(value, buffer, start, end):
            raise too_deep(self.source, self.line)
        return value, end

    def _syntax_error(self, error: json.JSONDecodeError) -> InputError:
        later = self._buffer.count("\n", self._at, error.pos)
        where = f" on line {self.line + later}" if later else ""
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        if self._buffer.startswith(("//", "/*", "#", "```"), error.pos):
            cause = "comments and code fences are not allowed"
        elif (
            "trailing comma" in cause
            or (  # Python says so itself from 3.13
                self._buffer[: error.pos].rstrip().endswith(",")
                and self._buffer.startswith(("}", "]"), error.pos)
            )
        ):
            cause = "a comma comes before the closing bracket"
        if error.pos >= len(self._buffer.rstrip()):
            return self.error("the file ends inside this row")
        return self.error(f"{cause[0].lower()}{cause[1:]}{where}")

    def _read_more(self) -> None:
        """Doubles what is held, so that parsing a long row again after each read stays linear."""
        line, held = self.line, self._buffer[self._at :]
        room = MAX_ROW_CHARS + _LONGEST_CUT_TOKEN + CHUNK_CHARS - len(held)
        chunk = self._stream.read(min(max(CHUNK_CHARS, len(held)), room))
        refuse_bad_bytes(chunk, self.source, line + held.count("\n"))
        self._dropped += self._at
        self._buffer, self._at, self._counted, self._at_end = held + chunk, 0, 0, not chunk
