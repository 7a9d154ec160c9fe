"""List each broken adapter with the rules that catch it. Fails if one escapes, or a rule catches nothing."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from memconform_suite.contract import FAMILIES, STRICT, Level
from memconform_suite.rule import Rule
from memconform_suite.rules import rules_of
from scripts.strength import replay
from tests.broken import Defect, defects

# Every defect against every case of every rule would take hours, so "also caught by" is a lower bound.
SAMPLE = 25

Catches = Mapping[Defect, Sequence[str]]


@cache
def _cases(rule: Rule, level: Level) -> list[Any]:
    return replay.cases_of(rule, level=level)


def _sample(cases: Sequence[Any]) -> Sequence[Any]:
    return cases[:: -(-len(cases) // SAMPLE)]


def rules_that_catch(defect: Defect) -> list[str]:
    subject = replay.Subject(defect.factory)
    caught_by = []
    for rule in filter(subject.takes, rules_of(defect.family)):
        is_its_own = rule.id == defect.caught_by
        cases = _cases(rule, defect.level) if is_its_own else _sample(_cases(rule, STRICT))
        if subject.first_failure(rule, cases):
            caught_by.append(rule.id)
    return caught_by


def problems(catches: Catches, rules: Sequence[Rule]) -> list[str]:
    escaped = [defect for defect, ids in catches.items() if defect.caught_by not in ids]
    idle = [rule for rule in rules if not any(rule.id in ids for ids in catches.values())]
    return [
        *(f"{defect.name} escapes {defect.caught_by} at the {defect.level} level" for defect in escaped),
        *(f"{rule.id} catches nothing" for rule in idle),
    ]


def listing(catches: Catches) -> Iterator[str]:
    for defect, ids in catches.items():
        yield f"{defect.caught_by} ({defect.level}): {defect.name}. {defect.description}"
        if others := [id for id in ids if id != defect.caught_by]:
            yield f"    also caught by {', '.join(others)}"


def main() -> int:
    arguments = replay.parser(__doc__)
    replay.add_family_option(arguments)
    options = arguments.parse_args()
    total, found = 0, []
    for family in options.family or FAMILIES:
        broken = sorted(defects(family), key=lambda defect: (defect.caught_by, defect.name))
        for rule in rules_of(family):  # before forking, so that it is done once
            for level in {STRICT, *(defect.level for defect in broken if defect.caught_by == rule.id)}:
                _cases(rule, level)
        catches = dict(zip(broken, replay.in_forks(rules_that_catch, broken, options.jobs), strict=True))
        print(*listing(catches), sep="\n", flush=True)
        total += len(broken)
        found += problems(catches, rules_of(family))
    print("\n".join(found) or f"all {total} defects are caught, and every rule catches one")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
