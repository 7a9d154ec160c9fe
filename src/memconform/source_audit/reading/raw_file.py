"""A raw transcript as blocks and lines, from memory or from a file that may still be growing."""

import gzip
import os
import stat
import zlib
from collections.abc import Iterable, Iterator
from hashlib import sha256
from io import BytesIO
from typing import TypeAlias

from memconform.base.errors import InputError
from memconform.base.files import MIB
from memconform.source_audit.limits import MAX_LINE_BYTES

Raw: TypeAlias = bytes | str  # the bytes themselves, or a file's path

BLOCK_BYTES = MIB
PACKED = (".gz", ".zst")
_ZSTD_BYTES = 2048  # at a time; they unpack to 64 MiB at most

# Without O_NONBLOCK, opening a named pipe would wait for ever.
_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def blocks_of(raw: Raw, source: str) -> Iterator[bytes]:
    """The raw's bytes. Of a file that grows meanwhile, those that it had when it was opened.

    A packed file gives what it holds, so that compressing a transcript changes neither its size nor its hash.
    """
    if isinstance(raw, bytes):
        return (raw[start : start + BLOCK_BYTES] for start in range(0, len(raw), BLOCK_BYTES))
    return _file_blocks(raw, source)


def sha256_of(raw: Raw, source: str) -> str:
    digest = sha256()
    for block in blocks_of(raw, source):
        digest.update(block)
    return digest.hexdigest()


def unreadable(source: str, path: str, reason: str | None) -> InputError:
    return InputError(f"source '{source}': cannot read {path}: {reason}")


def _file_blocks(path: str, source: str) -> Iterator[bytes]:
    try:
        descriptor = os.open(path, _FLAGS)
    except (OSError, ValueError) as error:
        raise unreadable(source, path, getattr(error, "strerror", "no file can have that name")) from None
    try:
        before = os.fstat(descriptor)
        if not stat.S_ISREG(before.st_mode):
            raise unreadable(source, path, "it is not a regular file")
        left = before.st_size
        if path.endswith(".gz"):
            with open(descriptor, "rb", closefd=False) as packed, gzip.open(packed) as file:
                yield from iter(lambda: file.read(BLOCK_BYTES), b"")
            left = 0
        elif path.endswith(".zst"):
            yield from _unpacked_zstd(descriptor, source, path)
            left = 0
        while left and (block := os.read(descriptor, min(left, BLOCK_BYTES))):
            left -= len(block)
            yield block
        after = os.fstat(descriptor)
        if left or after.st_size < before.st_size:
            raise unreadable(source, path, "it shrank while it was read; run again")
        if after.st_size == before.st_size and after.st_mtime_ns != before.st_mtime_ns:
            raise unreadable(source, path, "it was rewritten while it was read; run again")
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise unreadable(source, path, "it is not a whole gzip file") from None
    except OSError as error:
        raise unreadable(source, path, error.strerror) from None
    finally:
        os.close(descriptor)


def _unpacked_zstd(descriptor: int, source: str, path: str) -> Iterator[bytes]:
    """The library's own readers take a file that is cut short for a whole one."""
    from zstandard import ZstdDecompressor, ZstdError

    frame = ZstdDecompressor().decompressobj()
    try:
        while packed := (frame.eof and frame.unused_data) or os.read(descriptor, _ZSTD_BYTES):
            frame = ZstdDecompressor().decompressobj() if frame.eof else frame
            yield from blocks_of(frame.decompress(packed), source)
        if frame.eof:
            return
    except ZstdError:
        pass
    raise unreadable(source, path, "it is not a whole zstd file")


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
