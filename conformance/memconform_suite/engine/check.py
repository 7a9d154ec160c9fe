"""A whole check of one adapter, and the replay of saved failures."""

import time
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

from msgspec.structs import replace

from memconform.base.errors import InputError
from memconform.base.machine import usable_cores
from memconform.base.progress import Progress
from memconform.base.text import printable
from memconform_suite.contract import CORE, STRICT
from memconform_suite.engine.findings import findings_of
from memconform_suite.engine.holding_back import held_back
from memconform_suite.engine.jobs import Task, judge_in_jobs
from memconform_suite.engine.judge import Judge, result_of
from memconform_suite.engine.known import KnownFailure, load_known_failures
from memconform_suite.engine.results import CheckResult, OnResult, RuleResult, not_promised
from memconform_suite.engine.saved import SavedFailure, saved_files
from memconform_suite.engine.selection import (
    left_out_reason,
    require_families,
    rule_named,
    selected_rules,
    skip_reason,
    unmade_promises,
)
from memconform_suite.engine.settings import CheckSettings
from memconform_suite.engine.upgrades import require_upgrade
from memconform_suite.rule import Drawn, Rule
from memconform_suite.traits import PROMISES
from memconform_suite.transport.opening import connect, features_of
from memconform_suite.transport.spec import AdapterSpec

# Roughly how slow a case is; it only decides the order in which rules start.
_CASE_COST = {"audit": 4, "store": 4}


def run_check(
    spec: AdapterSpec, settings: CheckSettings | None = None, progress: OnResult | None = None
) -> CheckResult:
    """Check the adapter. Raises `InputError` if it does not load, or if no rule could be run."""
    settings = settings or CheckSettings()
    return check_with(spec, settings, load_known_failures(settings.known_failures), progress)


def check_with(
    spec: AdapterSpec,
    settings: CheckSettings,
    known: Mapping[str, KnownFailure],
    progress: OnResult | None,
    *,
    waits: bool = True,
) -> CheckResult:
    """Unless it `waits`, no rule is held back until another passes."""
    began = time.monotonic()
    rules, newer = selected_rules(settings, upgrades=spec.written_by is not None)
    results: dict[str, RuleResult] = {}

    def collect(result: RuleResult) -> None:
        results[result.id] = result
        if progress:
            progress(result, len(rules))

    with connect(spec) as connection:
        features = features_of(spec.name, connection)
        require_families(features, settings.families)
        require_upgrade(spec, rules, features, connection.traits)
        unmade = {rule: promises for rule in rules if (promises := unmade_promises(rule, features))}
        rules = [rule for rule in rules if rule not in unmade]
        waiting = held_back(rules, known, connection) if waits else {}
        for rule in rules:
            if (
                reason := skip_reason(rule, features)
                or waiting.get(rule.id)
                or left_out_reason(rule, settings)
            ):
                collect(result_of(rule, "skipped", reason))
        runnable = [rule for rule in rules if rule.id not in results]
        jobs = min(settings.jobs or _default_jobs(), len(runnable))
        if settings.fail_fast:  # a narrow rule names a defect best
            runnable.sort(key=lambda rule: (rule.is_timed, rule.breadth, _cost(rule)))
        elif jobs > 1:
            runnable.sort(key=_cost, reverse=True)
        runnable.sort(key=lambda rule: not saved_files(settings.failures_folder, rule.id))
        if jobs > 1:
            connection.stop()
            judge_in_jobs([Task(spec, settings, rule.id, known) for rule in runnable], jobs, collect)
        else:
            judge = Judge(spec, settings, connection, known=known)
            for rule in runnable:
                collect(judge.judge(rule))
                if settings.stops_at(results[rule.id].status):
                    break

    ran = [results[rule.id] for rule in rules if rule.id in results]
    not_run = tuple(rule.id for rule in rules if rule.id not in results)
    return replace(_check_result(spec, settings, ran, newer, began, unmade), not_run=not_run)


def counting_results(progress: Progress) -> OnResult:
    """A callback for `run_check` that tells `progress` how many rules are done, and how many failed."""
    statuses: list[str] = []

    def count(result: RuleResult, total: int) -> None:
        statuses.append(result.status)
        failed = statuses.count("failed")
        progress(f"Rules checked ({failed} failed)" if failed else "Rules checked", len(statuses), total)

    return count


def replay(saved: SavedFailure, spec: AdapterSpec) -> CheckResult:
    """Try the saved case: once, or again and again if it depends on timing."""
    return replay_all([(saved, spec)])


def replay_all(
    cases: Sequence[tuple[SavedFailure, AdapterSpec]],
    on_result: Callable[[int, RuleResult], None] | None = None,
) -> CheckResult:
    """`on_result` gets each case's position and result. The report has each rule once, with its worst."""
    began, results = time.monotonic(), list[RuleResult]()
    settings = CheckSettings(level=STRICT if any(saved.level == STRICT for saved, _ in cases) else CORE)
    for spec, group in groupby(cases, lambda case: case[1]):
        with connect(spec) as connection:
            features = features_of(spec.name, connection)
            for saved, _ in group:
                rule = rule_named(saved.rule)
                if reason := skip_reason(rule, features):
                    results.append(result_of(rule, "skipped", reason))
                else:
                    results.append(Judge(spec, settings, connection).replay(rule, saved.typed_case()))
                    connection.stop()  # so that no case depends on the one before it
                if on_result:
                    on_result(len(results) - 1, results[-1])
    results.sort(key=lambda result: ("passed", "skipped", "failed").index(result.status))
    worst = sorted({result.id: result for result in results}.values(), key=lambda result: result.id)
    names = ", ".join(dict.fromkeys(spec.name for _, spec in cases))
    return replace(_check_result(cases[0][1], settings, worst, [], began, {}), adapter=printable(names))


def _default_jobs() -> int:
    """One more than the cores, since a job often waits: for a server, a race, or a record to expire."""
    cores = usable_cores()
    return cores + (cores > 1)


def _cost(rule: Rule) -> int:
    if rule.is_timed:  # its cases are few and long
        return 500
    cases = sum(source.examples if isinstance(source, Drawn) else 50 for source in rule.sources)
    return cases * _CASE_COST.get(rule.family, 1)


def _check_result(
    spec: AdapterSpec,
    settings: CheckSettings,
    results: list[RuleResult],
    newer: list[Rule],
    began: float,
    unmade: dict[Rule, list[str]],
) -> CheckResult:
    not_applicable = [result_of(rule, "not_applicable", not_promised(unmade[rule])) for rule in unmade]
    if all(result.status == "skipped" for result in results):
        reasons = dict.fromkeys(result.headline for result in results + not_applicable)
        raise InputError(f"nothing was checked: {'; '.join(reasons) or 'no rule was selected'}")
    return CheckResult(
        adapter=printable(spec.name),
        level=settings.level,
        seed=settings.seed,
        profile=settings.profile,
        ruleset=settings.ruleset,
        no_skips=settings.no_skips,
        seconds=round(time.monotonic() - began, 3),
        rules=tuple(results),
        findings=findings_of(results),
        newer_rules=tuple(rule.id for rule in newer),
        not_applicable=tuple(not_applicable),
        not_promised=tuple(name for name in PROMISES if any(name in each for each in unmade.values())),
    )
