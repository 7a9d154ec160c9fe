"""How often is the first finding the rule that a broken adapter is marked with? Fails under 90%."""

import hashlib
import random
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from memconform_suite.engine.clues import clue_of, least_distance
from memconform_suite.engine.search import Search
from memconform_suite.rule import Drawn, Enumerated, Rule
from memconform_suite.rules import rules_of
from scripts.strength import replay
from tests.broken import Defect, defects

AIM = 0.9


def is_held_out(defect: Defect) -> bool:
    """A third of the adapters. Tune the weights, and the breadth of rules, on the others only."""
    first, second = hashlib.sha256(defect.name.encode()).digest()[:2]
    return first % 2 == 1 and second % 3 != 0


@cache
def _cases(rule: Rule, place: int) -> list[Any]:
    # Emptied and not removed, since a source's position is part of its seed.
    sources = (source if at == place else Enumerated(list) for at, source in enumerate(rule.sources))
    return replay.cases_of(replace(rule, sources=tuple(sources)))


def _cases_within(rule: Rule, distance: float) -> Iterator[Any]:
    for place, source in enumerate(rule.sources):
        if least_distance(rule, source, 0) <= distance:
            cases = enumerate(_cases(rule, place))
            yield from (case for at, case in cases if least_distance(rule, source, at) <= distance)


class _Replayed(Search):
    """Draws each rule's cases once for all adapters. A clue does not depend on shrinking a drawn case."""

    def _draw(self, source: Drawn, seed: str, scale: float) -> None:
        if self.first is None:
            any(
                self._fails(case, source.level)
                for case in _cases(self._rule, self._rule.sources.index(source))
            )


def _distance(subject: replay.Subject, rule: Rule) -> float | None:
    search = _Replayed(rule, lambda case: subject.first_failure(rule, [case]), shrink_seconds=4)
    search.run("strict", seed=0)
    return search.discovery and clue_of(rule, search.discovery).distance


def first_finding(defect: Defect) -> str | None:
    """As in a default check of the adapter's family, but without the cases that are too far to come first."""
    subject = replay.Subject(defect.factory)
    rules = [rule for rule in rules_of(defect.family) if not rule.is_upgrade or rule.id == defect.caught_by]
    best: tuple[float, int] | None = None
    for rule in sorted(filter(subject.takes, rules), key=lambda rule: rule.id != defect.caught_by):
        if best and not subject.first_failure(rule, _cases_within(rule, best[0])):
            continue
        if (distance := _distance(subject, rule)) is not None:
            best = min(best or (distance, len(rules)), (distance, rules.index(rule)))
    return best and rules[best[1]].id


def main() -> int:
    arguments = replay.parser(__doc__)
    replay.add_family_option(arguments)
    arguments.add_argument("--sample", type=replay.at_least_one, help="how many adapters; default: all")
    options = arguments.parse_args()
    replay.use_memory_for_workdirs()
    broken = sorted(defects(*options.family or ()), key=lambda defect: defect.name)
    broken = random.Random(0).sample(broken, min(options.sample or len(broken), len(broken)))
    is_right = {}
    for defect, first in zip(broken, replay.in_forks(first_finding, broken, options.jobs), strict=True):
        is_right[defect] = first == defect.caught_by
        print(f"{defect.name}: {first}" + f", not {defect.caught_by}" * (not is_right[defect]), flush=True)
    for name, part in (("all", broken), ("held out", list(filter(is_held_out, broken)))):
        print(f"{name}: {sum(is_right[defect] for defect in part)} of {len(part)} lead with their own rule")
    return 0 if sum(is_right.values()) >= AIM * len(broken) else 1


if __name__ == "__main__":
    sys.exit(main())
