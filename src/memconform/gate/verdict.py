"""Findings and a policy, to one verdict. Every report is drawn from the demands made here."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from memconform.base.text import counted
from memconform.gate.config import Policy
from memconform.gate.findings import Audited, Findings, Stopped
from memconform.parity import Parity
from memconform.parity.differences import KINDS
from memconform.parity.result import MEANINGS, described
from memconform.rows.reconcile import grouped_lines
from memconform.snapshots import Comparison
from memconform_suite.engine.results import CheckResult

_MOST_DETAILS = 100


@dataclass(frozen=True)
class Demand:
    """One thing that must hold for the gate to pass."""

    name: str
    held: bool
    message: str
    details: tuple[str, ...] = ()

    @property
    def is_detailed_elsewhere(self) -> bool:
        """Whether a report that shows the parity tables and the sessions would only repeat itself."""
        return self.name in (*KINDS, "max_excluded", "forbid_unused_waivers", "max_not_lossless")


@dataclass(frozen=True)
class Part:
    name: str
    summary: str
    demands: tuple[Demand, ...]
    is_partial: bool = False  # something was skipped

    @property
    def broken(self) -> list[Demand]:
        return [demand for demand in self.demands if not demand.held]

    @property
    def status(self) -> str:
        return "failed" if self.broken else "partial" if self.is_partial else "passed"


@dataclass(frozen=True)
class Verdict:
    findings: Findings
    parts: tuple[Part, ...]

    @property
    def passed(self) -> bool:
        return not any(part.broken for part in self.parts)

    @property
    def status(self) -> str:
        statuses = {part.status for part in self.parts}
        return next(status for status in ("failed", "partial", "passed") if status in statuses)

    @property
    def headline(self) -> str:
        names = ", ".join(part.name for part in self.parts if part.status == self.status)
        if self.status == "partial":
            return f"Gate PASSED (partial), with skips in: {names}"
        return f"Gate {self.status.upper()}: {names}"

    def to_json(self) -> dict[str, Any]:
        found = self.findings
        return {
            "format": "memconform-gate",
            "version": 1,
            "passed": self.passed,
            "verdict": self.status,
            "parts": {
                part.name: {
                    "status": part.status,
                    "summary": part.summary,
                    "demands": [{"name": d.name, "held": d.held, "message": d.message} for d in part.demands],
                }
                for part in self.parts
            },
            "conformance": found.conformance.to_json() if found.conformance else None,
            "parity": found.parity.to_json() if found.parity else None,
            "audit": {**found.audit.report, "notes": found.audit.notes}
            if isinstance(found.audit, Audited)
            else None,
            "snapshots": found.snapshots.to_json() if isinstance(found.snapshots, Comparison) else None,
        }


def judge(findings: Findings, policy: Policy) -> Verdict:
    parts = []
    if check := findings.conformance:
        counts = ", ".join(f"{count} {status}" for status, count in check.counts.items() if count)
        summary = f"{check.level} rules of {', '.join(check.by_family())}: {counts}"
        parts.append(
            Part("conformance", summary, tuple(_of_check(check, policy)), check.counts["skipped"] > 0)
        )
    if parity := findings.parity:
        parts.append(Part("parity", parity.summary, tuple(_of_parity(parity, policy))))
    if isinstance(audit := findings.audit, Audited):
        parts.append(Part("audit", _audit_summary(audit), tuple(_of_audit(audit, policy))))
    elif audit:
        parts.append(_stopped("audit", audit))
    if isinstance(snapshots := findings.snapshots, Comparison):
        summary = (
            f"{counted(snapshots.compared, 'result')}: {counted(len(snapshots.differences), 'difference')}"
        )
        parts.append(
            Part("snapshots", summary, tuple(_of_snapshots(snapshots, policy)), bool(snapshots.skipped))
        )
    elif snapshots:
        parts.append(_stopped("snapshots", snapshots))
    return Verdict(findings, tuple(parts))


def _of_check(check: CheckResult, policy: Policy) -> Iterator[Demand]:
    failed, skipped = check.with_status("failed"), check.with_status("skipped")
    yield _none_of("rules", "rule", "failed", [f"{rule.id}: {rule.headline}" for rule in failed])
    checked = {rule.family for rule in check.rules if rule.status != "skipped"}
    if policy.require_families:
        absent = ", ".join(family for family in policy.require_families if family not in checked)
        message = f"required, but not checked: {absent}" if absent else "every required family was checked"
        yield Demand("require_families", not absent, message)
    if policy.forbid_skips:
        yield _none_of("forbid_skips", "rule", "skipped", [f"{rule.id}: {rule.headline}" for rule in skipped])


def _of_parity(parity: Parity, policy: Policy) -> Iterator[Demand]:
    if parity.failure is not None:
        yield from _stopped("parity", Stopped(parity.failure)).demands
        return
    for kind in KINDS:
        found = parity.of_kind(kind)
        details = tuple(line for difference in found[:_MOST_DETAILS] for line in described(difference))
        yield Demand(kind, not found, f"{counted(len(found), 'row')} {kind} ({MEANINGS[kind]})", details)
    if policy.max_excluded is not None:
        details = tuple(grouped_lines(parity.left_behind)[:_MOST_DETAILS])
        yield _at_most(
            "max_excluded", policy.max_excluded, len(parity.left_behind), "row", "left behind", details
        )
    if policy.forbid_unused_waivers:
        yield _none_of("forbid_unused_waivers", "waiver", "unused", list(map(str, parity.unused_waivers)))
    if parity.warnings and not policy.allow_row_warnings:
        message = "the rows may not show the whole store, so parity on them proves little"
        yield Demand("allow_row_warnings", False, message, parity.warnings)


def _of_audit(audit: Audited, policy: Policy) -> Iterator[Demand]:
    sources = audit.not_lossless
    details = tuple(f"{s['source']}: {s['class']}, {s['confidence']}" for s in sources[:_MOST_DETAILS])
    yield _at_most(
        "max_not_lossless", policy.max_not_lossless or 0, len(sources), "source", "not lossless", details
    )
    if audit.empty_stores:
        message = f"no session in {', '.join(audit.empty_stores)}; check its address, or leave it out"
        yield Demand("stores", False, message)


def _audit_summary(audit: Audited) -> str:
    sources = audit.report["sources"]
    counts = Counter(source["confidence"] for source in sources)
    words = {"lossless": "lossless", "lossy": "lossy", "fragment": "fragment", "none": "missing"}
    shown = ", ".join(f"{counts[name]:,} {word}" for name, word in words.items() if counts[name])
    return f"{counted(len(sources), 'source')}: {shown}"


def _of_snapshots(comparison: Comparison, policy: Policy) -> Iterator[Demand]:
    found = comparison.differences
    details = tuple(line for difference in found[:_MOST_DETAILS] for line in difference.lines())
    yield Demand("unchanged", not found, f"{counted(len(found), 'difference')} from the snapshots", details)
    if policy.forbid_skips:
        yield _none_of("forbid_skips", "file", "skipped", list(comparison.skipped))


def _stopped(name: str, stopped: Stopped) -> Part:
    first, *rest = stopped.cause.split("\n")
    return Part(name, first, (Demand("completed", False, first, tuple(rest)),))


def _none_of(name: str, noun: str, state: str, items: list[str]) -> Demand:
    return Demand(name, not items, f"{counted(len(items), noun)} {state}", tuple(items[:_MOST_DETAILS]))


def _at_most(name: str, limit: int, count: int, noun: str, state: str, details: tuple[str, ...]) -> Demand:
    return Demand(name, count <= limit, f"{counted(count, noun)} {state}; the limit is {limit:,}", details)
