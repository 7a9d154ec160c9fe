"""[audit]: which sessions can be recovered without loss."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, Self, cast

from rich.console import Console

from memconform.base.handwritten import Section
from memconform.base.text import counted
from memconform.gate.auditing import Settings, run_audit
from memconform.gate.part import (
    MOST_DETAILS,
    Context,
    Demand,
    Outcome,
    Part,
    Stopped,
    at_most,
    none_of,
)
from memconform.gate.reports.html import rendered
from memconform.gate.reports.strips import (
    GROUPS,
    LEGEND,
    PROSPECTS,
    Strip,
    sessions_by_prospect,
    strip_lines,
    strips_of,
)
from memconform.gate.reports.terminal import plain, print_paragraph
from memconform.gate.values import (
    Count,
    expanded_path,
)
from memconform.imports.accepted import read_accepted
from memconform.imports.raws import Raws
from memconform.imports.result import some_sources
from memconform.source_audit import Refused
from memconform.source_audit.deciding.sentences import count_hollow, lines_of_notes
from memconform.source_audit.deciding.source_state import SourceState
from memconform_suite.answers import Report

_CONFIDENCES = {"lossless": "lossless", "lossy": "lossy", "fragment": "fragment", "none": "missing"}
_MOST_NOTES = 20
_WHY_RAWS_GO = "Claude Code deletes transcripts after 30 days. Restore these from a backup:"
_NO_RECORD = (
    "with no earlier record as `state`, a transcript that was deleted or emptied may go unnoticed; "
    "Claude Code deletes them after 30 days"
)


class Policy(Section, frozen=True):
    max_not_lossless: Count | None = None  # None is the same as 0
    forbid_unused_acceptances: bool = False


@dataclass(frozen=True)
class AuditPart(Part[Settings, Policy]):
    name = "audit"
    position = 30
    settings_type = Settings
    policy_type = Policy

    report: Report
    notes: tuple[str, ...] = ()
    empty_stores: tuple[str, ...] = ()  # they answered, but hold no session
    record: Sequence[SourceState] = ()
    raws: Raws = field(default_factory=dict)
    gone: Mapping[str, str] = field(default_factory=dict)  # what became of each certified raw that is gone
    accepted: Mapping[str, str] = field(default_factory=dict)  # the reason for each source

    @classmethod
    def run(cls, settings: Settings, context: Context) -> Self:
        accepted = read_accepted(expanded_path(settings.accepted)) if settings.accepted else {}
        try:
            audit, scan, raws, gone, had_record = run_audit(settings, context.progress)
        except Refused as refusal:
            raise Stopped(f"{refusal.error_class}: {refusal.detail}") from None
        report = cast(Report, audit.report())
        blind = [_NO_RECORD] if settings.transcripts and not had_record else []
        notes = (*blind, *scan.notes, *lines_of_notes(report["sources"]))
        return cls(report, notes, scan.empty_stores, audit.record().sources, raws, gone, accepted)

    def demands(self, policy: Policy, dependents: Mapping[str, Outcome]) -> Iterator[Demand]:
        lossy = [
            f"{source['source']}: {source['class']}, {source['confidence']}"
            for source in self.report["sources"]
            if source["confidence"] != "lossless" and source["source"] not in self.accepted
        ]
        state = "not lossless and not accepted" if self.accepted else "not lossless"
        yield at_most("max_not_lossless", policy.max_not_lossless or 0, len(lossy), "source", state, lossy)
        # The part that verifies needs this one, so it cannot be imported here.
        check = getattr(dependents["verify"].result, "verification", None) if "verify" in dependents else None
        if self.gone:
            excused = self.accepted.keys() | (check.faultless if check else ())
            gone = [f"{source}: {what}" for source, what in self.gone.items() if source not in excused]
            state = "gone, with no verified import and no accepted loss"
            demand = none_of("certified_raws", "certified transcript", state, gone, is_limit=True)
            yield demand if demand.held else replace(demand, details=[_WHY_RAWS_GO, *demand.details])
        losses = self._losses() | (check.accepted.keys() if check else set())
        if unused := [source for source in self.accepted if source not in losses]:
            message = f"accepted, but not lost: {some_sources(unused)}"
            held = not policy.forbid_unused_acceptances
            yield Demand("forbid_unused_acceptances", held, message, unused[:MOST_DETAILS], is_limit=True)
        if self.empty_stores:
            message = f"no session in {', '.join(self.empty_stores)}; check its address, or leave it out"
            yield Demand("stores", False, message)

    def summary(self) -> str:
        counts = Counter[str](source["confidence"] for source in self.report["sources"])
        shown = ", ".join(f"{counts[name]:,} {word}" for name, word in _CONFIDENCES.items() if counts[name])
        facts = [f"{counted(counts.total(), 'source')}: {shown}"]
        if hollow := count_hollow(self.report["sources"]):
            facts.append(f"{hollow:,} lossless with no entry")
        if self.gone:
            facts.append(f"{counted(len(self.gone), 'certified transcript')} gone")
        if accepted := self._accepted_losses():
            facts.append(f"{counted(len(accepted), 'loss', 'losses')} accepted")
        return "; ".join(facts)

    def to_json(self) -> dict[str, Any]:
        return {
            **self.report,
            "notes": self.notes,
            "raws_gone": list(self.gone),
            "accepted": [
                {"source": source, "reason": why} for source, why in self._accepted_losses().items()
            ],
        }

    def print_detail(self, console: Console) -> None:
        notes = [plain(f"  note: {note}") for note in self.notes[:_MOST_NOTES]]
        print_paragraph(console, [*strip_lines(self._strips(), console.encoding), *notes])

    def html(self) -> str:
        strips = self._strips()
        groups = {
            GROUPS[group]: list(members) for group, members in groupby(strips, lambda strip: strip.group)
        }
        return rendered(
            "audit.html",
            notes=self.notes,
            groups=groups,
            prospects=PROSPECTS,
            sessions=sessions_by_prospect(self.report["sources"], self.gone),
            legend=LEGEND,
            entries=sum((strip.entries_by_kind for strip in strips), Counter[str]()),
        )

    def _strips(self) -> list[Strip]:
        return strips_of(self.report["sources"], self.gone, self._accepted_losses())

    def _losses(self) -> set[str]:
        sources = self.report["sources"]
        return {source["source"] for source in sources if source["confidence"] != "lossless"}.union(self.gone)

    def _accepted_losses(self) -> dict[str, str]:
        return {source: self.accepted[source] for source in sorted(self._losses() & self.accepted.keys())}


PART = AuditPart
