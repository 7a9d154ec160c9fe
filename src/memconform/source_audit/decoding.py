"""From the bytes of lines to their fields: msgspec where it agrees with `json.loads`, else `json.loads`."""

import json
from collections.abc import Iterable

import msgspec

from memconform.source_audit.entries import Line, line_from_json

# Numbers are never used, and Python refuses to convert very long integers.
_loads = json.JSONDecoder(parse_int=len).decode
_decode = msgspec.json.Decoder(Line).decode


def decode_plainly(line: bytes) -> Line | str:
    """The line's fields, or why it is unparsed. This defines what `decode_lines` must give."""
    try:
        text = line.decode().strip()
        return line_from_json(_loads(text) if text else None)
    except UnicodeDecodeError:
        return "not UTF-8"
    except ValueError:
        return "not JSON"
    except RecursionError:
        return "nested too deeply"


def decode_lines(lines: Iterable[bytes]) -> tuple[list[Line], list[tuple[int, str]]]:
    """The fields of the lines that parse, and the index of each other line with the reason."""
    parsed: list[Line] = []
    unparsed: list[tuple[int, str]] = []
    for line in lines:
        try:
            if not line.isascii():
                line.decode()  # msgspec does not check the UTF-8 of fields that it skips
            parsed.append(_decode(line))
        except (ValueError, RecursionError, msgspec.DecodeError):
            plain = decode_plainly(line)
            if isinstance(plain, str):
                unparsed.append((len(parsed) + len(unparsed), plain))
            else:
                parsed.append(plain)
    return parsed, unparsed
