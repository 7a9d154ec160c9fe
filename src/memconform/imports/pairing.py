"""Pairing what the record has with what an import has, by keys that are arrays of digests."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from memconform.source_audit.reading.digests import Column

Keys: TypeAlias = NDArray[np.uint64]
Numbers: TypeAlias = NDArray[np.intp]

_ODD = np.uint64(0x9E3779B97F4A7C15)


def keys_in(column: Column) -> Keys:
    return np.frombuffer(column, np.uint64)


def combined(columns: Iterable[Keys]) -> Keys:
    keys, *others = columns
    for column in others:
        keys = (keys ^ (keys >> np.uint64(29))) * _ODD + column
    return keys


class Pairs:
    """Each call of `pair` takes those that the calls before it left."""

    def __init__(self, wanted: int, offered: Numbers) -> None:
        self.partners: Numbers = np.full(wanted, -1)  # for each wanted item, the offered one, or -1
        self.left = offered  # of equal items, the first here is paired with the first wanted

    @property
    def absent(self) -> Numbers:
        return np.flatnonzero(self.partners < 0)

    @property
    def present(self) -> Numbers:
        return np.flatnonzero(self.partners >= 0)

    def pair(self, wanted: Keys, offered: Keys, among: NDArray[np.bool_] | bool = True) -> None:
        """`among` says which of the wanted items these keys can tell."""
        absent = np.flatnonzero((self.partners < 0) & among)
        absent = absent[np.argsort(wanted[absent], kind="stable")]
        by_key = np.argsort(offered[self.left], kind="stable")
        wanted, offered = wanted[absent], offered[self.left[by_key]]
        nth = np.arange(len(offered)) - np.searchsorted(offered, offered)
        at = np.searchsorted(wanted, offered) + nth
        is_paired = at < np.searchsorted(wanted, offered, "right")
        self.partners[absent[at[is_paired]]] = self.left[by_key[is_paired]]
        self.left = np.delete(self.left, by_key[is_paired])


def runs_in(numbers: Numbers) -> list[tuple[int, int]]:
    """The first of each run of consecutive numbers, and the run's length."""
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) != 1) + 1) if len(numbers) else []
    return [(int(run[0]), len(run)) for run in runs]
