"""Matching vector rows to the turns that they were made from."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from memconform.source_audit.reading.digests import ABSENT, column_of, digests_in
from memconform.source_audit.reading.legacy_rows import VectorRow
from memconform.source_audit.reading.transcript import Turns


def measure_vectors(rows: Sequence[VectorRow], turns: Turns) -> dict[str, Any]:
    """The `vectors` block of a classification, for rows in the order of `chunk_idx`."""
    texts = digests_in(column_of([row.text_preview for row in rows]))
    times = digests_in(column_of([row.timestamp if isinstance(row.timestamp, str) else "" for row in rows]))
    finder = _TurnFinder(turns, texts)
    taken, renumbered, orphans = set(), [], 0
    for row, text, time in zip(rows, texts, times, strict=True):
        if finder.matches(row.chunk_idx, text, time):
            taken.add(row.chunk_idx)
        elif (turn := finder.first_match(text, time)) is not None:
            taken.add(turn)
            renumbered.append({"chunk_idx": row.chunk_idx, "turn": turn})
        else:
            orphans += 1
    return {
        "vector_rows": len(rows),
        "renumbered": renumbered,
        "orphans": orphans,
        "turns_without_vector": len(turns) - len(taken),
    }


class _TurnFinder:
    def __init__(self, turns: Turns, sought: Sequence[int]) -> None:
        self._sought = sought
        self._times = digests_in(turns.timestamps)
        self._cut = digests_in(turns.cut_texts)
        self._uncut = digests_in(turns.uncut_texts)

    def matches(self, turn: int, text: int, time: int) -> bool:
        return (
            0 <= turn < len(self._times)
            and text in (self._cut[turn], self._uncut[turn])
            and (time == ABSENT or self._times[turn] in (time, ABSENT))
        )

    def first_match(self, text: int, time: int) -> int | None:
        first = self._first
        if time == ABSENT:
            return first.get((text, None))
        return min((first[key] for key in ((text, time), (text, ABSENT)) if key in first), default=None)

    @cached_property
    def _first(self) -> dict[tuple[int, int | None], int]:
        """The first turn for each sought text and a time, None being any time."""
        first: dict[tuple[int, int | None], int] = {}
        sought = set(self._sought)
        for turn, (cut, uncut, time) in enumerate(zip(self._cut, self._uncut, self._times, strict=True)):
            for text in sought.intersection((cut, uncut)):
                first.setdefault((text, time), turn)
                first.setdefault((text, None), turn)
        return first
