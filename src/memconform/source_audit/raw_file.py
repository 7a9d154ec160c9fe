"""Reading a raw transcript, from memory or from a file that its session may still be writing."""

import os
import stat
from collections.abc import Iterator
from hashlib import sha256
from typing import TypeAlias

from memconform.base.errors import InputError

Raw: TypeAlias = bytes | str  # the bytes themselves, or a file's path

BLOCK_BYTES = 1 << 20

# Without O_NONBLOCK, opening a named pipe would wait for ever.
_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def blocks_of(raw: Raw, source: str) -> Iterator[bytes]:
    """The raw's bytes. Of a file that grows meanwhile, those that it had when it was opened."""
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
        while left and (block := os.read(descriptor, min(left, BLOCK_BYTES))):
            left -= len(block)
            yield block
        after = os.fstat(descriptor)
        if left or after.st_size < before.st_size:
            raise unreadable(source, path, "it shrank while it was read; run again")
        if after.st_size == before.st_size and after.st_mtime_ns != before.st_mtime_ns:
            raise unreadable(source, path, "it was rewritten while it was read; run again")
    except OSError as error:
        raise unreadable(source, path, error.strerror) from None
    finally:
        os.close(descriptor)
