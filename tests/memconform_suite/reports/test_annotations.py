"""GitHub shows ten errors for a step, so they are chosen."""

import re

import pytest

from memconform_suite.engine.findings import findings_of
from memconform_suite.engine.results import CheckResult, Clue, Failure, RuleResult
from memconform_suite.reports.github import check_annotations


def failed(name, level="core", distance=1):
    failure, clue = (Failure("wrong_answer", "wrong"), Clue(distance, name)) if distance else (None, None)
    return RuleResult(name, name.partition(".")[0], level, "failed", "", "", failure=failure, clue=clue)


def titles(rules, no_skips=False):
    rules = tuple(rules)
    result = CheckResult("a:b", "strict", 0, "quick", 1, no_skips, 0, rules, findings=findings_of(rules))
    lines = check_annotations(result)
    return [found[1] for line in lines if (found := re.match("::error title=([^%:]+)", line))]


@pytest.mark.parametrize(("count", "last"), [(10, "store.9"), (11, "2 more failures")])
def test_the_last_of_ten_counts_the_rest(count, last):
    shown = titles(failed(f"store.{number}") for number in range(count))
    assert (len(shown), shown[-1]) == (10, last)


def test_one_family_does_not_crowd_out_the_others_or_the_forbidden_skips():
    skipped = RuleResult("bridge.a", "bridge", "core", "skipped", "", "", reason="absent")
    rules = [*(failed(f"store.{number}") for number in range(30)), failed("audit.a", "strict"), skipped]
    shown = titles(rules, no_skips=True)
    assert shown[:3] == ["store.0", "Partial verdict", "audit.a"] and shown[9:] == ["23 more failures"]


def test_the_most_useful_come_first():
    rules = [
        failed("store.now-passes", distance=None),
        failed("store.far", distance=5),
        failed("store.near"),
    ]
    assert titles(rules) == [rule.id for rule in reversed(rules)]
