"""The `store` family of the reference adapter."""

import threading
import time
from pathlib import Path
from typing import Any

from memconform.record import MemoryRecord
from memconform.reference.base import PROMISES, FamilyAdapter
from memconform.scope import MemoryScope
from memconform.store import SqliteStore
from memconform.store.filters import OPERATORS, Condition


class StoreAdapter(FamilyAdapter):
    traits = PROMISES | {
        "metadata": True,
        "chinese": True,
        "forgets": "erased",
        "filters": OPERATORS,
        "pages": True,
        "expires": "seconds",
    }

    def __init__(self, workdir: Path) -> None:
        super().__init__(workdir)
        self._opening = threading.Lock()
        self._opened: SqliteStore | None = None

    @property
    def _store(self) -> SqliteStore:
        with self._opening:
            # The folder is scratch, so nothing in it has to outlast the machine.
            self._opened = self._opened or SqliteStore(self.workdir / "memory.sqlite", fsync=False)
            return self._opened

    def write(self, records: list[dict[str, Any]]) -> str:
        return self._store.write(map(_record, records))

    def flush(self, batch: str) -> None:
        self._store.flush(batch)

    def discard(self, batch: str) -> None:
        self._store.discard(batch)

    def delete(self, scope: list[list[str]], record_ids: list[str]) -> None:
        self._store.delete(MemoryScope(scope), record_ids)

    def recall(self, scope: list[list[str]], cue: str, limit: int) -> list[dict[str, Any]]:
        return [hit.record.to_json() for hit in self._store.recall(MemoryScope(scope), cue, limit)]

    def recall_where(
        self, scope: list[list[str]], cue: str, limit: int, where: Condition
    ) -> list[dict[str, Any]]:
        return [
            hit.record.to_json() for hit in self._store.recall(MemoryScope(scope), cue, limit, where=where)
        ]

    def recall_page(self, scope: list[list[str]], cue: str, size: int, cursor: str | None) -> dict[str, Any]:
        page = self._store.recall_page(MemoryScope(scope), cue, size, cursor)
        return {"records": [hit.record.to_json() for hit in page.hits], "next": page.next}

    def forget(self, scope: list[list[str]]) -> None:
        self._store.forget(MemoryScope(scope))

    def records(self, scope: list[list[str]]) -> list[dict[str, Any]]:
        return [record.to_json() for record in self._store.records(MemoryScope(scope))]

    def close(self) -> None:
        store, self._opened = self._opened, None
        if store:
            store.close()


def _record(record: dict[str, Any]) -> MemoryRecord:
    ttl = record.get("ttl")
    return MemoryRecord.from_json(record if ttl is None else record | {"expires_at": time.time() + ttl})
