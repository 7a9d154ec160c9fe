"""Any source's rows, written to a private file of JSON lines as they stream past."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

import msgspec
import numpy as np

from memconform.base.spool import Spool
from memconform.parity.sketches import sketch_of
from memconform.parity.tables.json_file import json_lines
from memconform.parity.tables.records import LF, RecordIndex
from memconform.parity.tables.schema import Schema
from memconform.parity.tables.table import Table
from memconform.parity.values import LONGEST_LINE, Fields, flatten_row
from memconform.parity.workspace import Workspace
from memconform.stores.source import StoredRow

_encode_lines = msgspec.json.Encoder().encode_lines
_encode_msgpack = msgspec.msgpack.Encoder().encode
_NOT_FINITE = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]")  # a float64 whose exponent is all ones
_decoder = msgspec.json.Decoder(StoredRow | int)
_AT = {name: f"/{at}" for at, name in enumerate(StoredRow.__struct_fields__)}


class SpooledTable(Table):
    """A row that is very long, or that JSON would change, is pickled. Its line then holds only its place."""

    def __init__(self, workspace: Workspace, *, keeps_vectors: bool) -> None:
        self.size = 0
        self._vectors = workspace.scratch_file() if keeps_vectors else None  # apart, since SQL needs none
        self._records = RecordIndex(workspace.scratch_file(), workspace.scratch_file())
        self._pickled = Spool[StoredRow]()

    def extend(self, rows: Sequence[StoredRow]) -> None:
        for row in rows:
            if row.vector is not None:
                row.sketch = sketch_of(row.vector)
                row.vector = self._kept(row.vector)
        if self._vectors:
            self._vectors.flush()
        if any(row.hidden for row in rows):
            self.is_hidden = f"json ->> '{_AT['hidden']}' IS NOT NULL"
        if any(row.served for row in rows):
            self.is_observed = f"json ->> '{_AT['served']}' IS NOT NULL"
        if any(row.sketch for row in rows):
            self.sketch = f"(json ->> '{_AT['sketch']}')::DOUBLE[]"
        lines = _as_lines(rows) or b"".join(_as_lines([row]) or self._set_aside(row) for row in rows)
        ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == LF) + 1
        offset = self._records.file.tell()
        self._records.file.write(lines)
        self._records.file.flush()
        self._records.extend(offset + np.concatenate(([0], ends[:-1])), offset + ends, ends)
        self.size += len(rows)

    def _kept(self, vector: Sequence[float]) -> list[int] | None:
        """Its place and its size."""
        if not self._vectors:
            return None
        return [self._vectors.tell(), self._vectors.write(np.asarray(vector, np.float32).tobytes())]

    def _set_aside(self, row: StoredRow) -> bytes:
        self._pickled.append(row)
        return b"%d\n" % (len(self._pickled) - 1)

    def row(self, number: int) -> StoredRow:
        return self.read(number)[0]

    def read(self, number: int) -> tuple[StoredRow, Fields | None]:
        found: StoredRow | int = _decoder.decode(self._records[number][0])
        row, value = (self._pickled[found], None) if isinstance(found, int) else (found, found.fields)
        if self._vectors and type(row.vector) is list:
            place, size = row.vector
            row.vector = np.frombuffer(os.pread(self._vectors.fileno(), size, place), np.float32)
        flatten_row(row)
        return row, value

    def infer_schema(self, sample: Sequence[Fields]) -> Schema:
        schema = Schema(json_lines(self._records.file))
        schema.add_json("json", (), sample, _AT["fields"])
        return schema


def _as_lines(rows: Sequence[StoredRow]) -> bytes | None:
    """None if a line would be too long, or would not give its row again: msgspec writes NaN as null."""
    with suppress(UnicodeEncodeError):
        lines = _encode_lines(rows)
        is_short = len(lines) <= LONGEST_LINE or max(map(len, lines.split(b"\n"))) < LONGEST_LINE
        fields = [row.fields for row in rows]
        if is_short and (b"null" not in lines or not _may_hold_nan(fields) or _fields_in(lines) == fields):
            return lines
    return None


def _may_hold_nan(fields: list[Fields]) -> bool:
    """Or an infinity. MessagePack keeps both, and writing it is much quicker than decoding the lines."""
    try:
        return bool(_NOT_FINITE.search(_encode_msgpack(fields)))
    except OverflowError:  # an integer of more than 64 bits
        return True


def _fields_in(lines: bytes) -> list[Fields]:
    return [row.fields for row in _decoder.decode_lines(lines) if isinstance(row, StoredRow)]
