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
from memconform_suite.engine.clues import clue_of, is_large, least_distance
from memconform_suite.engine.holding_back import held_back
from memconform_suite.engine.search import Counterexample, Discovery, Search
from memconform_suite.engine.selection import selected_rules
from memconform_suite.engine.settings import CheckSettings
from memconform_suite.rule import Drawn, Enumerated, Rule
from scripts.strength import replay
from tests.broken import Defect, defects

AIM = 0.9
_SHRINK_SECONDS = 4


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


@cache
def _digest(rule: Rule, place: int, at: int) -> str:
    return hashlib.sha256(f"{rule.id} {_cases(rule, place)[at]!a}".encode()).hexdigest()[:16]


@cache
def _least_distance(rule: Rule, place: int, at: int) -> float:
    return least_distance(rule, rule.sources[place], at, is_large(_cases(rule, place)[at]))


class _Remembering(replay.Subject):
    """An adapter, and the cases that it passed in earlier runs."""

    def __init__(self, defect: Defect, file: Path | None) -> None:
        super().__init__(defect.factory)
        self._file = file
        self._passed = set(file.read_text().split() if file and file.exists() else ())

    def failure_on(self, rule: Rule, place: int, at: int) -> Counterexample | None:
        digest = _digest(rule, place, at) if self._file else ""
        if digest in self._passed:
            return None
        found = self.first_failure(rule, [_cases(rule, place)[at]])
        if digest and not found:
            self._passed.add(digest)
        return found

    def save(self) -> None:
        if self._file:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.write_text("\n".join(self._passed))


class _Replayed:
    """One rule's search, over cases that were generated once for all adapters. None is tried twice."""

    def __init__(self, rule: Rule, subject: _Remembering) -> None:
        self._rule, self._subject = rule, subject
        self.failure_on = cache(partial(subject.failure_on, rule))

    def discovery(self) -> Discovery | None:
        """As in a check: the first failure of the first source that has one."""
        for place, source in enumerate(self._rule.sources):
            for at in range(len(_cases(self._rule, place))):
                if found := self.failure_on(place, at):
                    is_drawn = isinstance(source, Drawn)  # then its clue does not depend on shrinking
                    return Discovery(
                        source, at, found.case, *((found, False) if is_drawn else self._reduced(found))
                    )
        return None

    def _reduced(self, found: Counterexample) -> tuple[Counterexample, bool]:
        def trial(case: Any) -> Counterexample | None:
            return found if case is found.case else self._subject.first_failure(self._rule, [case])

        alone = replace(self._rule, sources=(Enumerated(lambda: [found.case]),))
        search = Search(alone, trial, shrink_seconds=0 if alone.is_timed else _SHRINK_SECONDS)
        search.run(STRICT, seed=0)
        assert search.discovery
        return search.discovery.reduced, search.discovery.was_reduced


def _nearest(subject: _Remembering, rules: Sequence[Rule]) -> str | None:
    """Try the cases of all rules, nearest first, until none is left that could beat the best failure."""
    searches = {number: _Replayed(rule, subject) for number, rule in enumerate(rules)}
    queue = sorted(
        (least_distance(rule, source, 0), number, place, 0, False)
        for number, rule in enumerate(rules)
        for place, source in enumerate(rule.sources)
    )
    best = math.inf, len(rules)
    while queue and queue[0][:2] < best:
        _, number, place, at, is_sized = heapq.heappop(queue)
        rule, search = rules[number], searches.get(number)
        if search is None or at == len(_cases(rule, place)):
            continue
        if not is_sized:
            heapq.heappush(queue, (_least_distance(rule, place, at), number, place, at, True))
            heapq.heappush(
                queue, (least_distance(rule, rule.sources[place], at + 1), number, place, at + 1, False)
            )
        elif search.failure_on(place, at) and (discovery := searches.pop(number).discovery()):
            best = min(best, (clue_of(rule, discovery).distance, number))
    return rules[best[1]].id if best[0] < math.inf else None


def first_finding(defect: Defect, folder: Path | None = None) -> str | None:
    """That of a default check, with `--written-by` if the adapter names an older version."""
    subject = _Remembering(defect, folder and folder / defect.name)
    selected, _ = selected_rules(CheckSettings(), upgrades=hasattr(defect.factory, "written_by"))
    waiting = held_back(selected, (), subject.connection)
    rules = [rule for rule in selected if subject.takes(rule) and rule.id not in waiting]
    leads = (_nearest(subject, list(family)) for _, family in groupby(rules, lambda rule: rule.family))
    first = next(filter(None, leads), None)
    subject.save()
    return first


def main() -> int:
    arguments = replay.parser(__doc__)
    replay.add_family_option(arguments)
    arguments.add_argument(
        "--resume",
        type=Path,
        metavar="FOLDER",
        help="keep here which cases each adapter passed, and skip them next time. "
        "Empty it after changing an adapter, or what a rule accepts",
    )
    options = arguments.parse_args()
    gc.set_threshold(100_000)
    broken = defects(*options.family or ())
    measured = replay.in_forks(partial(first_finding, folder=options.resume), broken, options.jobs)
    firsts = {}
    for defect, first in zip(broken, measured, strict=True):
        firsts[defect] = first
        print(
            f"{defect.name}: {first}" + f", not {defect.caught_by}" * (first != defect.caught_by), flush=True
        )
    parts = {defect.family: [each for each in broken if each.family == defect.family] for defect in broken}
    parts |= {"held out": list(filter(is_held_out, broken)), "all": broken}
    right = {name: sum(firsts[defect] == defect.caught_by for defect in part) for name, part in parts.items()}
    for name, part in parts.items():
        print(f"{name}: {right[name]} of {len(part)} lead with their own rule")
    return 0 if right["all"] >= AIM * len(broken) else 1


if __name__ == "__main__":
    sys.exit(main())
