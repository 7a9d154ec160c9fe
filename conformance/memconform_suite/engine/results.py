"""What a check found. Text from adapters and data is already abbreviated and printable here."""

from collections.abc import Callable, Iterable
from typing import Any, Final, Literal

import msgspec

from memconform_suite.contract import Level
from memconform_suite.failures import FailureKind

REPORT_FORMAT: Final = "memconform-check"
REPORT_VERSION: Final = 1

Status = Literal["passed", "failed", "known", "skipped", "not_applicable"]
# Those of `CheckResult.rules`. Rules that do not apply are kept apart, so that older readers meet no new one.
STATUSES: Final[tuple[Status, ...]] = ("passed", "failed", "known", "skipped")


def not_promised(promises: Iterable[str]) -> str:
    return f"not promised: {', '.join(promises)}"


class ShownCall(msgspec.Struct, frozen=True):
    call: str
    reply: str = ""


class Span(msgspec.Struct, frozen=True):
    """A call on a timeline. `start` and `end` are ranks among the instants of the calls shown."""

    lane: str
    label: str
    start: int
    end: int
    remark: str = ""  # what is wrong with its answer


class Failure(msgspec.Struct, frozen=True):
    kind: FailureKind
    message: str
    calls: tuple[ShownCall, ...] = ()
    expected: str | None = None
    actual: str | None = None
    difference: str | None = None
    traceback: str = ""
    printed: str = ""
    notes: tuple[str, ...] = ()
    saved: str | None = None  # the file that holds the case
    commands: tuple[str, ...] = ()  # each repeats the failure
    timeline: tuple[Span, ...] = ()  # of `calls`, after a race or a kill

    @property
    def headline(self) -> str:
        return f"{self.kind.replace('_', ' ')}: {self.message}"


class Clue(msgspec.Struct, frozen=True):
    """What a failure says about the defect behind it."""

    distance: float  # the smaller, the better the rule names the defect
    symptom: str  # what is wrong, without the values of this case
    has_own_cause: bool = False
    case: str = ""  # a digest


class Finding(msgspec.Struct, frozen=True):
    """One defect, as far as the failures tell."""

    rule: str  # that names it best
    also: tuple[str, ...] = ()  # other rules that probably fail for the same reason


class RuleResult(msgspec.Struct, frozen=True):
    id: str
    family: str
    level: Level
    status: Status
    sentence: str
    usual_cause: str
    cases: int = 0
    seconds: float = 0
    reason: str | None = None  # why it was skipped, is known, or fails the run without a failing case
    failure: Failure | None = None
    clue: Clue | None = None  # not in the JSON
    cleared: int = 0  # saved failures that pass now, and were deleted; not in the JSON

    @property
    def headline(self) -> str:
        return self.failure.headline if self.failure else self.reason or ""


# Called with each result as it arrives, and with the number of rules in the check.
OnResult = Callable[[RuleResult, int], None]


class CheckResult(msgspec.Struct, frozen=True):
    adapter: str
    level: Level
    seed: int
    profile: str
    ruleset: int
    no_skips: bool
    seconds: float
    rules: tuple[RuleResult, ...]
    newer_rules: tuple[str, ...] = ()  # left out because the ruleset is pinned
    not_applicable: tuple[RuleResult, ...] = ()
    not_promised: tuple[str, ...] = ()  # why those rules do not apply
    findings: tuple[Finding, ...] = ()
    not_run: tuple[str, ...] = ()  # since `fail_fast` stopped the check

    def with_status(self, *statuses: Status) -> list[RuleResult]:
        return [rule for rule in self.rules if rule.status in statuses]

    def by_finding(self) -> list[tuple[RuleResult, list[RuleResult]]]:
        """Each failed rule once: those that lead a finding, best first, each with those that follow it."""
        failed = {rule.id: rule for rule in self.with_status("failed")}
        findings = self.findings or map(Finding, failed)  # an older report has none
        return [(failed[found.rule], [failed[id] for id in found.also]) for found in findings]

    @property
    def counts(self) -> dict[Status, int]:
        return {status: len(self.with_status(status)) for status in STATUSES}

    @property
    def ok(self) -> bool:
        return not self.with_status("failed") and not (self.no_skips and self.with_status("skipped"))

    @property
    def verdict(self) -> Literal["passed", "partial", "failed"]:
        if not self.ok:
            return "failed"
        return "partial" if self.with_status("skipped") else "passed"

    @property
    def summary(self) -> str:
        """The verdict in one line."""
        counts = ", ".join(f"{count} {status}" for status, count in self.counts.items() if count)
        word, level = "PASSED" if self.ok else "FAILED", f"the {self.level} level"
        if self.not_run:
            counts += f", {len(self.not_run)} not run after the first failure"
        if self.not_applicable:
            counts += f", {len(self.not_applicable)} not applicable; {not_promised(self.not_promised)}"
        if not self.with_status("skipped"):
            return f"{word} at {level}: {counts}"
        return f"{word} (partial) at {level}: {counts}" + "; skips are not allowed" * self.no_skips

    @property
    def conditions(self) -> str:
        return f"seed {self.seed}, {self.profile} profile, ruleset {self.ruleset}"

    def by_family(self) -> dict[str, list[RuleResult]]:
        families: dict[str, list[RuleResult]] = {}
        for rule in self.rules:
            families.setdefault(rule.family, []).append(rule)
        return families

    def to_json(self) -> dict[str, Any]:
        heading = {"format": REPORT_FORMAT, "version": REPORT_VERSION, "verdict": self.verdict}
        partial = bool(self.with_status("skipped"))
        report = {**heading, "partial": partial, "counts": self.counts, **msgspec.to_builtins(self)}
        if not self.not_applicable:
            del report["not_applicable"], report["not_promised"]
        for rule in (*report["rules"], *report.get("not_applicable", ())):
            del rule["clue"], rule["cleared"]
            if rule["failure"] and not rule["failure"]["timeline"]:
                del rule["failure"]["timeline"]
        for key in ("findings", "not_run"):
            if not report[key]:
                del report[key]
        return report
