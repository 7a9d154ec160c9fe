"""Lists that live on disk, in a temporary SQLite database."""

import errno
import pickle
import sqlite3
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from operator import eq
from typing import Any, TypeVar

from memconform.base.errors import InputError

Item = TypeVar("Item")

_BLOCK_ITEMS = 512
_HELD_ITEMS = 20_000
_CHUNK_BYTES = 8192  # a row for each item makes writing three times slower; larger rows slow down indexing

# Nothing is ever rolled back or opened again, so there is no journal and no commit.
_SETUP = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -256;
BEGIN;
CREATE TABLE chunks (first INTEGER PRIMARY KEY, items BLOB);
"""


class Spool(Sequence[Item]):
    """A list that only grows. Items are pickled, so each read gives a copy."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._database: sqlite3.Connection | None = None  # a short list needs none
        self._stored = 0  # how many items are in the database
        self._tail: list[bytes] = []  # the items after those
        self._tail_bytes = 0
        self._last_read: tuple[int, list[bytes]] = (0, [])
        self.extend(items)

    def append(self, item: Item) -> None:
        self.extend((item,))

    def extend(self, items: Iterable[Item]) -> None:
        for pickled in map(pickle.dumps, items):
            self._tail.append(pickled)
            self._tail_bytes += len(pickled)
            if self._tail_bytes >= _CHUNK_BYTES:
                self._execute("INSERT INTO chunks VALUES (?, ?)", self._stored, pickle.dumps(self._tail))
                self._stored, self._tail, self._tail_bytes = len(self), [], 0

    def settled(self) -> Sequence[Item]:
        """A tuple, unless that would take much memory."""
        return tuple(self) if len(self) <= _HELD_ITEMS else self

    def kept(self, items: Iterable[Item]) -> Sequence[Item]:
        """Adds the items, and gives them back: as a list until the spool has grown long."""
        first = len(self)
        self.extend(items)
        view = _View(self, range(first, len(self)))
        return list(view) if len(self) <= _HELD_ITEMS else view

    def __len__(self) -> int:
        return self._stored + len(self._tail)

    def __getitem__(self, at: Any) -> Any:
        index = range(len(self))[at]
        if isinstance(index, range):
            return list(_View(self, index))
        first, chunk = self._chunk_with(index)
        return pickle.loads(chunk[index - first])

    def __iter__(self) -> Iterator[Item]:
        index = 0
        while index < len(self):
            first, chunk = self._chunk_with(index)
            rest = chunk[index - first :]
            index += len(rest)
            yield from map(pickle.loads, rest)

    def _chunk_with(self, index: int) -> tuple[int, list[bytes]]:
        """The index of the chunk's first item, and its pickled items."""
        if index >= self._stored:
            return self._stored, self._tail
        first, chunk = self._last_read
        if not first <= index < first + len(chunk):
            query = "SELECT first, items FROM chunks WHERE first <= ? ORDER BY first DESC LIMIT 1"
            [(first, blob)] = self._execute(query, index)
            chunk = pickle.loads(blob)
            self._last_read = first, chunk
        return first, chunk

    def _execute(self, statement: str, *parameters: object) -> list[Any]:
        try:
            if self._database is None:
                self._database = _temporary_database()
                weakref.finalize(self, self._database.close)
            return self._database.execute(statement, parameters).fetchall()
        except (OSError, sqlite3.OperationalError) as error:
            raise out_of_room(error) from None


def _temporary_database() -> sqlite3.Connection:
    """Its file loses its name at once, so nobody else can open it, and not even a kill leaves it behind.

    SQLite's own unnamed database would not do: it prefers /var/tmp, and some builds keep it in memory.
    """
    with tempfile.NamedTemporaryFile(prefix="memconform-") as file:
        database = sqlite3.connect(file.name, isolation_level=None, check_same_thread=False)
        database.executescript(_SETUP)
    return database


class _View(Sequence[Item]):
    def __init__(self, spool: Spool[Item], indexes: range) -> None:
        self._spool, self._indexes = spool, indexes

    def __len__(self) -> int:
        return len(self._indexes)

    def __getitem__(self, at: Any) -> Any:
        index = self._indexes[at]
        return list(_View(self._spool, index)) if isinstance(index, range) else self._spool[index]

    def __iter__(self) -> Iterator[Item]:
        return map(self._spool.__getitem__, self._indexes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(eq, self, other))


def in_blocks(items: Iterable[Item], size: int = _BLOCK_ITEMS) -> Iterator[list[Item]]:
    remaining = iter(items)
    while block := list(islice(remaining, size)):
        yield block


def out_of_room(error: Exception) -> InputError:
    # An OSError of a copy names the file that was read, which is not the one without room.
    cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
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
