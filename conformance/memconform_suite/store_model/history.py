"""A store's history as a list of operations. Any list is valid, so shrinking may drop any of them."""

from collections.abc import Iterator
from typing import NotRequired

import msgspec
from msgspec.structs import replace

from memconform_suite.answers import Scope, StoredRecord
from memconform_suite.cases import Case, without_some
from memconform_suite.store_model.conditions import Condition, simpler_conditions
from memconform_suite.store_model.simplifying import with_plainer_values


class WrittenRecord(StoredRecord):
    ttl: NotRequired[int | None]


class _Operation(Case, frozen=True, tag_field="op", tag=str.lower):
    pass


class Write(_Operation, frozen=True):
    records: list[WrittenRecord]

    def smaller(self) -> Iterator["Write"]:
        return (replace(self, records=list(kept)) for kept in without_some(tuple(self.records)))


class Publish(Write, frozen=True):
    """A write and its flush."""


class Flush(_Operation, frozen=True):
    writes_ago: int = 0


class Discard(_Operation, frozen=True):
    writes_ago: int = 0


class Delete(_Operation, frozen=True):
    scope: Scope
    record_ids: list[str]

    def smaller(self) -> Iterator["Delete"]:
        return (Delete(self.scope, list(kept)) for kept in without_some(tuple(self.record_ids)))


class Forget(_Operation, frozen=True):
    scope: Scope
    by_last_tag: bool = False  # in a store with tags, only the last level is named


class Recall(_Operation, frozen=True):
    scope: Scope
    cue: str
    limit: int | None = None  # None has room for every match
    where: Condition | None = None

    def smaller(self) -> Iterator["Recall"]:
        return (replace(self, where=simpler) for simpler in simpler_conditions(self.where))


class Listing(_Operation, frozen=True):
    scope: Scope


class Search(Case, frozen=True):
    scope: Scope
    cue: str


class Paging(_Operation, frozen=True):
    """Read all pages of these searches, a page of each in turn."""

    searches: list[Search]
    size: int

    def smaller(self) -> Iterator["Paging"]:
        return (Paging([search], self.size) for search in self.searches if len(self.searches) > 1)


class Look(_Operation, frozen=True):
    """Ask for all that was ever written, as at the end of a history."""


class Wait(_Operation, frozen=True):
    """Until every short `ttl` has run out."""


class Sweep(_Operation, frozen=True):
    pass


class Reopen(_Operation, frozen=True):
    pass


Read = Recall | Listing | Paging | Look
Operation = Write | Publish | Flush | Discard | Delete | Forget | Wait | Sweep | Reopen | Read


class History(Case, frozen=True):
    operations: list[Operation]
    # A recall after each step shows which step went wrong, but hides a fault that a recall repairs.
    look_after_each: bool = False

    def smaller(self) -> Iterator["History"]:
        operations = self.operations
        for kind in dict.fromkeys(map(type, operations)):
            yield replace(self, operations=[each for each in operations if type(each) is not kind])
        for fewer in without_some(tuple(operations)):
            yield replace(self, operations=list(fewer))
        for place, operation in enumerate(operations):
            for less in operation.smaller():
                yield replace(self, operations=[*operations[:place], less, *operations[place + 1 :]])
        for plainer in with_plainer_values(msgspec.to_builtins(operations)):
            yield replace(self, operations=msgspec.convert(plainer, list[Operation]))


class SerialHistory(History, frozen=True):
    def smaller(self) -> Iterator[History]:
        return iter(())  # without one of its flushes, it would stray into the strict level
