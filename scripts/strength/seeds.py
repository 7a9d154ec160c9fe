"""Look for false alarms: correct adapters must pass every rule on many seeds."""

import sys
from collections import Counter

from memconform.reference import ReferenceAdapter
from memconform_suite.contract import CORE, FAMILIES, STRICT, Level, applies_at
from memconform_suite.rules import find_rule, rules_of
from scripts.strength import replay
from tests.conformant import CoreOnly, StrictMirrored, StrictOtherwise
from tests.conformant.store_designs import DESIGNS

ADAPTERS: dict[Level, tuple[type, ...]] = {
    CORE: (CoreOnly,),
    STRICT: (StrictOtherwise, StrictMirrored, ReferenceAdapter, *DESIGNS),
}


def try_rule(job: tuple[str, int]) -> tuple[Counter[str], list[str]]:
    """How many cases each adapter was given, and each false alarm."""
    rule, seeds = find_rule(job[0]), job[1]
    assert rule
    tried, alarms = Counter[str](), []
    for level, factories in ADAPTERS.items():
        if not applies_at(rule.level, level):
            continue
        subjects = {factory.__name__: replay.Subject(factory) for factory in factories}
        for seed in range(seeds):
            # Enumerated cases are the same on every seed.
            cases = replay.cases_of(rule, level=level, seed=seed, drawn_only=seed > 0)
            for name, subject in subjects.items():
                if subject.takes(rule):
                    tried[f"{name} at {level}"] += len(cases)
                    if found := subject.first_failure(rule, cases):
                        alarms.append(f"{name} fails {rule.id} at {level}, seed {seed}: {found.failure}")
    return tried, alarms


def main() -> int:
    arguments = replay.parser(__doc__)
    replay.add_family_option(arguments)
    arguments.add_argument("--seeds", type=replay.at_least_one, default=20, help="how many, counting from 0")
    options = arguments.parse_args()
    replay.use_memory_for_workdirs()
    jobs = [(rule.id, options.seeds) for family in options.family or FAMILIES for rule in rules_of(family)]
    total, alarms = Counter[str](), 0
    for (id, _), (tried, found) in zip(jobs, replay.in_forks(try_rule, jobs, options.jobs), strict=True):
        print("\n".join(found) or f"passed {id}", flush=True)
        total += tried
        alarms += len(found)
    for name, cases in total.items():
        print(f"{name}: {cases:,} cases")
    print(f"{len(jobs)} rules, {options.seeds} seeds, {alarms} false alarms")
    return 1 if alarms else 0


if __name__ == "__main__":
    sys.exit(main())
