"""Work for the nap."""

from dataclasses import dataclass

from memconform.record import MemoryLayer
from memconform.scope import MemoryScope
from memconform.store import SqliteStore


@dataclass(frozen=True)
class MergeDuplicates:
    """Of the records at one scope with equal text and layer, keeps the most salient, or else the oldest.

    Other scopes are never read: merging across them would move a memory to other readers.
    """

    store: SqliteStore

    def __call__(self, scope: MemoryScope) -> None:
        seen: set[tuple[MemoryLayer, str]] = set()
        duplicates = []
        for record in sorted(self.store.records_at(scope), key=lambda record: -record.salience):
            if (record.layer, record.text) in seen:
                duplicates.append(record.record_id)
            seen.add((record.layer, record.text))
        if duplicates:
            self.store.delete(scope, duplicates)
