"""What the gate's parts found, before any policy is applied."""

from dataclasses import dataclass

from memconform.parity import Parity
from memconform.snapshots import Comparison
from memconform_suite.answers import Classification, Report
from memconform_suite.engine.results import CheckResult


@dataclass(frozen=True)
class Audited:
    report: Report
    notes: tuple[str, ...] = ()
    empty_stores: tuple[str, ...] = ()  # they answered, but hold no session

    @property
    def not_lossless(self) -> list[Classification]:
        return [source for source in self.report["sources"] if source["confidence"] != "lossless"]


@dataclass(frozen=True)
class Stopped:
    """A part that ran, and failed before it had a result: a refusal, or an adapter that crashed."""

    cause: str


@dataclass(frozen=True)
class Findings:
    """None stands for a part that the config leaves out."""

    conformance: CheckResult | None = None
    parity: Parity | None = None
    audit: Audited | Stopped | None = None
    snapshots: Comparison | Stopped | None = None
