"""Whether each owner's id has the type that filters ask for. To Qdrant or Chroma, 7 is not "7"."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from memconform.parity.causes import Cause
from memconform.parity.checks.check import Check, Lines, Pair
from memconform.parity.differences import Difference
from memconform.parity.questions import Question, to_ignore
from memconform.parity.side import Side

TYPE = "owner-type"


class OwnerTypesCheck(Check):
    def suspects(self) -> Iterator[str]:
        before, after = self.comparison.before, self.comparison.after
        if any(is_text != _is_mostly_text(after, name) for name, is_text in self._are_texts.items()):
            yield "SELECT old FROM pairs"
        elif self._are_texts:  # a value of an unusual type makes its row irregular
            yield f"SELECT old FROM pairs WHERE new IN (FROM {after.irregular})"
            if self._keeps_types:
                yield f"SELECT old FROM pairs WHERE old IN (FROM {before.irregular})"

    def of_pair(self, pair: Pair) -> Iterator[Difference]:
        for name, is_text in self._are_texts.items():
            old, new = pair.old.fields.get(self._name_before(name)), pair.new.fields.get(name)
            was_text = isinstance(old, str) if self._keeps_types else is_text
            if (
                new is not None
                and pair.now is not None
                and pair.was == pair.now
                and isinstance(new, str) != was_text
            ):
                cause = Cause(
                    "retyped", f"`{name}` {'is no longer' if was_text else 'is now'} stored as text"
                )
                yield self.comparison.difference(
                    "lost", pair.old, pair.now, pair.was, cause, name, (old, new)
                )

    def questions(self) -> Iterator[Question]:
        for name, is_text in () if self.comparison.ignores(TYPE) else self._retyped():
            yield Question(
                f"The owner `{name}` {'is now' if is_text else 'is no longer'} stored as text. Does the "
                "application know? If not, its filters may fail, and it reads owners of another type.",
                to_ignore("after", TYPE),
            )

    def coverage(self) -> Lines:
        if self.comparison.ignores(TYPE):
            yield from ((f"the type of {name}", "you set that aside") for name, _ in self._retyped())

    def _retyped(self) -> Iterator[tuple[str, bool]]:
        """The columns of another type in which a filter may still match, each with whether it is text."""
        before, after = self.comparison.before, self.comparison.after
        for name in self.comparison.mapping.after.owners.fields if self._is_one_product else ():
            old, is_text = self._name_before(name), _is_mostly_text(after, name)
            is_filled = old in before.filled and name in after.filled
            if is_filled and name not in self._are_texts and _is_mostly_text(before, old) != is_text:
                yield name, is_text

    @cached_property
    def _are_texts(self) -> dict[str, bool]:
        """Each owner's field after whose type decides what a filter matches."""
        comparison, layout = self.comparison, self.comparison.after.layout
        if layout.is_untyped or comparison.before.layout.is_untyped:
            return {}
        table = comparison.after.source.table_settings
        return {
            name: _is_mostly_text(comparison.before, self._name_before(name))
            if self._keeps_types
            else _is_mostly_text(comparison.after, name)
            for name in comparison.mapping.after.owners.fields
            if layout.has_typed_filters or (table and name in table.typed_columns)
        }

    @cached_property
    def _keeps_types(self) -> bool:
        """In one kind of store an owner keeps its type, and elsewhere all have one type."""
        layouts = self.comparison.before.layout, self.comparison.after.layout
        are_plain = not any(layout.has_typed_filters for layout in layouts)
        return self.comparison.mapping.is_one_library or (self._is_one_product and are_plain)

    @cached_property
    def _is_one_product(self) -> bool:
        old, new = (source.table_settings for source in self.comparison.sources)
        return bool(old and new and old.product == new.product)

    def _name_before(self, name: str) -> str:
        mapping = self.comparison.mapping
        return (
            name
            if mapping.is_one_library
            else mapping.before.owners.place_of(mapping.after.owners.fields[name])
        )


def _is_mostly_text(side: Side, name: str) -> bool:
    are_texts = Counter(isinstance(row[name], str) for row in side.sample if row.get(name) is not None)
    return are_texts[True] >= are_texts[False]
