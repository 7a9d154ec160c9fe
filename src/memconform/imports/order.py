"""Which order an import serves a source's entries in, where it says so. Parity's engine judges that order.

A position decides. Without one, the listing does, where people chose it. In a store's own listing a time can
only confirm, since the times in real transcripts often go backwards.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from memconform.imports.imported import ImportContents
from memconform.imports.matching import NONE, Matches
from memconform.imports.pairing import Keys, Numbers
from memconform.parity.conversations.order import SORTED_AS_TEXT, Disorder, Message, disorder

BY_RANK, BY_TIME, BY_LISTING = "order", "timestamp", "listing"

_NO_FIELD = "the rows are listed in no set order, and have no position; name one with --order-field"
_TIED = "some rows share a position, or have none that is a number or a time"
_BY_TIME_ALONE = (
    "the rows have only times, which repeat, are absent or go backwards, as a transcript's own may"
)


@dataclass(frozen=True)
class Order:
    by: str | None = None  # None if it was not compared, or there is nothing to compare
    disorder: Disorder | None = None
    unknown_because: str | None = None
    may_be_misread: bool = False  # it is right, unless the store sorts the field as text


def order_of(matches: Matches, imported: ImportContents) -> Order:
    numbers = matches.pairs.present
    if len(numbers) < 2:
        return Order()
    rows = matches.pairs.partners[numbers]
    keys, times = matches.keys("uuid", "text", *matches.details)[0], matches.wanted.get("timestamp")
    if imported.compares("order"):
        ranks = matches.rows.table["rank"][rows]
        has_rank = ~np.isnan(ranks)
        by_rank = np.argsort(ranks[has_rank], kind="stable")  # in a tie, as the record has them
        found = disorder_of(keys, numbers[has_rank][by_rank], times)
        if found and found.displaced:
            return Order(BY_RANK, found)
        if has_rank.all() and _ascends(ranks[by_rank]):
            return _as_text(Order(BY_RANK, found), matches, imported, keys, numbers[by_rank])
    if imported.lists_in_order:
        found = disorder_of(keys, numbers[np.argsort(rows)], times)
        if not imported.compares("order") or (found and found.displaced):
            return Order(BY_LISTING, found)
    if imported.compares("order"):
        return Order(unknown_because=_TIED)
    if not imported.compares("timestamp"):
        return Order(unknown_because=_NO_FIELD)
    served_times = matches.rows.table["timestamp"][rows]
    is_confirmed = NONE not in served_times and _ascends(served_times)
    if not is_confirmed:
        return Order(unknown_because=_BY_TIME_ALONE)
    return _as_text(Order(BY_TIME), matches, imported, keys, numbers)


def _as_text(right: Order, matches: Matches, imported: ImportContents, keys: Keys, served: Numbers) -> Order:
    """`served` is in order by the field's meaning. A store that holds it as text goes by its spelling."""
    if not imported.as_text:
        return right
    spellings, rows = matches.rows.spellings(), matches.pairs.partners.tolist()
    found = disorder_of(keys, np.array(sorted(served.tolist(), key=lambda number: spellings[rows[number]])))
    if not (found and found.displaced):
        return right
    if imported.as_text == "surely":
        return Order(right.by, found._replace(cause=SORTED_AS_TEXT))
    return replace(right, may_be_misread=True)


def disorder_of(keys: Keys, served: Numbers, times: Keys | None = None) -> Disorder | None:
    """`served` has indexes of `keys`. The usual case, all of them in turn, takes no memory."""
    if np.array_equal(served, np.arange(len(keys))):
        return None
    known = [None] * len(keys) if times is None else [None if time == NONE else int(time) for time in times]
    return disorder(list(map(Message, keys.tolist(), known)), keys[served].tolist())


def displacements(found: Disorder) -> list[tuple[int, int | None]]:
    """Each item that must move, with the one that it now follows."""
    follows = dict(zip(found.served, [None, *found.served], strict=False))
    return [(number, follows[number]) for number in found.displaced]


def _ascends(values: Keys | NDArray[np.float64]) -> bool:
    return bool(np.greater(values[1:], values[:-1]).all())
