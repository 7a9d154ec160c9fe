"""Lines as JSON values, and digests of those that do not depend on how the JSON was laid out.

Lines are decoded by msgspec where it agrees with `json.loads`, and otherwise by `json.loads`.
"""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from xxhash import xxh3_64_digest

from memconform.source_audit.reading.digests import Column

_LONGEST_INTEGER = 4000  # digits; Python refuses to convert much longer ones


class InvalidLine(NamedTuple):
    reason: str
    content: bytes


def _number(spelled: str) -> float | int:
    """JavaScript writes 1.0 as 1."""
    number = float(spelled)
    return int(number) if number.is_integer() else number


def _integer(spelled: str) -> int | bytes:
    return int(spelled) if len(spelled) < _LONGEST_INTEGER else spelled.encode()


_loads = json.JSONDecoder(parse_float=_number, parse_int=_integer).decode
_decode = msgspec.json.Decoder(float_hook=_number).decode
_pack = msgspec.msgpack.Encoder(order="sorted").encode


def decode_plainly(line: bytes) -> Any:
    """The line's value, None if it is blank, or `InvalidLine`. This defines what `decode_lines` must give."""
    try:
        text = line.decode().strip()
        return _loads(text) if text else None
    except UnicodeDecodeError:
        return InvalidLine("not UTF-8", line.strip())
    except ValueError:
        return InvalidLine("not JSON", line.strip())
    except RecursionError:
        return InvalidLine("nested too deeply", line.strip())


def decode_lines(lines: Sequence[bytes]) -> list[Any]:
    values: list[Any] = []
    remaining = map(_decode, lines)
    while True:
        try:
            values.extend(remaining)  # it keeps what came before an error, and goes on after it
            return values
        except (ValueError, RecursionError, msgspec.DecodeError):
            values.append(decode_plainly(lines[len(values)]))


def column_of_values(values: Sequence[Any]) -> Column:
    try:
        return b"".join(map(xxh3_64_digest, map(_pack, values)))
    except (UnicodeError, OverflowError, RecursionError):
        return b"".join(xxh3_64_digest(_packed(value)) for value in values)


def _packed(value: Any) -> bytes:
    try:
        return _pack(value)
    except (UnicodeError, OverflowError, RecursionError):  # half an emoji, a huge integer or a deep nest
        pieces, waiting = [], [value]
    while waiting:
        item = waiting.pop()
        pieces.append(f"{type(item).__name__} {len(item)}" if isinstance(item, dict | list) else ascii(item))
        if isinstance(item, dict):
            waiting += [part for key in sorted(item) for part in (key, item[key])]
        elif isinstance(item, list):
            waiting += item
    return "\n".join(pieces).encode()
