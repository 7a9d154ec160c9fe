"""`memconform known`: finding out what a known-failures file must say about an adapter as it is now."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from memconform.base.errors import InputError
from memconform.base.progress import Progress
from memconform.base.sweeping import private_folder
from memconform_suite.contract import STRICT, applies_at
from memconform_suite.engine.check import check_with, counting_results
from memconform_suite.engine.excuses import Reducer
from memconform_suite.engine.judge import Judge, owning_errors
from memconform_suite.engine.known import (
    KnownFailure,
    case_file_of,
    load_known_failures,
    write_known_failures,
)
from memconform_suite.engine.patterns import Explained, Pattern, pattern_of, symptom_of
from memconform_suite.engine.reducing import has_parts
from memconform_suite.engine.results import CheckResult, RuleResult
from memconform_suite.engine.saved import SavedFailure, load_failure, saved_failures, saved_files
from memconform_suite.engine.search import Counterexample
from memconform_suite.engine.selection import rule_named, selected_rules, skip_reason
from memconform_suite.engine.settings import CheckSettings
from memconform_suite.rule import Drawn, Enumerated, Rule
from memconform_suite.transport.opening import connect, features_of
from memconform_suite.transport.spec import AdapterSpec

# One seed shows only some of the ways in which a bug fails. These are far from any seed that people choose.
_MORE_SEEDS = (1 << 40, 1 << 41)

Lines = dict[str, KnownFailure]


@dataclass(frozen=True)
class Update:
    before: Lines
    after: Lines
    unexplained: list[RuleResult]  # rules that still fail a check


def update_known_failures(
    spec: AdapterSpec, settings: CheckSettings, progress: Progress, *, prune: bool = False, reason: str = ""
) -> Update:
    """Remove what passes now. Unless `prune`, add what fails: as one line, if there is a `reason`."""
    path = settings.known_failures
    assert path and not settings.samples
    before = load_known_failures(path) if prune or path.exists() else {}
    rules, _ = selected_rules(settings, upgrades=spec.written_by is not None)
    with connect(spec) as connection, private_folder() as folder:
        features, judge = features_of(spec.name, connection), Judge(spec, settings, connection)
        runnable = {rule.id for rule in rules if not skip_reason(rule, features)}
        holding = {id: line for id, line in before.items() if _holds(line, judge, runnable, settings)}
        connection.stop()
        for file in (file for id in runnable for file in saved_files(settings.failures_folder, id)):
            shutil.copy(file, folder)
        settings = replace(settings, failures_folder=folder)
        result = check_with(spec, settings, holding, counting_results(progress), waits=False)
        passed, failed = (
            {rule.id for rule in result.with_status("passed", "known")},
            result.with_status("failed"),
        )
        lines = {id: line for id, line in before.items() if id in holding or id not in passed}
        owners = {} if prune else _add_lines(lines, holding, result, reason, path)
        recorder = _Recorder(Judge(spec, settings, connection, known=holding), settings, lines, owners, prune)
        families = {rule_named(id).family for id in lines}
        surveyed = [rule for rule in result.rules if rule.family in families and rule.status != "skipped"]
        for done, rule in enumerate(surveyed, 1):
            cases = [saved.typed_case() for _, saved in saved_failures(folder, rule.id, spec)]
            recorder.survey(rule_named(rule.id), cases, has_failures=rule.status != "passed")
            progress("Rules recorded", done, len(surveyed))
    after = recorder.lines({rule.id for rule in surveyed})
    write_known_failures(path, before, after)
    return Update(before, after, [rule for rule in failed if rule.id not in owners])


def _holds(line: KnownFailure, judge: Judge, runnable: set[str], settings: CheckSettings) -> bool:
    """Whether its stored case still fails as it did. What this run cannot try is taken to hold."""
    if line.stored is None:
        return False
    if line.rule not in runnable or not applies_at(line.stored.level, settings.level):
        return True
    with owning_errors(rule := rule_named(line.rule)):
        found = judge.repeat(rule, line.stored.typed_case())
    return found is not None and line.is_repeated_by(found)


def _add_lines(lines: Lines, holding: Lines, result: CheckResult, reason: str, path: Path) -> dict[str, str]:
    """Give each failed rule a line. Returns that line's rule, by the id of the failed rule."""
    owners: dict[str, str] = {}
    for first, also in result.by_finding():
        ids = [rule.id for rule in (first, *also)]
        unrecorded = [id for id in ids if id in lines and (id not in holding or not lines[id].explains)]
        same_reason = [id for id, line in lines.items() if line.reason == reason]
        owner = [*same_reason, *unrecorded, *(id for id in ids if id not in lines), first.id][0]
        owners |= {id: id if id in unrecorded else owner for id in ids}
        for rule in (first, *also):
            if owners[rule.id] == rule.id and rule.id not in holding:
                words = lines[rule.id].reason if rule.id in lines else reason or rule.headline
                lines[rule.id] = KnownFailure(rule.id, words, path, case_file_of(path, rule.id), _saved(rule))
    return owners


