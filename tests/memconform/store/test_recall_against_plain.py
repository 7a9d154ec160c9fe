"""Recall skips empty scopes, and sorts outside FTS5. Neither may change a hit, a score or their order."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from memconform.record import MemoryLayer, MemoryRecord
from memconform.scope import MemoryScope
from memconform.store import SqliteStore, encoding

LEVELS = [("tenant", "acme"), ("user", "ann"), ("session", "s1")]
SCOPES = st.sampled_from([*(LEVELS[:depth] for depth in (1, 2, 3)), [("tenant", "oak")]]).map(MemoryScope)
TEXTS = st.lists(st.sampled_from(["tea", "milk", "rice", "!"]), min_size=1, max_size=3).map(" ".join)


def plain_recall(path, scope, cue):
    keys = [encoding.scope_key(MemoryScope(scope[:depth])) for depth in range(len(scope), 0, -1)]
    equal = "SELECT record_id, 1.0 FROM records WHERE scope = ? AND text = ? ORDER BY id"
    similar = """SELECT record_id, -rank / (1 - rank) FROM search CROSS JOIN records ON id = search.rowid
        WHERE search MATCH ? AND text != ? ORDER BY rank"""
    with closing(sqlite3.connect(path)) as database:
        found = [row for key in keys for row in database.execute(equal, (key, cue))]
        expression = encoding.match_expression(keys, cue)
        return found + (list(database.execute(similar, (expression, cue))) if expression else [])


@settings(max_examples=60)
@given(st.lists(st.tuples(TEXTS, SCOPES), max_size=10), SCOPES, TEXTS, st.integers(0, 8))
def test_recall_gives_what_a_plain_query_gives(written, scope, cue, limit):
    records = [MemoryRecord(f"r{n}", MemoryLayer.SEMANTIC, *each) for n, each in enumerate(written)]
    with tempfile.TemporaryDirectory() as folder, SqliteStore(Path(folder, "s"), fsync=False) as store:
        store.flush(store.write(records))
        hits = [(hit.record.record_id, hit.score) for hit in store.recall(scope, cue, limit)]
        assert hits == plain_recall(store.path, scope, cue)[:limit]
