"""Stores with defects that real engines have had. They were written from the docs alone."""

import json
import re

from tests.broken import defect
from tests.conformant.engines import LogStore, SlotStore, SqlStore, VectorStore
from tests.conformant.engines.shared import leads, path_of, terms_of

# The base contract.


@defect("store.any-history", "strict")
class MergeDropsTombstones(LogStore):
    """A merge of the newer segments drops tombstones, so records deleted from the oldest one return."""

    def survives_merge(self, entry):
        return "record" in entry


@defect("store.survives-reopening", "strict")
class SegmentsSortedAsText(LogStore):
    """It replays segment 10 before segment 9, so an older version wins after reopening."""

    def segments(self):
        return sorted(self.folder.glob("*.log"))


@defect("store.survives-reopening", "strict")
class SplitsAtUnicodeBreaks(LogStore):
    """It also splits the log at U+2028, U+2029 and U+0085, so reopening loses a record that holds one."""

    def split(self, content):
        return content.splitlines()


@defect("store.mixed-history", "strict")
class DecodesBlockByBlock(LogStore):
    """It decodes each block of a segment on its own, which garbles a character that spans two blocks."""

    def read_segment(self, segment):
        with segment.open("rb") as file:
            return "".join(self.decode(block) for block in iter(lambda: file.read(65536), b""))

    def decode(self, block):
        try:
            return block.decode("utf-8", "surrogatepass")
        except UnicodeDecodeError:
            return block.decode("utf-8", "replace")


@defect("store.metadata-replaced", "strict")
class SkipsLooselyEqualRewrite(LogStore):
    """It spots unchanged records with `==`, so it skips a rewrite that only turns 1 into true."""

    def is_unchanged(self, old, new):
        return old == new


@defect("store.flush-one-batch", "strict")
class ReusesBatchHandles(LogStore):
    """It numbers a batch by how many are pending, so a new batch can take the handle of a waiting one."""

    def new_handle(self):
        return len(self.pending) + 1


@defect("store.scopes-compared-exactly")
class DescendantsIgnoreCase(SqlStore):
    """It finds the scopes below a query's with LIKE, which ignores the case of ASCII letters."""

    def under(self, scope):
        key = self.scope_key(scope)
        return r"(scope = ? OR scope LIKE ? ESCAPE '\')", [key, re.sub("[%_]", r"\\\g<0>", key) + "_%"]


@defect("store.any-id", "strict")
class NumericIdColumn(SqlStore):
    """Its id column has numeric affinity, so ids such as "7" and "007" replace each other."""

    SCHEMA = SqlStore.SCHEMA.replace("record_id TEXT", "record_id STRING")


@defect("store.delete-named-records", "strict")
class DeleteSkipsChunkEnds(SqlStore):
    """It takes the end of a slice as inclusive, so a large delete misses the last id of each full chunk."""

    def chunks(self, items):
        return [items[start : start + self.CHUNK - 1] for start in range(0, len(items), self.CHUNK)]


@defect("store.metadata-replaced", "strict")
class RewriteCannotClearMetadata(SqlStore):
    """A rewrite with no metadata keeps the metadata of the version before."""

    UPSERT = SqlStore.UPSERT.replace("= excluded.metadata", "= coalesce(excluded.metadata, metadata)")


@defect("store.survives-reopening", "strict")
class DeleteIsNotCommitted(SqlStore):
    """A delete is only committed by a later change, so closing right after it rolls it back."""

    def delete(self, scope, record_ids):
        self.delete_ids(scope, record_ids)


@defect("store.ancestors-visible")
class CacheIgnoresAncestors(SlotStore):
    """A change clears the cached results of its own scope, but not of the scopes below that see it."""

    def is_stale(self, cached_path, changed_path):
        return cached_path == changed_path


@defect("store.mixed-history", "strict")
class FreesSlotTwice(SlotStore):
    """An id that a delete names twice frees its slot twice, so two later records share that slot."""

    def find_slots(self, path, record_ids):
        return [self.slots[path, name] for name in record_ids if (path, name) in self.slots]


@defect("store.mixed-history", "strict")
class FitCountsCharacters(SlotStore):
    """It measures a rewrite in characters, so a text beyond ASCII can run over into the next slot."""

    def fits(self, slot, payload):
        return len(payload) <= self.capacity[slot]


@defect("store.any-text", "strict")
class IndexDropsLongTerms(SlotStore):
    """It leaves terms of over 40 bytes out of the index, so a text that is one long word is never found."""

    def index_terms(self, text):
        return {term for term in terms_of(text) if len(term.encode("utf-8", "surrogatepass")) <= 40}


@defect("store.rewrite-replaces", "strict")
class UnindexesAfterIndexing(SlotStore):
    """A rewrite removes the old terms after adding the new, so a text with no new word is not found."""

    def reindex(self, slot, old, new):
        self.index(slot, new)
        self.unindex(slot, old)


