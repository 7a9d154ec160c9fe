"""Holding a copy of a transcript to the audited one, line for line. A line is its JSON value."""

from collections.abc import Iterator

import numpy as np

from memconform.base.text import counted
from memconform.imports.order import disorder_of, displacements
from memconform.imports.pairing import Keys, Numbers, Pairs, keys_in, runs_in
from memconform.imports.result import Fault
from memconform.source_audit.reading.digests import Column


def line_faults(source: str, audited: Column, copied: Column) -> Iterator[Fault]:
    """Lines are numbered from 1, without the blank ones."""
    wanted, offered = keys_in(audited), keys_in(copied)
    pairs = Pairs(len(wanted), np.arange(len(offered)))
    # Equal lines are common, so those before the first difference and after the last keep their places.
    head = _common_start(wanted, offered)
    tail = _common_start(wanted[head:][::-1], offered[head:][::-1])
    pairs.partners[:head] = np.arange(head)
    pairs.partners[len(wanted) - tail :] = np.arange(len(offered) - tail, len(offered))
    pairs.left = np.arange(head, len(offered) - tail)
    pairs.pair(wanted, offered)
    same, absent = pairs.present, pairs.absent
    by_place = same[np.argsort(pairs.partners[same])]
    # A line has changed if the copy has another in its place, that is, after the same line.
    pairs.pair(_before(same, same, len(wanted)), _before(pairs.partners[by_place], by_place, len(offered)))
    sizes = f"the transcript has {counted(len(wanted), 'line')}, and the copy {len(offered):,}"
    kinds = [
        ("absent_line", pairs.absent, sizes),
        ("changed_line", np.setdiff1d(absent, pairs.absent), "the copy has other JSON in its place"),
        ("inserted_line", pairs.left, f"this is its number in the copy; {sizes}"),
    ]
    for kind, numbers, detail in kinds:
        yield from (
            Fault(kind, source, detail, count=count, line=first + 1) for first, count in runs_in(numbers)
        )
    if found := disorder_of(wanted, by_place):
        for number, before in displacements(found):
            place = "first" if before is None else f"after line {before + 1}"
            yield Fault(
                "line_out_of_order", source, f"{found.cause.phrase}: it comes {place}", line=number + 1
            )


def _common_start(one: Keys, other: Keys) -> int:
    size = min(len(one), len(other))
    return int(np.append(one[:size] != other[:size], True).argmax())


def _before(places: Numbers, numbers: Numbers, size: int) -> Keys:
    """For each of `size` lines, the number from 1 of the last one before it that is at one of `places`."""
    return np.append(0, numbers + 1)[np.searchsorted(places, np.arange(size))].astype(np.uint64)
