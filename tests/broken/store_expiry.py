"""Stores that serve expired records, or hide live ones."""

import time

from tests.broken import defect
from tests.broken.store_base import SoundStore
from tests.broken.store_full import SoundEngine


@defect("store.expired-not-served", "strict")
class ListsExpiredRecords(SoundEngine):
    """Looks at the expiry in a search, and not in a listing."""

    def records(self, scope):
        return SoundStore.visible(self, scope)


@defect("store.expired-not-served", "strict")
class RewriteKeepsTheExpiry(SoundEngine):
    """Takes a `ttl` of null for no change."""

    def put(self, record):
        old = self.rows.get(self.key(record["scope"], record["record_id"]), record)
        super().put(record | {"until": record["until"] or old["until"]})


@defect("store.expired-not-served", "strict")
class TtlOverflows(SoundEngine):
    """Keeps a `ttl` as milliseconds in 32 bits, which last for 25 days."""

    def stored(self, record):
        ttl = record["ttl"] and ((record["ttl"] * 1000 + 2**31) % 2**32 - 2**31) / 1000
        return super().stored(record | {"ttl": ttl})


@defect("store.expires-in-time", "strict")
class ReadRenewsAnExpiredRecord(SoundEngine):
    """Serves expired records until its sweep, and starts the `ttl` of each served record again."""

    def is_live(self, row):
        return True

    def recall(self, scope, cue, limit):
        rows = super().recall(scope, cue, limit)
        for row in rows:
            row.update(self.stored(row))
        return rows

    def sweep_expired(self):
        self.rows = {key: row for key, row in self.rows.items() if SoundEngine.is_live(self, row)}
        self.rewrite_journal()


@defect("store.expires-in-time", "strict")
class TtlStartsAgainOnOpening(SoundEngine):
    """Saves the `ttl`, and not the time at which it ends."""

    def put(self, record):
        super().put(record | {"until": record["until"] and time.time() + record["ttl"]})


@defect("store.expired-use-no-limit", "strict")
class DropsExpiredAfterTheLimit(SoundEngine):
    """Fetches sixty rows more than the limit, and drops the expired among them."""

    def recall(self, scope, cue, limit):
        nearest = self.ranked(SoundStore.visible(self, scope), cue)[: limit + 60]
        return list(filter(self.is_live, nearest))[:limit]


@defect("store.expires-in-time", "strict")
class RoundsTtlDownToMinutes(SoundEngine):
    """Says that its clock counts seconds, and keeps whole minutes."""

    def stored(self, record):
        return super().stored(record | {"ttl": record["ttl"] and record["ttl"] // 60 * 60})
