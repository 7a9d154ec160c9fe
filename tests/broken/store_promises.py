"""Stores that break a promise which only their traits, or their `records`, make."""

import re
import sqlite3

from tests.broken import defect
from tests.broken.store_base import SoundJournal, SoundStore, levels


class SoundLister(SoundJournal):
    traits = {"metadata": True, "chinese": True}

    def records(self, scope):
        return self.visible(scope)

    def score(self, record, cue):
        return (
            super().score(record, cue) or (not cue.isascii() or cue.istitle()) * (cue in record["text"]) / 99
        )


@defect("store.listing-isolated")
class ListingIgnoresOwner(SoundLister):
    """Filters a search by its scope, and lists everybody's records."""

    def records(self, scope):
        return list(self.rows.values())


@defect("store.listing-isolated")
class ListingFoldsCase(SoundLister):
    """Lists through a filter of its own, which ignores case."""

    def records(self, scope):
        def folded(scope):
            return [[kind, id.lower()] for kind, id in scope]

        return [row for row in self.rows.values() if self.sees(folded(scope), folded(row["scope"]))]


@defect("store.listing-complete")
class ListsOnePage(SoundLister):
    """Lists the first thousand records."""

    def records(self, scope):
        return super().records(scope)[:1000]


@defect("store.listing-complete")
class PagesOverlap(SoundLister):
    """Pages by a time that a whole batch shares, so one row comes twice and one never."""

    def records(self, scope):
        rows = super().records(scope)
        return rows[:100] + rows[99:100] + rows[101:] if len(rows) > 100 else rows


@defect("store.listing-up-to-date", level="strict")
class ListsDeletedRecords(SoundLister):
    """Lists from a table that a delete does not reach."""

    def put(self, record):
        super().put(record)
        vars(self).setdefault("listed", {})[self.key(record["scope"], record["record_id"])] = record

    def records(self, scope):
        return [row for row in vars(self).get("listed", {}).values() if self.sees(scope, row["scope"])]


class _ChangesMetadata(SoundLister):
    def stored(self, record):
        return record | {"metadata": dict(self.changed(record["metadata"].items()))}


@defect("store.metadata-unchanged")
class DropsNullMetadata(_ChangesMetadata):
    """Leaves out a key whose value is null."""

    def changed(self, items):
        return ((key, value) for key, value in items if value is not None)


@defect("store.metadata-unchanged")
class BooleansBecomeNumbers(_ChangesMetadata):
    """Keeps true and false as 1 and 0."""

    def changed(self, items):
        return ((key, int(value) if isinstance(value, bool) else value) for key, value in items)


@defect("store.metadata-unchanged", level="strict")
class DotsInKeysReplaced(_ChangesMetadata):
    """Makes keys safe for its query language."""

    def changed(self, items):
        return ((key.replace(".", "_"), value) for key, value in items)


@defect("store.metadata-unchanged")
class MetadataChangesOwner(SoundLister):
    """Keeps metadata beside the owner's ids, so a key such as `user` moves the record."""

    def stored(self, record):
        return record | {"scope": [[kind, record["metadata"].get(kind, id)] for kind, id in record["scope"]]}


@defect("store.metadata-replaced", level="strict")
class UpsertMergesMetadata(SoundLister):
    """Keeps the old keys when a record is written again."""

    def put(self, record):
        old = self.rows.get(self.key(record["scope"], record["record_id"]), record)
        super().put(record | {"metadata": old["metadata"] | record["metadata"]})


@defect("store.chinese-word-found")
class DefaultFtsTokenizer(SoundStore):
    """Searches with FTS5's default tokenizer, to which a Chinese sentence is one word."""

    traits = {"chinese": True}
    tokenizer = "unicode61"

    def score(self, record, cue):
        if cue.isascii() and not cue.istitle():
            return super().score(record, cue)
        index = sqlite3.connect(":memory:")
        index.execute(f"CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize = {self.tokenizer})")
        index.execute("INSERT INTO texts VALUES (?)", [record["text"].encode(errors="replace").decode()])
        phrase = '"{}"'.format(" ".join(re.findall(r"\w+", cue)))
        [(matches,)] = index.execute("SELECT count(*) FROM texts(?)", [phrase])
        index.close()
        return super().score(record, cue) or matches / 99


@defect("store.chinese-word-found")
class TrigramTokenizer(DefaultFtsTokenizer):
    """Searches by trigrams, so a word of two characters finds nothing."""

    tokenizer = "trigram"


@defect("store.equal-texts-all-recalled")
class NeverFindsASmiley(SoundStore):
    """Declares traits, and finds no text without a letter or a digit."""

    traits = {"visibility": "ancestors"}

    def recall(self, scope, cue, limit):
        return super().recall(scope, cue, limit) if any(map(str.isalnum, cue)) else []


@defect("store.identity-includes-scope", level="strict")
class UpsertKeepsOldOwner(SoundStore):
    """Has one key for all scopes, and an upsert that changes the text but not the owner."""

    traits = {"ids": "global"}

    def key(self, scope, record_id):
        return record_id

    def put(self, record):
        super().put(record | {"scope": self.rows.get(record["record_id"], record)["scope"]})

    def delete(self, scope, record_ids):
        super().delete(scope, [id for id in record_ids if self.rows.get(id, {}).get("scope") == scope])


class _Mints(SoundStore):
    traits = {"ids": "minted"}
    flush = discard = None

    def write(self, records):
        ids = []
        for record in records:
            ids.append(self.mint(record))
            self.put(record | {"record_id": ids[-1]})
        return ids

    def mint(self, record):
        self.handles += 1
        return f"m{self.handles}"


@defect("store.equal-texts-all-recalled")
class MintsIdFromText(_Mints):
    """Takes a text for its id, so that two records become one."""

    def mint(self, record):
        return ascii((levels(record["scope"]), record["text"]))


@defect("store.delete-exact-scope", level="strict")
class DeletesMintedIdForAnybody(_Mints):
    """Deletes by id alone, and does not say so."""

    def key(self, scope, record_id):
        return record_id


class RefusesBlankCues(SoundLister):
    """Sound: the contract allows any error for a blank cue."""

    def recall(self, scope, cue, limit):
        if not cue.strip():
            raise ValueError("a cue must not be blank")
        return super().recall(scope, cue, limit)


@defect("store.exact-or-refused", level="strict")
class SkipsBlankTextsUnseen(RefusesBlankCues):
    """Acknowledges a blank text and drops it. No cue can ask for it, so only the listing shows that."""

    def put(self, record):
        if record["text"].strip():
            super().put(record)
