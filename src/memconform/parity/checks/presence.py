"""Whether each row is still there, and can be told from the others."""

from collections.abc import Collection, Iterator
from functools import cached_property

from memconform.base.text import counted
from memconform.parity.causes import Cause
from memconform.parity.causes.owners import Absences
from memconform.parity.checks.check import Check, Lines, Pair
from memconform.parity.comparison import Comparison, rows_served
from memconform.parity.differences import Difference
from memconform.parity.mapping import BEFORE
from memconform.parity.pairing import LOOSELY_PAIRED, UNPAIRED_OLDS
from memconform.stores.source import Located, Scope, StoredRow


class PresenceCheck(Check):
    def suspects(self) -> Iterator[str]:
        yield f"SELECT n FROM ({UNPAIRED_OLDS})"
        yield "SELECT old FROM loose_pairs WHERE is_guess"

    def of_pair(self, pair: Pair) -> Iterator[Difference]:
        if pair.is_guess:
            cause = Cause("same-id", "several rows share this id; paired by equal text, or else in order")
            yield self.comparison.difference("ambiguous", pair.old, pair.now, None, cause)

    def of_absent(self, old: StoredRow, copies: Collection[Scope]) -> Iterator[Difference]:
        was = self.comparison.served_at(BEFORE, old)
        if was is not None and not any(self.comparison.audience.after.sees(was, copy) for copy in copies):
            cause = Cause("excluded", old.note) if old.note else self._absences.cause(was)
            yield self.comparison.difference("lost", old, None, was, cause)

    def coverage(self) -> Lines:
        mapping = self.comparison.mapping
        query = f"SELECT count(*) FROM {LOOSELY_PAIRED} WHERE a.id NOT IN (0, b.id)"
        if mapping.before.own_id and not mapping.after.shared_id:
            yield "ids", "they were minted again, so rows were paired by owner and content"
        elif minted := self.comparison.workspace.one(query):
            yield (
                f"the ids of {counted(minted, 'row')}",
                "they were minted again, while other rows kept theirs",
            )

    @cached_property
    def _absences(self) -> Absences:
        comparison = self.comparison
        lost = rows_served(comparison.workspace, comparison.scopes, f"({UNPAIRED_OLDS})")
        return Absences(comparison.served[BEFORE], lost)


def left_behind(comparison: Comparison) -> Iterator[Located]:
    """Every row without a partner, also those that nobody saw."""
    for _, row in comparison.before.rows(UNPAIRED_OLDS):
        why = (
            "" if comparison.served_at(BEFORE, row) is not None else "; the legacy store served it to nobody"
        )
        reason = row.note or f"not migrated{f'; it was {row.hidden}' if row.hidden else why}"
        yield Located(comparison.id_of(BEFORE, row), reason, row.source or "", row.line or 0)
