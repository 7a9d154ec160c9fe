"""The table of promises kept. Its rows come from the rules, so a new promise needs no code here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memconform_suite.contract import FAMILIES, applies_at
from memconform_suite.engine.results import CheckResult, RuleResult
from memconform_suite.rule import Rule
from memconform_suite.rules import rules_of


@dataclass(frozen=True)
class PromiseRow:
    family: str
    promise: str  # empty for what every adapter of the family must do
    verdict: str
    tone: str  # a class of the style sheet
    passed: int
    rules: int
    open_rules: Sequence[RuleResult] = ()  # that failed, or are known to


def promise_rows(check: CheckResult) -> list[PromiseRow]:
    """For each family of which a rule ran."""
    ran = {rule.family for rule in check.with_status("passed", "failed", "known")}
    return [row for family in FAMILIES if family in ran for row in _rows_of(family, check)]


def _rows_of(family: str, check: CheckResult) -> Iterator[PromiseRow]:
    results = {rule.id: rule for rule in (*check.rules, *check.not_applicable)}
    rules = [
        rule
        for rule in rules_of(family)
        if applies_at(rule.level, check.level) and (rule.id in results or not rule.is_upgrade)
    ]
    for promise in ("", *sorted({promise for rule in rules for promise in rule.promises})):
        about = [rule for rule in rules if (promise in rule.promises if promise else not rule.promises)]
        yield _row(family, promise, about, results, check)


def _row(
    family: str, promise: str, rules: list[Rule], results: dict[str, RuleResult], check: CheckResult
) -> PromiseRow:
    """Only a promise whose every rule passed in full is called kept."""
    applying = [results.get(rule.id) for rule in rules]
    applying = [each for each in applying if each is None or each.status != "not_applicable"]
    passed = sum(each is not None and each.status == "passed" for each in applying)
    open_rules = [each for each in applying if each and each.status in ("failed", "known")]
    if promise in check.not_promised:
        return PromiseRow(family, promise, "not promised", "skipped", 0, 0)
    if any(each.status == "failed" for each in open_rules):
        verdict, tone = "broken", "failed"
    elif open_rules:
        verdict, tone = "known failure", "known"
    elif not passed:
        verdict, tone = "not checked", "skipped"
    elif passed < len(applying) or check.profile == "quick":
        verdict, tone = "partly checked", "partial"
    else:
        verdict, tone = "kept", "passed"
    return PromiseRow(family, promise, verdict, tone, passed, len(applying), open_rules)
