"""[audit]: which sessions can be recovered without loss."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, Self, cast

from rich.console import Console

from memconform.base.errors import InputError
from memconform.base.handwritten import Section
from memconform.base.progress import Progress, no_progress
from memconform.base.text import counted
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
    Name,
    Positive,
    Seconds,
    expanded,
    expanded_path,
)
from memconform.imports.accepted import read_accepted
from memconform.imports.copies import raws_in_folder, raws_in_list
from memconform.imports.raws import Raws, certified_raws_gone
from memconform.imports.result import some_sources
from memconform.scan import Scan, scan_stores
from memconform.source_audit import LegacyLimits, Refused, SourceAudit
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.observation_list import read_observations
from memconform.source_audit.state_file import open_state, run_on_state
from memconform.source_audit.workers import open_executor
from memconform_suite.answers import Report

_CONFIDENCES = {"lossless": "lossless", "lossy": "lossy", "fragment": "fragment", "none": "missing"}
_MOST_NOTES = 20
_WHY_RAWS_GO = "Claude Code deletes transcripts after 30 days. Restore these from a backup:"


class Settings(Section, frozen=True):
    observations: Name | None = None
    transcripts: Name | None = None
    redis: Name | None = None
    postgres: Name | None = None
    prefix: Name = "agentibridge"
    timeout: Seconds = 30.0
    state: Name | None = None
    accepted: Name | None = None
    allow_outside: bool = False
    preview_chars: Positive | None = None
    preview_entries: Positive | None = None
    vector_chars: Positive | None = None
    jobs: Positive | None = None

    def __post_init__(self) -> None:
        if bool(self.observations) == self.scans and (self.scans or not self.state):
            raise ValueError("give either observations, or any of transcripts, redis and postgres")

    @property
    def scans(self) -> bool:
        return bool(self.transcripts or self.redis or self.postgres)

    @property
    def caps(self) -> dict[str, int]:
        names = ("preview_chars", "preview_entries", "vector_chars")
        return {name: cap for name in names if (cap := getattr(self, name)) is not None}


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
            scan, raws = _observed(settings, context.progress)
            audit, outcomes = _audited(scan.observations, settings, context.progress)
        except Refused as refusal:
            raise Stopped(f"{refusal.error_class}: {refusal.detail}") from None
        record = audit.record().sources
        gone = certified_raws_gone(record, outcomes, raws)
        return cls(cast(Report, audit.report()), scan.notes, scan.empty_stores, record, raws, gone, accepted)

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
            excused = self.accepted.keys() | (check.verified if check else ())
            gone = [f"{source}: {what}" for source, what in self.gone.items() if source not in excused]
            state = "gone, with no verified import and no accepted loss"
            demand = none_of("certified_raws", "certified raw", state, gone, is_limit=True)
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
        if self.gone:
            facts.append(f"{counted(len(self.gone), 'certified raw')} gone")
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


def _observed(settings: Settings, progress: Progress) -> tuple[Scan, Raws]:
    allow_outside = settings.allow_outside
    if settings.observations:
        path = expanded_path(settings.observations)
        listed = read_observations(path, allow_outside=allow_outside, refuse_misspelt=True)
        if not listed:
            raise InputError("there is no session to audit, so nothing was checked")
        return Scan(cast(list[Any], listed), (), ()), raws_in_list(listed)
    if not settings.scans:
        return Scan([], (), ()), {}
    folder = expanded_path(settings.transcripts) if settings.transcripts else None
    scan = scan_stores(
        transcripts=folder,
        redis=expanded(settings.redis) if settings.redis else None,
        postgres=expanded(settings.postgres) if settings.postgres else None,
        prefix=settings.prefix,
        timeout=settings.timeout,
        allow_outside=allow_outside,
        allow_empty=bool(settings.state and expanded_path(settings.state).exists()),  # all may be deleted
        progress=progress,
    )
    return scan, raws_in_folder(folder, no_progress, allow_outside=allow_outside) if folder else {}


def _audited(
    observations: Sequence[Any], settings: Settings, progress: Progress
) -> tuple[SourceAudit, Mapping[str, Mapping[str, str]]]:
    """The record after the run, and the outcome for each source that was observed."""
    state = expanded_path(settings.state) if settings.state else None
    if state and not observations:
        audit = open_state(state)
        if not audit.record().sources:
            raise InputError(f"{state} holds no session, so nothing was checked")
        return audit, {}
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        progress("sources", done, len(observations))

    with open_executor(jobs=settings.jobs) as executor:
        if state:
            result = run_on_state(
                state, observations, caps=settings.caps, executor=executor, progress=advance
            )
            return result.audit, result.outcomes
        audit = SourceAudit(limits=LegacyLimits(**settings.caps))
        return audit, audit.run(observations, 1, executor=executor, progress=advance)


PART = AuditPart
