"""Which result now answers which recorded one. Results may be on disk, so only numbers are held."""

import json
from collections.abc import Callable, Hashable, Iterator, Sequence
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_intdigest

from memconform.baselines.stored import Result

NONE = -1

Places = NDArray[np.intp]


def partners(recorded: Sequence[Result], now: Sequence[Result], key: str) -> Places:
    """For each recorded result, the place of its partner in `now`, or `NONE`.

    By name and scope, then by name alone, since tenants may share an id. Namesakes pair in their order.
    """

    def name_and_scope(result: Result) -> int:
        return xxh3_128_intdigest(json.dumps([result[key], result.get("scope")]).encode())

    found = np.full(len(recorded), NONE)
    for identity in (name_and_scope, itemgetter(key)):
        first: dict[Hashable, int] = {}
        following = np.full(len(now), NONE)
        for place, name in _named(now, unpaired(found, now)[::-1], identity):
            following[place], first[name] = first.get(name, NONE), place
        for place, name in _named(recorded, np.flatnonzero(found == NONE), identity):
            if (partner := first.get(name, NONE)) != NONE:
                found[place], first[name] = partner, following[partner]
    return found


def unpaired(partners: Places, now: Sequence[Result]) -> Places:
    return np.delete(np.arange(len(now)), partners[partners != NONE])


def _named(
    results: Sequence[Result], places: Places, identity: Callable[[Result], Hashable]
) -> Iterator[tuple[int, Hashable]]:
    return ((place, identity(results[place])) for place in map(int, places))
