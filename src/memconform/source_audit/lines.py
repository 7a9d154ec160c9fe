"""Cutting a stream of blocks into lines."""

from collections.abc import Iterable, Iterator
from io import BytesIO

from memconform.source_audit.limits import MAX_LINE_BYTES


def line_batches(blocks: Iterable[bytes], max_line: int = MAX_LINE_BYTES) -> Iterator[list[bytes] | int]:
    """Lists of whole lines with their endings; for a line over the limit, only its length.

    The legacy parser read in text mode, so a line ends at LF, CR LF or CR. No block may exceed the limit.
    """
    pieces: list[bytes] = []  # of the line that the last block left unfinished
    length = 0
    for block in _without_split_endings(blocks):
        # `readlines` is several times faster, but knows only LF.
        lines = block.splitlines(keepends=True) if b"\r" in block else BytesIO(block).readlines()
        rest = b"" if block.endswith((b"\n", b"\r")) else lines.pop()
        if length and lines:
            length += len(lines[0])
            if length > max_line:
                del lines[0]
                yield length
            else:
                lines[0] = b"".join([*pieces, lines[0]])
            pieces, length = [], 0
        if lines:
            yield lines
        length += len(rest)
        if length > max_line:
            pieces.clear()
        elif rest:
            pieces.append(rest)
    if length:
        yield length if length > max_line else [b"".join(pieces)]


def _without_split_endings(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes in blocks that are not empty and never part a CR from its LF."""
    held_back = b""
    for block in blocks:
        block, held_back = held_back + block, b""
        if block.endswith(b"\r"):
            block, held_back = block[:-1], b"\r"
        if block:
            yield block
    if held_back:
        yield held_back
