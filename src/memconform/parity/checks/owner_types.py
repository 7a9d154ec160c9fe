"""Whether each owner's id has the type that filters ask for. To Qdrant, 7 is neither "7" nor 7.0."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from memconform.parity.causes import Cause
from memconform.parity.causes.values import type_cause
from memconform.parity.checks.check import Check, Pair
from memconform.parity.differences import Difference
from memconform.parity.pairing import LOOSELY_PAIRED
from memconform.parity.questions import Question, to_ignore

_WITHOUT_NULL = ("chroma",)  # so a copy writes "" for a level that a row lacks


class OwnerTypesCheck(Check):
    def suspects(self) -> Iterator[str]:
        yield f"SELECT old FROM {LOOSELY_PAIRED} WHERE a.rest <> b.rest"  # it holds the owners' `marks`
        if self._are_texts:  # a value of an unusual type makes its row irregular
            yield f"SELECT old FROM pairs WHERE new IN (FROM {self.comparison.after.irregular})"

    def of_pair(self, pair: Pair) -> Iterator[Difference]:
        if pair.now is None or pair.was is None or set(pair.was) != set(pair.now):
            return
        difference = self.comparison.difference
        for was, name in self.comparison.mapping.owner_fields:
            old, new = pair.old.fields.get(was), pair.new.fields.get(name)
            if cause := self._of_empty(name, old, new):
                yield difference("changed", pair.old, pair.now, None, cause, name, (old, new))
            elif self.comparison.mapping.is_typed and None not in (old, new) and type(old) is not type(new):
                yield difference(
                    "lost", pair.old, pair.now, pair.was, type_cause(name, old, new), name, (old, new)
                )
        for name, is_text in self._are_texts.items():
            old, new = pair.old.fields.get(name), pair.new.fields.get(name)
            if new is not None and isinstance(new, str) != is_text:
                cause = type_cause(name, "" if is_text else 0, new)
                yield difference("lost", pair.old, pair.now, pair.was, cause, name, (old, new))

    def questions(self) -> Iterator[Question]:
        """mem0 and LangGraph take only text. Any other store could have kept the type."""
        comparison = self.comparison
        for was, name in comparison.mapping.owner_fields if comparison.after.layout.levels is None else ():
            is_text, aside = self._are_texts.get(name), f"type:{name}"
            has_ids = was in comparison.before.filled and name in comparison.after.filled
            if (
                has_ids
                and is_text not in (None, comparison.before.is_mostly_text(was))
                and not comparison.ignores(aside)
            ):
                old, new = ("numbers", "text") if is_text else ("text", "numbers")
                yield Question(
                    f"The ids in `{name}` were {old}, and are now {new}. "
                    f"Does the application filter by {new}? "
                    f"A filter by {old} finds nothing in this store.",
                    to_ignore("after", aside),
                )

    def _of_empty(self, name: str, old: Any, new: Any) -> Cause | None:
        """Neither is an id, but `IS NULL` finds only one of them."""
        is_one_library = self.comparison.mapping.is_one_library
        if (old, new) == (None, "") and (
            is_one_library or self.comparison.after.layout.name not in _WITHOUT_NULL
        ):
            return Cause("retyped", f"`{name}` was null, and is now an empty text")
        if (old, new) == ("", None) and is_one_library:
            return Cause("retyped", f"`{name}` was an empty text, and is now null")
        return None

    @cached_property
    def _are_texts(self) -> dict[str, bool]:
        """Between two kinds of store, each owner's field after has one type in all rows."""
        comparison, layout = self.comparison, self.comparison.after.layout
        if not layout.has_typed_filters or layout.is_untyped or comparison.before.layout.is_untyped:
            return {}
        kept = [new for _, new in comparison.mapping.owner_fields if comparison.mapping.is_typed]
        names = (name for name in comparison.mapping.after.owners.fields if name not in kept)
        return {name: comparison.after.is_mostly_text(name) for name in names}
