"""What all stores share: a listing that is shown to be whole, and a search that keeps to its query."""

from abc import abstractmethod
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.stores.calls import SearchFailed, quietly
from memconform.stores.places import changed
from memconform.stores.source import Companion, Match, Query, Source, StoredRow

Listed = tuple[dict[str, Any], Any]  # a row's fields, and its vector as an array, or None
Cue = str | Sequence[float]

PAGE_ROWS = 2000


class StoreSource(Source):
    """A subclass lists, counts and searches. It need not catch its library's errors."""

    is_live = True
    # Separate calls list its rows, so one may come twice in place of another, and with its keys in any order.
    is_paged = False
    is_a_copy = False  # a private one, which nothing can change

    def __init__(self, name: str, collection: str) -> None:
        self.name = name
        self.collection = collection
        self.closing = ExitStack()

    @abstractmethod
    def listing(self, page_rows: int) -> Iterator[Listed]:
        """All rows. It may be called again, or left unfinished."""

    @abstractmethod
    def count(self) -> int | None:
        """None where one of the store's records gives several rows. The listing then checks its own."""

    def marker(self) -> object:
        """A cheap value that differs after any write. None if the store has none: it is then read twice."""
        return None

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
            marker, expected = self.marker(), self.count()
            digests, listed = array("Q"), 0
            encode = msgspec.json.Encoder(order="deterministic" if self.is_paged else None).encode
            needs_digests = self.is_paged or not self.is_a_copy
            for listed, (fields, vector) in enumerate(self.listing(PAGE_ROWS), start=1):
                if needs_digests:
                    digests.append(_digest(fields, vector, encode))
                yield StoredRow(self.collection, listed, fields, vector, self.hidden(fields))
            # A marker also moves when a neighbouring collection is written, so only the rows can tell.
            if not self.is_a_copy and (marker is None or self.marker() != marker):
                again = array("Q", (_digest(*row, encode) for row in self.listing(PAGE_ROWS)))
                if not np.array_equal(np.sort(digests), np.sort(again)) or self.count() != expected:
                    raise changed(self.name)
        distinct = len(np.unique(digests)) if self.is_paged else listed
        if expected is not None and not expected == listed == distinct:
            repeats = f", of which {distinct:,} differ" if distinct < listed else ""
            raise InputError(f"{self.name} counts {counted(expected, 'row')}, but lists {listed:,}{repeats}")
        self.counted = expected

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


def _digest(fields: dict[str, Any], vector: Any, encode: Callable[[Any], bytes]) -> int:
    try:
        digest = xxh3_64_intdigest(encode(fields))
    except UnicodeEncodeError:  # a lone surrogate
        digest = xxh3_64_intdigest(ascii(fields).encode())
    return digest if vector is None else xxh3_64_intdigest(vector.tobytes(), digest)
