"""The entries that the preview lacks, and why it lacks them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

UNPLACED = "unplaced"
TRIMMED_HEAD = "trimmed_head"
UNCOLLECTED_TAIL = "uncollected_tail"
OFFSET_GAP = "incremental_offset_gap"


def missing_ranges(
    aligned: Sequence[int], entries: int, *, at_cap: bool, collected_entries: int | None
) -> list[dict[str, Any]]:
    """Inclusive, ascending ranges, each as long as its cause allows."""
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
