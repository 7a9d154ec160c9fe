"""How a rule states what it expects."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec

from memconform_suite.failures import RuleFailure, WrongAnswer

Arguments = ParamSpec("Arguments")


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


@contextmanager
def aside(is_so: Callable[..., object] = lambda: True, *arguments: object) -> Iterator[None]:
    """A failure in this block still fails the rule, but another rule probably names the defect better.

    `is_so(*arguments)` is asked only after a failure.
    """
    try:
        yield
    except RuleFailure as failure:
        failure.is_aside = failure.is_aside or bool(is_so(*arguments))
        raise


def fails(
    expectation: Callable[Arguments, object], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> bool:
    try:
        expectation(*args, **kwargs)
    except WrongAnswer:
        return True
    return False
