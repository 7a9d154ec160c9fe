"""Whether each row has the text that it had."""

from collections.abc import Iterator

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
        if pair.is_served and mapping.text_of(old) != mapping.text_of(new):
            cause = text_cause(old, new, mapping.seal)
            yield self.comparison.difference("changed", pair.old, pair.now, None, cause, TEXT, (old, new))

    def field_rows(self) -> dict[str, int]:
        return {TEXT: len(self.comparison.before)}
