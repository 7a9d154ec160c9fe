"""Look for false alarms: correct adapters must pass every rule on many seeds."""

import sys
from collections import Counter

from memconform.reference import ReferenceAdapter
from memconform_suite.contract import CORE, FAMILIES, STRICT, Level, applies_at
from memconform_suite.rules import find_rule, rules_of
from scripts.strength import replay
from tests.conformant import CoreOnly, StrictMirrored, StrictOtherwise
from tests.conformant.conversation import ChatTable, OneBuffer, SharedLog
from tests.conformant.engines import ENGINES
from tests.conformant.store_designs import DESIGNS

ADAPTERS: dict[Level, tuple[type, ...]] = {
    CORE: (CoreOnly,),
    STRICT: (
        StrictOtherwise,
        StrictMirrored,
        ReferenceAdapter,
        *DESIGNS,
        *ENGINES,
        SharedLog,
        ChatTable,
        OneBuffer,
    ),
}
NAMES = [factory.__name__ for factories in ADAPTERS.values() for factory in factories]


def try_rule(job: tuple[str, int, list[str]]) -> tuple[Counter[str], list[str]]:
    """How many cases each of the named adapters was given, and each false alarm."""
    id, seeds, names = job
    rule = find_rule(id)
    assert rule
    tried, alarms = Counter[str](), []
    for level, factories in ADAPTERS.items():
        named = {each.__name__: replay.Subject(each) for each in factories if each.__name__ in names}
        subjects = {name: subject for name, subject in named.items() if subject.takes(rule)}
        if not (subjects and applies_at(rule.level, level)):
            continue
        for seed in range(seeds):
            # Enumerated cases are the same on every seed.
            cases = replay.cases_of(rule, level=level, seed=seed, drawn_only=seed > 0)
            for name, subject in subjects.items():
                tried[f"{name} at {level}"] += len(cases)
                if found := subject.first_failure(rule, cases):
                    alarms.append(f"{name} fails {rule.id} at {level}, seed {seed}: {found.failure}")
    return tried, alarms


def main() -> int:
    arguments = replay.parser(__doc__)
    replay.add_family_option(arguments)
    arguments.add_argument("--adapter", action="append", choices=NAMES, help="default: all")
    arguments.add_argument("--seeds", type=replay.at_least_one, default=20, help="how many, counting from 0")
    arguments.add_argument("--after", metavar="RULE", help="resume a run whose last line named this rule")
    options = arguments.parse_args()
    ids = [rule.id for family in options.family or FAMILIES for rule in rules_of(family)]
    if options.after:
        if options.after not in ids:
            arguments.error(f"this run has no rule {options.after}")
        ids = ids[ids.index(options.after) + 1 :]
    jobs = [(id, options.seeds, options.adapter or NAMES) for id in ids]
    total, alarms = Counter[str](), 0
    for id, (tried, found) in zip(ids, replay.in_forks(try_rule, jobs, options.jobs), strict=True):
        print("\n".join(found) or f"{'passed' if tried else 'nobody takes'} {id}", flush=True)
        total += tried
        alarms += len(found)
    for name, cases in total.items():
        print(f"{name}: {cases:,} cases")
    print(f"{len(jobs)} rules, {options.seeds} seeds, {alarms} false alarms")
    return 1 if alarms else 0


if __name__ == "__main__":
    sys.exit(main())
