"""Whether each row has the text that it had."""

from collections.abc import Iterator
from functools import cached_property

from memconform.parity.causes.messages import kind_of
from memconform.parity.causes.values import text_cause
from memconform.parity.checks.check import Check, Pair
from memconform.parity.differences import Difference
from memconform.parity.pairing import LOOSELY_PAIRED

TEXT = "text"  # as a difference's `field`, whatever the store calls it


class TextCheck(Check):
    def suspects(self) -> Iterator[str]:
        yield f"SELECT old FROM {LOOSELY_PAIRED} WHERE a.text <> b.text"

    def of_pair(self, pair: Pair) -> Iterator[Difference]:
        mapping = self.comparison.mapping
        old, new = pair.old.fields.get(mapping.before.text), pair.new.fields.get(mapping.after.text)
        # A hidden row may be left behind, and so may its text.
        is_held = pair.is_served or (pair.is_kept_hidden and new not in (None, ""))
        if is_held and mapping.text_of(old) != mapping.text_of(new):
            kind = kind_of(pair.old, self.comparison.before.layout)
            what = f"the value of the {kind}" if kind else "the text"
            cause = text_cause(old, new, mapping.hasher, what, self._longest)
            yield self.comparison.difference("changed", pair.old, pair.now, None, cause, TEXT, (old, new))

    @cached_property
    def _longest(self) -> int:
        texts = (row.get(self.comparison.mapping.after.text) for row in self.comparison.after.sample)
        return max((len(text) for text in texts if isinstance(text, str)), default=0)

    def field_rows(self) -> dict[str, int]:
        return {TEXT: len(self.comparison.before)}
