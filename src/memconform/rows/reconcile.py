"""Admitting rows, and accounting for every one."""

from collections import Counter
from collections.abc import Iterable

from memconform.admission import UNIDENTIFIED, admit_legacy_entries
from memconform.compat import entry_field
from memconform.record import MemoryRecord
from memconform.stores.row import Row
from memconform.stores.source import Located


def row_id(row: Row) -> str:
    id = entry_field(row.entry, "id")
    return UNIDENTIFIED if id in (None, "") else str(id)


def located(row: Row, reason: str) -> Located:
    return Located(row_id(row), reason, row.source, row.line)


def admit_row(row: Row) -> MemoryRecord | Located:
    """The row's record by the strict reference, or its exclusion."""
    if row.flaw:
        return located(row, row.flaw)
    records, excluded = admit_legacy_entries([row.entry], strict=True)
    return records[0] if records else located(row, excluded[0].reason)


def by_reason(items: Iterable[Located], places: int = 5) -> list[tuple[str, int, list[Located]]]:
    """Each reason with its count and its first items, the commonest first."""
    counts, first = Counter[str](), dict[str, list[Located]]()
    for item in items:
        counts[item.reason] += 1
        if counts[item.reason] <= places:
            first.setdefault(item.reason, []).append(item)
    return [(reason, count, first[reason]) for reason, count in counts.most_common()]


def grouped_lines(items: Iterable[Located], *, places: int = 5) -> list[str]:
    """For people: each reason with its count, then the first places where it applies."""
    lines = []
    for reason, count, first in by_reason(items, places):
        lines.append(f"{count:>7,}  {reason}")
        lines += [f"{'':9}  {item.source}, line {item.line}: {item.id[:80]}" for item in first]
        if count > places:
            lines.append(f"{'':9}  and {count - places:,} more")
    return lines
