"""Whether each owner's id has the type that filters ask for. To Qdrant or Chroma, 7 is not "7"."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from memconform.parity.causes import Cause
from memconform.parity.checks.check import Check, Pair
from memconform.parity.differences import Difference
from memconform.parity.side import Side


class OwnerTypesCheck(Check):
    def suspects(self) -> Iterator[str]:
        after = self.comparison.after
        if any(is_text != _is_mostly_text(after, name) for name, is_text in self._are_texts.items()):
            yield "SELECT old FROM pairs"
        elif self._are_texts:  # a value of an unusual type makes its row irregular
            yield f"SELECT old FROM pairs WHERE new IN (FROM {after.irregular})"

    def of_pair(self, pair: Pair) -> Iterator[Difference]:
        for name, is_text in self._are_texts.items():
            old, new = pair.old.fields.get(name), pair.new.fields.get(name)
            was_text = isinstance(old, str) if self.comparison.mapping.is_one_library else is_text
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

    @cached_property
    def _are_texts(self) -> dict[str, bool]:
        """Each owner's field after. In one library it keeps its type, and elsewhere all have one type."""
        comparison, layout = self.comparison, self.comparison.after.layout
        if not layout.has_typed_filters or layout.is_untyped or comparison.before.layout.is_untyped:
            return {}
        side = comparison.before if comparison.mapping.is_one_library else comparison.after
        return {name: _is_mostly_text(side, name) for name in comparison.mapping.after.owners.fields}


def _is_mostly_text(side: Side, name: str) -> bool:
    are_texts = Counter(isinstance(row[name], str) for row in side.sample if row.get(name) is not None)
    return are_texts[True] >= are_texts[False]
