"""Stores that break a promise about threads, processes or crashes, and are right one call at a time."""

import asyncio
import json
import threading
from contextlib import contextmanager, nullcontext

from tests.broken import defect
from tests.broken.store_base import SoundJournal, SoundStore
from tests.conformant.sharing import LockedFile, MintsRowNumbers, key_of, replace_file

THREADS, PROCESSES, CRASHES = {"threads": True}, {"processes": True}, {"crashes": True}


@defect("store.overlapping-calls", "strict")
class SavesWithoutALock(LockedFile):
    """Loads, changes and saves with no lock."""

    traits = THREADS

    def lock(self):
        return nullcontext()


@defect("store.overlapping-calls", "strict")
class MintsWithoutALock(MintsRowNumbers):
    """Two writes take one row number."""

    def lock(self):
        return nullcontext()


@defect("store.overlapping-calls", "strict")
class DeletesWithoutALock(LockedFile):
    """Only writes take the lock."""

    traits = THREADS

    def delete(self, scope, record_ids):
        gone = [key_of(scope, record_id) for record_id in record_ids]
        self.save({key: row for key, row in self.load().items() if key not in gone})


@defect("store.overlapping-calls", "strict")
class AwaitsBetweenLoadAndSave(LockedFile):
    """An async write lets other tasks run between its load and its save."""

    traits = THREADS

    async def write(self, records):
        rows = self.load()
        await asyncio.sleep(0)
        self.save(rows | {key_of(row["scope"], row["record_id"]): row for row in records})


@defect("store.overlapping-calls", "strict")
class CurrentTenantIsAField(SoundStore):
    """A flush first selects its tenant, in a field that all calls share. There is no I/O to widen the gap."""

    traits = THREADS

    def write(self, records):
        batch = object()
        self.pending[id(batch)] = batch, records
        return id(batch)

    def flush(self, batch):
        for record in self.pending.pop(batch, (None, ()))[1]:
            self.tenant = record["scope"][0]
            self.put(record)

    def put(self, record):
        super().put(record | {"scope": [self.tenant, *record["scope"][1:]]})

    def visible(self, scope):
        return [row for row in list(self.rows.values()) if self.sees(scope, row["scope"])]


@defect("store.overlapping-calls", "strict")
class CurrentReaderIsAField(LockedFile):
    """A recall keeps its scope in a field that all calls share."""

    traits = THREADS

    def recall(self, scope, cue, limit):
        self.scope = scope
        visible = [row for row in self.load().values() if self.scope[: len(row["scope"])] == row["scope"]]
        return sorted(visible, key=lambda row: row["text"] != cue)[:limit]


@defect("store.several-processes", "strict")
class LocksOnlyThreads(LockedFile):
    """Each process loads the file, adds a row and saves it, under a lock of its own."""

    traits = THREADS | PROCESSES
    _lock = threading.Lock()

    def lock(self):
        return self._lock


@defect("store.several-processes", "strict")
class LoadsOnce(SoundJournal):
    """Appends safely, and never reads what another process appended."""

    traits = PROCESSES


@defect("store.several-processes", "strict")
class SavesItsOwnViewOnClosing(LockedFile):
    """`close()` saves the rows as this process last changed them."""

    traits = PROCESSES
    saved = None

    def save(self, rows):
        self.saved = rows
        super().save(rows)

    def close(self):
        if self.saved is not None:
            super().save(self.saved)


@defect("store.killed-between-calls", "strict")
class SavesOnlyOnClosing(LockedFile):
    """Keeps its rows in memory until `close()`."""

    traits = CRASHES

    def __init__(self, workdir):
        super().__init__(workdir)
        self.rows = super().load()

    def load(self):
        return self.rows

    def save(self, rows):
        self.rows = rows

    def close(self):
        super().save(self.rows)


@defect("store.killed-between-calls", "strict")
class SavesDeletesLater(SavesOnlyOnClosing):
    """A delete reaches the file with the next write, or on closing."""

    def write(self, records):
        super().write(records)
        self.close()


@defect("store.killed-during-a-call", "strict")
class TornSaveOpensEmpty(LockedFile):
    """Saves over its only file, and takes a file that it cannot parse for an empty store."""

    traits = CRASHES

    def load(self):
        try:
            return super().load()
        except ValueError:
            return {}

    def save(self, rows):
        self.path.write_text(json.dumps(rows))


@defect("store.killed-during-a-call", "strict")
class RemovesTheFileBeforeSaving(LockedFile):
    """Removes the old file, and then writes the new one."""

    traits = CRASHES

    def save(self, rows):
        self.path.unlink(missing_ok=True)
        replace_file(self.path, json.dumps(rows))


@defect("store.killed-during-a-call", "strict")
class LockFileOutlivesItsProcess(LockedFile):
    """Its lock is a file that exists, which nobody removes after a kill."""

    traits = CRASHES

    @contextmanager
    def lock(self):
        marker = self.workdir / "busy"
        marker.touch(exist_ok=False)
        try:
            yield
        finally:
            marker.unlink()
