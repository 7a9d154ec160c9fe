"""Faults that people have reported of real stores, and that fail rules about other things too."""

from tests.broken import defect
from tests.broken.store_base import SoundJournal, SoundStore


@defect("store.survives-reopening", "strict")
class WipesItselfOnOpening(SoundJournal):
    """Drops its table and makes it again whenever it is opened."""

    def __init__(self, workdir):
        (workdir / "journal").unlink(missing_ok=True)
        super().__init__(workdir)


@defect("store.delete-exact-scope", "strict")
class DeleteReachesEverybody(SoundStore):
    """Deletes the ids in every scope."""

    def delete(self, scope, record_ids):
        self.rows = {key: row for key, row in self.rows.items() if row["record_id"] not in record_ids}


@defect("store.delete-named-records", "strict")
class DeleteStopsAtAHundred(SoundStore):
    """Deletes one page of 100 records."""

    def delete(self, scope, record_ids):
        super().delete(scope, record_ids[:100])


@defect("store.equal-texts-all-recalled")
class MergesNearDuplicates(SoundStore):
    """Drops a new record if another in its scope has nearly the same words."""

    def put(self, record):
        words, key = set(record["text"].lower().split()), self.key(record["scope"], record["record_id"])
        others = (
            set(row["text"].lower().split()) for at, row in self.rows.items() if at != key and at[0] == key[0]
        )
        if not any(len(words & other) > 0.85 * len(words | other) for other in others):
            super().put(record)
