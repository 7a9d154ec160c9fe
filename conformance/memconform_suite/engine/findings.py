"""One defect fails many rules. A finding groups them, under the rule that names the defect best."""

import math
from collections.abc import Sequence

from memconform_suite.engine.results import Finding, RuleResult

# A rule that is further than this from its failure has stumbled on it.
_STUMBLED = 7.5


def findings_of(results: Sequence[RuleResult]) -> tuple[Finding, ...]:
    """Family by family, since the later build on the earlier, and within each the nearest first."""
    families = list(dict.fromkeys(result.family for result in results))
    failed = [result for result in results if result.status == "failed"]
    failed.sort(key=lambda rule: (not rule.clue, families.index(rule.family), _distance(rule)))
    groups: list[list[RuleResult]] = []
    for rule in failed:
        alike = [group for group in groups if _fail_alike(group[0], rule)]
        same = [group for group in alike if _signs(group[0]) & _signs(rule)]
        if fitting := same or (alike if _distance(rule) > _STUMBLED else []):
            fitting[0].append(rule)
        else:
            groups.append([rule])
    return tuple(Finding(first.id, tuple(rule.id for rule in rest)) for first, *rest in groups)


def _fail_alike(first: RuleResult, other: RuleResult) -> bool:
    if not (first.failure and other.failure and first.clue and other.clue):
        return False
    # A rule that knows its cause has one that no other rule's cases hold.
    knows_cause = first.clue.has_own_cause or other.clue.has_own_cause
    return first.family == other.family and first.failure.kind == other.failure.kind and not knows_cause


def _distance(rule: RuleResult) -> float:
    return rule.clue.distance if rule.clue else math.inf


def _signs(rule: RuleResult) -> set[str]:
    """Rules that go wrong in the same way, or on the same case, have probably met the same defect."""
    return {rule.clue.symptom, rule.clue.case} - {""} if rule.clue else set()
