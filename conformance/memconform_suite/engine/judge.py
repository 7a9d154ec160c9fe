"""Taking one rule to its result: stored and saved cases first, then the search, then saving what it found."""

import dataclasses
import math
import shlex
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from memconform.base.errors import InputError
from memconform.base.text import printable
from memconform_suite.calling import Connection
from memconform_suite.cases import case_to_json
from memconform_suite.contract import RULESET, STRICT, applies_at
from memconform_suite.engine.blame import calls_that_repeat, unused_step, without_needless_reopening
from memconform_suite.engine.clues import clue_of
from memconform_suite.engine.conventions import Trials
from memconform_suite.engine.describe import describe, shown_message
from memconform_suite.engine.excuses import Excuses, pattern_of_one_case
from memconform_suite.engine.known import KnownFailure
from memconform_suite.engine.patterns import Pattern
from memconform_suite.engine.results import Clue, Failure, RuleResult, Status
from memconform_suite.engine.sampling import sampled
from memconform_suite.engine.saved import SavedAdapter, SavedFailure, save_failure, saved_failures
from memconform_suite.engine.search import Counterexample, Discovery, Screen, Search, try_case
from memconform_suite.engine.selection import rule_named, skip_reason
from memconform_suite.engine.settings import PROFILES, CheckSettings
from memconform_suite.engine.timeline import history_to_json
from memconform_suite.failures import Undecided
from memconform_suite.rule import Check, Rule
from memconform_suite.transport.opening import features_in
from memconform_suite.transport.remote import RemoteConnection
from memconform_suite.transport.spec import AdapterSpec

_SHORTEST_SHRINK, _TRIM_SECONDS = 0.2, 2
_MOST_REPEATS, _REPEAT_SECONDS = 20, 30
_TIMED = (
    f"This depends on timing, so a replay tries it {_MOST_REPEATS} times, or for {_REPEAT_SECONDS} s. "
    "The saved case holds the whole history."
)
_SAVED_BEFORE = "An earlier check saved this case. It still fails, so no other case of this rule was tried."
_CUT_SHORT = "Shrinking ran out of time; a check of this rule alone may find a smaller case."
_STRICT_CASE = "This is a strict case of a core rule: a check with --level core does not send it."
_NOT_REPEATABLE = (
    "This case passed in a new process: the adapter keeps state outside its workdir, "
    "or does not always give the same answer."
)


@dataclasses.dataclass(frozen=True)
class _Found:
    smallest: Counterexample
    notes: tuple[str, ...] = ()  # what the reader should know about it
    clue: Clue | None = None
    file: Path | None = None  # in which an earlier check saved it

    @property
    def comes_and_goes(self) -> bool:
        return _NOT_REPEATABLE in self.notes or _TIMED in self.notes


class SuiteBug(InputError):
    """An error in our own code. It is an `InputError` so that every command shows it, and exits 2."""


@contextmanager
def owning_errors(rule: Rule) -> Iterator[None]:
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


