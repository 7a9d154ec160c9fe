"""Aligning preview rows to entries, and naming the entries that have no row.

Rows align in order: by uuid, or by content where a row has no uuid.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import indexOf
from typing import Any, TypeAlias

from msgspec import Struct

from memconform.source_audit.deciding.subsequence import Pairs, longest_common
from memconform.source_audit.reading.digests import ABSENT

Item: TypeAlias = tuple[int, int]  # the digests of a uuid, and of a text as the preview holds it


class Alignment(Struct, frozen=True):
    entries: Sequence[int]  # those that have a row, ascending
    diverged: Sequence[int] = ()  # those of them whose row has another text
    doubled: int = 0  # rows that are surplus copies of others


def align(
    rows: list[Item], uuids: Sequence[int], texts: Sequence[int], *, newest_of: int | None = None
) -> Alignment:
    """Align as many rows as possible. Of equally long alignments, prefer one with no diverged row.

    Where repeats leave a choice, rows take the earliest entries, as the collector's first pass did.
    Rows of a trimmed list instead take the latest among the first `newest_of`, which it had read.
    """
    if newest_of is not None:
        newest_first = zip(uuids[:newest_of][::-1], texts[:newest_of][::-1], strict=True)
        if found := _embedded(rows[::-1], newest_first):
            return Alignment([newest_of - 1 - at for at in reversed(found)])
    if (found := _embedded(rows, zip(uuids, texts, strict=True))) is not None:
        return Alignment(found)
    pairs = _most_pairs(rows, uuids, texts, same_text=False)
    diverged = [at for row, at in pairs if rows[row][1] != texts[at]]
    if diverged and len(faithful := _most_pairs(rows, uuids, texts, same_text=True)) == len(pairs):
        pairs, diverged = faithful, []
    return Alignment([at for _, at in pairs], diverged)


def _embedded(rows: list[Item], entries: Iterator[Item]) -> list[int] | None:
    """Where the rows are, if every one is an entry exactly, as in any intact session."""
    at = -1
    try:
        return [at := at + 1 + indexOf(entries, row) for row in rows]  # each search goes on from the last
    except ValueError:
        return None


def _most_pairs(rows: list[Item], uuids: Sequence[int], texts: Sequence[int], *, same_text: bool) -> Pairs:
    def by_uuid(uuid: int, text: int) -> object:
        return (uuid, text) if same_text else uuid

    return longest_common(
        [((ABSENT, text) if uuid == ABSENT else by_uuid(uuid, text),) for uuid, text in rows],
        (((ABSENT, text), by_uuid(uuid, text)) for uuid, text in zip(uuids, texts, strict=True)),
    )


UNPLACED = "unplaced"
TRIMMED_HEAD = "trimmed_head"
UNCOLLECTED_TAIL = "uncollected_tail"
OFFSET_GAP = "incremental_offset_gap"


def missing_ranges(
    aligned: Sequence[int], entries: int, *, at_cap: bool, collected_entries: int | None
) -> list[dict[str, Any]]:
    """The entries that the preview lacks, as inclusive, ascending ranges, each with its cause."""
    if aligned:
        after_last = aligned[-1] + 1
        # What the collector had read past without storing was dropped, not left for later.
        tail = max(after_last, collected_entries or 0)
        spans = [
            (0, aligned[0], TRIMMED_HEAD if at_cap else OFFSET_GAP),
            *[(before + 1, after, OFFSET_GAP) for before, after in pairwise(aligned) if after - before > 1],
            (after_last, tail, OFFSET_GAP),
            (tail, entries, UNCOLLECTED_TAIL),
        ]
    else:
        spans = [(0, entries, UNPLACED)]
    return [{"start": start, "end": stop - 1, "cause": cause} for start, stop, cause in spans if start < stop]
