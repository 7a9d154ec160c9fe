"""Short digests, which stand in for uuids and texts so that neither memory nor the record holds any.

A column is the 8-byte XXH3 digests of a sequence of strings, end to end. They detect accidents; what a
certificate names is a SHA-256.
"""

from collections.abc import Iterable, Sequence
from struct import pack
from typing import TypeAlias

from xxhash import xxh3_64_digest

Column: TypeAlias = bytes

WIDTH = 8


def column_of(texts: Sequence[str]) -> Column:
    try:
        return b"".join(map(xxh3_64_digest, map(str.encode, texts)))
    except UnicodeEncodeError:
        return b"".join(xxh3_64_digest(text.encode(errors="surrogatepass")) for text in texts)


def digests_in(column: Column) -> list[int]:
    return memoryview(column).cast("Q").tolist()


def pairs_in(first: Column, second: Column) -> list[tuple[int, int]]:
    return list(zip(digests_in(first), digests_in(second), strict=True))


def columns_of_pairs(pairs: Iterable[tuple[int, int]]) -> tuple[Column, Column]:
    """The inverse of `pairs_in`, for pairs whose order means nothing: equal bags give equal bytes."""
    packed = sorted(pack("QQ", *pair) for pair in pairs)
    return b"".join(pair[:WIDTH] for pair in packed), b"".join(pair[WIDTH:] for pair in packed)


# The digest of "", which is how the legacy rows spell an absent uuid or timestamp.
(ABSENT,) = digests_in(column_of([""]))
