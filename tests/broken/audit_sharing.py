"""Audits that break a promise about threads, processes or crashes, and are right one call at a time."""

import json
import threading
from contextlib import nullcontext

from tests.broken import defect
from tests.conformant.sharing import LockedAudit


@defect("audit.overlapping-runs", "strict")
class RunsWithoutALock(LockedAudit):
    """Checks the revision and saves with no lock."""

    def lock(self):
        return nullcontext()


@defect("audit.overlapping-runs", "strict")
class ChecksTheRevisionBeforeLocking(LockedAudit):
    """No run is lost, but several are accepted at one revision."""

    seen = threading.local()

    def run(self, observations, revision):
        self.seen.revision = self.load()["revision"]
        return super().run(observations, revision)

    def is_stale(self, revision, state):
        return revision <= self.seen.revision


@defect("audit.several-processes", "strict")
class RunLocksOnlyThreads(LockedAudit):
    """Each process has a lock of its own."""

    _lock = threading.Lock()

    def lock(self):
        return self._lock


@defect("audit.killed-run", "strict")
class SavesOverTheRecord(LockedAudit):
    """Saves over its only file."""

    def save(self, state):
        (self.workdir / "conformant-audit.json").write_text(json.dumps(state))


@defect("audit.killed-run", "strict")
class SavesSourcesBeforeTheRevision(LockedAudit):
    """Saves the sources, and then the revision."""

    def save(self, state):
        super().save(state | {"revision": self.load()["revision"]})
        super().save(state)


@defect("audit.killed-run", "strict")
class SavesTheRecordOnClosing(LockedAudit):
    """Keeps the record in memory until `close()`."""

    unsaved = None

    def load(self):
        return json.loads(self.unsaved) if self.unsaved else super().load()

    def save(self, state):
        self.unsaved = json.dumps(state)

    def close(self):
        super().save(self.load())
