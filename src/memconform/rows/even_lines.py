"""Files with one row of one format on every line. They can be read in pieces, and in any order.

Whatever else a file holds makes it `Uneven`. It is then read from its start, which also finds the error.
"""

import codecs
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from memconform.base.errors import InputError
from memconform.base.overwriting import declare_input
from memconform.rows.envelopes import ROW_FIELDS, may_be_envelope
from memconform.rows.formats import DECLARED
from memconform.rows.json_rows import DECODED_WHOLE
from memconform.rows.mapping import RowMapping
from memconform.rows.recognition import as_stored, hinted, marked
from memconform.rows.spelling import Speller
from memconform.rows.templates import Template, Values, decoded, shapes_in, template_of
from memconform.rows.text import STDIN
from memconform.stores.declaration import Fields, Format
from memconform.stores.limits import MAX_DEPTH, nests_too_deep
from memconform.stores.row import Parsed
from memconform.stores.source import StoredRow
from memconform.stores.sql.format import TABLE
from memconform.stores.symfonic import format as symfonic
from memconform.stores.vectors import VECTOR_FIELDS

_MOST_FILES = 50  # all are held open

_decode = msgspec.json.Decoder().decode


class Uneven(Exception):
    pass


def state_of(file: BinaryIO) -> tuple[int, ...]:
    status = os.fstat(file.fileno())
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class EvenFile:
    name: str
    mapping: RowMapping
    format_name: str  # of its first row
    start: int  # after any byte order mark
    size: int
    state: tuple[int, ...]

    @property
    def format(self) -> Format:
        return DECLARED[self.format_name]

    def lines(self, start: int, end: int) -> list[bytes]:
        """Those that begin between these offsets, each with its line end."""
        try:
            with Path(self.name).open("rb") as file:
                file.seek(start - (start > self.start))
                if start > self.start:
                    file.readline(DECODED_WHOLE + 1)
                text = file.read(max(end - file.tell(), 0))
                if text and not text.endswith(b"\n"):
                    text += file.readline(DECODED_WHOLE + 1)
                lines = text.splitlines(keepends=True)
                while file.tell() == self.size and lines and not lines[-1].strip(b" \t\r\n"):
                    lines.pop()
                if state_of(file) != self.state:
                    raise Uneven
        except OSError:
            raise Uneven from None
        return lines

    def values(self, lines: Sequence[bytes]) -> list[Fields]:
        _require_within_limits(lines)
        return _objects(lines)

    def template(self, lines: Sequence[bytes]) -> Template | None:
        """Of these lines, if whatever fits it `are_spelled`."""
        values = self.values(lines)
        template = template_of(values) or ()
        is_loose = any(name == self.format.json_column and inner is None for name, _, inner in template)
        shapes = None if is_loose else shapes_in(template)
        return template if shapes and self.are_spelled(values, shapes) else None

    def fields(self, lines: Sequence[bytes], template: Template) -> list[Values] | None:
        _require_within_limits(lines)
        return decoded(template, lines)

    def are_spelled(self, values: list[Fields], shapes: Iterable[tuple[str, ...]]) -> bool:
        """Whether `rows` would give these values as they are, none hidden and none with a vector."""
        format = self.format
        columns = set(map(type, map(dict.get, values, repeat(format.json_column), repeat({}))))  # type: ignore[arg-type]
        return columns <= {dict} and all(
            (marked(names) is format or (format is TABLE and not (marked(names) or hinted(names))))
            and format.is_spelled(frozenset(names))
            and VECTOR_FIELDS.isdisjoint(names)
            and not may_be_envelope(dict.fromkeys(names))
            for names in shapes
        )

    def rows(self, values: list[Fields], line: int, speller: Speller) -> list[StoredRow]:
        if any(map(may_be_envelope, values)):
            raise Uneven
        parsed = map(Parsed, range(line, line + len(values)), values)
        try:
            found = list(as_stored(parsed, _named(self.mapping), self.name, after=self.format))
            if any(format is not self.format for _, format in found):
                raise Uneven
            return list(speller.rows(self.name, found))
        except InputError:
            raise Uneven from None


def even_files(names: Sequence[str], mapping: RowMapping) -> list[EvenFile]:
    """Judged by their first lines alone, so reading them may still raise `Uneven`."""
    if len(names) > _MOST_FILES:
        raise Uneven
    try:
        files = [_even_file(name, mapping) for name in names]
    except (OSError, ValueError, InputError):
        raise Uneven from None
    # symfonic's rows give warnings and disagreements, which are of the whole file.
    if len({file.format for file in files}) != 1 or files[0].format.layout is symfonic.LAYOUT:
        raise Uneven
    return files


def _even_file(name: str, mapping: RowMapping) -> EvenFile:
    if name == STDIN or not Path(name).is_file():
        raise Uneven
    declare_input(name)
    with Path(name).open("rb") as file:
        line, state = file.readline(DECODED_WHOLE), state_of(file)
    start = len(codecs.BOM_UTF8) * line.startswith(codecs.BOM_UTF8)
    [first] = _objects([line[start:]])
    if ROW_FIELDS.isdisjoint(first) or line[start : start + 1] != b"{":  # it may list the rows
        raise Uneven
    [(_, format)] = as_stored([Parsed(1, first)], _named(mapping), name)
    return EvenFile(name, mapping, format.name, start, state[2], state)


def _named(mapping: RowMapping) -> Format | None:
    return DECLARED[mapping.format] if mapping.format else None


def _require_within_limits(lines: Sequence[bytes]) -> None:
    if (longest := max(map(len, lines), default=0)) > DECODED_WHOLE:
        raise Uneven
    for line in lines if longest > 2 * MAX_DEPTH else ():
        if line.count(b"[") + line.count(b"{") > MAX_DEPTH and nests_too_deep(_objects([line])[0]):
            raise Uneven


def _objects(lines: Sequence[bytes]) -> list[Any]:
    try:
        values = list(map(_decode, lines))
    except (ValueError, RecursionError):
        raise Uneven from None
    if set(map(type, values)) - {dict}:
        raise Uneven
    return values
