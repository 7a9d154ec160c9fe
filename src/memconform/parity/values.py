"""When two values are one value in two spellings."""

import json
import math
import re
import struct
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hashlib import blake2b, sha256
from typing import Any, NamedTuple

from memconform.stores.limits import is_too_deep

Fields = dict[str, Any]  # by dotted path

LONGEST_LINE = (
    1 << 20
)  # bytes that DuckDB is given as one row; it needs several times as much for each thread
SURROGATE = re.compile("[\ud800-\udfff]")
MICROSECONDS = 1_000_000
EPOCH, MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d(:?\d\d)?)?)?", re.ASCII)
_FLOAT32 = struct.Struct("f")
_LARGEST_ROUNDED = 1 << 24  # beyond this, float32 would change whole numbers and the seconds of a time
_GIST_CHARS = 24
_NO_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())
_SEALED = re.compile(r"\0(\d+):[0-9a-f]{32}")


class Instant(NamedTuple):
    microseconds: int


def flattened(fields: Mapping[str, Any]) -> Fields:
    """Nested objects as dotted paths. A list is one value."""
    flat, nested = {}, []
    for name, value in fields.items():
        if type(value) is dict:
            nested.append((name, value))
        else:
            flat[name] = value
    for prefix, members in nested:
        for key, value in members.items():
            name = f"{prefix}.{key}"
            if type(value) is dict:
                nested.append((name, value))
                continue
            while name in flat:  # a row may have both {"a.b": 1} and {"a": {"b": 2}}
                name += "'"
            flat[name] = value
    return flat


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def key_text(text: str) -> str:
    """The text; or a hash of it, if it is too long for DuckDB or holds half a surrogate pair."""
    if len(text) <= LONGEST_LINE and (text.isascii() or not SURROGATE.search(text)):
        return text
    return "\0" + sha256(text.encode(errors="surrogatepass")).hexdigest()


def instant_of(value: object) -> Instant | None:
    """The instant that a text spells. One without a zone is in UTC, as databases write them."""
    if type(value) is not str or not TIME.fullmatch(value):
        return None
    try:
        time = datetime.fromisoformat(value)
        return Instant(((time if time.tzinfo else time.replace(tzinfo=UTC)) - EPOCH) // MICROSECOND)
    except (ValueError, OverflowError):
        return None


def is_date(value: object) -> bool:
    return isinstance(value, str) and len(value) == len("2026-01-05") and instant_of(value) is not None


def id_of(value: object) -> str | None:
    """A record's or an owner's id. Stores differ on whether 7 is a number, and some cannot hold null."""
    if type(value) is str or value is None:
        return value or None
    if isinstance(value, float) and math.isnan(value):  # a data frame's empty cell, which no filter matches
        return None
    return str(int(value)) if isinstance(value, float) and value.is_integer() else json.dumps(value)


@dataclass(frozen=True)
class SaltedHash:
    """Replaces a text by its length and digest, as a snapshot holds it."""

    salt: bytes

    def __call__(self, text: str) -> str:
        if not text or sealed_length(text) is not None:
            return text
        digest = blake2b(text.encode(errors="surrogatepass"), digest_size=16, salt=self.salt)
        return f"\0{len(text)}:{digest.hexdigest()}"


def unsealed(text: str) -> str:
    return text


def sealed_length(text: str) -> int | None:
    return int(found[1]) if text[:1] == "\0" and (found := _SEALED.fullmatch(text)) else None


@dataclass(frozen=True)
class Spelling:
    """What may differ in how the two sides spell one field."""

    seal: Callable[[str], str] = unsealed
    is_untyped: bool = False  # one side has only text
    is_time: bool = False  # one side spells times, so a number on the other counts from 1970

    def meaning(self, value: Any) -> Hashable:
        """Equal for equal values, however they are spelled."""
        if type(value) is str:
            if self.is_untyped and (typed := typed_cell(value)) is not value:
                return self.meaning(typed)
            return instant_of(value) or self.seal(value)
        if value is None:
            return None
        if type(value) is bool:
            return self.meaning(int(value)) if self.is_untyped else (str(value),)  # to Python, True == 1
        if isinstance(value, int | float):
            if self.is_time and 1e8 < value < 1e20:
                return _epoch(value)
            return _number(value) if self.seal is unsealed else self.seal(f"\0number {_number(value)}")
        if isinstance(value, dict):
            members = ((key, self.meaning(value[key])) for key in sorted(value))
            return ("object", tuple(member for member in members if member[1] is not None))
        return ("list", tuple(map(self.meaning, value)))

    def of_text(self, text: Any) -> str | None:
        """A memory's text has one spelling, also where it looks like a number or a time."""
        if text is None:
            return None
        return self.seal(text if type(text) is str else f"\0no text {self.meaning(text)!a}")


def _number(value: float) -> Hashable:
    if isinstance(value, int):
        return value
    if math.isnan(value):
        return ("NaN",)
    rounded: float = _FLOAT32.unpack(_FLOAT32.pack(value))[0] if abs(value) < _LARGEST_ROUNDED else value
    return int(rounded) if rounded.is_integer() else rounded


def _epoch(number: float) -> Instant:
    """Its size tells seconds, milliseconds, microseconds and nanoseconds apart, from 1973 to 5138."""
    if number >= 1e17:
        return Instant(int(number) // 1000)
    return Instant(round(number * (MICROSECONDS if number < 1e11 else 1000 if number < 1e14 else 1)))


def typed_cell(cell: str) -> Any:
    """What a cell of CSV may have been."""
    if not cell:
        return None
    if cell.lower() in ("true", "t", "false", "f"):
        return cell[0] in "tT"
    with suppress(ValueError, RecursionError):
        if not isinstance(value := json.loads(cell), str) and not is_too_deep(value, cell):
            return value
    return cell


def gist_of(text: str) -> str:
    """What is left of a text after it was cut, recased or wrongly decoded."""
    return text[:60].encode("ascii", "ignore").translate(None, _NO_LETTERS).lower()[:_GIST_CHARS].decode()
