"""Lists that live on disk."""

import errno
import os
import pickle
import struct
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import accumulate, islice, pairwise
from operator import eq
from typing import IO, Any, TypeVar

from memconform.base.errors import InputError

Item = TypeVar("Item")

_BLOCK_ITEMS = 512
_HELD_ITEMS = 20_000
_OFFSET = struct.Struct("q")


class _Scratch:
    """A file that has no name, so nobody else can open it, and not even a kill leaves it behind."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=1 << 16, prefix="memconform-")  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)

    def write(self, data: bytes) -> None:
        try:
            self._file.write(data)
        except OSError as error:
            raise out_of_room(error) from None

    def read(self, start: int, end: int) -> bytes:
        try:
            self._file.flush()
        except OSError as error:
            raise out_of_room(error) from None
        data = b""
        while len(data) < end - start:  # one read gives at most 2 GB
            data += os.pread(self._file.fileno(), end - start - len(data), start + len(data))
        return data


class Ends:
    """Where each of some items ends, if they lie one after another."""

    def __init__(self) -> None:
        self._file, self.count, self.last = _Scratch(), 0, 0
        self._file.write(_OFFSET.pack(0))

    def extend(self, lengths: Iterable[int]) -> None:
        ends = array("q", accumulate(lengths, initial=self.last))
        self._file.write(ends[1:].tobytes())
        self.count, self.last = self.count + len(ends) - 1, ends[-1]

    def bounds(self, first: int, stop: int) -> Sequence[int]:
        """Where the first item starts, and where each ends."""
        return array("q", self._file.read(first * _OFFSET.size, (stop + 1) * _OFFSET.size))

    def span(self, first: int, stop: int) -> tuple[int, int]:
        bounds = self.bounds(first, stop)
        return bounds[0], bounds[-1]


class Spool(Sequence[Item]):
    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._file, self._ends = _Scratch(), Ends()
        self.extend(items)

    def append(self, item: Item) -> None:
        self._write([pickle.dumps(item)])

    def extend(self, items: Iterable[Item]) -> None:
        for block in in_blocks(items):
            self._write(list(map(pickle.dumps, block)))

    def settled(self) -> Sequence[Item]:
        """A tuple, unless that would take much memory."""
        return tuple(self) if len(self) <= _HELD_ITEMS else self

    def kept(self, items: Iterable[Item]) -> Sequence[Item]:
        """Adds the items, and gives them back: as a list until the spool has grown long."""
        first = len(self)
        self.extend(items)
        stretch = _Stretch(self, range(first, len(self)))
        return list(stretch) if len(self) <= _HELD_ITEMS else stretch

    def between(self, first: int, stop: int) -> list[Item]:
        bounds = self._ends.bounds(first, stop)
        block, base = self._file.read(bounds[0], bounds[-1]), bounds[0]
        return [pickle.loads(block[start - base : end - base]) for start, end in pairwise(bounds)]

    def __len__(self) -> int:
        return self._ends.count

    def __getitem__(self, at: Any) -> Any:
        places = range(len(self))[at]
        if isinstance(places, range):
            return [self[place] for place in places]
        return self.between(places, places + 1)[0]

    def __iter__(self) -> Iterator[Item]:
        for first in range(0, len(self), _BLOCK_ITEMS):
            yield from self.between(first, min(first + _BLOCK_ITEMS, len(self)))

    def _write(self, pickled: list[bytes]) -> None:
        self._file.write(b"".join(pickled))
        self._ends.extend(map(len, pickled))


class _Stretch(Sequence[Item]):
    def __init__(self, spool: Spool[Item], places: range) -> None:
        self._spool, self._places = spool, places

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, at: Any) -> Any:
        places = self._places[at]
        return list(_Stretch(self._spool, places)) if isinstance(places, range) else self._spool[places]

    def __iter__(self) -> Iterator[Item]:
        return map(self._spool.__getitem__, self._places)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(eq, self, other))


def in_blocks(items: Iterable[Item], size: int = _BLOCK_ITEMS) -> Iterator[list[Item]]:
    remaining = iter(items)
    while block := list(islice(remaining, size)):
        yield block


def out_of_room(error: Exception) -> InputError:
    cause = str(error).partition("\n")[0]
    return InputError(f"out of room in {tempfile.gettempdir()}; set TMPDIR to a larger disk: {cause}")


@contextmanager
def needing_room() -> Iterator[None]:
    """Around work that writes only to `TMPDIR`."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise out_of_room(error) from None
        raise


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing writes what is buffered, and the disk may be full
        file.close()
