"""Deciding whether a known failure explains a failing case.

A fixed case is the same in every run, so it is excused only if it was recorded, with the same symptom.
A drawn case is new each time. It is reduced, and what is left must fit a recorded pattern.
A line that has only its stored case has that case's pattern, for cases of both sorts.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from msgspec.structs import replace

from memconform_suite.calling import Adapter, Connection, work_of
from memconform_suite.contract import METHODS
from memconform_suite.engine.blame import repeats
from memconform_suite.engine.known import KnownFailure
from memconform_suite.engine.patterns import Pattern, case_hash, needs_of, pattern_of, symptom_of
from memconform_suite.engine.reducing import has_parts, reduce, smaller_cases
from memconform_suite.engine.search import Counterexample, Trial
from memconform_suite.failures import RuleFailure, Undecided
from memconform_suite.rule import Enumerated, Rule

# In units of `work_of`, and not in seconds, so that a verdict does not depend on the machine.
_WORK_FOR_A_RULE = 10_000
_WORK_FOR_A_PATTERN, _WORK_FOR_A_CASE, _WORK_FOR_A_LATE_CASE = 120_000, 20_000, 2_000
_WORK_TO_OPEN = 5
_RETRIES = 2


class Reducer:
    """Reduces the failures of one rule. A bug that fails most of its cases gets less work for later ones."""

    def __init__(self, trial: Trial) -> None:
        self._trial, self._work_left = trial, float(_WORK_FOR_A_RULE)

    @property
    def is_late(self) -> bool:
        return self._work_left <= 0

    def reduced(
        self,
        found: Counterexample,
        is_enough: Callable[[Counterexample], bool] = lambda _: False,
        *,
        is_first: bool = False,
    ) -> tuple[Counterexample, bool]:
        """The smallest case with the same symptom, and whether nothing more can be taken out of it.

        The case that `is_first` with its symptom becomes a pattern, and gets more work: what is left in it
        by chance would be asked of every later case.
        """
        if found.failure.kind == "timeout":  # each try would hang again
            return found, not has_parts(found.case)
        symptom, is_late = symptom_of(found), self.is_late and not is_first
        allowed = _WORK_FOR_A_PATTERN if is_first else _WORK_FOR_A_LATE_CASE if is_late else _WORK_FOR_A_CASE
        stop_at = self._work_left - allowed
        work, has_enough = sum(work_of(call.arguments) for call in found.calls), is_late and is_enough(found)

        def still_fails(case: Any) -> bool:
            nonlocal found, work, has_enough
            self._work_left -= work + _WORK_TO_OPEN
            if (smaller := self._trial(case)) is None or symptom_of(smaller) != symptom:
                return False
            found, work = smaller, sum(work_of(call.arguments) for call in smaller.calls)
            has_enough = is_late and is_enough(found)
            return True

        _, is_reduced = reduce(
            found.case, smaller_cases, still_fails, lambda: has_enough or self._work_left <= stop_at
        )
        return found, is_reduced


def pattern_of_one_case(rule: Rule, found: Counterexample, trial: Trial, connection: Connection) -> Pattern:
    """One case cannot show which of its oddities matter. Those of the simplest case hardly do."""
    pattern, adapter = pattern_of(Reducer(trial).reduced(found)[0]), Adapter(connection)
    fixed = (case for source in rule.sources[:1] if isinstance(source, Enumerated) for case in source.cases())
    for simplest in islice(fixed, len(rule.conventions), len(rule.conventions) + 1):
        with suppress(RuleFailure, Undecided), adapter.example():
            rule.check(adapter, simplest)
    usual = needs_of(adapter.calls)
    return replace(pattern, needs=tuple(need for need in pattern.needs if need not in usual))


class Excuses:
    """The known failures that may excuse cases of one rule."""

    def __init__(
        self,
        rule: Rule,
        lines: Sequence[KnownFailure],
        trial: Trial,
        connection: Connection,
        patterns_of: Callable[[KnownFailure], Sequence[Pattern]],
    ) -> None:
        self._rule, self._lines, self._trial, self._patterns_of = rule, lines, trial, patterns_of
        self._connection, self._reducer = connection, Reducer(trial)
        self.used: dict[str, Counterexample] = {}  # the first case that each line excused, by the line's rule

    def unexplained(self, found: Counterexample, is_fixed: bool) -> Counterexample | None:
        line, left = self.line_for(found, is_fixed)
        if line is None:
            return left
        self.used.setdefault(line.rule, left)
        return None

    def line_for(self, found: Counterexample, is_fixed: bool) -> tuple[KnownFailure | None, Counterexample]:
        """The line that explains the failure, if any does, and the failure as far as it was reduced."""
        rule, lines = self._rule, self._lines
        if not lines:
            return None, found
        if rule.is_timed:  # one race shows in many ways, so the line of this very rule excuses them all
            own = next((line for line in lines if line.rule == rule.id), None)
            return own or self._fitting(lines, pattern_of(found, rule.id)), found
        symptom = symptom_of(found)
        if is_fixed:
            if recorded := self._recorded(found, symptom):
                return recorded, found
            lines = [line for line in lines if line.explains is None]
        lines = [line for line in lines if any(each.symptom == symptom for each in self._patterns_of(line))]
        if not lines:
            return None, found
        methods = tuple({call.method for call in found.calls})
        if len(methods) == 1 and (plain := self._fitting(lines, Pattern(symptom, methods))):
            return plain, found  # that pattern has no needs, so every smaller case would fit it too
        left, is_reduced = self._reducer.reduced(
            found, lambda smaller: self._fitting(lines, pattern_of(smaller)) is not None
        )
        return self._fitting(lines, pattern_of(left), is_reduced) or self._fitting_in_part(lines, left), left

    def _fitting_in_part(self, lines: Sequence[KnownFailure], found: Counterexample) -> KnownFailure | None:
        """A case may keep a step that plays no part, such as a reopening that the model flushes before."""
        if not found.calls or found.calls[-1].method not in METHODS:
            return None  # the failure is in no answer, so a replay cannot show it
        pattern = pattern_of(found)
        for line in lines:
            for each in self._patterns_of(line):
                calls = [call for call in found.calls if call.method in each.methods]
                if each.explains(pattern, is_reduced=False) and repeats(
                    calls, found.failure, self._connection
                ):
                    return line
        return None

    def _recorded(self, found: Counterexample, symptom: str) -> KnownFailure | None:
        hash, alike = case_hash(found.case), None
        for line in self._lines:
            if line.explains and (hashes := line.explains.hashes(self._rule.id, symptom)):
                if hash in hashes:
                    return line
                alike = alike or line
        # A bug that comes and goes fails other cases in each run.
        return alike if alike and not all(self._trial(found.case) for _ in range(_RETRIES)) else None

    def _fitting(
        self, lines: Sequence[KnownFailure], pattern: Pattern, is_reduced: bool = True
    ) -> KnownFailure | None:
        for line in lines:
            if any(each.explains(pattern, is_reduced=is_reduced) for each in self._patterns_of(line)):
                return line
        return None
