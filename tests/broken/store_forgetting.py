"""Stores that forget too little or too much."""

import json

from tests.broken import defect
from tests.broken.store_base import levels
from tests.broken.store_full import SoundEngine


@defect("store.forgotten-stays-gone", "strict")
class ForgetsOnlyThatScope(SoundEngine):
    """Leaves the records of a user's sessions."""

    def is_under(self, scope, stored_at):
        return scope == stored_at


@defect("store.forgotten-stays-gone", "strict")
class ForgetsOnePage(SoundEngine):
    """Lists a thousand records, and deletes those."""

    def doomed(self, scope):
        return super().doomed(scope)[:1000]


@defect("store.forgotten-stays-gone", "strict")
class ForgetsInMemoryOnly(SoundEngine):
    """Reads the forgotten records from its journal again."""

    def rewrite_journal(self):
        pass


@defect("store.forgotten-stays-gone", "strict")
class HidesAScopeUntilItIsUsed(SoundEngine):
    """Marks the scope, and takes the mark away when somebody writes to it."""

    def __init__(self, workdir):
        self.hidden = {}
        super().__init__(workdir)

    def forget(self, scope):
        self.hidden[levels(scope)] = {key: self.rows[key] for key in self.doomed(scope)}
        super().forget(scope)

    def put(self, record):
        self.rows |= self.hidden.pop(levels(record["scope"]), {})
        super().put(record)


@defect("store.forget-spares-others", "strict")
class ForgetsByStringPrefix(SoundEngine):
    """Forgets Anna with Ann."""

    def is_under(self, scope, stored_at):
        return "/".join(map(":".join, stored_at)).startswith("/".join(map(":".join, scope)))


@defect("store.forget-spares-others", "strict")
class ForgetsWhatTheScopeSees(SoundEngine):
    """Also uses the filter of recall, and so removes the tenant's records with Ann's."""

    def is_under(self, scope, stored_at):
        return super().is_under(scope, stored_at) or self.sees(scope, stored_at)


@defect("store.forget-spares-others", "strict")
class ForgetsEqualTexts(SoundEngine):
    """Deletes by the hash of each text, whoever else has it."""

    def doomed(self, scope):
        texts = {self.rows[key]["text"] for key in super().doomed(scope)}
        return [key for key, row in self.rows.items() if row["text"] in texts]


class _AppendsDeletes(SoundEngine):
    def forget(self, scope):
        for key in self.doomed(scope):
            self.delete(self.rows[key]["scope"], [self.rows[key]["record_id"]])


@defect("store.forgotten-text-erased", "strict")
class KeepsTextsInItsLog(_AppendsDeletes):
    """Appends a delete for each record, and calls that erased."""


@defect("store.forgotten-text-erased", "strict")
class KeepsReplacedTexts(SoundEngine):
    """Has a table of older versions, in UTF-16, which forgetting does not reach."""

    def put(self, record):
        if old := self.rows.get(self.key(record["scope"], record["record_id"])):
            with self.path.with_name("versions").open("a", encoding="utf-16-le") as versions:
                versions.write(json.dumps(old))
        super().put(record)


@defect("store.forgotten-text-erased", "strict")
class ErasesOnlyIfARecordIsLeft(SoundEngine):
    """Does nothing for a scope whose records were all deleted before."""

    def forget(self, scope):
        if self.doomed(scope):
            super().forget(scope)
