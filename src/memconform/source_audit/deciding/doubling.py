"""Rows that the collector stored again, after a moved folder or two passes at once.

They are the preview's fault. Only a surplus copy of an entry that the raw holds is excused, so a row
whose entry is gone accuses the raw however often it occurs.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from memconform.source_audit.deciding.alignment import Alignment, Item
from memconform.source_audit.reading.digests import ABSENT, column_of, digests_in
from memconform.source_audit.reading.legacy_rows import VectorRow
from memconform.source_audit.reading.transcript import Transcript


def doubled_rows(rows: Counter[Item], entries: Iterable[Item], *, has_collected_size: bool) -> Counter[Item]:
    """The surplus copies of each row.

    Two rows without a uuid may be two entries with one text, of which the raw lost one. They count as
    doubled only as often as rows with a uuid are, or if the raw is as long as the file that was collected.
    """
    repeated = {row for row, count in rows.items() if count > 1}
    if not repeated:
        return Counter()
    held = Counter(row for uuid, text in entries for row in {(uuid, text), (ABSENT, text)} if row in repeated)
    copies = {row: -(-rows[row] // count) for row, count in held.items()}
    passes = max((count for (uuid, _), count in copies.items() if uuid != ABSENT), default=1)
    return +Counter(
        {row: rows[row] - held[row] for row in held if has_collected_size or copies[row] <= passes}
    )


def align_doubled(rows: Counter[Item], entries: Sequence[Item], doubled: Counter[Item]) -> Alignment:
    """Align rows whatever their order, which says nothing once passes have overlapped."""
    left = rows - doubled
    placed = set()
    for at, (uuid, text) in enumerate(entries):
        if row := next((row for row in ((uuid, text), (ABSENT, text)) if left[row] > 0), None):
            left[row] -= 1
            placed.add(at)
    rewritten = {uuid for uuid, _ in +left} - {ABSENT}
    diverged = {entries[at][0]: at for at in range(len(entries)) if at not in placed}
    changed = sorted(at for uuid, at in diverged.items() if uuid in rewritten)
    return Alignment(sorted(placed.union(changed)), changed, doubled.total())


def repeats_a_uuid(rows: Iterable[Item]) -> bool:
    """Without the raw, this is the only sign of doubling."""
    named = [row for row in rows if row[0] != ABSENT]
    return len(set(named)) < len(named)


def vouches_for(transcript: Transcript, vectors: Sequence[VectorRow]) -> bool:
    """Whether the raw's chain is whole, and has a turn at the time of every vector row."""
    if not transcript.links.is_whole_chain:
        return False
    dated = [_time(row) for row in vectors if row.chunk_idx or _time(row)]
    return all(dated) and set(digests_in(column_of(dated))).issubset(digests_in(transcript.turns.timestamps))


def doubled_chunks(vectors: Sequence[VectorRow]) -> int:
    """How many vector rows a doubled preview added. They were chunked from it, and numbered straight on.

    Copies of a turn may end differently, so only their first lines are compared. A preview that was
    trimmed in the middle of a turn also begins with a chunk that is no turn.
    """
    starts = {(_time(row), row.text_preview[:100].partition("\n")[0]) for row in vectors}
    repeats = len(vectors) - len(starts)
    return repeats + (len(vectors) > 1 and vectors[0].text_preview.startswith("Assistant: "))


def _time(row: VectorRow) -> str:
    return row.timestamp if isinstance(row.timestamp, str) else ""
