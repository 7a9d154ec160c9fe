"""Whether the owner's column of a plain table holds the type that the application filters by."""

from collections.abc import Iterator
from typing import NamedTuple

from memconform.parity.causes import Cause
from memconform.parity.checks.check import Check, Lines, Pair
from memconform.parity.comparison import Comparison
from memconform.parity.differences import Difference
from memconform.parity.questions import Question, to_ignore

TYPE = "owner-type"


class _Column(NamedTuple):
    before: str
    after: str
    was_text: bool  # in most rows
    is_text: bool


class ColumnTypesCheck(Check):
    """Within one product an owner keeps its type, and elsewhere all have one type."""

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        old, new = (source.table_settings for source in comparison.sources)
        columns = list(_owner_columns(comparison)) if new else []
        self._is_one_product = bool(old and new and old.product == new.product)
        self._typed = [column for column in columns if new and column.after in new.typed_columns]
        # In the other columns, a filter of the old type may still match.
        self._doubted = [
            column
            for column in columns
            if self._is_one_product and column not in self._typed and column.was_text != column.is_text
        ]

    def suspects(self) -> Iterator[str]:
        if self._is_one_product and any(column.was_text != column.is_text for column in self._typed):
            yield "SELECT old FROM pairs"
        elif self._typed:  # a value of an unusual type makes its row irregular
            old, new = self.comparison.before.irregular, self.comparison.after.irregular
            yield f"SELECT old FROM pairs WHERE old IN (FROM {old}) OR new IN (FROM {new})"

    def of_pair(self, pair: Pair) -> Iterator[Difference]:
        for column in self._typed if pair.now is not None and pair.was == pair.now else ():
            old, new = pair.old.fields.get(column.before), pair.new.fields.get(column.after)
            was_text = isinstance(old, str) if self._is_one_product else column.is_text
            if new not in (None, "") and isinstance(new, str) != was_text:
                cause = Cause("retyped", _retyped(column.after, is_text=not was_text))
                yield self.comparison.difference(
                    "lost", pair.old, pair.now, pair.was, cause, column.after, (old, new)
                )

    def questions(self) -> Iterator[Question]:
        for column in () if self.comparison.ignores(TYPE) else self._doubted:
            yield Question(
                f"The owner {_retyped(column.after, is_text=column.is_text)}. Does the application know? "
                "If not, its filters may fail, and it reads owners of another type.",
                to_ignore("after", TYPE),
            )

    def coverage(self) -> Lines:
        if self.comparison.ignores(TYPE):
            yield from ((f"the type of {column.after}", "you ignored it") for column in self._doubted)


def _owner_columns(comparison: Comparison) -> Iterator[_Column]:
    before, after, mapping = comparison.before, comparison.after, comparison.mapping
    if after.layout.has_typed_filters:  # those are for `OwnerTypesCheck`
        return
    for new, kind in mapping.after.owners.fields.items():
        old = mapping.before.owners.place_of(kind)
        if old in before.filled and new in after.filled:
            yield _Column(old, new, before.is_mostly_text(old), after.is_mostly_text(new))


def _retyped(name: str, *, is_text: bool) -> str:
    return f"`{name}` {'is now' if is_text else 'is no longer'} stored as text"
