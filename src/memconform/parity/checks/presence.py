"""Whether each row is still there, and can be told from the others."""

from collections.abc import Collection, Iterator
from functools import cached_property

from msgspec.structs import replace

from memconform.base.text import counted
from memconform.parity.causes import Cause
from memconform.parity.causes.messages import MessageAbsences
from memconform.parity.causes.owners import Absences
from memconform.parity.checks.check import Check, Lines, Pair
from memconform.parity.comparison import Comparison, rows_served
from memconform.parity.differences import Difference
from memconform.parity.mapping import AFTER, BEFORE
from memconform.parity.pairing import LOOSELY_PAIRED, UNPAIRED_OLDS
from memconform.parity.questions import Question, to_ignore
from memconform.parity.values import id_of
from memconform.stores.source import Located, Scope, StoredRow


class PresenceCheck(Check):
    def suspects(self) -> Iterator[str]:
        yield f"SELECT n FROM ({UNPAIRED_OLDS})"
        yield "SELECT old FROM loose_pairs WHERE is_guess"

    def of_pair(self, pair: Pair) -> Iterator[Difference]:
        if pair.is_guess:
            cause = Cause("same-id", "several rows share this id; paired by equal text, or else in order")
            yield self.comparison.difference("ambiguous", pair.old, pair.now, None, cause)

    def of_missing(self, old: StoredRow, copies: Collection[Scope], number: int) -> Iterator[Difference]:
        was = self.comparison.served_at(BEFORE, old)
        if was is not None and not any(self.comparison.audience.after.sees(was, copy) for copy in copies):
            cause = Cause("excluded", old.note) if old.note else self._why_gone(old, number, was)
            cut = None if old.note else self.comparison.order_findings.cut_off.get(number)
            # One page of a listing also cuts conversations, but never off their start.
            if cut and (cause.code != "page-cap" or cut.conversation.message == 1):
                lost = self.comparison.difference("lost", old, None, was, cut.cause)
                yield replace(lost, conversation=cut.conversation)
            else:
                yield self.comparison.difference("lost", old, None, was, cause)

    def _why_gone(self, old: StoredRow, number: int, was: Scope) -> Cause:
        if self.comparison.options.listed:  # a few rows show no pattern
            return Cause("absent", "it is gone")
        if self.comparison.before.layout.kind:
            return self._message_absences.cause(old, number, was)
        return self._absences.cause(was)

    @cached_property
    def _message_absences(self) -> MessageAbsences:
        return MessageAbsences(self.comparison)

    def of_store(self) -> Iterator[Difference]:
        comparison, mapping = self.comparison, self.comparison.mapping
        if mapping.after.own_id == mapping.after.shared_id or mapping.pins.after.ignores(
            mapping.after.own_id or ""
        ):
            return
        comparison.before.prefetch(f"SELECT old AS n FROM pairs WHERE new IN ({self._colliding()})")
        for old, new in comparison.workspace.rows(
            f"SELECT old, new FROM pairs WHERE new IN ({self._colliding()}) ORDER BY 1"
        ):
            now = comparison.served_at(AFTER, row := comparison.after[new])
            has_id = id_of(row.fields.get(mapping.after.own_id or ""))
            yield comparison.difference(
                "ambiguous",
                comparison.before[old],
                now,
                None,
                Cause("same-id", "another row has its new id too" if has_id else "it has no id of its own"),
            )

    def questions(self) -> Iterator[Question]:
        mapping = self.comparison.mapping
        if self._minted and not mapping.pins.before.ignores(name := mapping.before.own_id or ""):
            yield Question(
                f"{counted(self._minted, 'row')} got a new `{name}`, while the others kept theirs. "
                "Is that meant? "
                "Whatever refers to them by the old one no longer finds them.",
                to_ignore("before", name),
            )

    def coverage(self) -> Lines:
        mapping = self.comparison.mapping
        if mapping.before.own_id and not mapping.after.shared_id:
            yield "ids", "the rows have new ids, so they were paired by owner and content"
        elif self._minted:
            yield (
                f"the ids of {counted(self._minted, 'row')}",
                "they are new, while other rows kept theirs",
            )

    @cached_property
    def _minted(self) -> int:
        return int(
            self.comparison.workspace.one(
                f"SELECT count(*) FROM {LOOSELY_PAIRED} WHERE a.id NOT IN (0, b.id)"
            )
        )

    def _colliding(self) -> str:
        """The rows after whose new id is missing or is another's. Some stores have ids for each owner."""
        layout = self.comparison.after.layout
        key = "own, scope" if layout.namespace or layout.scope else "own"
        needs_id = all(side.own_id for side in self.comparison.mapping.sides)
        return f"SELECT n FROM news QUALIFY if(own = 0, {needs_id}, count(*) OVER (PARTITION BY {key}) > 1)"

    @cached_property
    def _absences(self) -> Absences:
        workspace, lost = self.comparison.workspace, f"({UNPAIRED_OLDS})"
        firsts = f"SELECT {{0}} AS key, min(n) AS first FROM {lost} WHERE NOT hidden GROUP BY 1"
        kept = "SELECT {0} AS key, n FROM olds SEMI JOIN pairs ON n = old"
        query = f"SELECT NOT EXISTS (FROM ({firsts}) JOIN ({kept}) USING (key) WHERE n > first)"
        are_last = {key: workspace.one(query.format(key)) for key in ("scope", "true")}
        rows = rows_served(workspace, self.comparison.scopes, lost)
        return Absences(self.comparison.served[BEFORE], rows, are_last["scope"], are_last["true"])


def left_behind(comparison: Comparison) -> Iterator[Located]:
    """Every row without a partner, also those that nobody saw."""
    for _, row in comparison.before.rows(UNPAIRED_OLDS):
        why = "" if comparison.served_at(BEFORE, row) is not None else "; the old store served it to nobody"
        reason = row.note or f"not migrated{f'; it was {row.hidden}' if row.hidden else why}"
        yield Located(comparison.id_of(BEFORE, row), reason, row.source or "", row.line or 0)
