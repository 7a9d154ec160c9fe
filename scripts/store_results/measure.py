"""Checks one store, in the Python that has its library: STORE ENVIRONMENTS PROFILE [RULE...]"""

import json
import os
import sys
from importlib.metadata import version
from pathlib import Path

from memconform_suite import CheckSettings, run_check
from memconform_suite.engine.results import RuleResult
from memconform_suite.engine.selection import selected_rules
from memconform_suite.transport.opening import open_adapter
from scripts.store_results.measured import Measured, Outcome, load, save
from scripts.store_results.stores import STORES, Store

_LONGEST_PART = 240
# A check in which no rule applies is refused.
_APPLIES_TO_ALL = {"store": "cue-is-text", "conversation": "oldest-first"}


def rules_for(store: Store) -> list[str]:
    rules, _ = selected_rules(CheckSettings(families=[store.family]), upgrades=False)
    return [short_id(rule.id) for rule in rules]


def short_id(rule_id: str) -> str:
    return rule_id.partition(".")[2]


def missing_rules(store: str) -> list[str]:
    """Those that the kept results have no verdict for."""
    kept = measured.rules if (measured := load(store)) else {}
    return [id for id in rules_for(STORES[store]) if id not in kept or kept[id].status == "skipped"]


def outcome_of(result: RuleResult) -> Outcome:
    parts: list[str | None] = []
    if failure := result.failure:
        last_call = failure.calls[-1].call if failure.calls else None
        parts = [failure.headline, last_call, failure.expected, failure.actual]
    shown = " | ".join(" ".join(part.split())[:_LONGEST_PART] for part in parts if part)
    return Outcome(result.status, shown)


def installed_version(store: Store, environments: Path) -> str:
    if store.environment != "npm":
        return version(store.package)
    package = environments / "npm" / "node_modules" / store.package / "package.json"
    return str(json.loads(package.read_bytes())["version"])


def measure(store: Store, environments: Path, profile: str, only: list[str]) -> None:
    """With `only`, the store's other results are kept."""
    spec = store.spec(environments, os.environ.get(f"{store.server}_URL".upper()))
    with open_adapter(spec) as adapter:
        measured = Measured(installed_version(store, environments), adapter.traits.visibility, profile)
    if only and (earlier := load(store.name)):
        if (earlier.version, earlier.profile) != (measured.version, profile):
            sys.exit(f"{store.name} was measured with another version or profile; run all of its rules")
        measured.rules, measured.cpu_seconds = earlier.rules, earlier.cpu_seconds

    def keep(result: RuleResult, total: int = 0) -> None:
        outcome = measured.rules[short_id(result.id)] = outcome_of(result)
        save(store.name, measured)
        print(store.name, result.id, outcome.status, f"{result.seconds:.1f} s", outcome.failure, flush=True)

    # Rules that are named try all their fixed cases, also in the quick profile.
    rules = [
        f"{store.family}.{rule}" for rule in (*(only or rules_for(store)), _APPLIES_TO_ALL[store.family])
    ]
    # One job, since LangGraph builds its indexes concurrently, and two such builds wait for each other.
    settings = CheckSettings(rules=rules, profile=profile, failures_folder=None, jobs=1)
    for result in run_check(spec, settings, keep).not_applicable:
        keep(result)
    if not only:
        measured.cpu_seconds = round(sum(os.times()[:4]), 1)  # of this process and its children
        save(store.name, measured)


if __name__ == "__main__":
    measure(STORES[sys.argv[1]], Path(sys.argv[2]), sys.argv[3], sys.argv[4:])
