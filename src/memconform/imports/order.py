"""Whether a source's entries are in order, where the import says what its order is.

A position decides. Without one, the listing does, where people chose it. In a store's own listing a time can
only confirm, since the times in real transcripts often go backwards.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import isnan
from operator import attrgetter, itemgetter

from memconform.imports.imported import ImportedRow
from memconform.imports.matching import Matches

BY_RANK, BY_TIME, BY_LISTING = "order", "time", "listing"

_NO_FIELD = "the rows are listed in no set order, and have no position; name one with --order-field"
_TIED = "some rows share a position, or have none that is a number or a time"
_BY_TIME_ALONE = (
    "the rows have only times, which repeat, are absent or go backwards, as a transcript's own may"
)


@dataclass(frozen=True)
class Order:
    by: str | None = None  # None if it was not compared, or there is nothing to compare
    displaced: Sequence[tuple[int, int | None]] = ()  # an entry, and the one that it follows in the import
    unknown_because: str | None = None


def order_of(matches: Matches, *, has_ranks: bool, lists_in_order: bool) -> Order:
    listed = [number for number in matches.whole if number not in matches.unplaceable]
    if len(listed) < 2:
        return Order()
    ranked, is_total = _sorted_by(attrgetter("rank"), listed, matches) if has_ranks else ([], False)
    if is_total or not _ascends(ranked):
        return Order(BY_RANK, _displaced(ranked))
    if lists_in_order:
        return Order(BY_LISTING, _displaced(listed))
    if has_ranks:
        return Order(unknown_because=_TIED)
    timed, is_total = _sorted_by(attrgetter("time"), listed, matches)
    if is_total and _ascends(timed):
        return Order(BY_TIME)
    return Order(unknown_because=_BY_TIME_ALONE if timed else _NO_FIELD)


def _sorted_by(
    value_of: Callable[[ImportedRow], float], listed: list[int], matches: Matches
) -> tuple[list[int], bool]:
    """The entries that have a value, by that value, and whether it alone gave each entry its place."""
    values = ((value_of(matches.rows.at(matches.whole[number])), number) for number in listed)
    valued = sorted((pair for pair in values if not isnan(pair[0])), key=itemgetter(0))
    unused: dict[int, Iterator[int]] = {}
    for at, (value, number) in enumerate(valued):
        if repeats := matches.repeats.get(number):  # the earliest row is the earliest repeat
            valued[at] = value, next(unused.setdefault(repeats[0], iter(repeats)))
    valued.sort()
    is_total = len(valued) == len(listed) and _ascends([value for value, _ in valued])
    if len(valued) < len(listed):  # a row without a value may have been any of the repeats
        valued = [pair for pair in valued if pair[1] not in matches.repeats]
    return [number for _, number in valued], is_total


def _ascends(values: Sequence[float]) -> bool:
    return all(before < after for before, after in pairwise(values))


def _displaced(numbers: list[int]) -> list[tuple[int, int | None]]:
    """The fewest entries that must move: all but a longest ascending run."""
    if _ascends(numbers):
        return []
    ends: list[int] = []
    lengths = []
    for number in numbers:
        length = bisect_left(ends, number)
        ends[length : length + 1] = [number]
        lengths.append(length)
    wanted, displaced = len(ends) - 1, []
    for at in reversed(range(len(numbers))):
        if lengths[at] == wanted:
            wanted -= 1
        else:
            displaced.append((numbers[at], numbers[at - 1] if at else None))
    return sorted(displaced, key=itemgetter(0))
