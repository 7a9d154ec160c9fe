"""Why rows are gone from a conversation store, which has other rows beside its messages."""

from functools import cached_property

from memconform.parity.causes import Cause
from memconform.parity.comparison import Comparison
from memconform.parity.mapping import AFTER
from memconform.parity.pairing import UNPAIRED_NEWS, UNPAIRED_OLDS
from memconform.parity.values import hashed_length
from memconform.stores.source import Layout, Scope, StoredRow

_MESSAGES = "FROM old_turns WHERE thread NOT NULL"
_PAIRED = "n IN (SELECT old FROM pairs)"


def kind_of(row: StoredRow, layout: Layout) -> str | None:
    """What a row is, if it is no message. A snapshot has only a digest of that."""
    kind: str | None = row.fields.get(layout.kind) if layout.kind else None
    return "row" if kind and hashed_length(kind) else kind


class MessageAbsences:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._workspace = comparison, comparison.workspace

    def cause(self, old: StoredRow, number: int, scope: Scope) -> Cause:
        if kind := kind_of(old, self._comparison.before.layout):
            return Cause("absent", f"the {kind} is gone")
        if number in self._with_new_ids:
            return Cause("new-id", "the message has a new id")
        if hidden := self._hidden.get(scope):
            return Cause("hidden", f"the message is gone, and in its place is {hidden}")
        if self._did_none_arrive:
            return Cause("absent", "no message arrived")
        is_whole = number in self._of_lost_conversations
        return Cause("absent", "the message is gone" + ", with its whole conversation" * is_whole)

    @cached_property
    def _with_new_ids(self) -> set[int]:
        olds, news = (f"(FROM ({rows}) WHERE id <> 0)" for rows in (UNPAIRED_OLDS, UNPAIRED_NEWS))
        return set(
            self._workspace.numbers(f"SELECT n FROM {olds} SEMI JOIN {news} USING (owner, text, rest)")
        )

    @cached_property
    def _hidden(self) -> dict[Scope | None, str | None]:
        """By owner, why the store after does not serve a row that nothing before matches."""
        rows = self._comparison.after.rows(f"FROM ({UNPAIRED_NEWS}) WHERE hidden")
        return {self._comparison.mapping.scope_of(AFTER, row.fields): row.hidden for _, row in rows}

    @cached_property
    def _did_none_arrive(self) -> bool:
        query = f"SELECT count(*) > 1 AND NOT bool_or({_PAIRED}) {_MESSAGES}"
        return self._comparison.order.is_compared and bool(self._workspace.one(query))

    @cached_property
    def _of_lost_conversations(self) -> set[int]:
        if not self._comparison.order.is_compared:
            return set()
        kept, (old, new) = "SELECT thread FROM new_turns WHERE thread NOT NULL", self._comparison.order.sides
        # A renamed owner renames its conversations, and so does a field that only one side names them by.
        if self._comparison.mapping.moves or len(old.conversation) != len(new.conversation):
            kept = f"SELECT thread {_MESSAGES} AND {_PAIRED}"
        return set(self._workspace.numbers(f"SELECT n {_MESSAGES} AND thread NOT IN ({kept})"))
