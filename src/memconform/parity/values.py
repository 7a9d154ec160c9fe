"""When two values are one value in two spellings."""

import json
import math
import re
import struct
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from hashlib import blake2b, sha256
from typing import Any, NamedTuple

from memconform.stores.limits import is_too_deep
from memconform.stores.source import StoredRow

Fields = dict[str, Any]  # by dotted path

LONGEST_LINE = (
    1 << 20
)  # bytes that DuckDB is given as one row; it needs several times as much for each thread
SURROGATE = re.compile("[\ud800-\udfff]")
MICROSECONDS = 1_000_000
MINUTE, DAY = 60 * MICROSECONDS, 86_400 * MICROSECONDS
EPOCH, MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d(:?\d\d)?)?)?", re.ASCII)
_FLOAT32 = struct.Struct("f")
_LARGEST_ROUNDED = 1 << 24  # beyond this, float32 would change whole numbers and the seconds of a time
_GIST_CHARS = 24
_NO_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())
_HASHED = re.compile(r"\0(\d+):(?:[0-9a-f]{32}){1,2}")
HASHED_NUMBER = re.compile(r"(\0\d+:[0-9a-f]{32})([0-9a-f]{32})")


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


def dotted_names(fields: Mapping[str, Any]) -> tuple[str, ...]:
    """List the flattened names in which a nested key has a dot. A top-level key may be a path."""
    found, nested = [], [(name, value, False) for name, value in fields.items() if type(value) is dict]
    for prefix, members, is_dotted in nested:
        for key, value in members.items():
            if type(value) is dict:
                nested.append((f"{prefix}.{key}", value, is_dotted or "." in key))
            elif (is_dotted or "." in key) and value is not None:
                found.append(f"{prefix}.{key}")
    return tuple(found)


def empty_objects(fields: Mapping[str, Any]) -> tuple[str, ...]:
    """The dotted paths that hold `{}`."""
    found, nested = [], [(name, value) for name, value in fields.items() if type(value) is dict]
    for path, members in nested:
        if members:
            nested += [(f"{path}.{key}", value) for key, value in members.items() if type(value) is dict]
        else:
            found.append(path)
    return tuple(found)


def flatten_row(row: StoredRow) -> None:
    """Flatten its fields in place, and note what the dotted paths cannot show."""
    if dict in map(type, row.fields.values()):
        row.dotted, row.empty_objects = row.dotted or dotted_names(row.fields), empty_objects(row.fields)
    row.fields = flattened(row.fields)


def nested(flat: Fields) -> Fields:
    """The objects that `flattened` took apart."""
    whole: Fields = {}
    for name, value in flat.items():
        *parents, last = name.split(".")
        inner = whole
        for parent in parents:
            inner = found if isinstance(found := inner.setdefault(parent, {}), dict) else {}
        inner[last] = value
    return whole


def with_empty_objects(row: StoredRow) -> Fields:
    """The fields of a flattened row, as they must be written to give that row again."""
    return {path: {} for path in row.empty_objects} | row.fields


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


def leaves(value: Any) -> Iterator[Any]:
    """The value, or all that it holds in lists and objects."""
    waiting = [value]
    while waiting:
        if isinstance(item := waiting.pop(), list | dict):
            waiting += item.values() if isinstance(item, dict) else item
        else:
            yield item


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
        if not text or hashed_length(text) is not None:
            return text
        digest = blake2b(text.encode(errors="surrogatepass"), digest_size=16, salt=self.salt)
        return f"\0{len(text)}:{digest.hexdigest()}"


def no_hasher(text: str) -> str:
    return text


def hashed_length(text: str) -> int | None:
    return int(found[1]) if text[:1] == "\0" and (found := _HASHED.fullmatch(text)) else None


def text_digest(value: object) -> str | None:
    """The digest of a hashed text, without that of the number which it may be."""
    if type(value) is not str or hashed_length(value) is None:
        return None
    return found[1] if (found := HASHED_NUMBER.fullmatch(value)) else value


