"""Short digests, which stand in for uuids and texts so that neither memory nor the state holds any.

A column is the 8-byte XXH3 digests of a sequence of strings, end to end. They detect accidents only.
Certificates and checksums use SHA-256, of a raw's bytes or of canonical JSON.
"""

import json
from array import array
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import chain
from typing import TypeAlias

import msgspec
from xxhash import xxh3_64_digest

Column: TypeAlias = bytes

WIDTH = 8


def column_of(texts: Sequence[str]) -> Column:
    try:
        return b"".join(map(xxh3_64_digest, map(str.encode, texts)))
    except UnicodeEncodeError:
        return b"".join(xxh3_64_digest(text.encode(errors="surrogatepass")) for text in texts)


def digests_in(column: Column) -> Sequence[int]:
    """A view, since a list would take five times the memory."""
    return memoryview(column).cast("Q")


def pairs_in(first: Column, second: Column) -> Iterator[tuple[int, int]]:
    return zip(digests_in(first), digests_in(second), strict=True)


def columns_of_pairs(pairs: Iterable[tuple[int, int]]) -> tuple[Column, Column]:
    """The inverse of `pairs_in`."""
    flat = array("Q", chain.from_iterable(pairs))
    return flat[::2].tobytes(), flat[1::2].tobytes()


# The digest of "", which is how the legacy rows spell an absent uuid or timestamp.
(ABSENT,) = digests_in(column_of([""]))


_encode = msgspec.json.Encoder(order="deterministic").encode


def canonical_json(value: object) -> bytes:
    """UTF-8 JSON with no spaces. A struct's fields keep their order, and a mapping's keys are sorted."""
    try:
        return _encode(value)
    except UnicodeEncodeError:  # msgspec cannot write a lone surrogate, which JSON spells as an escape
        plain = msgspec.to_builtins(value, order="deterministic")
        return json.dumps(plain, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def canonical_sha256(value: object) -> str:
    return sha256(canonical_json(value)).hexdigest()
