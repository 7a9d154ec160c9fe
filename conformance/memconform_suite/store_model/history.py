"""A store's history as a list of operations. Any list is valid, so shrinking may drop any of them."""

from collections.abc import Iterator

from memconform_suite.answers import Record, Scope
from memconform_suite.cases import Case, without_some


class _Operation(Case, frozen=True, tag_field="op", tag=str.lower):
    pass


class Write(_Operation, frozen=True):
    records: list[Record]


class Flush(_Operation, frozen=True):
    writes_ago: int = 0


class Discard(_Operation, frozen=True):
    writes_ago: int = 0


class Delete(_Operation, frozen=True):
    scope: Scope
    record_ids: list[str]


class Recall(_Operation, frozen=True):
    scope: Scope
    cue: str
    limit: int


class Reopen(_Operation, frozen=True):
    pass


Operation = Write | Flush | Discard | Delete | Recall | Reopen


class History(Case, frozen=True):
    operations: list[Operation]
    # A recall after each step shows which step went wrong, but hides a fault that a recall repairs.
    look_after_each: bool = False

    def smaller(self) -> Iterator["History"]:
        for fewer in without_some(tuple(self.operations)):
            yield History(list(fewer), self.look_after_each)
        for place, operation in enumerate(self.operations):
            before, after = self.operations[:place], self.operations[place + 1 :]
            for kept in without_some(tuple(operation.records)) if isinstance(operation, Write) else ():
                yield History([*before, Write(list(kept)), *after], self.look_after_each)


class SerialHistory(History, frozen=True):
    def smaller(self) -> Iterator[History]:
        return iter(())  # without one of its flushes, it would stray into the strict level