@dataclass(frozen=True)
class ValueComparer:
    """Compares the values of one field. Two spellings are equal only if a side has no other."""

    hasher: Callable[[str], str] = no_hasher
    untyped: tuple[bool, ...] = (False, False)  # on which side it is a cell of CSV, and so always text
    is_time: bool = False  # some of its values spell times
    units: tuple[int, ...] = (0, 0)  # on a side that has those as numbers, the nanoseconds in one
    has_booleans: bool = True  # on both sides
    is_typed: bool = False  # one library's filters read both sides, and tell 7 from 7.0

    @property
    def has_two_units(self) -> bool:
        """Then one number on both sides is two times."""
        return all(self.units) and self.units[0] != self.units[1]

    def same(self, old: Any, new: Any, *, is_cell: bool = True) -> bool:
        untyped = self.untyped if is_cell else (False, False)
        if any(untyped):
            old, new = (None if value == "" else value for value in (old, new))
        if old is None or new is None:
            return old is new
        if type(old) is str and (hashed := HASHED_NUMBER.fullmatch(old)):
            return self._is_hashed_number(hashed[1], hashed[2], new)
        times = [
            self._instant(value, side) if is_cell else instant_of(value)
            for side, value in enumerate((old, new))
        ]
        if all(times):
            return times[0] == times[1]
        if type(old) is str and type(new) is str:
            return self.hasher(old) == self.hasher(new)
        old, new = (
            typed_cell(v) if typed and type(v) is str else v
            for v, typed in zip((old, new), untyped, strict=True)
        )
        if isinstance(old, dict) and isinstance(new, dict):
            return all(
                self.same(old.get(key), new.get(key), is_cell=False) for key in old.keys() | new.keys()
            )
        if isinstance(old, list) and isinstance(new, list):
            return len(old) == len(new) and all(map(partial(self.same, is_cell=False), old, new))
        if not (isinstance(old, int | float) and isinstance(new, int | float)):
            return False
        if (type(old) is bool) != (type(new) is bool) and not (
            is_cell and (any(untyped) or not self.has_booleans)
        ):
            return False
        if self.is_typed and (type(old) is float) != (type(new) is float):
            return False
        return old == new or _float32(old) == new or _float32(new) == old or (old != old and new != new)

    def meaning(self, value: Any) -> Hashable:
        """Equal for values that may be the same. It helps to pair rows and fields, and judges nothing."""
        if type(value) is str:
            if hashed := HASHED_NUMBER.fullmatch(value):
                return hashed[2]
            if any(self.untyped) and (typed := typed_cell(value)) is not value:
                return self.meaning(typed)
            return instant_of(value) or self.hasher(value)
        if isinstance(value, int | float):
            if self.is_time and (unit := unit_of(value)):
                return _unix_time(value, unit)
            return _whole(_float32(value)) if self.hasher is no_hasher else _number_digest(value, self.hasher)
        if isinstance(value, dict):
            members = ((key, self.meaning(value[key])) for key in sorted(value))
            return ("object", tuple(member for member in members if member[1] is not None))
        return None if value is None else ("list", tuple(map(self.meaning, value)))

    def of_text(self, text: Any) -> str | None:
        """A memory's text has one spelling, also where it looks like a number or a time."""
        if text is None or type(text) is str:
            return text and self.hasher(text)
        return self.hasher(f"\0no text {json.dumps(_without_nulls(self.as_spelled(text)), sort_keys=True)}")

    def as_spelled(self, value: Any) -> Any:
        """As a snapshot would hold it, if there is one."""
        return value if self.hasher is no_hasher else map_texts(value, self._unless_time)

    def _unless_time(self, text: str) -> str:
        return text if instant_of(text) else self.hasher(text)

    def _instant(self, value: Any, side: int) -> Instant | None:
        if (found := instant_of(value)) or not self.units[side]:
            return found
        number = typed_cell(value) if self.untyped[side] and type(value) is str else value
        return _unix_time(number, self.units[side]) if unit_of(number) else None

    def _is_hashed_number(self, as_text: str, as_number: str, new: Any) -> bool:
        if time := instant_of(new):
            numbers = [
                time.microseconds / 1e6,
                time.microseconds / 1000,
                time.microseconds,
                time.microseconds * 1000,
            ]
            return any(_number_digest(number, self.hasher) == as_number for number in numbers)
        if type(new) is str:
            return self.hasher(new) == as_text
        return isinstance(new, int | float) and _number_digest(new, self.hasher) == as_number


def is_same_expiry(old: Any, new: Any, comparer: ValueComparer) -> bool:
    """A store that takes minutes to live cannot hit an instant, and a date may mean its start or its end."""
    was, now = comparer.meaning(old), comparer.meaning(new)
    if not (isinstance(was, Instant) and isinstance(now, Instant)):
        return False
    earliest = -DAY if is_date(new) and not is_date(old) else 0
    latest = DAY if is_date(old) and not is_date(new) else 0
    return earliest - MINUTE <= now.microseconds - was.microseconds <= latest + MINUTE


def hashed_number(cell: str, number: float, hasher: Callable[[str], str]) -> str:
    """Digits in CSV may be a number, or a text such as that of a card. A snapshot holds a digest of each."""
    return hasher(cell) + _number_digest(number, hasher)


def _number_digest(number: float, hasher: Callable[[str], str]) -> str:
    return hasher(f"\0number {_whole(number)}").partition(":")[2]


def _whole(number: float) -> Hashable:
    return int(number) if isinstance(number, int) or number.is_integer() else repr(number)


def _float32(number: float) -> float:
    is_small = isinstance(number, float) and abs(number) < _LARGEST_ROUNDED
    return float(_FLOAT32.unpack(_FLOAT32.pack(number))[0]) if is_small else number


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def unit_of(value: object) -> int:
    """In nanoseconds, or 0 for what is no Unix time. Its size tells the unit, from 1973 to 5138."""
    if not (isinstance(value, int | float) and 1e8 < value < 1e20):
        return 0
    return 10**9 if value < 1e11 else 10**6 if value < 1e14 else 1000 if value < 1e17 else 1


def _unix_time(number: float, unit: int) -> Instant:
    return Instant(int(number) // 1000 if unit == 1 else round(number * (unit // 1000)))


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


def text_fingerprint(text: str) -> str:
    """What is left of a text after it was cut, recased or wrongly decoded."""
    return text[:60].encode("ascii", "ignore").translate(None, _NO_LETTERS).lower()[:_GIST_CHARS].decode()