@defect("store.limit-after-filter")
class CandidatesCutBeforeScope(SlotStore):
    """It keeps the best 1,000 candidates of all scopes, so hidden matches can crowd out visible ones."""

    def candidates(self, cue):
        return super().candidates(cue)[:1000]


@defect("store.any-history", "strict")
class CounterFromRowCount(VectorStore):
    """It restores its id counter from the number of records, so after a delete it mints an id in use."""

    def restore_counter(self, saved):
        return len(saved["points"])


@defect("store.any-history", "strict")
class MovedPointKeepsPosition(VectorStore):
    """A delete moves the last record into the gap but keeps its old position, so deleting it goes wrong."""

    def fill_gap(self, position, point):
        self.points[position] = point


@defect("store.exact-or-refused", "strict")
class RefusalKeepsEarlierRecords(VectorStore):
    """It checks each record as it inserts it, so a refused batch leaves those before the bad one."""

    def write(self, records):
        names = []
        for record in records:
            self.check(record)
            names.append(self.insert(record))
        return names


@defect("store.metadata-any-json", "strict")
class LoadsIntegersAsDoubles(VectorStore):
    """It loads each integer through a double, so one beyond 2^53 loses digits on reopening."""

    def parse(self, content):
        return json.loads(content, parse_int=lambda digits: int(float(digits)))


# Forgetting, filters, paging and expiry.


@defect("store.forgotten-text-erased", "strict")
class ErasesOnlyAfterRemoval(LogStore):
    """It rewrites the log only if `forget` removed a record, so the texts of an emptied scope stay."""

    def erase(self, removed):
        if removed:
            super().erase(removed)


@defect("store.forgotten-stays-gone", "strict")
class ForgetsTagsAsPath(VectorStore):
    """It forgets by leading levels and not by tags, so it misses an agent's records that have a user."""

    def is_under(self, point, scope):
        return leads(path_of(scope), path_of(point["record"]["scope"]))


@defect("store.filter-up-to-date", "strict")
class RewriteKeepsOldAttributes(SqlStore):
    """A rewrite replaces the filter index key by key, so a key that it dropped still meets conditions."""

    def put(self, record, until):
        key = self.scope_key(record["scope"]), record["record_id"]
        sql = "SELECT a.* FROM memories JOIN attributes a USING (n) WHERE scope = ? AND record_id = ?"
        new = record.get("metadata") or {}
        kept = [row for row in self.db.execute(sql, key) if row[1].decode() not in new]
        super().put(record, until)
        self.db.executemany("INSERT INTO attributes VALUES (?, ?, ?, ?)", kept)


@defect("store.filter-combinations", "strict")
class NestedConditionsLoseBrackets(SqlStore):
    """It brackets only the whole condition, so an `or` inside an `and` binds the wrong way."""

    def compile(self, where):
        if where["op"] not in ("and", "or"):
            return super().compile(where)
        sql, values = self.flatten(where)
        return f"({sql})", values

    def flatten(self, where):
        if where["op"] not in ("and", "or"):
            return super().compile(where)
        parts = [self.flatten(part) for part in where["of"]]
        values = [value for _, bound in parts for value in bound]
        return f" {where['op'].upper()} ".join(sql for sql, _ in parts), values


@defect("store.filter-types", "strict")
class FilterCacheMixesTypes(SlotStore):
    """Its cache key takes true for 1 and false for 0, so one condition gets the answer of the other."""

    def filter_key(self, where):
        if where is None:
            return None
        if "of" in where:
            return where["op"], tuple(self.filter_key(part) for part in where["of"])
        return where["op"], where["key"], where["value"]


@defect("store.pages-hold-each-match-once", "strict")
class CursorIgnoresScoreDrop(SqlStore):
    """Its cursor asks for later rows at every score, so later pages miss weaker matches that are older."""

    def after(self, cursor):
        return "score <= ? AND m.n > ?", list(cursor)


@defect("store.pages-hold-each-match-once", "strict")
class CursorSkipsPastShortPage(SlotStore):
    """It caps a page but moves the cursor by the size that was asked for, so large pages skip records."""

    def next_offset(self, start, size, page):
        return start + size


@defect("store.expired-not-served", "strict")
class ReplaySkipsExpired(LogStore):
    """It skips expired entries on reopening, so the version that one of them replaced comes back."""

    def replay(self, entry):
        if self.is_live(entry.get("until")):
            self.apply(entry)


@defect("store.expires-in-time", "strict")
class ReadRevivesExpired(SqlStore):
    """A read renews the ttl of a record that has expired, so the next sweep leaves it."""

    def renews(self, until):
        return until is not None
