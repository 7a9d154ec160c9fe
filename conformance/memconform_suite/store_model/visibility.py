"""What a query sees, under each of the four models that stores have.

A scope is a sequence of levels. Levels are compared exactly: a string prefix, a wildcard or a folded case is
a fault, never a model.
"""

from collections.abc import Sequence
from typing import Final, get_args

from memconform_suite.contract import Visibility

__all__ = ["VISIBILITIES", "WHAT_IS_SEEN", "Visibility", "is_at_or_under", "sees"]

VISIBILITIES: Final[tuple[Visibility, ...]] = get_args(Visibility)
WHAT_IS_SEEN: Final[dict[Visibility, str]] = {
    "ancestors": "its own scope and those above it",
    "descendants": "its own scope and those below it",
    "tags": "every scope that has all of its levels",
    "exact": "its own scope only",
}


def sees(visibility: Visibility, query: Sequence[object], stored_at: Sequence[object]) -> bool:
    """Whether a query is served a record. Both scopes spell a level alike: as a list, or as a tuple."""
    match visibility:
        case "ancestors":
            return _leads(stored_at, query)
        case "descendants":
            return _leads(query, stored_at)
        case "tags":
            return all(level in stored_at for level in query)
        case "exact":
            return tuple(query) == tuple(stored_at)


def is_at_or_under(visibility: Visibility, scope: Sequence[object], stored_at: Sequence[object]) -> bool:
    """Whether forgetting the scope must remove a record."""
    return sees("descendants" if visibility == "ancestors" else visibility, scope, stored_at)


def _leads(first: Sequence[object], second: Sequence[object]) -> bool:
    return tuple(first) == tuple(second[: len(first)])
