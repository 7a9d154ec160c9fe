"""Whether the user's word on where owners go covers everybody, and keeps them apart."""

from collections.abc import Iterator

from memconform.base.text import counted
from memconform.parity.checks.check import Check, Lines
from memconform.parity.questions import Question, to_ignore
from memconform.parity.scopes import format_scope, shown_scope
from memconform.stores.source import Scope

_MOST_NAMED = 3


class OwnerMovesCheck(Check):
    def questions(self) -> Iterator[Question]:
        mapping, owners = self.comparison.mapping, self.comparison.scopes.before_moving
        moves = mapping.moves
        if moves.table and (lacking := moves.lacking(owners)):
            yield Question(
                f"{moves.table.path} lacks {counted(len(lacking), 'owner')} with rows, "
                f"such as {_some_of(lacking)}. "
                "Where should they go? Until it has a line for each, "
                "nothing shows that their rows are in the right place."
            )
        merges = {
            name: olds
            for new, olds in moves.merges(owners).items()
            if (name := ":".join(["merged", *(word for level in shown_scope(new) for word in level)]))
            not in mapping.pins.before.ignore
        }
        for olds in list(merges.values())[:1]:
            where = moves.table.path if moves.table else f"[owners.{olds[0][0][0]}]"
            more = f", and makes {counted(len(merges) - 1, 'more such merge')}" * (len(merges) > 1)
            yield Question(
                f"{where} gives one id to {len(olds):,} owners with rows, such as {_some_of(olds)}{more}. "
                "Are they one person? Each now finds the other's memories.",
                to_ignore("before", *merges),
            )

    def coverage(self) -> Lines:
        if table := self.comparison.mapping.moves.table:
            yield (
                f"the owner of every row, against {counted(len(table.destinations), 'owner')} in {table.path}"
            )


def _some_of(scopes: list[Scope]) -> str:
    return ", ".join(f"`{format_scope(shown_scope(scope))}`" for scope in scopes[:_MOST_NAMED])
