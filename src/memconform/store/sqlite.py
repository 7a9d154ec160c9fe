"""The reference store."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from memconform.bridge import Hit
from memconform.record import MemoryRecord
from memconform.scope import MemoryScope
from memconform.store import encoding
from memconform.store.database import FIELDS, INDEX, IS_LIVE, explained, open_database, transaction
from memconform.store.filters import Condition, predicate
from memconform.store.search import NO_LIMIT, Position, ranked

_UPSERT = f"""
    INSERT INTO records ({FIELDS}, text_digest) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (scope, record_id) DO UPDATE SET
        layer = excluded.layer, text = excluded.text, salience = excluded.salience, origin = excluded.origin,
        metadata = excluded.metadata, expires_at = excluded.expires_at, text_digest = excluded.text_digest"""
# RETURNING would build a temporary table for each row.
_ID = "SELECT id FROM records WHERE scope = ? AND record_id = ?"
_IS_AT_OR_UNDER = "scope = ? OR instr(CAST(scope AS BLOB), ?) = 1"


class Page(NamedTuple):
    hits: list[Hit]
    next: str | None  # the cursor of the next page, if there is one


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

    def recall(
        self, scope: MemoryScope, cue: str, limit: int = 5, *, where: Condition | None = None
    ) -> list[Hit]:
        """Visible texts that equal the cue, with score 1; then those that share a word with it, by BM25.

        With `where`, only records whose metadata meet that condition count.
        """
        if limit < 0:
            raise ValueError(f"limit must not be negative, got {limit}")
        return [hit for _, hit in self._search(scope, cue, limit, where, None)]

    def recall_page(
        self,
        scope: MemoryScope,
        cue: str,
        size: int = 5,
        cursor: str | None = None,
        *,
        where: Condition | None = None,
    ) -> Page:
        """One page of a recall that has no limit. `cursor` is the `next` of the page before."""
        if size < 1:
            raise ValueError(f"size must be at least 1, got {size}")
        after = None if cursor is None else Position.from_cursor(cursor)
        found = self._search(scope, cue, size + 1, where, after)
        following = found[size - 1][0].to_cursor() if len(found) > size else None
        return Page([hit for _, hit in found[:size]], following)

    def _search(
        self, scope: MemoryScope, cue: str, limit: int, where: Condition | None, after: Position | None
    ) -> list[tuple[Position, Hit]]:
        limit, meets = min(limit, NO_LIMIT), None if where is None else predicate(where)
        with (
            self._transaction(writing=False) as database,
            # A query that is left half read would keep its lock.
            closing(ranked(database, scope, cue, NO_LIMIT if meets else limit, after)) as found,
        ):
            return list(
                islice((each for each in found if not meets or meets(each[1].record.metadata)), limit)
            )

    def records_at(self, scope: MemoryScope) -> list[MemoryRecord]:
        """The flushed records at exactly this scope, oldest first."""
        return self._records([scope])

    def records(self, scope: MemoryScope) -> list[MemoryRecord]:
        """The flushed records that this scope sees: its root's first, and each scope's oldest first."""
        return self._records(scope.prefixes())

    def _records(self, scopes: Iterable[MemoryScope]) -> list[MemoryRecord]:
        query = f"SELECT {FIELDS} FROM records WHERE scope = ? AND {IS_LIVE} ORDER BY id"
        with self._transaction(writing=False) as database:
            return [
                encoding.decode_record(fields)
                for scope in scopes
                for fields in database.execute(query, (encoding.scope_key(scope), time.time()))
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
                    database.executemany(_UPSERT, staged)
                    latest = {database.execute(_ID, row[:2]).fetchone()[0]: row for row in staged}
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
        key = encoding.scope_key(scope)
        with self._transaction(writing=True) as database:
            named = ((key, encoding.to_column(id)) for id in record_ids)
            return _remove(database, "scope = ? AND record_id = ?", named)

    def forget(self, *scopes: MemoryScope) -> int:
        """Remove the flushed records at and under these scopes, erase them from the file, and count them.

        This rewrites the whole file, which also erases all that was replaced or deleted before.
        After a `StoreError` or a crash, call it again.
        """
        keys = [(encoding.scope_key(scope), encoding.key_prefix(scope)) for scope in scopes]
        with self._lock:
            with self._transaction(writing=True) as database:
                count = _remove(database, _IS_AT_OR_UNDER, keys)
                # The index only marks a word as deleted, and even 'optimize' may keep such marks.
                database.execute("INSERT INTO search (search) VALUES ('rebuild')")
            with explained(self.path):
                database.execute("VACUUM")  # free pages, and the gaps in used ones, still hold old rows
        return count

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
            if writing:
                _remove(self._connection, "expires_at <= ?", [(time.time(),)])
            yield self._connection


def _remove(database: sqlite3.Connection, condition: str, arguments: Iterable[tuple[object, ...]]) -> int:
    # Not DELETE with RETURNING, which builds a temporary table even when no row matches.
    query = f"SELECT id FROM records WHERE {condition}"
    if ids := sorted({row for each in arguments for row in database.execute(query, each)}):
        database.executemany("DELETE FROM records WHERE id = ?", ids)
        database.executemany("DELETE FROM search WHERE rowid = ?", ids)
    return len(ids)
