"""What all stores share: a listing that is shown to be whole, and a search that keeps to its query."""

from abc import abstractmethod
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.stores.calls import SearchFailed, quietly
from memconform.stores.places import StoreChanged
from memconform.stores.source import Companion, Match, Query, Source, StoredRow, Wanted

ListedRow = tuple[dict[str, Any], Any]  # a row's fields, and its vector as an array, or None
Cue = str | Sequence[float]

PAGE_ROWS = 2000
_MOVED_PER_PAGE = 20  # by writes that leave the count of a busy store as it was


class StoreSource(Source):
    """A subclass lists, counts and searches. It need not catch its library's errors."""

    is_live = True
    # Separate calls list its rows, so one may come twice in place of another, and with its keys in any order.
    is_paged = False
    is_a_copy = False  # a private one, which nothing can change
    is_at_one_instant = False  # its listing is one statement, which no write can tear
    _marker: object = None
    _digests: np.ndarray | None = None

    def __init__(self, name: str, collection: str) -> None:
        self.name = name
        self.collection = collection
        self.closing = ExitStack()

    @abstractmethod
    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        """All rows. It may be called again, or left unfinished."""

    @abstractmethod
    def count(self) -> int | None:
        """None where one of the store's records gives several rows. The listing then checks its own."""

    def marker(self) -> object:
        """A cheap value that differs after any write. None if the store has none: it is then read twice."""
        return None

    def narrow(self, wanted: Wanted) -> None:
        """From now on, list and count only those rows; or all, if it is empty."""

    def count_of(self, collection: str) -> int | None:
        """The rows of another collection of this store: 0 if there is none, None if it cannot tell."""
        return None

    def note(self, *companions: Companion) -> None:
        """Each takes the place of an earlier one of its name, as a store may be listed twice."""
        self.companions = list({each.name: each for each in (*self.companions, *companions)}.values())

    def hidden(self, fields: dict[str, Any]) -> str | None:
        return None

    def can_filter_on(self, path: str, value: object) -> bool:
        """Whether `nearest` takes this condition. The others are applied to what it found."""
        return False

    def nearest(self, query: Query, cue: Cue, limit: int) -> list[Match]:
        raise NotImplementedError

    def rows(self) -> Iterator[StoredRow]:
        with quietly(f"cannot read {self.name}"):
            self.narrow(self.wanted)
            # Counting a part would scan the table once more, and one statement cannot end early unnoticed.
            is_counted = not (self.wanted and self.is_at_one_instant)
            self._marker, expected = self.marker(), self.count() if is_counted else None
            digests, vectors, listed, seen = array("Q"), 0, 0, set[int]()
            needs_digests = self.is_paged or not self.is_a_copy
            for fields, vector in self.listing(PAGE_ROWS):
                if needs_digests:
                    digests.append(digest := _digest(fields, self._encode))
                    vectors += _vector_digest(vector, digest)
                    if self.is_busy and self.is_paged:  # a write moves rows from one page to the next
                        if digest in seen:
                            continue
                        seen.add(digest)
                listed += 1
                yield StoredRow(self.collection, listed, fields, vector, self.hidden(fields))
            self._digests = np.sort(digests) if needs_digests else None
            if self.is_busy and self.may_have_changed():
                expected = self._allowing_for_writes(expected, listed)
            elif self.may_have_changed():
                again, its_vectors = self._fresh_digests()
                is_same = np.array_equal(np.sort(digests), again) and its_vectors == vectors
                if not is_same or (is_counted and self.count() != expected):
                    raise StoreChanged(self.name)
        distinct = len(np.unique(digests)) if self.is_paged else listed
        if expected is not None and not expected == listed == distinct:
            repeats = f", of which {distinct:,} differ" if distinct < listed else ""
            raise InputError(f"{self.name} counts {counted(expected, 'row')}, but lists {listed:,}{repeats}")
        self.counted = expected if is_counted else listed

    def may_have_changed(self) -> bool:
        """Since `rows` began. A marker also moves when a neighbouring collection is written."""
        return not self.is_a_copy and (self._marker is None or self.marker() != self._marker)

    def is_as_read(self, now: "StoreSource") -> bool:
        """Whether the same store, opened again, has the rows that were read.

        Vectors do not count, since a search of Qdrant's local mode moves their last bits.
        """
        with quietly(f"cannot read {self.name}"):
            now.narrow(self.wanted)
            read = self._fresh_digests()[0] if self._digests is None else self._digests
            return np.array_equal(read, now._fresh_digests()[0])

    def _fresh_digests(self) -> tuple[np.ndarray, int]:
        """List the store again. Returns the sorted digests of its rows, and one of all vectors."""
        digests, vectors = array("Q"), 0
        for fields, vector in self.listing(PAGE_ROWS):
            digests.append(digest := _digest(fields, self._encode))
            vectors += _vector_digest(vector, digest)
        return np.sort(digests), vectors

    @cached_property
    def _encode(self) -> Callable[[Any], bytes]:
        return msgspec.json.Encoder(order="deterministic" if self.is_paged else None).encode

    def _allowing_for_writes(self, expected: int | None, listed: int) -> int | None:
        """One statement lists a whole table at one instant. Pages may miss the rows that writes moved."""
        if expected is None or self.is_at_one_instant:
            return None if expected is None else listed
        counts = expected, self.count() or 0
        slack = abs(counts[0] - counts[1]) + listed // PAGE_ROWS * _MOVED_PER_PAGE + _MOVED_PER_PAGE
        return listed if min(counts) - slack <= listed <= max(counts) + slack else expected

    def search(self, query: Query, cue: Cue, limit: int) -> list[Match]:
        if self.searches_by is None:
            raise NotImplementedError
        taken = {path: value for path, value in query.fields.items() if self.can_filter_on(path, value)}
        left = {path: value for path, value in query.fields.items() if path not in taken}
        asked = limit = min(limit, self.most_results or limit)
        with quietly(f"a search of {self.name} failed", SearchFailed):
            while True:
                found = self.nearest(Query(query.scope, taken, query.namespace), cue, asked)
                kept = [match for match in found if self.serves(match.fields, left)]
                if len(kept) >= limit or len(found) < asked:
                    # What a store gives unasked reaches the application too.
                    return kept if len(found) > asked else kept[:limit]
                if asked == self.most_results:
                    raise InputError(
                        f"{self.name} gives a search at most {asked:,} results, and too few of them are "
                        f"one owner's. Index {', '.join(left) or 'the owner'}, or raise that limit"
                    )
                asked = min(4 * asked, self.most_results or 4 * asked)

    def serves(self, fields: dict[str, Any], conditions: Mapping[str, Any]) -> bool:
        return all(_value_at(fields, path) == value for path, value in conditions.items())

    def close(self) -> None:
        with quietly(f"cannot close {self.name}"):
            self.closing.close()


def is_scalar(value: object) -> bool:
    return isinstance(value, str | int | float)


def _value_at(value: Any, path: str) -> Any:
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    head, _, rest = path.partition(".")
    return _value_at(value.get(head), rest)


def _digest(fields: dict[str, Any], encode: Callable[[Any], bytes]) -> int:
    try:
        return xxh3_64_intdigest(encode(fields))
    except UnicodeEncodeError:  # a lone surrogate
        return xxh3_64_intdigest(ascii(fields).encode())


def _vector_digest(vector: Any, of_fields: int) -> int:
    return 0 if vector is None else xxh3_64_intdigest(vector.tobytes(), of_fields)
