"""[conformance]: the suite's rules, run on the adapter."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self, TextIO, cast

from rich.console import Console

from memconform.base.handwritten import Section
from memconform.gate.part import Context, Demand, Outcome, Part, none_of
from memconform.gate.reports.html import rendered
from memconform.gate.values import Name, Positive, expanded, expanded_path
from memconform_suite.contract import FAMILIES, RULESET, STRICT, Level
from memconform_suite.engine.check import counting_results, run_check
from memconform_suite.engine.results import CheckResult, not_promised
from memconform_suite.engine.settings import CheckSettings
from memconform_suite.reports.github import rule_errors
from memconform_suite.reports.junit import JunitCase, check_suites
from memconform_suite.reports.terminal import print_rule
from memconform_suite.transport.spec import AdapterSpec

_REFERENCE = AdapterSpec("memconform.reference:ReferenceAdapter")
_FINDINGS_IN_FULL = 2


class Settings(Section, frozen=True):
    level: Level = STRICT
    profile: str = "default"
    seed: int = 0
    ruleset: int = RULESET
    families: tuple[str, ...] = ()
    known_failures: Name | None = None
    jobs: Positive | None = None
    written_by: Name | None = None


class Policy(Section, frozen=True):
    require_families: tuple[str, ...] = ()
    forbid_skips: bool = False

    def __post_init__(self) -> None:
        for family in self.require_families:
            if family not in FAMILIES:
                raise ValueError(f"there is no family {family!r}; choose from {', '.join(FAMILIES)}")


@dataclass(frozen=True)
class ConformancePart(Part[Settings, Policy]):
    name = "conformance"
    position = 10
    settings_type = Settings
    policy_type = Policy
    is_slow = True

    check: CheckResult

    @classmethod
    def uses_adapter(cls, settings: Settings) -> bool:
        return True

    @classmethod
    def run(cls, settings: Settings, context: Context) -> Self:
        chosen = CheckSettings(
            level=settings.level,
            families=settings.families,
            seed=settings.seed,
            profile=settings.profile,
            ruleset=settings.ruleset,
            known_failures=expanded_path(settings.known_failures) if settings.known_failures else None,
            jobs=settings.jobs,
            always_timed=True,  # a policy may forbid skips
        )
        spec = (context.adapter or _REFERENCE).upgrading(
            settings.written_by and expanded(settings.written_by)
        )
        return cls(run_check(spec, chosen, counting_results(context.progress)))

    def demands(self, policy: Policy, dependents: Mapping[str, Outcome]) -> Iterator[Demand]:
        findings = self.check.by_finding()
        failed = [f"{rule.id}: {rule.headline}" for rule, _ in findings]
        failed += [f"{rule.id}: probably as {first.id}" for first, also in findings for rule in also]
        yield none_of("rules", "rule", "failed", failed, is_itemized=True)
        if policy.require_families:
            checked = {rule.family for rule in self.check.rules if rule.status != "skipped"}
            absent = ", ".join(family for family in policy.require_families if family not in checked)
            message = (
                f"required, but not checked: {absent}" if absent else "every required family was checked"
            )
            yield Demand("require_families", not absent, message)
        if policy.forbid_skips:
            skipped = [f"{rule.id}: {rule.headline}" for rule in self.check.with_status("skipped")]
            yield none_of("forbid_skips", "rule", "skipped", skipped)

    def summary(self) -> str:
        counts = ", ".join(f"{number} {status}" for status, number in self.check.counts.items() if number)
        if self.check.not_promised:
            counts += f"; {not_promised(self.check.not_promised)}"
        return f"{self.check.level} rules of {', '.join(self.check.by_family())}: {counts}"

    def is_partial(self) -> bool:
        return bool(self.check.with_status("skipped"))

    def to_json(self) -> dict[str, Any]:
        return self.check.to_json()

    def print_detail(self, console: Console) -> None:
        for rule, also in self.check.by_finding()[:_FINDINGS_IN_FULL]:
            print_rule(rule, cast(TextIO, console.file), also)
            console.print()

    def html(self) -> str:
        return rendered("conformance.html", check=self.check)

    def junit_suites(self) -> dict[str, list[JunitCase]]:
        return check_suites(self.check)

    def annotations(self) -> list[str]:
        return rule_errors(self.check)


PART = ConformancePart
