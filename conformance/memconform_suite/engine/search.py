"""Searching a rule's cases for one that an adapter fails."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import hypothesis

from memconform_suite.calling import Adapter, Call, Connection
from memconform_suite.contract import Level
from memconform_suite.failures import RuleFailure
from memconform_suite.rule import Drawn, Rule


@dataclass(frozen=True)
class Counterexample:
    case: Any
    failure: RuleFailure
    calls: list[Call]


def try_case(rule: Rule, case: Any, connection: Connection) -> Counterexample | None:
    adapter = Adapter(connection)
    try:
        with adapter.example():
            rule.check(adapter, case)
    except RuleFailure as failure:
        return Counterexample(case, failure, adapter.calls)
    return None


def search(
    rule: Rule, connection: Connection, *, level: Level, seed: int, shrink: bool = True
) -> Counterexample | None:
    for source in rule.sources_at(level):
        if isinstance(source, Drawn):
            found = _search_drawn(rule, source, connection, seed, shrink)
        else:
            found = next(filter(None, (try_case(rule, case, connection) for case in source.cases())), None)
        if found:
            return found
    return None


class _Found(Exception):
    pass


def _search_drawn(
    rule: Rule, source: Drawn, connection: Connection, seed: int, shrink: bool
) -> Counterexample | None:
    smallest = None

    @hypothesis.seed(f"{seed} {rule.id} {rule.sources.index(source)}")
    @hypothesis.settings(
        max_examples=source.examples,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate, *([hypothesis.Phase.shrink] if shrink else [])],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(source.strategy)
    def attempt(case: Any) -> None:
        nonlocal smallest
        if found := try_case(rule, case, connection):
            smallest = found
            raise _Found

    with suppress(_Found, hypothesis.errors.Flaky):
        attempt()
    return smallest
