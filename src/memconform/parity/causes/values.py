"""What happened to a text or to a field's value."""

import html
import json
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from memconform.base.text import counted
from memconform.parity.causes import Cause
from memconform.parity.mapping import FieldPair
from memconform.parity.values import DAY, MICROSECONDS, MINUTE, Instant, hashed_length

_WIDEST_ZONE_GAP = 26 * 60 * MINUTE


def text_cause(
    old: Any, new: Any, hasher: Callable[[str], str], what: str = "the text", longest: int = 0
) -> Cause:
    """`longest` is the length of the longest text after, if that is known."""
    if new in (None, ""):
        return Cause("dropped", f"{what} is {'gone' if new is None else 'empty'}")
    if isinstance(old, str) and isinstance(new, str) and (found := _damage(old, new, hasher, longest)):
        return Cause(found[0], f"{what} is {found[1]}")
    return Cause("changed", f"{what} differs")


def field_cause(pair: FieldPair, old: Any, new: Any) -> Cause:
    """Name the cause of two values that do not agree."""
    meaning, what = pair.comparer.meaning, f"`{pair.name}`"
    was, now = meaning(pair.value(old)), meaning(pair.value(new))
    if now is None and was is not None:
        is_expiry = pair.is_expiry
        return (
            Cause("expiry-lost", f"the expiry {what} is lost")
            if is_expiry
            else Cause("dropped", f"{what} is dropped")
        )
    if pair.hides:
        return Cause("marked", f"{what} is new, and marks the row as deleted, inactive or expiring")
    if was is None:
        return Cause("added", f"{what} had no value, and now has one")
    if (
        pair.comparer.is_typed
        and was == now
        and type(old) is not type(new)
        and bool not in (type(old), type(new))
    ):
        return type_cause(pair.name, old, new)
    if isinstance(was, Instant) and isinstance(now, Instant):
        gap = now.microseconds - was.microseconds
        return (
            _time_cause(gap, now, what)
            if gap
            else Cause("retyped", f"{what} has another unit than in other rows")
        )
    if _is_number(old) and _is_number(new):
        is_rounded = new == old // 1 or any(
            pair.comparer.same(round(old, digits), new) for digits in range(8)
        )
        return Cause("rounded", f"{what} is rounded") if is_rounded else Cause("changed", f"{what} differs")
    if isinstance(new, str) != isinstance(old, str) and _is_retyped(old, new, pair):
        return type_cause(pair.name, old, new)
    return text_cause(old, new, pair.comparer.hasher, what)


def type_cause(name: str, old: Any, new: Any) -> Cause:
    """Name the cause of one value that has two types."""
    if isinstance(old, str) != isinstance(new, str):
        return Cause(
            "retyped", f"`{name}` {'is now' if isinstance(new, str) else 'is no longer'} stored as text"
        )
    return Cause("retyped", f"`{name}` is now stored as {'a float' if type(new) is float else 'an integer'}")


def _damage(old: str, new: str, hasher: Callable[[str], str], longest: int) -> tuple[str, str] | None:
    for encoding, name in (("latin-1", "Latin-1"), ("cp1252", "Windows-1252")):
        with suppress(UnicodeError):
            if hasher(new.encode(encoding).decode()) == hasher(old):
                return "re-encoded", f"UTF-8 decoded as {name}"
    if hasher(html.unescape(new)) == hasher(old):
        return "re-encoded", "escaped for HTML"
    if any(hasher(unicodedata.normalize(form, new)) == hasher(old) for form in ("NFC", "NFD")):
        return "respelled", "in another Unicode normal form"
    if (length := hashed_length(old)) is not None:  # of a snapshot's text, only a common limit shows a cut
        return ("cut", f"cut at {counted(len(new), 'character')}") if length > len(new) == longest else None
    kept = new.removesuffix("...").removesuffix("…").rstrip("\ufffd") or new
    if not old.isascii() and _ascii_of(old) == _ascii_of(new) != b"":
        return "re-encoded", "damaged where it is not ASCII"
    if old.strip() != new and old.startswith(kept):
        is_whole_lines = old[len(kept) :].startswith("\n")
        return (
            ("changed", "without its last lines")
            if is_whole_lines
            else ("cut", f"cut at {counted(len(new), 'character')}")
        )
    if new == json.dumps(old)[1:-1]:
        return "re-encoded", "escaped twice for JSON"
    if old.split() == new.split():
        return "respelled", "spaced differently"
    return ("respelled", "in another case") if old.casefold() == new.casefold() else None


def _ascii_of(text: str) -> bytes:
    return text.encode("ascii", "ignore").replace(b"?", b"")


def _time_cause(gap: int, now: Instant, what: str) -> Cause:
    if gap % (15 * MINUTE) == 0 and abs(gap) <= _WIDEST_ZONE_GAP and now.microseconds % DAY:
        hours, minutes = divmod(abs(gap) // MINUTE, 60)
        return Cause("time-shifted", f"{what} is shifted by {'-' * (gap < 0)}{hours}:{minutes:02}")
    for unit, name in ((1000, "millisecond"), (MICROSECONDS, "second"), (DAY, "day")):
        if abs(gap) < unit and now.microseconds % unit == 0:
            return Cause("rounded", f"{what} is rounded to the {name}")
    return (
        Cause("time-reset", f"{what} is reset to a later time")
        if gap > 0
        else Cause("changed", f"{what} differs")
    )


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300


def _is_retyped(old: Any, new: Any, pair: FieldPair) -> bool:
    text, other = (new, old) if isinstance(new, str) else (old, new)
    with suppress(ValueError, RecursionError):
        return text == str(other) or pair.comparer.same(json.loads(text), other)
    return False
