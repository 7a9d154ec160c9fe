"""Of equal messages any may be the lost one. The order of the others may show which."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from memconform.parity.conversations.order import kept
from memconform.parity.equal_rows import LIKENESS
from memconform.parity.workspace import Workspace


def pair_twins_by_order(workspace: Workspace) -> None:
    """Changes `loose_pairs`."""
    workspace.run(f"""
        CREATE TABLE short_threads AS SELECT DISTINCT thread FROM (
            SELECT thread FROM left_olds JOIN old_turns USING (n) LEFT JOIN loose_pairs ON n = old
            WHERE id = 0 AND thread NOT NULL AND NOT hidden
            GROUP BY thread, {LIKENESS} HAVING count(new) BETWEEN 1 AND count(*) - 1
        )
    """)
    if not workspace.one("SELECT count(*) FROM short_threads"):
        return
    changes = list(_changes(workspace))
    workspace.fill("reordered_twins", {"old": "INTEGER", "new": "INTEGER"}, changes)
    workspace.run("""
        UPDATE loose_pairs SET old = t.old FROM reordered_twins t WHERE loose_pairs.new = t.new
    """)


def _changes(workspace: Workspace) -> Iterator[tuple[int, int]]:
    """Each row after that gets another partner, after that partner."""
    rows = workspace.rows(f"""
        SELECT a.thread, a.n, likeness, new, b.turn FROM old_turns a SEMI JOIN short_threads USING (thread)
        JOIN (SELECT n, {LIKENESS} AS likeness FROM olds WHERE NOT hidden) o ON o.n = a.n
        LEFT JOIN pairs ON old = a.n LEFT JOIN new_turns b ON b.n = new ORDER BY a.thread, a.turn
    """)
    for _, its in groupby(rows, itemgetter(0)):
        turns = [row[1:] for row in its]
        served = sorted((now, likeness, old, new) for old, likeness, new, now in turns if new is not None)
        places = kept([likeness for _, likeness, _, _ in turns], [likeness for _, likeness, _, _ in served])
        for at, (_, _, old, new) in zip(places or (), served, strict=False):
            if turns[at][0] != old:
                yield turns[at][0], new
