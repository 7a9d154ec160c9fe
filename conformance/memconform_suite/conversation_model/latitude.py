"""Where the contract leaves a conversation store a choice."""

import json
import re
import sys
from collections.abc import Iterator
from typing import Any, Final

from memconform_suite.answers import Message, Scope
from memconform_suite.traits import Traits

MAX_MESSAGE: Final = 100_000  # bytes of JSON
MAX_NESTING: Final = 8
_MAX_NAME, _MAX_LEVELS = 64, 8

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def may_refuse_scope(scope: Scope, traits: Traits) -> bool:
    return len(scope) > _MAX_LEVELS or any(
        _UNSTORABLE.search(name) or len(name.encode()) > _MAX_NAME or set(name) & set(traits.refuses)
        for level in scope
        for name in level
    )


def may_refuse_message(message: Message) -> bool:
    content = message.get("content")
    if not message or (isinstance(content, str) and not content.strip()):
        return True
    if any(not isinstance(message.get(key, ""), str) for key in ("role", "type")):
        return True
    # With escapes and spaces, as no usual encoder spells it longer.
    return len(json.dumps(message)) > MAX_MESSAGE or any(_is_odd(*part) for part in _parts(message))


def has_long_integer(message: Message) -> bool:
    """One that a double cannot hold, and so many readers of JSON cannot."""
    return any(isinstance(value, int) and abs(value) >= 2**53 for value, _ in _parts(message))


def _is_odd(value: Any, depth: int) -> bool:
    if isinstance(value, dict | list):
        return depth > MAX_NESTING or (isinstance(value, dict) and "" in value)
    if isinstance(value, str):
        return bool(_UNSTORABLE.search(value))
    return isinstance(value, int) and not -(2**63) <= value < 2**63


def _parts(value: Any, depth: int = 1) -> Iterator[tuple[Any, int]]:
    """Each key and value, with its level of nesting."""
    yield value, depth
    if isinstance(value, dict | list):
        for part in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _parts(part, depth + 1)


def is_same(sent: Any, served: Any) -> bool:
    """As JSON values: `true` is not 1, but 1 is 1.0, and a float may come back spelled as an integer."""
    if isinstance(sent, dict) and isinstance(served, dict):
        return sent.keys() == served.keys() and all(is_same(sent[key], served[key]) for key in sent)
    if isinstance(sent, list) and isinstance(served, list):
        return len(sent) == len(served) and all(map(is_same, sent, served))
    if type(sent) is float and type(served) is int and abs(served) <= sys.float_info.max:
        served = float(served)
    return isinstance(sent, bool) == isinstance(served, bool) and bool(sent == served)
