"""The reference store."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from memconform.bridge import Hit
from memconform.record import MemoryRecord
from memconform.scope import MemoryScope
from memconform.store import encoding
from memconform.store.database import INDEX, explained, open_database, transaction

_FIELDS = "scope, record_id, layer, text, salience, origin, metadata"
_UPSERT = f"""
    INSERT INTO records ({_FIELDS}, text_digest) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (scope, record_id) DO UPDATE SET
        layer = excluded.layer, text = excluded.text, salience = excluded.salience,
        origin = excluded.origin, metadata = excluded.metadata, text_digest = excluded.text_digest
    RETURNING id"""
_EQUAL = f"""
    SELECT id, {_FIELDS} FROM records WHERE text_digest = ? AND scope = ? AND text = ? ORDER BY id LIMIT ?"""
_ANY = "SELECT 1 FROM records WHERE scope = ? LIMIT 1"
# CROSS JOIN keeps the planner from walking a scope's records and asking the index about each.
# ORDER BY rank would give the same order, but FTS5 then compiles and runs a second query.
_SIMILAR = f"""
    SELECT id, -bm25(search) AS score, {_FIELDS} FROM search CROSS JOIN records ON id = search.rowid
    WHERE search MATCH ? AND scope IN ({{scopes}}) ORDER BY score DESC, id LIMIT ?"""
_MAX_LIMIT = 2**63 - 1


class SqliteStore:
    """All three ports over one SQLite file, which threads and processes may share.

    Pending batches live in this object alone, so a crash can leave nothing half published.
    With `fsync=False` a flush still survives the death of the process, but not that of the machine.
    """

    def __init__(self, path: str | os.PathLike[str], *, fsync: bool = True) -> None:
        self.path = Path(path)
        self._connection = open_database(self.path, fsync=fsync)
        self._lock = threading.RLock()
        self._pending: dict[str, list[encoding.EncodedRecord]] = {}

    def recall(self, scope: MemoryScope, cue: str, limit: int = 5) -> list[Hit]:
        """Visible texts that equal the cue, with score 1; then those that share a word with it, by BM25."""
        if limit < 0:
            raise ValueError(f"limit must not be negative, got {limit}")
        limit = min(limit, _MAX_LIMIT)
        seen = [encoding.scope_key(prefix) for prefix in reversed(scope.prefixes())]
        digest, text = encoding.digest(cue), encoding.to_column(cue)
        hits: dict[int, Hit] = {}
        with self._transaction(writing=False) as database:
            nearest_first = [key for key in seen if database.execute(_ANY, (key,)).fetchone()]
            for key in nearest_first:
                for id, *fields in database.execute(_EQUAL, (digest, key, text, limit - len(hits))):
                    hits[id] = Hit(encoding.decode_record(fields), 1.0)
            if len(hits) < limit and (expression := encoding.match_expression(nearest_first, cue)):
                query = _SIMILAR.format(scopes=", ".join("?" * len(nearest_first)))
                for id, bm25, *fields in database.execute(query, (expression, *nearest_first, limit)):
                    if id not in hits:
                        hits[id] = Hit(encoding.decode_record(fields), bm25 / (1 + bm25))
        return list(hits.values())[:limit]

    def records_at(self, scope: MemoryScope) -> list[MemoryRecord]:
        """The flushed records at exactly this scope, oldest first."""
        return self._records([scope])

    def records(self, scope: MemoryScope) -> list[MemoryRecord]:
        """The flushed records that this scope sees: its root's first, and each scope's oldest first."""
        return self._records(scope.prefixes())

    def _records(self, scopes: Iterable[MemoryScope]) -> list[MemoryRecord]:
        query = f"SELECT {_FIELDS} FROM records WHERE scope = ? ORDER BY id"
        with self._transaction(writing=False) as database:
            return [
                encoding.decode_record(fields)
                for scope in scopes
                for fields in database.execute(query, (encoding.scope_key(scope),))
            ]

    def write(self, records: Iterable[MemoryRecord]) -> str:
        """Stage a batch and name it. One bad record refuses all of it, with `MemoryContractError`."""
        batch = os.urandom(16).hex()  # never reused, so a name kept across a reopening reaches no new batch
        self._pending[batch] = [encoding.encode_record(record) for record in records]
        return batch

    def flush(self, *batches: str) -> int:
        """Publish the batches in one transaction, and count their records. One not pending counts none.

        After a `StoreError` they are still pending, and may be flushed again.
        """
        with self._lock:
            staged = [row for batch in batches for row in self._pending.get(batch, ())]
            if staged:
                with self._transaction(writing=True) as database:
                    # Rows first, terms after: FTS5 writes out a segment whenever another statement runs.
                    latest = {database.execute(_UPSERT, row).fetchone()[0]: row for row in staged}
                    database.executemany(
                        INDEX,
                        (
                            (id, encoding.indexed_terms(row.scope, row.text))
                            for id, row in sorted(latest.items())
                        ),
                    )
            for batch in batches:
                self.discard(batch)
            return len(staged)

    def discard(self, batch: str) -> None:
        with self._lock:
            self._pending.pop(batch, None)

    def delete(self, scope: MemoryScope, record_ids: Iterable[str]) -> int:
        """Remove flushed records at exactly this scope, all or none, and count them."""
        if isinstance(record_ids, str):
            raise TypeError("record_ids must be a collection of ids, not one string")
        query = "DELETE FROM records WHERE scope = ? AND record_id = ? RETURNING id"
        key = encoding.scope_key(scope)
        with self._transaction(writing=True) as database:
            removed = [
                row for id in record_ids for row in database.execute(query, (key, encoding.to_column(id)))
            ]
            database.executemany("DELETE FROM search WHERE rowid = ?", removed)
        return len(removed)

    def close(self) -> None:
        """Batches that are still pending are discarded."""
        with self._lock:
            self._pending.clear()
            self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[sqlite3.Connection]:
        with self._lock, explained(self.path), transaction(self._connection, writing=writing):
            yield self._connection
