"""Searching a rule's cases for one that an adapter fails."""

import math
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import hypothesis

from memconform_suite.calling import Adapter, Call, Connection, TooMuchWork
from memconform_suite.cases import Case
from memconform_suite.contract import CORE, Level, applies_at
from memconform_suite.engine.reducing import has_parts, reduce, smaller_cases
from memconform_suite.engine.reproducible import reproducible_draws
from memconform_suite.engine.sharing import PassesTogether, groups_of
from memconform_suite.failures import RuleFailure
from memconform_suite.rule import Drawn, Enumerated, Rule
from memconform_suite.transport.in_memory import memory_folder_of


@dataclass(frozen=True)
class Counterexample:
    case: Any
    failure: RuleFailure
    calls: list[Call]
    printed: str = ""
    level: Level = CORE  # the lowest level whose checks include the case


@dataclass(frozen=True)
class Discovery:
    """Where a search met its first failure."""

    source: Drawn | Enumerated
    passed_before: int  # cases of that source
    case: Any
    reduced: Counterexample  # without the parts of a fixed case that the failure does not need
    was_reduced: bool = False


Trial = Callable[[Any], Counterexample | None]
# Given a failure, and whether its case is a fixed one. It gives None if the search should go on.
Screen = Callable[[Counterexample, bool], Counterexample | None]


def try_case(
    rule: Rule,
    case: Any,
    connection: Connection,
    on_tried: Callable[[], None] = lambda: None,
    most_work: float = math.inf,
    reopens: bool = True,
) -> Counterexample | None:
    """Run the rule on one case. `on_tried` is not called if the rule had nothing to send to this adapter."""
    # A slow disk makes a race or a torn file easier to hit.
    parent = "" if rule.is_timed else memory_folder_of(connection)
    adapter, failure = Adapter(connection, parent, most_work, reopens), None
    try:
        with adapter.example():
            rule.check(adapter, case)
    except RuleFailure as raised:
        failure = raised
    except TooMuchWork:
        connection.take_printed()
        return None
    if adapter.calls or failure:
        on_tried()
    printed = connection.take_printed()
    return Counterexample(case, failure, adapter.calls, printed) if failure else None


def _size(found: Counterexample) -> int:
    return len(pickle.dumps([call.arguments for call in found.calls]))


def _is_contrived(case: Any) -> bool:
    return isinstance(case, Case) and case.is_contrived


class _Fails(Exception):
    """Tells Hypothesis to shrink this case."""


class _Enough(BaseException):
    """Passes through Hypothesis, which has no public limit on shrinking."""


