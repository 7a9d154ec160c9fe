"""Taking one rule to its result: known failures first, then the search, then the saved case."""

import dataclasses
import math
import shlex
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from msgspec.structs import replace

from memconform.base.errors import InputError
from memconform.base.text import printable
from memconform_suite.calling import Connection
from memconform_suite.cases import case_to_json
from memconform_suite.contract import applies_at
from memconform_suite.engine.clues import clue_of
from memconform_suite.engine.conventions import Trials
from memconform_suite.engine.describe import describe
from memconform_suite.engine.known import KnownFailure
from memconform_suite.engine.results import Failure, RuleResult, Status
from memconform_suite.engine.sampling import sampled
from memconform_suite.engine.saved import SavedAdapter, SavedFailure, save_failure
from memconform_suite.engine.search import Counterexample, Discovery, Search, try_case
from memconform_suite.engine.settings import PROFILES, CheckSettings
from memconform_suite.engine.timeline import history_to_json
from memconform_suite.failures import Undecided
from memconform_suite.rule import Check, Rule
from memconform_suite.transport.remote import RemoteConnection
from memconform_suite.transport.spec import AdapterSpec

_SHORTEST_SHRINK = 0.2
_MOST_REPEATS, _REPEAT_SECONDS = 20, 30
_TIMED = (
    f"This depends on timing, so a replay tries it {_MOST_REPEATS} times, or for {_REPEAT_SECONDS} s. "
    "The saved case holds the whole history."
)
_CUT_SHORT = "Shrinking ran out of time; a check of this rule alone may find a smaller case."
_STRICT_CASE = "This is a strict case of a core rule: a check with --level core does not send it."
_NOT_REPEATABLE = (
    "This case passed in a new process: the adapter keeps state outside its workdir, "
    "or does not always give the same answer."
)


class SuiteBug(InputError):
    """An error in our own code. It is an `InputError` so that every command shows it, and exits 2."""


@contextmanager
def _owning_errors(rule: Rule) -> Iterator[None]:
    """An adapter's faults have become results by now, so any other exception is ours."""
    try:
        yield
    except (InputError, OSError):
        raise
    except Exception as error:
        raise SuiteBug(
            f"the rule {rule.id} broke. This is a bug in memconform, not in the adapter. "
            f"Please report it, with this traceback:\n{traceback.format_exc().rstrip()}"
        ) from error


def result_of(
    rule: Rule, status: Status, reason: str | None = None, failure: Failure | None = None
) -> RuleResult:
    reason = reason and printable(reason)
    return RuleResult(
        rule.id, rule.family, rule.level, status, rule.sentence, rule.usual_cause, 0, 0, reason, failure
    )


def _with_cause(result: RuleResult, found: Counterexample) -> RuleResult:
    return replace(result, usual_cause=found.failure.cause or result.usual_cause)


