"""Whether an empty object became null, or the reverse. Row by row, both count as no value."""

from collections.abc import Iterator
from functools import cached_property

from memconform.base.text import counted
from memconform.parity.checks.check import Check
from memconform.parity.guesses import leaf
from memconform.parity.questions import Question, to_ignore
from memconform.parity.side import Side
from memconform.stores.source import PLAIN


class EmptyObjectsCheck(Check):
    def questions(self) -> Iterator[Question]:
        before, after = self.comparison.before, self.comparison.after
        for old, new in self._paths:
            fewer_objects = before.empty_objects[old] - after.empty_objects[new]
            more_nulls = after.names[new] - before.names[old]
            is_set_aside = any(map(self.comparison.ignores, (old, new, f"empty:{old}")))
            if fewer_objects * more_nulls > 0 and not is_set_aside:
                was, now = ("`{}`", "null") if more_nulls > 0 else ("null", "`{}`")
                rows = counted(min(abs(fewer_objects), abs(more_nulls)), "row")
                yield Question(
                    f"`{old}` was {was} in {rows}, and is now {now}. Does the application treat both alike?",
                    to_ignore("before", f"empty:{old}"),
                )

    @cached_property
    def _paths(self) -> list[tuple[str, str]]:
        """Each path that holds `{}` on a side, with its namesake on the other."""
        sides = self.comparison.before, self.comparison.after
        if not any(side.empty_objects for side in sides):
            return []
        olds, news = map(_paths_in, sides)
        by_leaf = {leaf(path): path for path in sorted(news - olds, reverse=True)}
        pairs = ((old, old if old in news else by_leaf.get(leaf(old))) for old in sorted(olds))
        return [
            (old, new)
            for old, new in pairs
            if new and (old in sides[0].empty_objects or new in sides[1].empty_objects)
        ]


def _paths_in(side: Side) -> set[str]:
    """Leave out a store's own objects, such as `metadata`, which it gives as it likes when they are empty."""
    return {path for path in (*side.names, *side.empty_objects) if side.layout.name in PLAIN or "." in path}
