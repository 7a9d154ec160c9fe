"""How often is the first finding the rule that a broken adapter is marked with? Fails under 90%."""

import gc
import hashlib
import heapq
import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any

from memconform_suite.contract import STRICT
from memconform_suite.engine.clues import clue_of, least_distance
from memconform_suite.engine.holding_back import held_back
from memconform_suite.engine.search import Counterexample, Discovery, Search
from memconform_suite.engine.selection import selected_rules
from memconform_suite.engine.settings import CheckSettings
from memconform_suite.rule import Drawn, Enumerated, Rule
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
    cases = replay.cases_of(replace(rule, sources=tuple(sources)))
    gc.freeze()  # or the collector would walk them again and again
    return cases


class _Replayed(Search):
    """A search of cases that were generated once for all adapters. It tries none of them twice."""

    def __init__(self, rule: Rule, subject: replay.Subject) -> None:
        sources = (
            source if isinstance(source, Drawn) else replace(source, cases=partial(_cases, rule, place))
            for place, source in enumerate(rule.sources)
        )
        self.rule = replace(rule, sources=tuple(sources))
        super().__init__(self.rule, self._recall_or_try, shrink_seconds=0 if rule.is_timed else 4)
        self._declared, self._subject = rule, subject
        self._tried: dict[int, Counterexample | None] = {}

    def fails_on(self, case: Any) -> bool:
        self._tried[id(case)] = found = self._recall_or_try(case)
        return found is not None

    def discover(self) -> Discovery | None:
        self._find(STRICT, seed=0, scale=1)
        return self.discovery

    def _recall_or_try(self, case: Any) -> Counterexample | None:
        if id(case) in self._tried:
            return self._tried[id(case)]
        return self._subject.first_failure(self.rule, [case])

    def _draw(self, source: Drawn, seed: str, scale: float) -> None:
        if self.first is None:  # a clue does not depend on shrinking a drawn case
            cases = _cases(self._declared, self.rule.sources.index(source))
            any(self._fails(case, source.level) for case in cases)


def _nearest(subject: replay.Subject, rules: Sequence[Rule]) -> str | None:
    """Try the cases of all rules, nearest first, until none is left that could beat the best failure."""
    searches = {number: _Replayed(rule, subject) for number, rule in enumerate(rules)}
    queue = sorted(
        (least_distance(rule, source, 0), number, place, 0)
        for number, rule in enumerate(rules)
        for place, source in enumerate(rule.sources)
    )
    best = math.inf, len(rules)
    while queue and queue[0][:2] < best:
        _, number, place, passed = heapq.heappop(queue)
        rule, search = rules[number], searches.get(number)
        if search is None or passed == len(cases := _cases(rule, place)):
            continue
        if search.fails_on(cases[passed]) and (discovery := searches.pop(number).discover()):
            best = min(best, (clue_of(search.rule, discovery).distance, number))
        else:
            distance = least_distance(rule, rule.sources[place], passed + 1)
            heapq.heappush(queue, (distance, number, place, passed + 1))
    return rules[best[1]].id if best[0] < math.inf else None


def first_finding(defect: Defect) -> str | None:
    """That of a default check, with `--written-by` if the adapter names an older version."""
    subject = replay.Subject(defect.factory)
    selected, _ = selected_rules(CheckSettings(), upgrades=hasattr(defect.factory, "written_by"))
    waiting = held_back(selected, (), subject.connection)
    rules = [rule for rule in selected if subject.takes(rule) and rule.id not in waiting]
    leads = (_nearest(subject, list(family)) for _, family in groupby(rules, lambda rule: rule.family))
    return next(filter(None, leads), None)


def _measured(broken: Sequence[Defect], log: Path | None, jobs: int) -> dict[Defect, str]:
    lines = log.read_text().splitlines() if log and log.exists() else []
    firsts = {name: first for name, _, first in (line.partition(" ") for line in lines)}
    left = [defect for defect in broken if defect.name not in firsts]
    for defect, first in zip(left, replay.in_forks(first_finding, left, jobs), strict=True):
        firsts[defect.name] = first or "nothing"
        print(
            f"{defect.name}: {first}" + f", not {defect.caught_by}" * (first != defect.caught_by), flush=True
        )
        if log:
            with log.open("a") as file:
                print(defect.name, firsts[defect.name], file=file)
    return {defect: firsts[defect.name] for defect in broken}


def main() -> int:
    arguments = replay.parser(__doc__)
    replay.add_family_option(arguments)
    arguments.add_argument("--resume", type=Path, metavar="FILE", help="add to FILE, and skip what it lists")
    options = arguments.parse_args()
    replay.use_memory_for_workdirs()
    broken = defects(*options.family or ())
    firsts = _measured(broken, options.resume, options.jobs)
    parts = {defect.family: [each for each in broken if each.family == defect.family] for defect in broken}
    parts |= {"held out": list(filter(is_held_out, broken)), "all": broken}
    right = {name: sum(firsts[defect] == defect.caught_by for defect in part) for name, part in parts.items()}
    for name, part in parts.items():
        print(f"{name}: {right[name]} of {len(part)} lead with their own rule")
    return 0 if right["all"] >= AIM * len(broken) else 1


if __name__ == "__main__":
    sys.exit(main())
