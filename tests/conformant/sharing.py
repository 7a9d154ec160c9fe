"""Correct stores and audits that threads and processes may share, and that survive a kill."""

import asyncio
import fcntl
import json
import os
import sqlite3
import threading
from contextlib import closing, contextmanager

from tests.conformant import InFolder
from tests.conformant.audit import StrictAudit
from tests.conformant.store import Refused

EVERY_PROMISE = {"threads": True, "processes": True, "crashes": True}


@contextmanager
def locked(folder):
    with (folder / "lock").open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def replace_file(path, text):
    draft = path.with_name(f"draft-{os.getpid()}-{threading.get_ident()}")
    draft.write_text(text)
    draft.replace(path)


def key_of(scope, record_id):
    return json.dumps([scope, record_id])


class LockedFile:
    """One JSON file, loaded, changed and replaced under a lock. It has no flush, and reads take no lock."""

    traits = EVERY_PROMISE
    key = staticmethod(key_of)

    def __init__(self, workdir):
        self.workdir, self.path = workdir, workdir / "rows.json"

    def lock(self):
        return locked(self.workdir)

    def load(self):
        return json.loads(self.path.read_text()) if self.path.exists() else {}

    def save(self, rows):
        replace_file(self.path, json.dumps(rows))

    def write(self, records):
        with self.lock():
            self.save(self.load() | {self.key(row["scope"], row["record_id"]): row for row in records})

    def delete(self, scope, record_ids):
        with self.lock():
            rows = self.load()
            for record_id in record_ids:
                rows.pop(self.key(scope, record_id), None)
            self.save(rows)

    def recall(self, scope, cue, limit):
        visible = [row for row in self.load().values() if scope[: len(row["scope"])] == row["scope"]]
        return sorted(visible, key=lambda row: row["text"] != cue)[:limit]


class AsyncDatabase:
    """SQLite behind async methods, for one user id to a row. It takes the open points the other way: a delete
    drops the pending batches, whose flush is then refused."""

    traits = EVERY_PROMISE | {"visibility": "exact", "kinds": ["user"]}

    def __init__(self, workdir):
        self._path = workdir / "rows.db"
        self._pending = {}
        self._execute("CREATE TABLE IF NOT EXISTS rows (key PRIMARY KEY, scope, text, record)", [()])

    def _execute(self, statement, rows):
        with closing(sqlite3.connect(self._path, timeout=30)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            return [found for row in rows for found in database.execute(statement, row)]

    async def write(self, records):
        await asyncio.sleep(0)
        batch = os.urandom(8).hex()
        self._pending[batch] = records
        return batch

    async def flush(self, batch):
        await asyncio.sleep(0)
        if batch not in self._pending:
            raise Refused("unknown_batch", "the batch is not pending")
        rows = [
            (key_of(row["scope"], row["record_id"]), *map(json.dumps, (row["scope"], row["text"], row)))
            for row in self._pending.pop(batch)
        ]
        await asyncio.to_thread(self._execute, "INSERT OR REPLACE INTO rows VALUES (?, ?, ?, ?)", rows)

    async def delete(self, scope, record_ids):
        self._pending.clear()
        keys = [(key_of(scope, record_id),) for record_id in record_ids]
        await asyncio.to_thread(self._execute, "DELETE FROM rows WHERE key = ?", keys)

    async def recall(self, scope, cue, limit):
        query = "SELECT record FROM rows WHERE scope = ? AND text = ? LIMIT ?"
        found = await asyncio.to_thread(self._execute, query, [(json.dumps(scope), json.dumps(cue), limit)])
        return [json.loads(record) for (record,) in found]


class OneUserAppender:
    """A single-user log with no flush and no delete. A line that a kill cut short is passed over."""

    traits = EVERY_PROMISE | {"visibility": "exact", "kinds": []}

    def __init__(self, workdir):
        self._workdir, self._path = workdir, workdir / "log"
        self._path.touch()

    def write(self, records):
        with locked(self._workdir), self._path.open("a") as log:
            log.write(f"\n{json.dumps(records)} end")

    def recall(self, scope, cue, limit):
        batches = [
            json.loads(line[:-4]) for line in self._path.read_text().split("\n") if line.endswith("] end")
        ]
        latest = {row["record_id"]: row for batch in batches for row in batch}
        return [row for row in latest.values() if row["text"] == cue][:limit]


class MintsRowNumbers(LockedFile):
    """Tags in sorted order, ids that it mints and uses again, no other fields, and no ranking."""

    traits = EVERY_PROMISE | {
        **{"visibility": "tags", "kinds": ["user", "agent", "run"]},
        **{"ids": "minted", "fields": [], "ranked": False},
    }

    def write(self, records):
        with self.lock():
            rows = self.load()
            ids = [id for id in map(str, range(len(rows) + len(records))) if id not in rows][: len(records)]
            for id, row in zip(ids, records, strict=True):
                rows[id] = {"record_id": id, "text": row["text"], "scope": sorted(row["scope"])}
            self.save(rows)
        return ids

    def key(self, scope, record_id):
        return record_id

    def recall(self, scope, cue, limit):
        return [row for row in self.load().values() if all(tag in row["scope"] for tag in scope)][:limit]


class LockedAudit(StrictAudit, InFolder):
    traits = EVERY_PROMISE

    def lock(self):
        return locked(self.workdir)

    def save(self, state):
        replace_file(self.workdir / "conformant-audit.json", json.dumps(state))

    def run(self, observations, revision):
        with self.lock():
            return super().run(observations, revision)


SHARING = {"store": (LockedFile, AsyncDatabase, OneUserAppender, MintsRowNumbers), "audit": (LockedAudit,)}