class Judge:
    """Judges rules one after another, over one connection."""

    def __init__(
        self,
        spec: AdapterSpec,
        settings: CheckSettings,
        connection: Connection,
        shrink: bool = True,
        known: Mapping[str, KnownFailure] | None = None,
    ) -> None:
        self._spec, self._settings, self._connection = spec, settings, connection
        self._trials = Trials(connection)
        self._remote = connection if isinstance(connection, RemoteConnection) else None
        self._shrink_seconds = PROFILES[settings.profile].shrink_seconds
        self._shrinks, self._cases = shrink, 0
        self._undecided = ""
        self._known = dict(known or {})
        self._patterns: dict[str, list[Pattern]] = {}  # of lines that have only a stored case
        self._fixed_files: list[Path] = []  # saved failures of this rule that pass now

    def judge(self, rule: Rule) -> RuleResult:
        began, self._cases, self._undecided, self._fixed_files = time.monotonic(), 0, "", []
        if self._settings.samples:
            rule = sampled(rule, PROFILES[self._settings.profile].one_in, self._settings.seed)
        hung_before = set(self._remote.hung) if self._remote else set()
        with owning_errors(rule):
            line = self._known.get(rule.id)
            result = self._judge_listed(rule, line) if line else self._judge(rule, self.excuses(rule))
        if self._remote and result.status != "failed":
            self._remote.hung = hung_before  # shorter timeouts must never turn a pass into a failure
        seconds = round(time.monotonic() - began, 3)
        return replace(result, cases=self._cases, seconds=seconds, cleared=self._clear(rule, result))

    def replay(self, rule: Rule, case: Any) -> RuleResult:
        with owning_errors(rule):
            if found := self.repeat(rule, case):
                return replace(self._failed(rule, _Found(found)), cases=self._cases)
        result = replace(self._without_failure(rule), cases=self._cases)
        if rule.is_timed and result.status == "passed":
            return replace(result, reason=f"It did not show in {self._cases} tries. A rare race still may.")
        return result

    def each_failure(self, rule: Rule, seed: int, note: Callable[[Counterexample, bool], None]) -> None:
        """Try all of the rule's cases. `note` gets each failure, and whether its case is a fixed one."""
        search = Search(rule, partial(self.attempt, rule), 0, partial(self._passes_together, rule), note)
        search.run(self._settings.level, seed, PROFILES[self._settings.profile].scale)

    def excuses(self, rule: Rule, but: KnownFailure | None = None) -> Excuses:
        """One bug fails many rules, so any line of the family may explain a failure."""
        lines = [line for line in self._known.values() if rule_named(line.rule).family == rule.family]
        lines.sort(key=lambda line: line.rule != rule.id)
        others = [line for line in lines if line is not but]
        for line in others:
            if line.stored is None:
                self._patterns_of(line)  # that takes a search, which must not start inside another
        return Excuses(rule, others, partial(self.attempt, rule), self._connection, self._patterns_of)

    def _judge(self, rule: Rule, excuses: Excuses) -> RuleResult:
        if found := self._find(rule, excuses):
            return self._save(rule, found)
        for id, excused in excuses.used.items():
            reason = self._known[id].reason + f" (listed as {id})" * (id != rule.id)
            return result_of(rule, "known", reason, describe(self._with_needed_calls(excused)))
        return self._without_failure(rule)

    def _judge_listed(self, rule: Rule, line: KnownFailure) -> RuleResult:
        stored, listed = line.stored, f"It is listed in {line.listed_in}"
        if stored is None:
            return self._judge_first_time(rule, line)
        if not applies_at(stored.level, self._settings.level):
            return self._judge(rule, self.excuses(rule))
        again = self.repeat(rule, stored.typed_case())
        if again and line.is_repeated_by(again):
            excuses = self.excuses(rule)
            excuses.used[rule.id] = again
            return self._judge(rule, excuses)
        if again:
            reason = f"{listed}, but its stored case now fails in another way."
            return replace(self._save(rule, _Found(again)), reason=printable(reason))
        found = self._find(rule, self.excuses(rule, but=line))
        if found is None:
            return self._now_passes(rule, line)
        if found.comes_and_goes:  # so no stored case fits
            return result_of(rule, "known", line.reason, describe(found.smallest))
        reason = f"{listed}; its stored case now passes, but another fails."
        return replace(self._save(rule, found), reason=printable(reason))

    def _judge_first_time(self, rule: Rule, line: KnownFailure) -> RuleResult:
        """Store the first failure as the line's case. It must then explain the others."""
        found = self._search(rule)
        if found is None:
            is_sure = self._cases and not (self._undecided or self._settings.samples)
            return self._now_passes(rule, line) if is_sure else self._without_failure(rule)
        first = self._save(rule, found, line)
        self._known[rule.id] = dataclasses.replace(line, stored=self._to_save(rule, found.smallest))
        self._patterns.pop(rule.id, None)
        if not found.comes_and_goes and (result := self._judge(rule, self.excuses(rule))).status == "failed":
            return result
        return result_of(rule, "known", line.reason, first.failure)

    def _now_passes(self, rule: Rule, line: KnownFailure) -> RuleResult:
        command = self._known_command(line.listed_in)
        reason = f"It is listed in {line.listed_in}, but now passes. Remove it with: {command} --prune"
        return result_of(rule, "failed", reason)

    def _patterns_of(self, line: KnownFailure) -> list[Pattern]:
        if line.explains:
            return line.explains.patterns
        if line.rule not in self._patterns:
            cases, undecided = self._cases, self._undecided  # these tries belong to another rule
            self._patterns[line.rule] = self._stored_pattern(line)
            self._cases, self._undecided = cases, undecided
        return self._patterns[line.rule]

    def _stored_pattern(self, line: KnownFailure) -> list[Pattern]:
        rule = rule_named(line.rule)
        if rule.is_timed or skip_reason(rule, features_in(self._connection)):
            return []
        if rule.is_upgrade and self._spec.written_by is None:
            return []
        if not applies_at(line.stored.level if line.stored else rule.level, self._settings.level):
            return []
        if line.stored:
            found = self.attempt(rule, line.stored.typed_case())
            found = found if found and line.is_repeated_by(found) else None
        else:  # its rule has not run yet, or runs in another job
            first = self._search(rule)
            found = first.smallest if first else None
        return (
            [pattern_of_one_case(rule, found, partial(self.attempt, rule), self._connection)] if found else []
        )

    def _without_failure(self, rule: Rule) -> RuleResult:
        if self._undecided:
            return result_of(rule, "skipped", f"unknown: {self._undecided}")
        if self._cases:
            return result_of(rule, "passed")
        return result_of(rule, "skipped", "none of the rule's cases could be sent to this adapter")

    def _find(self, rule: Rule, excuses: Excuses) -> _Found | None:
        """A failure that no line explains. Cases that an earlier check saved are tried first."""
        for path, saved in saved_failures(self._settings.failures_folder, rule.id, self._spec):
            if not applies_at(saved.level, self._settings.level):
                continue
            cases, found = self._cases, self.repeat(rule, saved.typed_case())
            if found is None:
                self._fixed_files += [path] * (self._cases > cases and not self._undecided)
            elif not any(excuses.line_for(found, is_fixed)[0] for is_fixed in (True, False)):
                found = dataclasses.replace(found, level=saved.level)
                is_as_before = saved.clue and shown_message(found.failure) == saved.message
                discovery = Discovery(rule.sources[0], 0, found.case, found)
                notes = (_SAVED_BEFORE, _TIMED) if rule.is_timed else (_SAVED_BEFORE,)
                return _Found(found, notes, saved.clue if is_as_before else clue_of(rule, discovery), path)
        return self._search(rule, excuses.unexplained)

    def _search(self, rule: Rule, screen: Screen = lambda found, _: found) -> _Found | None:
        # Each failure may use half of the time that is left, so a much-broken adapter soon gets its verdict.
        allowance = max(self._shrink_seconds / 2, _SHORTEST_SHRINK) if self._shrinks else 0
        trial, together = partial(self._try_within_profile, rule), partial(self._passes_together, rule)
        search = Search(rule, trial, 0 if rule.is_timed else allowance, together, screen)
        search.run(self._settings.level, self._settings.seed, PROFILES[self._settings.profile].scale)
        self._shrink_seconds -= search.seconds_shrinking
        if search.first is None or search.smallest is None:
            return None
        discovery = search.discovery
        clue = clue_of(rule, self._without_reopening(rule, discovery)) if discovery else None
        if rule.is_timed:
            return _Found(search.first, (_TIMED,), clue)
        notes = (_CUT_SHORT,) * search.ran_out_of_time
        if self._remote is None or search.smallest.failure.kind == "timeout":
            return _Found(search.smallest, notes, clue)
        # State left by earlier cases may have misled the shrinker; replay will not have that state.
        for candidate in (search.smallest, search.first):
            self._remote.stop()
            if self.attempt(rule, candidate.case):
                return _Found(candidate, notes, clue)
        return _Found(search.first, (_NOT_REPEATABLE,), clue)

    def _without_reopening(self, rule: Rule, discovery: Discovery) -> Discovery:
        if not (self._shrinks and "durable" in rule.needs):
            return discovery
        reduced = without_needless_reopening(rule, discovery.reduced, self._connection)
        return dataclasses.replace(discovery, reduced=reduced)

    def _most_work(self, rule: Rule) -> float:
        """For one case. Every rule finishes at least one, however large."""
        is_limited = self._settings.samples and self._cases and not rule.is_timed
        return PROFILES[self._settings.profile].most_work if is_limited else math.inf

    def _try_within_profile(self, rule: Rule, case: Any) -> Counterexample | None:
        return self.attempt(rule, case, self._most_work(rule))

    def attempt(self, rule: Rule, case: Any, most_work: float = math.inf) -> Counterexample | None:
        try:
            return self._trials.attempt(rule, case, self._count_case, most_work)
        except Undecided as undecided:
            self._undecided = str(undecided)
            return None

    def _passes_together(self, rule: Rule, check: Check, cases: list[Any]) -> bool:
        together, most_work = dataclasses.replace(rule, check=check), self._most_work(rule) * len(cases)
        passes = try_case(together, cases, self._connection, most_work=most_work) is None
        self._cases += len(cases) * passes
        return passes

    def repeat(self, rule: Rule, case: Any) -> Counterexample | None:
        deadline = time.monotonic() + _REPEAT_SECONDS
        for _ in range(_MOST_REPEATS if rule.is_timed else 1):
            if (found := self.attempt(rule, case)) or time.monotonic() > deadline:
                break
        return found

    def _count_case(self) -> None:
        self._cases += 1

    def _with_needed_calls(self, found: Counterexample) -> Counterexample:
        if not self._shrinks:
            return found
        return dataclasses.replace(found, calls=calls_that_repeat(found, self._connection, _TRIM_SECONDS))

    def _failed(self, rule: Rule, found: _Found) -> RuleResult:
        shown, notes = found.smallest, found.notes
        if self._shrinks and _NOT_REPEATABLE not in notes:
            shown = self._with_needed_calls(without_needless_reopening(rule, shown, self._connection))
        cause = found.smallest.failure.cause or rule.usual_cause
        if step := unused_step(rule, shown.calls):
            cause = found.smallest.failure.cause
            notes += (f"This fails without {step}, so look for the cause in the calls above.",)
        failure = replace(describe(shown), notes=tuple(map(printable, notes)))
        return replace(result_of(rule, "failed", failure=failure), usual_cause=cause, clue=found.clue)

    def _to_save(self, rule: Rule, found: Counterexample) -> SavedFailure:
        adapter, case = SavedAdapter.of(self._spec), case_to_json(found.case)
        return SavedFailure(
            rule.id, found.level, found.failure.kind, shown_message(found.failure), adapter, case
        )

    def _save(self, rule: Rule, found: _Found, first_of: KnownFailure | None = None) -> RuleResult:
        """Save the case, and describe the failure with the commands that repeat it."""
        result, saved = self._failed(rule, found), self._to_save(rule, found.smallest)
        assert result.failure
        failure, commands = result.failure, [self._check_command(rule)]
        notes = [_STRICT_CASE] * (saved.level != rule.level)
        if first_of is None:  # a known failure's case is committed, and stays small
            saved = replace(saved, history=history_to_json(found.smallest.calls), clue=found.clue)
            if listed_in := self._settings.known_failures:
                command = self._known_command(listed_in)
                notes.append(f"No known failure explains this. To accept it as one, run: {command}")
        folder = self._settings.failures_folder
        if path := first_of.case_file if first_of else found.file or (folder and folder / saved.file_name()):
            try:
                save_failure(path, saved)
            except InputError as error:
                notes.append(f"The case could not be saved: {error}.")
            else:
                failure = replace(failure, saved=str(path))
                commands.insert(0, shlex.join(["memconform", "replay", str(path)]))
        all_notes = (*failure.notes, *map(printable, notes))
        failure = replace(failure, notes=all_notes, commands=tuple(map(printable, commands)))
        return replace(result, failure=failure)

    def _clear(self, rule: Rule, result: RuleResult) -> int:
        """Delete the saved failures that are fixed. A race that did not show is not, while its rule fails."""
        if rule.is_timed and result.status != "passed":
            return 0
        saved_again, cleared = result.failure and result.failure.saved, 0
        for path in (path for path in self._fixed_files if str(path) != saved_again):
            with suppress(OSError):
                path.unlink()
                cleared += 1
        return cleared

    def _known_command(self, path: Path) -> str:
        settings = self._settings
        words = [f"memconform known {shlex.quote(str(path))} {self._spec.command_line()}"]
        words += [f"--family {family}" for family in settings.families]
        words += [f"--rule {id}" for id in settings.rules]
        words += [f"--level {settings.level}"] * (settings.level != STRICT)
        words += [f"--ruleset {settings.ruleset}"] * (settings.ruleset != RULESET)
        words += [f"--seed {settings.seed}"] * (settings.seed != 0)
        words += [f"--profile {settings.profile}"] * (PROFILES[settings.profile].scale > 1)
        return " ".join(words)

    def _check_command(self, rule: Rule) -> str:
        settings, usual = self._settings, CheckSettings()
        words = [f"memconform check {self._spec.command_line()} --rule {rule.id} --seed {settings.seed}"]
        words += [f"--level {settings.level}"] * (settings.level != usual.level)
        words += [f"--profile {settings.profile}"] * (settings.profile != usual.profile)
        return " ".join(words)
