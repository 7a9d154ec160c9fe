"""What may be said of a preview beside its raw transcript.

The simulator knows one best alignment. An adapter may have found another, which is then verified.
"""

from collections.abc import Collection
from itertools import accumulate, groupby
from typing import NamedTuple

from memconform_suite.answers import MissingRange
from memconform_suite.audit_model.sighting import AuditRow, Sighting
from memconform_suite.legacy.transcript import Entry

GAP = "incremental_offset_gap"


class Alignment(NamedTuple):
    present: frozenset[int]  # entry indexes
    capped: int
    diverged: int


def true_alignment(sighting: Sighting) -> Alignment:
    entry_lines = [number for number, line in enumerate(sighting.raw or ()) if line.entry]
    previewed = set(sighting.previewed)
    alignment = _aligned(sighting, {index for index, number in enumerate(entry_lines) if number in previewed})
    assert alignment, "the case contradicts itself: its preview does not hold its previewed lines"
    return alignment


def alignment_behind(sighting: Sighting, claimed: object) -> Alignment:
    """The best alignment that leaves out just the claimed ranges, or the true one if none does."""
    truth = true_alignment(sighting)
    if not isinstance(claimed, list):
        return truth
    count = len(sighting.entries)
    absent = {n for gap in claimed for n in range(max(gap["start"], 0), min(gap["end"] + 1, count))}
    present = set(range(count)) - absent
    return (len(present) == len(truth.present) and _aligned(sighting, present)) or truth


def missing_ranges(sighting: Sighting, alignment: Alignment, *, newline_counts: bool) -> list[MissingRange]:
    """`newline_counts` settles the open point of whether a line's ending is part of it."""
    causes = _causes(sighting, alignment.present, newline_counts)
    ranges: list[MissingRange] = []
    for cause, run in groupby(range(len(causes)), key=causes.__getitem__):
        if cause:
            indexes = list(run)
            ranges.append({"start": indexes[0], "end": indexes[-1], "cause": cause})
    return ranges


def _causes(sighting: Sighting, present: Collection[int], newline_counts: bool) -> list[str | None]:
    lines = sighting.raw or ()
    ends = [
        end if newline_counts else end - line.text.endswith("\n")
        for line, end in zip(lines, accumulate(len(line.data) for line in lines), strict=True)
        if line.entry
    ]
    if not present:
        return ["unplaced"] * len(ends)
    first, last = min(present), max(present)
    is_full = len(sighting.preview) >= sighting.limits.preview_entries

    def cause(index: int) -> str | None:
        if index in present:
            return None
        if index < first and is_full:
            return "trimmed_head"
        if index > last and (sighting.collected_bytes is None or ends[index] > sighting.collected_bytes):
            return "uncollected_tail"
        return GAP

    return [cause(index) for index in range(len(ends))]


def _aligned(sighting: Sighting, present: Collection[int]) -> Alignment | None:
    # Wherever an entry could take either of two rows, generators make the rows equal.
    cap, entries, rows = sighting.limits.preview_chars, sighting.entries, iter(sighting.preview)
    capped = diverged = 0
    for entry in (entries[index] for index in sorted(present)):
        row = next((row for row in rows if _stands_for(row, entry, cap)), None)
        if row is None:
            return None
        if row["content"] != entry.text[:cap]:
            diverged += 1
        elif len(entry.text) > cap:
            capped += 1
    return Alignment(frozenset(present), capped, diverged)


def _stands_for(row: AuditRow, entry: Entry, cap: int) -> bool:
    return bool(row["uuid"] == entry.uuid if row["uuid"] else row["content"] == entry.text[:cap])
