"""Fields by which applications mark a row as not to be served."""

from collections.abc import Callable, Iterable
from typing import Any

from memconform.parity.learning.sampled import leaf

_GONE = frozenset(
    {"deleted", "removed", "archived", "retracted", "expired", "hidden", "inactive", "disabled", "draft"}
    | {"invalid", "invalidated", "superseded", "forgotten", "tombstone", "softdeleted", "trashed", "paused"}
)
_ENDS = frozenset({"expires", "expiry", "expiration", "expirationdate", "validuntil", "validto"})
_THERE = frozenset({"active", "enabled", "visible", "valid"})
_STATES = frozenset({"state", "status"})
_NO = frozenset({"false", "f", "no", "n", "0", "0.0"})


def mark_named(name: str, old_names: Iterable[str]) -> Callable[[Any], bool] | None:
    """For a new field such as `is_deleted`, `active` or `state`: whether a value hides its row."""
    if _is_an_end(name) and any(map(_is_an_end, old_names)):
        return None  # the old expiry is compared, and this may be a second spelling of it
    word = leaf(name).removeprefix("is")
    if word in _STATES:
        return lambda value: _spelled(value) in _GONE
    if word in _THERE:
        return lambda value: _spelled(value) in _NO
    if word.removesuffix("at") in _GONE or _is_an_end(name):
        return lambda value: value not in (None, "") and _spelled(value) not in _NO
    return None


def _is_an_end(name: str) -> bool:
    return leaf(name).removesuffix("at") in _ENDS


def _spelled(value: Any) -> str:
    return str(value).casefold()
