"""[snapshots]: whether a corpus still gives the results that were recorded."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from memconform.base.handwritten import Section
from memconform.base.text import counted
from memconform.baselines.asking import BaselineFailed
from memconform.baselines.corpus import Comparison, compare_corpus
from memconform.gate.part import MOST_DETAILS, Context, Demand, Outcome, Part, Stopped, none_of
from memconform.gate.values import Name, expanded_path
from memconform.parity.mapping import SideSettings


class Settings(Section, frozen=True):
    corpus: Name
    exact: bool = False
    allow_outside: bool = False
    mapping: SideSettings = SideSettings()


class Policy(Section, frozen=True):
    forbid_skips: bool = False


@dataclass(frozen=True)
class BaselinesPart(Part[Settings, Policy]):
    name = "snapshots"
    position = 40
    settings_type = Settings
    policy_type = Policy

    comparison: Comparison

    @classmethod
    def uses_adapter(cls, settings: Settings) -> bool:
        return True

    @classmethod
    def run(cls, settings: Settings, context: Context) -> Self:
        with context.open_adapter() as adapter:
            try:
                comparison = compare_corpus(
                    expanded_path(settings.corpus),
                    adapter,
                    exact=settings.exact,
                    mapping=settings.mapping.to_mapping(),
                    allow_outside=settings.allow_outside,
                )
            except BaselineFailed as failure:
                raise Stopped(str(failure)) from None
        return cls(comparison)

    def demands(self, policy: Policy, dependents: Mapping[str, Outcome]) -> Iterator[Demand]:
        found = self.comparison.differences
        details = [line for difference in found[:MOST_DETAILS] for line in difference.lines()]
        yield Demand(
            "unchanged", not found, f"{counted(len(found), 'difference')} from the snapshots", details
        )
        if policy.forbid_skips:
            yield none_of("forbid_skips", "file", "skipped", list(self.comparison.skipped))

    def summary(self) -> str:
        differences = counted(len(self.comparison.differences), "difference")
        return f"{counted(self.comparison.compared, 'result')}: {differences}"

    def is_partial(self) -> bool:
        return bool(self.comparison.skipped)

    def to_json(self) -> dict[str, Any]:
        return self.comparison.to_json()


PART = BaselinesPart
