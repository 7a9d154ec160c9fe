"""What the contract says of symfonic's rows beyond equal fields: salience, origin, and the path's copy."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

from memconform.base.text import counted
from memconform.parity.causes import Cause
from memconform.parity.checks.check import Check, Lines, Pair
from memconform.parity.differences import Difference
from memconform.parity.mapping import AFTER
from memconform.parity.questions import Question, to_ignore
from memconform.parity.values import Fields, ValueComparer
from memconform.stores.row import RECORDS

_USUAL_IMPORTANCE, _LEAST_IMPORTANCE, _MOST_IMPORTANCE = 5, 1, 10
_SALIENCE_SLACK = 1e-9  # as the contract has it
_COPY = "metadata.scope_path"


class LegacyCheck(Check):
    def suspects(self) -> Iterator[str]:
        if self._holds_salience or self._holds_origin or self._disagreeing:
            yield "SELECT old FROM pairs"

    def of_pair(self, pair: Pair) -> Iterator[Difference]:
        new = pair.new.fields
        if (pair.new.source, pair.new.line) in self._disagreeing and not self._has_same_copy(pair):
            self._new_copies.append(pair.new.line)
        if not pair.is_served:
            return
        olds = self._twins.get(_key(pair.old.fields), [pair.old.fields])
        if self._holds_origin and not any(self._is_origin_of(old, new.get("origin")) for old in olds):
            values = pair.old.fields.get("origin"), new.get("origin")
            cause = Cause("changed", "`origin` differs")
            yield self.comparison.difference("changed", pair.old, pair.now, None, cause, "origin", values)
        importance, *others = (
            _USUAL_IMPORTANCE if old.get("importance") is None else old["importance"] for old in olds
        )
        # The contract leaves open what becomes of any other importance.
        is_fixed = _is_within(importance, _LEAST_IMPORTANCE, _MOST_IMPORTANCE)
        if self._holds_salience and is_fixed and all(other == importance for other in others):
            salience: Any = new.get("salience")
            if _is_within(salience, 0, 1):
                least, most = self._saliences.get(importance, (math.inf, -math.inf))
                self._saliences[importance] = min(least, salience), max(most, salience)
            else:
                cause = Cause("changed", "its `salience` is not a number from 0 to 1")
                yield self.comparison.difference(
                    "changed", pair.old, pair.now, None, cause, "salience", (importance, salience)
                )

    def objections(self) -> Iterator[str]:
        ranges = sorted(self._saliences.items())
        if any(most - least > _SALIENCE_SLACK for _, (least, most) in ranges):
            yield "rows of one `importance` have different values of `salience`, so they rank differently"
        elif any(
            higher < lower or (higher == lower and int(more) > int(less))
            for (less, (lower, _)), (more, (_, higher)) in pairwise(ranges)
        ):
            yield "`salience` does not grow with each step of `importance`, so rows rank differently"

    def questions(self) -> Iterator[Question]:
        if self._new_copies:
            yield Question(
                f"In {counted(len(self._new_copies), 'row')}, as in row {self._new_copies[0]} of the new "
                "store, the JSON copy of `scope_path` now disagrees with the column. Is that copy unused? "
                "The column decides, but code that reads the copy takes the row for another owner's.",
                to_ignore("after", _COPY),
            )

    def coverage(self) -> Lines:
        if self._saliences:
            yield "that `salience` grows with `importance`"

    @cached_property
    def _saliences(self) -> dict[float, tuple[float, float]]:
        """The least and the most, for each importance."""
        return {}

    @cached_property
    def _new_copies(self) -> list[int | None]:
        return []

    @cached_property
    def _holds_salience(self) -> bool:
        """Also where it is a plain copy of the importance, which has another scale."""
        comparison = self.comparison
        sources = {pair.before for pair in comparison.mapping.fields if pair.after == "salience"}
        is_ignored = comparison.ignores("salience") or comparison.ignores("importance")
        is_there = self._is_to_records and "salience" in comparison.after.filled
        return is_there and sources <= {"importance"} and not is_ignored

    @cached_property
    def _holds_origin(self) -> bool:
        sides = self.comparison.before, self.comparison.after
        is_paired = any("origin" in names for names in self.comparison.mapping.pairs_by_name)
        is_there = self._is_to_records and any("origin" in side.filled for side in sides)
        return is_there and not (is_paired or self.comparison.ignores("origin"))

    def _is_origin_of(self, old: Fields, origin: Any) -> bool:
        """The contract does not say how one that is no string is spelled."""
        was = old.get("origin") or ""
        return not isinstance(was, str) or self._spelling.same(was or None, origin or None)

    @cached_property
    def _twins(self) -> dict[str, list[Fields]]:
        """A node and its vector may have one id, text and scope. Either may be the partner of a record."""
        twins = defaultdict[str, list[Fields]](list)
        repeated = "SELECT n FROM olds QUALIFY count(*) OVER (PARTITION BY text, scope) > 1"
        for _, row in (
            self.comparison.before.rows(repeated) if self._holds_salience or self._holds_origin else ()
        ):
            twins[_key(row.fields)].append(row.fields)
        return twins

    @cached_property
    def _spelling(self) -> ValueComparer:
        return ValueComparer(self.comparison.mapping.hasher)

    @property
    def _is_to_records(self) -> bool:
        return bool(self.comparison.before.layout.scope) and self.comparison.after.layout.name == RECORDS

    @cached_property
    def _disagreeing(self) -> set[tuple[str, int]]:
        rows = () if self.comparison.ignores(_COPY) else self.comparison.sources[AFTER].disagreements
        return {(row.source, row.line) for row in rows}

    def _has_same_copy(self, pair: Pair) -> bool:
        return self._spelling.same(pair.old.fields.get(_COPY), pair.new.fields.get(_COPY))


def _key(fields: Fields) -> str:
    return ascii([fields.get(name) for name in ("id", "text", "scope")])


def _is_within(value: Any, least: float, most: float) -> bool:
    return type(value) in (int, float) and least <= value <= most
