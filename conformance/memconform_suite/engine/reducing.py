"""Taking parts out of something that fails, for as long as it still fails."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, TypeVar

from memconform_suite.cases import Case

Value = TypeVar("Value")


def smaller_cases(case: Any) -> Iterable[Any]:
    return case.smaller() if isinstance(case, Case) else ()


def has_parts(case: Any) -> bool:
    return any(True for _ in smaller_cases(case))


def reduce(
    value: Value,
    smaller: Callable[[Value], Iterable[Value]],
    still_fails: Callable[[Value], bool],
    must_stop: Callable[[], bool],
) -> tuple[Value, bool]:
    """The smallest failing value that was found, and whether all of its smaller values pass.

    After a success it goes on from the same position, since starting again each time would be quadratic.
    """
    start = 0
    while True:
        for place, candidate in enumerate(islice(smaller(value), start, None), start):
            if must_stop():
                return value, False
            if still_fails(candidate):
                value, start = candidate, place
                break
        else:
            if start == 0:
                return value, True
            start = 0