class Search:
    """One pass over a rule's cases. What it draws depends only on the rule, the seed and the scale."""

    def __init__(
        self,
        rule: Rule,
        trial: Trial,
        shrink_seconds: float,
        together: PassesTogether = lambda *_: False,
        screen: Screen = lambda found, _: found,
    ) -> None:
        self._passes_together, self._screen = together, screen
        self._rule, self._trial, self._shrink_seconds = rule, trial, shrink_seconds
        self._found_at = math.inf
        self.first: Counterexample | None = None
        self.smallest: Counterexample | None = None
        self.discovery: Discovery | None = None
        self.ran_out_of_time = False
        self._passed = 0

    @property
    def seconds_shrinking(self) -> float:
        return max(0, time.monotonic() - self._found_at)

    def run(self, level: Level, seed: int, scale: float = 1) -> None:
        self._find(level, seed, scale)
        if self.smallest and _is_contrived(self.smallest.case) and self._shrink_seconds:
            self._prefer_an_ordinary_case(self.smallest)

    def _find(self, level: Level, seed: int, scale: float) -> None:
        fixed = None
        with reproducible_draws():
            for source in self._rule.sources_at(level):
                if fixed and not applies_at(source.level, fixed.level):
                    continue  # a strict case would hide that a core check fails too
                self._passed = 0
                if isinstance(source, Drawn):
                    self._draw(source, f"{seed} {self._rule.id} {self._rule.sources.index(source)}", scale)
                    if self.first and not fixed:
                        self.discovery = Discovery(source, self._passed, self.first.case, self.first)
                elif not fixed and any(
                    self._fails(case, source.level, is_fixed=True)
                    for case in self._cases_to_try_alone(source)
                ):
                    if self._reduce_fixed(source):
                        return
                    fixed = self.smallest
                # An enumerated case may have no parts to remove. Then look for a drawn one, which can shrink.
                if self.smallest is not fixed or (
                    fixed and (self._is_late or fixed.failure.kind == "timeout")
                ):
                    break
        if fixed and self.smallest and _size(fixed) <= _size(self.smallest):
            self.smallest, self.ran_out_of_time = fixed, False

    def _cases_to_try_alone(self, source: Enumerated) -> Iterator[Any]:
        for group in groups_of(source):
            if source.together and len(group) > 1 and self._passes_together(source.together, group):
                self._passed += len(group)
            else:
                yield from group

    def _reduce_fixed(self, source: Enumerated) -> bool:
        """False if the case has no parts to take out."""
        is_done = self._reduce(source.level)
        assert self.first and self.smallest
        self.ran_out_of_time = not is_done and has_parts(self.smallest.case)
        self.discovery = Discovery(
            source, self._passed, self.first.case, self.smallest, _size(self.smallest) < _size(self.first)
        )
        return has_parts(self.first.case)

    def _prefer_an_ordinary_case(self, contrived: Counterexample) -> None:
        """Look among the fixed cases for one that is not contrived, and fails with the same message."""
        deadline = time.monotonic() + self._shrink_seconds / 2
        fixed = (each for each in self._rule.sources_at(contrived.level) if isinstance(each, Enumerated))
        for case, level in ((case, source.level) for source in fixed for case in source.cases()):
            if time.monotonic() >= deadline or contrived.failure.kind == "timeout":
                return
            if not _is_contrived(case) and self._fails(case, level, str(contrived.failure), is_fixed=True):
                self._reduce(level)
                return

    def _reduce(self, level: Level, share: float = 0.5) -> bool:
        """Take parts out of the failing case, within a share of the time. False if that ran out."""
        assert self.smallest
        deadline = time.monotonic() + self._shrink_seconds * share
        hangs = self.smallest.failure.kind == "timeout"
        fails = partial(self._fails, level=level)
        return reduce(
            self.smallest.case, smaller_cases, fails, lambda: hangs or time.monotonic() >= deadline
        )[1]

    @property
    def _is_late(self) -> bool:
        return self.first is not None and self.seconds_shrinking >= self._shrink_seconds

    def _fails(self, case: Any, level: Level, message: str | None = None, is_fixed: bool = False) -> bool:
        found = self._trial(case)
        found = found and self._screen(found, is_fixed)
        self._passed += found is None and self.first is None
        # While shrinking, a failure of another kind is another defect.
        if found is None or (self.first and found.failure.kind != self.first.failure.kind):
            return False
        if message not in (None, str(found.failure)):
            return False
        self.smallest = replace(found, level=self._rule.level if level == CORE else level)
        if self.first is None:
            self.first, self._found_at = self.smallest, time.monotonic()
        return True

    def _draw(self, source: Drawn, seed: str, scale: float) -> None:
        errors: list[Exception] = []
        before = self.smallest

        # Every setting is given, so that a user's Hypothesis profile changes nothing.
        @hypothesis.seed(seed)
        @hypothesis.settings(
            backend="hypothesis",
            database=None,
            deadline=None,
            derandomize=False,
            max_examples=math.ceil(source.examples * scale),
            phases=[hypothesis.Phase.generate] + [hypothesis.Phase.shrink] * source.shrinks,
            print_blob=False,
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(source.strategy)
        def attempt(case: Any) -> None:
            if self._is_late:
                self.ran_out_of_time = True
                raise _Enough
            try:
                fails = self._fails(case, source.level)
            except Exception as error:  # our own error, which Hypothesis would spend minutes shrinking
                errors.append(error)
                raise _Enough from None
            if fails:
                raise _Fails if source.shrinks else _Enough

        try:
            with suppress(_Fails, _Enough, hypothesis.errors.Unsatisfiable):
                attempt()
        except hypothesis.errors.Flaky:
            if self.smallest is None:
                raise
        if errors:
            raise errors[0]
        if self.smallest is before:
            return
        if source.shrinks:
            self._reduce(source.level)
        else:
            self.ran_out_of_time = not self._reduce(source.level, share=1.5)
