"""Keeping memory text out of reports and snapshots where it is a key, and so a part of a field's name."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from memconform.base.errors import InputError
from memconform.parity.mapping import Pins
from memconform.parity.side import Side
from memconform.parity.values import hashed_length
from memconform.parity.words import UNSPACED, hashed, is_sentence

_SIGN_OF_TEXT = re.compile(rf"[\s\0]|{UNSPACED.pattern}")
_SHORTEST_TEXT = 4


def split_name(name: str) -> tuple[str, str]:
    """The path, and the sentence in which it ends. A sentence may hold dots, so it runs to the end."""
    if sign := _SIGN_OF_TEXT.search(name):
        start = name.rfind(".", 0, sign.start()) + 1
        if is_sentence(text := name[start:]) or hashed_length(text):
            return name[:start], text
    return name, ""


def with_text_as(name: str, change: Callable[[str], str]) -> str:
    path, text = split_name(name)
    return path + change(text) if text else name


def map_keys(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(key): map_keys(item, change) for key, item in value.items()}
    return [map_keys(item, change) for item in value] if isinstance(value, list) else value


def is_column(name: str, side: Side) -> bool:
    """A heading such as `Date of last update` is at the top of every row, and no memory is."""
    return "." not in name and side.names[name] == len(side) > 1


class PrivateNames:
    """The sentences in the names of these sides' fields."""

    def __init__(self, sides: Iterable[Side]) -> None:
        self.texts = {
            text
            for side in sides
            for name in side.names
            if (text := split_name(name)[1]) and (hashed_length(text) or not is_column(name, side))
        }
        # Each row may have keys of its own, which is too many for a regular expression.
        self._lengths: dict[str, set[int]] = {}
        for text in self.texts:
            self._lengths.setdefault(text[:_SHORTEST_TEXT], set()).add(len(text))
        self.hidden = lru_cache(maxsize=1 << 12)(self._hidden)

    def _hidden(self, phrase: str) -> str:
        """The phrase, with a hash for each of them."""
        parts, done = [], 0
        for at in range(len(phrase) if self.texts else 0):
            lengths = self._lengths.get(phrase[at : at + _SHORTEST_TEXT], ()) if at >= done else ()
            found = (text for length in lengths if (text := phrase[at : at + length]) in self.texts)
            if longest := max(found, key=len, default=""):
                parts += [phrase[done:at], hashed(longest)]
                done = at + len(longest)
        return "".join([*parts, phrase[done:]])


def renamed_pins(pins: Pins, change: Callable[[str], str]) -> Pins:
    before, after = (replace(s, ignore=tuple(map(change, s.ignore))) for s in (pins.before, pins.after))
    fields = {change(old): change(new) for old, new in pins.fields.items()}
    return replace(pins, before=before, after=after, fields=fields)


def with_real_names(pins: Pins, sides: Iterable[Side]) -> Pins:
    """An answer or a saved mapping may name a field as reports show it."""
    names = {with_text_as(name, hashed): name for side in sides for name in side.names}
    return renamed_pins(pins, lambda name: names.get(name, name))


@contextmanager
def names_kept_from_errors(*sides: Side) -> Iterator[None]:
    """An error may list the fields that the rows have."""
    try:
        yield
    except InputError as error:
        error.args = (PrivateNames(side for side in sides if side.names).hidden(str(error)),)
        raise
