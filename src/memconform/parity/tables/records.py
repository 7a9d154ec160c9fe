"""Finding any record of a file by its number, since DuckDB cannot."""

import os
import struct
from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

from memconform.parity.tables.table import Unscannable
from memconform.parity.values import LONGEST_LINE
from memconform.parity.workspace import Numbers

LF, CR = b"\n\r"

_ENTRY = struct.Struct("3q")


class RecordIndex:
    """Where each record of `file` starts and ends, and its line. The index is on disk too."""

    def __init__(self, file: IO[bytes], scratch: IO[bytes]) -> None:
        self.file, self._index, self.size = file, scratch, 0

    def extend(self, starts: Numbers, ends: Numbers, lines: Numbers) -> None:
        if len(starts) and (ends - starts).max() > LONGEST_LINE:
            raise Unscannable
        self._index.write(np.column_stack((starts, ends, lines)).tobytes())
        self._index.flush()
        self.size += len(starts)

    def extend_by_chunk(self, offset: int, chunk: NDArray[np.uint8], ends: Numbers, lines: Numbers) -> None:
        """Records that fill a chunk. Blank lines are left out, as DuckDB leaves them out."""
        starts = np.concatenate(([0], ends[:-1]))
        is_filled = ends - starts > 1 + (chunk[starts] == CR)
        self.extend(offset + starts[is_filled], offset + ends[is_filled], lines[is_filled])

    def __getitem__(self, number: int) -> tuple[bytes, int]:
        start, end, line = _ENTRY.unpack(os.pread(self._index.fileno(), _ENTRY.size, number * _ENTRY.size))
        return os.pread(self.file.fileno(), end - start, start), line


def chunks_of_lines(file: IO[bytes], offset: int) -> Iterator[NDArray[np.uint8]]:
    """The file from this offset. Each chunk ends with a line feed, and is overwritten by the next."""
    buffer = bytearray(LONGEST_LINE)
    while read := os.preadv(file.fileno(), [buffer], offset):
        if read < LONGEST_LINE and buffer[read - 1] != LF:
            buffer[read], read = LF, read + 1
        if not (size := buffer.rfind(LF, 0, read) + 1):
            raise Unscannable
        yield np.frombuffer(buffer, np.uint8, size)
        offset += size
