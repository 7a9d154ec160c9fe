"""Choosing among values that are made anew for each case."""

from collections.abc import Sequence
from functools import cache
from typing import TypeVar

from hypothesis import strategies as st

Option = TypeVar("Option")


def choose(draw: st.DrawFn, options: Sequence[Option]) -> Option:
    """As `draw(st.sampled_from(options))`, where making the strategy costs several times the draw."""
    return options[draw(_places(len(options)))]


@cache
def _places(count: int) -> st.SearchStrategy[int]:
    return st.sampled_from(tuple(range(count)))