class Judge:
    """Judges rules one after another, over one connection."""

    def __init__(
        self, spec: AdapterSpec, settings: CheckSettings, connection: Connection, shrink: bool = True
    ) -> None:
        self._spec, self._settings, self._connection = spec, settings, connection
        self._trials = Trials(connection)
        self._remote = connection if isinstance(connection, RemoteConnection) else None
        self._shrink_seconds = PROFILES[settings.profile].shrink_seconds
        self._shrinks, self._cases = shrink, 0
        self._undecided = ""
        self._discovery: Discovery | None = None  # of the last search

    def judge(self, rule: Rule, known: KnownFailure | None = None) -> RuleResult:
        began, self._cases, self._undecided = time.monotonic(), 0, ""
        if self._settings.samples:
            rule = sampled(rule, PROFILES[self._settings.profile].one_in, self._settings.seed)
        hung_before = set(self._remote.hung) if self._remote else set()
        with _owning_errors(rule):
            result = self._judge_known(rule, known) if known else self._judge_new(rule)
        if self._remote and result.status != "failed":
            self._remote.hung = hung_before  # shorter timeouts must never turn a pass into a failure
        return replace(result, cases=self._cases, seconds=round(time.monotonic() - began, 3))

    def replay(self, rule: Rule, case: Any) -> RuleResult:
        with _owning_errors(rule):
            if found := self._repeat(rule, case):
                result = result_of(rule, "failed", failure=describe(found))
                return _with_cause(replace(result, cases=self._cases), found)
        result = replace(self._without_failure(rule), cases=self._cases)
        if rule.is_timed and result.status == "passed":
            return replace(result, reason=f"It did not show in {self._cases} tries. A rare race still may.")
        return result

    def _judge_new(self, rule: Rule) -> RuleResult:
        found, notes = self._search(rule)
        if found is None:
            return self._without_failure(rule)
        result = result_of(rule, "failed", failure=self._save(rule, found, notes))
        return _with_cause(replace(result, clue=self._discovery and clue_of(rule, self._discovery)), found)

    def _judge_known(self, rule: Rule, known: KnownFailure) -> RuleResult:
        stored, listed = known.stored, f"It is listed in {known.listed_in}"
        if stored is None or not applies_at(stored.level, self._settings.level):
            found, notes = self._search(rule)
            if found:
                failure = describe(found) if stored else self._save(rule, found, notes, known)
                return result_of(rule, "known", known.reason, failure)
            # It is known to fail only at the strict level, or did not run.
            if stored or self._undecided or not self._cases or self._settings.samples:
                return self._without_failure(rule)
            return result_of(rule, "failed", f"{listed}, but now passes. Remove it from that file.")
        renew = f"To accept this failure in its place, delete {known.case_file}."
        if found := self._repeat(rule, stored.typed_case()):
            if found.failure.kind == stored.kind or rule.is_timed:
                return result_of(rule, "known", known.reason, describe(found))
            reason = f"{listed} with the kind {stored.kind}, but now fails in another way. {renew}"
            return result_of(rule, "failed", reason, self._save(rule, found, []))
        found, notes = self._search(rule)
        if found and {_NOT_REPEATABLE, _TIMED} & set(notes):  # it comes and goes, so no stored case fits
            return result_of(rule, "known", known.reason, describe(found))
        if found:
            reason = f"{listed}; its stored case now passes, but another fails. {renew}"
            return result_of(rule, "failed", reason, self._save(rule, found, notes))
        reason = f"{listed}, but now passes. Remove it from that file, and delete {known.case_file}."
        return result_of(rule, "failed", reason)

    def _without_failure(self, rule: Rule) -> RuleResult:
        if self._undecided:
            return result_of(rule, "skipped", f"unknown: {self._undecided}")
        if self._cases:
            return result_of(rule, "passed")
        return result_of(rule, "skipped", "none of the rule's cases could be sent to this adapter")

    def _search(self, rule: Rule) -> tuple[Counterexample | None, list[str]]:
        """The smallest failing case, and what the reader should know about it."""
        # Each failure may use half of the time that is left, so a much-broken adapter soon gets its verdict.
        allowance = max(self._shrink_seconds / 2, _SHORTEST_SHRINK) if self._shrinks else 0
        trial, together = partial(self._try_within_profile, rule), partial(self._passes_together, rule)
        search = Search(rule, trial, 0 if rule.is_timed else allowance, together)
        search.run(self._settings.level, self._settings.seed, PROFILES[self._settings.profile].scale)
        self._shrink_seconds -= search.seconds_shrinking
        self._discovery = search.discovery
        if search.first is None or search.smallest is None:
            return None, []
        if rule.is_timed:
            return search.first, [_TIMED]
        notes = [_CUT_SHORT] * search.ran_out_of_time
        if self._remote is None or search.smallest.failure.kind == "timeout":
            return search.smallest, notes
        # State left by earlier cases may have misled the shrinker; replay will not have that state.
        for candidate in (search.smallest, search.first):
            self._remote.stop()
            if self._try(rule, candidate.case):
                return candidate, notes
        return search.first, [_NOT_REPEATABLE]

    def _try_within_profile(self, rule: Rule, case: Any) -> Counterexample | None:
        """Every rule finishes at least one case, however large."""
        is_limited = self._settings.samples and self._cases and not rule.is_timed
        return self._try(rule, case, PROFILES[self._settings.profile].most_work if is_limited else math.inf)

    def _try(self, rule: Rule, case: Any, most_work: float = math.inf) -> Counterexample | None:
        try:
            return self._trials.attempt(rule, case, self._count_case, most_work)
        except Undecided as undecided:
            self._undecided = str(undecided)
            return None

    def _passes_together(self, rule: Rule, check: Check, cases: list[Any]) -> bool:
        passes = try_case(dataclasses.replace(rule, check=check), cases, self._connection) is None
        self._cases += len(cases) * passes
        return passes

    def _repeat(self, rule: Rule, case: Any) -> Counterexample | None:
        deadline = time.monotonic() + _REPEAT_SECONDS
        for _ in range(_MOST_REPEATS if rule.is_timed else 1):
            if (found := self._try(rule, case)) or time.monotonic() > deadline:
                break
        return found

    def _count_case(self) -> None:
        self._cases += 1

    def _save(
        self, rule: Rule, found: Counterexample, notes: list[str], first_of: KnownFailure | None = None
    ) -> Failure:
        """Save the case, and describe the failure with the commands that repeat it."""
        failure, commands = describe(found), [self._check_command(rule)]
        adapter, case = SavedAdapter.of(self._spec), case_to_json(found.case)
        saved = SavedFailure(rule.id, found.level, failure.kind, failure.message, adapter, case)
        if first_of is None:  # a known failure's case is committed, and stays small
            saved = replace(saved, history=history_to_json(found.calls))
        notes = notes + [_STRICT_CASE] * (found.level != rule.level)
        folder = self._settings.failures_folder
        if path := first_of.case_file if first_of else folder and folder / saved.file_name():
            try:
                save_failure(path, saved)
            except InputError as error:
                notes = [*notes, f"The case could not be saved: {error}."]
            else:
                failure = replace(failure, saved=str(path))
                commands.insert(0, shlex.join(["memconform", "replay", str(path)]))
        return replace(failure, notes=tuple(map(printable, notes)), commands=tuple(map(printable, commands)))

    def _check_command(self, rule: Rule) -> str:
        settings, usual = self._settings, CheckSettings()
        words = [f"memconform check {self._spec.command_line()} --rule {rule.id} --seed {settings.seed}"]
        words += [f"--level {settings.level}"] * (settings.level != usual.level)
        words += [f"--profile {settings.profile}"] * (settings.profile != usual.profile)
        return " ".join(words)
