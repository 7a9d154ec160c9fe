"""Lists that live on disk."""

import os
import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain, islice, pairwise
from operator import eq
from typing import IO, Any, TypeVar

from memconform.base.errors import InputError

Item = TypeVar("Item")

_BLOCK_ITEMS = 512
_HELD_ITEMS = 20_000


class Spool(Sequence[Item]):
    """Its file has no name, so nobody else can open it, and not even a kill leaves it behind."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._file = tempfile.TemporaryFile(buffering=1 << 18, prefix="memconform-")  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)
        self._ends = array("q", [0])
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

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, at: Any) -> Any:
        places = range(len(self))[at]
        if isinstance(places, range):
            return [self[place] for place in places]
        return pickle.loads(self._read(self._ends[places], self._ends[places + 1]))

    def __iter__(self) -> Iterator[Item]:
        return chain.from_iterable(self.blocks())

    def blocks(self) -> Iterator[list[Item]]:
        for first in range(0, len(self), _BLOCK_ITEMS):
            ends = self._ends[first : first + _BLOCK_ITEMS + 1]
            block, base = self._read(ends[0], ends[-1]), ends[0]
            yield [pickle.loads(block[start - base : end - base]) for start, end in pairwise(ends)]

    def _write(self, pickled: list[bytes]) -> None:
        try:
            self._file.writelines(pickled)
        except OSError as error:
            raise out_of_room(error) from None
        self._ends.extend(accumulate(map(len, pickled), initial=self._ends.pop()))

    def _read(self, start: int, end: int) -> bytes:
        try:
            self._file.flush()
        except OSError as error:
            raise out_of_room(error) from None
        data = b""
        while len(data) < end - start:  # one read gives at most 2 GB
            data += os.pread(self._file.fileno(), end - start - len(data), start + len(data))
        return data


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


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing writes what is buffered, and the disk may be full
        file.close()
