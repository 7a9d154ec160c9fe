"""What the readers of conversation stores share in spelling a message or a state as a row."""

import json
from collections.abc import Iterable
from typing import Any

import msgspec

from memconform.stores.values import as_json

# Where the frameworks keep a message's text, its parts, or what a tool got and gave.
PLACES = ("content", "parts", "text", "output", "arguments")
_decode = msgspec.json.Decoder().decode


def parsed(text: Any) -> Any:
    """As the frameworks parse a cell, with `json.loads`. Raises `ValueError` where that fails."""
    if not isinstance(text, str | bytes):
        raise ValueError("no text")
    try:
        return _decode(text)
    except (ValueError, msgspec.DecodeError):  # NaN, or a lone surrogate
        return as_json(json.loads(text))


def split_text(message: Any) -> tuple[str | None, Any]:
    """A message's first text, and a copy with `true` in its place, so that each is compared once.

    A place may hold a text or a list. SQL compares a field only if it is text in all rows or in none.
    """
    if type(message) is str:
        return message, True
    if type(message) is dict:
        places: Iterable[Any] = filter(message.__contains__, PLACES)
    else:
        places = range(len(message) if type(message) is list else 0)
    for place in places:
        text, rest = split_text(message[place])
        if text is not None:
            copy = message.copy()
            copy[place] = rest
            return text, copy
    return None, message


def text_marks(message: str) -> tuple[tuple[str, bool], ...]:
    """The fields in which `split_text` may leave its `true`, as a layout's defaults."""
    return tuple((f"{message}.{place}", True) for place in PLACES)


def with_empties_shown(state: Any) -> Any:
    """Parity takes a null or an empty object for no key. To a program that resumes, the three differ."""
    if type(state) is not dict:
        return state
    return {
        key: {"__empty__": json.dumps(value)} if value is None or value == {} else with_empties_shown(value)
        for key, value in state.items()
    }
