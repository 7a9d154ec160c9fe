"""Fields by which applications mark a row as not to be served."""

from collections.abc import Callable
from typing import Any

from memconform.parity.learning.named import leaf

_GONE = frozenset(
    {"deleted", "removed", "archived", "retracted", "expired", "hidden", "inactive", "disabled", "draft"}
    | {"invalid", "invalidated", "superseded", "forgotten", "tombstone", "softdeleted", "trashed", "paused"}
)
_ENDS = frozenset({"expires", "expiry", "expiration", "expirationdate", "validuntil", "validto"})
_THERE = frozenset({"active", "enabled", "visible", "valid"})
_STATES = frozenset({"state", "status"})
_NO = frozenset({"false", "f", "no", "n", "0", "0.0"})


def mark_named(name: str) -> Callable[[Any], bool] | None:
    """For a field such as `is_deleted`, `deleted_at`, `active` or `state`: whether a value hides its row."""
    word = leaf(name).removeprefix("is")
    if word in _STATES:
        return lambda value: _spelled(value) in _GONE
    if word in _THERE:
        return lambda value: _spelled(value) in _NO
    if word.removesuffix("at") in _GONE | _ENDS:
        return lambda value: value not in (None, "") and _spelled(value) not in _NO
    return None


def _spelled(value: Any) -> str:
    return str(value).casefold()
