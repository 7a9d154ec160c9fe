"""Values as 64-bit numbers, one at a time or a column at once. Null is 0."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import repeat
from operator import floordiv, sub
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from memconform.parity.values import EPOCH, MICROSECOND, TIME, Instant, instant_of

Hashes = NDArray[np.uint64]

ALL_BITS = (1 << 64) - 1
_NO_TEXT = 1  # a seed
_TIME_FACTOR, _TIME_OFFSET = 0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93
_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


def hashed(value: Hashable) -> int:
    """Of a text, or of what a value means."""
    if type(value) is str:
        return xxh3_64_intdigest(value.encode(errors="surrogatepass"))
    if type(value) is Instant:
        return (value.microseconds * _TIME_FACTOR + _TIME_OFFSET) & ALL_BITS
    return 0 if value is None else xxh3_64_intdigest(repr(value).encode(), _NO_TEXT)


def spelling_hash(value: Any) -> int:
    """Of a value as it is written. A whole number is its digits, as in an id."""
    return hashed(str(value) if type(value) is int else value)


EMPTY = np.uint64(hashed(""))


def weight(place: int) -> int:
    """In a sum of hashes, so that two values that change places make another sum."""
    return hashed(place) | 1


def all_hashed(values: Sequence[Hashable]) -> Hashes:
    return np.fromiter(map(hashed, values), np.uint64, len(values))


def hashed_lists(lists: Sequence[list[Any]]) -> Hashes:
    spelled = map(str.encode, map(repr, lists))
    return np.fromiter(map(xxh3_64_intdigest, spelled, repeat(_NO_TEXT)), np.uint64, len(lists))


def hashed_texts(texts: Sequence[str]) -> tuple[Hashes, Hashes]:
    """The hashes of their spellings and of their meanings, which differ where a text spells a time."""
    try:
        encoded = list(map(str.encode, texts))
    except UnicodeEncodeError:
        return all_hashed(texts), _plain_meanings(texts)
    spellings = np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64, len(texts))
    starts = np.array(encoded, "S8").view(np.uint8).reshape(-1, 8)
    dated = np.flatnonzero((starts[:, 4] == ord("-")) & (starts[:, 7] == ord("-")))
    if not len(dated):
        return spellings, spellings
    if len(dated) == len(texts) and (times := _hashed_times(texts, encoded)) is not None:
        return spellings, times
    meanings = spellings.copy()
    meanings[dated] = _plain_meanings([texts[at] for at in dated.tolist()])
    return spellings, meanings


def _plain_meanings(texts: Sequence[str]) -> Hashes:
    return all_hashed([instant_of(text) or text for text in texts])


def _hashed_times(texts: Sequence[str], encoded: list[bytes]) -> Hashes | None:
    """None unless all are times, and either all or none have a zone."""
    patterns = set(map(bytes.translate, encoded, repeat(_AS_ZEROS)))
    if all(TIME.fullmatch(pattern.decode()) for pattern in patterns):
        with suppress(ValueError, TypeError):
            times = list(map(datetime.fromisoformat, texts))
            since = map(sub, times, repeat(EPOCH if times[0].tzinfo else EPOCH.replace(tzinfo=None)))
            microseconds = np.fromiter(map(floordiv, since, repeat(MICROSECOND)), np.int64, len(times))
            return microseconds.view(np.uint64) * np.uint64(_TIME_FACTOR) + np.uint64(_TIME_OFFSET)
    return None
