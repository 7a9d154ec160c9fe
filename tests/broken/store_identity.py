from tests.broken import defect
from tests.broken.store_base import SoundStore, levels


@defect("store.identity-includes-scope", level="strict")
class KeyLeavesOutScope(SoundStore):
    """Keys rows by tenant and id, so two users overwrite each other."""

    def key(self, scope, record_id):
        return scope[0][1], record_id


@defect("store.identity-includes-scope", level="strict")
class KeyJoinsScopeAndId(SoundStore):
    """Keys rows by scope and id joined with a colon, which either may hold."""

    def key(self, scope, record_id):
        return "\x1f".join(part for level in scope for part in level) + ":" + record_id


@defect("store.identity-includes-scope", level="strict")
class ShadowsAncestorsId(SoundStore):
    """Merges recalled rows by id, so a user's record hides the tenant's."""

    def visible(self, scope):
        return {row["record_id"]: row for row in super().visible(scope)}.values()


@defect("store.rewrite-replaces", level="strict")
class RetryDuplicates(SoundStore):
    """Gives every write a fresh key."""

    def put(self, record):
        self.rows[object()] = record


@defect("store.rewrite-replaces", level="strict")
class FirstWriteWins(SoundStore):
    """Ignores a write whose key is taken."""

    def put(self, record):
        self.rows.setdefault(self.key(record["scope"], record["record_id"]), record)


@defect("store.rewrite-replaces", level="strict")
class SkipsWriteOfSameText(SoundStore):
    """Skips a write whose text is unchanged, though other fields are not."""

    def put(self, record):
        held = self.rows.get(self.key(record["scope"], record["record_id"]))
        if not held or held["text"] != record["text"]:
            super().put(record)


@defect("store.rewrite-replaces", level="strict")
class PendingHidesOldVersion(SoundStore):
    """Removes the old version at `write`, before the new one is flushed."""

    def stored(self, record):
        self.delete(record["scope"], [record["record_id"]])
        return record


class _DeletesWhere(SoundStore):
    def delete(self, scope, record_ids):
        self.rows = {
            key: row
            for key, row in self.rows.items()
            if not (row["record_id"] in record_ids and self.reaches(scope, row["scope"]))
        }


@defect("store.delete-exact-scope", level="strict")
class DeleteReachesSibling(_DeletesWhere):
    """Deletes by tenant and id."""

    def reaches(self, scope, stored_at):
        return scope[0] == stored_at[0]


@defect("store.delete-exact-scope", level="strict")
class DeleteReachesAncestors(_DeletesWhere):
    """Deletes whatever the scope sees."""

    def reaches(self, scope, stored_at):
        return self.sees(scope, stored_at)


@defect("store.delete-exact-scope", level="strict")
class DeleteReachesDescendants(_DeletesWhere):
    """Deletes by scope prefix."""

    def reaches(self, scope, stored_at):
        return self.sees(stored_at, scope)


@defect("store.delete-named-records", level="strict")
class EmptyDeleteClearsScope(SoundStore):
    """Reads an empty list of ids as no filter."""

    def delete(self, scope, record_ids):
        super().delete(scope, record_ids or [id for at, id in self.rows if at == levels(scope)])


@defect("store.delete-named-records", level="strict")
class TombstonesForever(SoundStore):
    """Never again stores an id that was deleted."""

    tombstones = frozenset()

    def delete(self, scope, record_ids):
        self.tombstones |= {self.key(scope, id) for id in record_ids}
        super().delete(scope, record_ids)

    def put(self, record):
        if self.key(record["scope"], record["record_id"]) not in self.tombstones:
            super().put(record)


@defect("store.any-history", level="strict")
class DeleteUncoversOldVersion(SoundStore):
    """Keeps versions, and deletes only the newest."""

    def __init__(self, workdir):
        super().__init__(workdir)
        self.previous = {}

    def put(self, record):
        key = self.key(record["scope"], record["record_id"])
        self.previous[key] = self.rows.get(key)
        super().put(record)

    def delete(self, scope, record_ids):
        super().delete(scope, record_ids)
        for record in filter(None, (self.previous.pop(self.key(scope, id), None) for id in record_ids)):
            super().put(record)
