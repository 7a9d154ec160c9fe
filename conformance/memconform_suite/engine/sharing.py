"""Trying several fixed cases on one instance of the adapter."""

from collections.abc import Callable, Iterator
from itertools import groupby, islice
from typing import Any

from memconform_suite.rule import Check, Enumerated

PassesTogether = Callable[[Check, list[Any]], bool]

_AT_ONCE = 12


def groups_of(source: Enumerated) -> Iterator[list[Any]]:
    """The source's cases in their order. One that shares no instance is a group of its own."""
    for shares, cases in groupby(source.cases(), lambda case: source.together and source.can_share(case)):
        while group := list(islice(cases, _AT_ONCE if shares else 1)):
            yield group
