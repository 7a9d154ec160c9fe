"""Try races, kills and upgrades on many seeds: a defect must show on each, and a correct adapter on none."""

import argparse
import sys

from memconform_suite import AdapterSpec
from memconform_suite.rule import Rule
from memconform_suite.rules import all_rules
from memconform_suite.transport.opening import connect
from scripts.strength import replay
from tests.broken import defects
from tests.conformant.sharing import SHARING
from tests.support.checking import connection_to, judge_of


def statuses(spec: AdapterSpec, rule: Rule, seeds: int) -> list[str]:
    with connect(spec) as connection:
        return [judge_of(connection, seed=seed).judge(rule).status for seed in range(seeds)]


def main() -> int:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("names", nargs="*", help="of adapters; default: all")
    arguments.add_argument("--seeds", type=replay.at_least_one, default=20, help="how many, counting from 0")
    options = arguments.parse_args()
    trials = []
    for rule in (rule for rule in all_rules() if rule.is_timed or rule.is_upgrade):
        trials += [
            (each.factory, rule, "failed") for each in defects(rule.family) if each.caught_by == rule.id
        ]
        trials += [(factory, rule, "passed") for factory in SHARING[rule.family]]
    if unknown := set(options.names) - {factory.__name__ for factory, _, _ in trials}:
        arguments.error(f"there is no adapter {min(unknown)}")
    wrong = 0
    for factory, rule, right in trials:
        if not options.names or factory.__name__ in options.names:
            count = statuses(connection_to(factory).spec, rule, options.seeds).count(right)
            print(f"{factory.__name__} {right} {rule.id} on {count} of {options.seeds} seeds", flush=True)
            wrong += options.seeds - count
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