def _saved(rule: RuleResult) -> SavedFailure:
    assert rule.failure
    if rule.failure.saved is None:
        raise InputError(f"nothing was written. {rule.failure.notes[-1]}")
    return msgspec.structs.replace(load_failure(Path(rule.failure.saved)), history=[], clue=None)


class _Recorder:
    """Tries every case, and notes each failure under its line."""

    def __init__(
        self, judge: Judge, settings: CheckSettings, lines: Lines, owners: Mapping[str, str], prune: bool
    ) -> None:
        self._judge, self._settings, self._lines, self._owners = judge, settings, lines, owners
        self._prune = prune
        self._seen = {id: Explained() for id in lines}
        self._symptoms: dict[str, set[str]] = {id: set() for id in lines}

    def survey(self, rule: Rule, saved_cases: Sequence[Any], *, has_failures: bool) -> None:
        seed = self._settings.seed
        with owning_errors(rule):
            if has_failures:
                self._search(rule, Enumerated, seed)
                self._search(rule, Drawn, seed)
            for offset in _MORE_SEEDS if has_failures or not rule.is_timed else ():
                self._search(rule, Drawn, seed + offset)
            for found in filter(None, (self._judge.repeat(rule, case) for case in saved_cases)):
                self._noting(rule)(found, False)

    def _search(self, rule: Rule, sort: type, seed: int) -> None:
        # Emptied and not removed, since a source's position is part of its seed.
        sources = (each if isinstance(each, sort) else Enumerated(list) for each in rule.sources)
        self._judge.each_failure(replace(rule, sources=tuple(sources)), seed, self._noting(rule))

    def _noting(self, rule: Rule) -> Callable[[Counterexample, bool], None]:
        excuses, reducer = self._judge.excuses(rule), Reducer(partial(self._judge.attempt, rule))

        def note(found: Counterexample, is_fixed: bool) -> None:
            line, left = excuses.line_for(found, is_fixed)
            owner = line.rule if line else self._owner(rule, found)
            if owner is None:
                return
            seen = self._seen[owner]
            if rule.is_timed:
                seen.add_pattern(pattern_of(found, rule.id))
                return
            if is_fixed:
                seen.add_case(rule.id, found)
            self._symptoms[owner].add(symptom_of(found))
            is_covered = line is not None and line.explains is not None
            if not (self._prune or is_covered or (is_fixed and reducer.is_late and has_parts(found.case))):
                is_first = all(each.symptom != symptom_of(left) for each in seen.patterns)
                left, is_reduced = reducer.reduced(
                    left, lambda each: _fits(seen, pattern_of(each), True), is_first=is_first
                )
                pattern = pattern_of(left)
                if is_reduced or not _fits(seen, pattern, False):
                    seen.add_pattern(pattern)

        return note

    def _owner(self, rule: Rule, found: Counterexample) -> str | None:
        """A rule that fails only on another seed joins a line of this run: one with its symptom, if any."""
        if self._prune or rule.id in self._owners:
            return self._owners.get(rule.id)
        symptom = symptom_of(found, is_timed=rule.is_timed)
        ours = [id for id in self._owners.values() if rule_named(id).family == rule.family]
        return next(chain((id for id in ours if symptom in self._seen[id].symptoms), ours), None)

    def lines(self, surveyed: set[str]) -> Lines:
        return {id: self._line(line, surveyed) for id, line in self._lines.items()}

    def _line(self, line: KnownFailure, surveyed: set[str]) -> KnownFailure:
        seen, old = self._seen[line.rule], line.explains
        if line.stored is None or (old is None and (self._prune or not seen.symptoms)):
            return line
        new = deepcopy(old or Explained())
        is_whole = self._settings.level == STRICT  # else cases that were not sent must stay
        for id in surveyed if is_whole else ():
            new.fixed_cases.pop(id, None)
        for id, by_symptom in seen.fixed_cases.items():
            for symptom, hashes in by_symptom.items():
                new.fixed_cases.setdefault(id, {})[symptom] = sorted({*hashes, *new.hashes(id, symptom)})
        if is_whole and line.rule in surveyed and not self._settings.rules:
            new.patterns = [
                each for each in new.patterns if each.timed_rule or each.symptom in self._symptoms[line.rule]
            ]
        for pattern in () if self._prune else seen.patterns:
            new.add_pattern(pattern)
        new.fixed_cases = dict(sorted(new.fixed_cases.items()))
        return replace(line, stored=msgspec.structs.replace(line.stored, explains=new))


def _fits(explained: Explained, pattern: Pattern, is_reduced: bool) -> bool:
    return any(each.explains(pattern, is_reduced=is_reduced) for each in explained.patterns)
