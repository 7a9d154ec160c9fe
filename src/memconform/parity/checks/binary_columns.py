"""Whether a column of text became one of bytes. Parity reads both as text, and an application does not."""

from collections.abc import Iterator

from memconform.parity.checks.check import Check
from memconform.parity.questions import Question, to_ignore


class BinaryColumnsCheck(Check):
    def questions(self) -> Iterator[Question]:
        comparison = self.comparison
        before, after = comparison.mapping.sides
        pairs = [
            (before.text, after.text),
            (before.shared_id, after.shared_id),
            *((before.owners.place_of(kind), name) for name, kind in after.owners.fields.items()),
            *((pair.before, pair.after) for pair in comparison.mapping.fields),
        ]
        for old, new in dict.fromkeys(pairs):
            is_now_binary = (
                new in comparison.after.layout.binary_columns
                and new in comparison.after.filled
                and old not in (None, *comparison.before.layout.binary_columns)
            )
            if is_now_binary and not comparison.ignores(f"type:{new}"):
                yield Question(
                    f"`{new}` is now a column of bytes. Does the application know? "
                    "If not, it reads bytes in place of text, and a filter by text may find nothing.",
                    to_ignore("after", f"type:{new}"),
                )
