"""How a rule states what it expects."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from memconform_suite.failures import RuleFailure, WrongAnswer


class Described(str):
    """An expectation in words, which reports print without quotes."""


def expect(actual: Any, *, equals: Any, about: str) -> None:
    if actual != equals:
        raise WrongAnswer(about, equals, actual)


def expect_that(holds: object, *, about: str, expected: str, actual: Any) -> None:
    """For an expectation that is no single value; `expected` says it in words."""
    if not holds:
        raise WrongAnswer(about, Described(expected), actual)


@contextmanager
def because(cause: str) -> Iterator[None]:
    """A failure in this block shows `cause` in place of the rule's usual cause."""
    try:
        yield
    except RuleFailure as failure:
        failure.cause = cause
        raise
