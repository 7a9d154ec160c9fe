"""Stores whose caches, shards and housekeeping go wrong only after a while."""

import struct
import zlib
from collections import Counter

from tests.broken import defect
from tests.broken.store_base import SoundJournal, SoundStore, levels


@defect("store.many-scopes")
class ShardsByShortHash(SoundStore):
    """Tells scopes apart by twelve bits of a hash."""

    def shard(self, scope):
        return zlib.crc32(ascii(scope).encode()) % 4096

    def visible(self, scope):
        shard = self.shard(scope)
        rows = self.rows.values()
        return [row for row in rows if self.sees(scope, row["scope"]) or self.shard(row["scope"]) == shard]


@defect("store.many-scopes")
class EvictsOldScopes(SoundStore):
    """Keeps only the 256 newest scopes."""

    def flush(self, batch):
        super().flush(batch)
        newest = set([*dict.fromkeys(scope for scope, _ in self.rows)][-256:])
        self.rows = {key: row for key, row in self.rows.items() if key[0] in newest}


@defect("store.relevance-order")
class FavoursPopularRecords(SoundStore):
    """Ranks first what has come first most often."""

    def recall(self, scope, cue, limit):
        wins = vars(self).setdefault("wins", Counter())
        found = sorted(self.ranked(self.visible(scope), cue), key=lambda row: -wins[id(row)])[:limit]
        wins.update(map(id, found[:1]))
        return found


@defect("store.relevance-order")
class IndexesOpeningOnly(SoundStore):
    """Scores the first 512 characters of a text and of the cue."""

    def score(self, record, cue):
        return super().score(record | {"text": record["text"][:512]}, cue[:512])


@defect("store.relevance-order")
class CutsBeforeRanking(SoundStore):
    """Takes the first matches up to the limit, and ranks only those."""

    def recall(self, scope, cue, limit):
        return self.ranked([row for row in self.visible(scope) if self.score(row, cue)][:limit], cue)


@defect("store.limit-after-filter")
class WeakerMatchesFilteredLate(SoundStore):
    """Looks exact matches up by scope, but fills up from the best rows of all scopes."""

    def recall(self, scope, cue, limit):
        exact = [row for row in self.visible(scope) if row["text"] == cue]
        best = self.ranked(self.rows.values(), cue)[: limit * 4]
        return (exact + [row for row in best if row["text"] != cue and self.sees(scope, row["scope"])])[
            :limit
        ]


@defect("store.pending-until-flushed")
class PendingRowsUseUpLimit(SoundStore):
    """Drops pending rows after the limit has been applied."""

    def recall(self, scope, cue, limit):
        staged = [row for rows in self.pending.values() for row in rows if self.sees(scope, row["scope"])]
        found = self.ranked(staged + self.visible(scope), cue)[:limit]
        return [row for row in found if not any(row is each for each in staged)]


@defect("store.records-unchanged")
class SinglePrecisionSalience(SoundStore):
    """Keeps salience in a 32-bit float."""

    def stored(self, record):
        return record | {"salience": struct.unpack("f", struct.pack("f", record["salience"]))[0]}


@defect("store.records-unchanged")
class RecallRaisesSalience(SoundStore):
    """Makes a record more salient each time that it is recalled."""

    def recall(self, scope, cue, limit):
        found = super().recall(scope, cue, limit)
        for row in found:
            self.put(row | {"salience": min(row["salience"] + 0.01, 1)})
        return found


@defect("store.scopes-isolated")
class ProceduresAreTenantWide(SoundStore):
    """Shows procedural memory to the whole tenant."""

    def visible(self, scope):
        return [
            row
            for row in self.rows.values()
            if self.sees(scope, row["scope"])
            or (row["layer"] == "procedural" and scope[0] == row["scope"][0])
        ]


@defect("store.exact-or-refused", level="strict")
class EmptyCueListsEverything(SoundStore):
    """Answers an empty cue with every scope's rows."""

    def recall(self, scope, cue, limit):
        return super().recall(scope, cue, limit) if cue else [*self.rows.values()][:limit]


@defect("store.scopes-compared-exactly")
class CutsLongScopeIds(SoundStore):
    """Compares the first 255 characters of an id."""

    def sees(self, query, stored_at):
        return super().sees(*([(kind, id[:255]) for kind, id in scope] for scope in (query, stored_at)))


@defect("store.delete-named-records", level="strict")
class DeleteLeavesCache(SoundStore):
    """Clears its cache of answers on a flush, and not on a delete."""

    def flush(self, batch):
        super().flush(batch)
        self.cache = {}

    def recall(self, scope, cue, limit):
        cache = vars(self).setdefault("cache", {})
        return cache.setdefault((levels(scope), cue, limit), super().recall(scope, cue, limit))


@defect("store.any-history", level="strict")
class ReplacementDropsSharedVector(SoundStore):
    """Shares one vector among equal texts, and drops it when one of them is replaced."""

    def __init__(self, workdir):
        super().__init__(workdir)
        self.vectors = set()

    def put(self, record):
        if old := self.rows.get(self.key(record["scope"], record["record_id"])):
            self.vectors.discard(old["text"])
        self.vectors.add(record["text"])
        super().put(record)

    def score(self, record, cue):
        return super().score(record, cue) if record["text"] in self.vectors else 0


@defect("store.any-history", level="strict")
class CompactionRevivesDeleted(SoundStore):
    """Rebuilds its rows from all past writes after every 200th flush, forgetting the deletions."""

    def __init__(self, workdir):
        super().__init__(workdir)
        self.flushed = []

    def flush(self, batch):
        self.flushed.append(self.pending.get(batch, ()))
        super().flush(batch)
        if len(self.flushed) % 200 == 0:
            for record in (record for records in self.flushed for record in records):
                self.put(record)


@defect("store.flush-one-batch", level="strict")
class PendingKeyedByRecord(SoundStore):
    """Has one pending slot for each record, so a later write changes an earlier batch."""

    def write(self, records):
        later = {self.key(record["scope"], record["record_id"]): record for record in records}
        for rows in self.pending.values():
            rows[:] = [later.get(self.key(row["scope"], row["record_id"]), row) for row in rows]
        return super().write(records)


@defect("store.survives-reopening", level="strict")
class WorkingLayerNotSaved(SoundJournal):
    """Keeps the working layer in memory only."""

    def replay(self, action, *arguments):
        kept = [each for each in arguments if action != "put" or each["layer"] != "working"]
        super().replay(action, *kept)


@defect("store.survives-reopening", level="strict")
class HandlesRestartAfterReopening(SoundJournal):
    """Counts handles from 1 again after reopening, and so takes a new batch for one already flushed."""

    replayed = 0

    def replay(self, action, *arguments):
        self.replayed += action == "put"
        super().replay(action, *arguments)

    def flush(self, batch):
        if batch > self.replayed:
            super().flush(batch)


@defect("store.flush-twice", level="strict")
class HandlesWrapAround(SoundStore):
    """Keeps its counter of handles in one byte."""

    def write(self, records):
        self.handles %= 256
        return super().write(records)


@defect("store.found-among-many")
class ScansFourThousandRows(SoundStore):
    """Gives up after the newest 4,096 rows."""

    def visible(self, scope):
        return super().visible(scope)[-4096:]


@defect("store.ancestors-visible")
class ClimbsThirtyTwoLevels(SoundStore):
    """Stops looking for ancestors after 32."""

    def sees(self, query, stored_at):
        return super().sees(query, stored_at) and abs(len(query) - len(stored_at)) < 32
