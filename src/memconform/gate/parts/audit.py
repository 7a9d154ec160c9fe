"""[audit]: which sessions can be recovered without loss."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Self, cast

from rich.console import Console

from memconform.base.errors import InputError
from memconform.base.handwritten import Section
from memconform.base.progress import Progress
from memconform.base.text import counted
from memconform.gate.part import (
    Context,
    Demand,
    Outcome,
    Part,
    Stopped,
    at_most,
)
from memconform.gate.reports.html import rendered
from memconform.gate.reports.strips import GROUPS, LEGEND, strip_lines, strips_of
from memconform.gate.reports.terminal import plain, print_paragraph
from memconform.gate.values import (
    Count,
    Name,
    Positive,
    Seconds,
    expanded,
    expanded_path,
)
from memconform.source_audit import LegacyLimits, Refused, SourceAudit
from memconform.source_audit.observation_list import read_observations
from memconform.source_audit.state_file import run_on_state
from memconform.source_audit.workers import open_executor
from memconform_suite.answers import Report

_CONFIDENCES = {"lossless": "lossless", "lossy": "lossy", "fragment": "fragment", "none": "missing"}
_MOST_NOTES = 20


class Settings(Section, frozen=True):
    observations: Name | None = None
    transcripts: Name | None = None
    redis: Name | None = None
    postgres: Name | None = None
    prefix: Name = "agentibridge"
    timeout: Seconds = 30.0
    state: Name | None = None
    allow_outside: bool = False
    preview_chars: Positive | None = None
    preview_entries: Positive | None = None
    vector_chars: Positive | None = None
    jobs: Positive | None = None

    def __post_init__(self) -> None:
        if bool(self.observations) == bool(self.transcripts or self.redis or self.postgres):
            raise ValueError("give either observations, or any of transcripts, redis and postgres")

    @property
    def caps(self) -> dict[str, int]:
        names = ("preview_chars", "preview_entries", "vector_chars")
        return {name: cap for name in names if (cap := getattr(self, name)) is not None}


class Policy(Section, frozen=True):
    max_not_lossless: Count | None = None  # None is the same as 0


@dataclass(frozen=True)
class AuditPart(Part[Settings, Policy]):
    name = "audit"
    position = 30
    settings_type = Settings
    policy_type = Policy

    report: Report
    notes: tuple[str, ...] = ()
    empty_stores: tuple[str, ...] = ()  # they answered, but hold no session

    @classmethod
    def run(cls, settings: Settings, context: Context) -> Self:
        try:
            if settings.observations:
                path = expanded_path(settings.observations)
                observations = read_observations(path, allow_outside=settings.allow_outside)
                return cls(_audited(observations, settings, context.progress))
            from memconform.scan import scan_stores  # loads the drivers

            scan = scan_stores(
                transcripts=expanded_path(settings.transcripts) if settings.transcripts else None,
                redis=expanded(settings.redis) if settings.redis else None,
                postgres=expanded(settings.postgres) if settings.postgres else None,
                prefix=settings.prefix,
                timeout=settings.timeout,
                allow_outside=settings.allow_outside,
                progress=context.progress,
            )
            return cls(_audited(scan.observations, settings, context.progress), scan.notes, scan.empty_stores)
        except Refused as refusal:
            raise Stopped(f"{refusal.error_class}: {refusal.detail}") from None

    def demands(self, policy: Policy, dependents: Mapping[str, Outcome]) -> Iterator[Demand]:
        lossy = [
            f"{source['source']}: {source['class']}, {source['confidence']}"
            for source in self.report["sources"]
            if source["confidence"] != "lossless"
        ]
        limit = policy.max_not_lossless or 0
        yield at_most("max_not_lossless", limit, len(lossy), "source", "not lossless", lossy)
        if self.empty_stores:
            message = f"no session in {', '.join(self.empty_stores)}; check its address, or leave it out"
            yield Demand("stores", False, message)

    def summary(self) -> str:
        counts = Counter[str](source["confidence"] for source in self.report["sources"])
        shown = ", ".join(f"{counts[name]:,} {word}" for name, word in _CONFIDENCES.items() if counts[name])
        return f"{counted(counts.total(), 'source')}: {shown}"

    def to_json(self) -> dict[str, Any]:
        return {**self.report, "notes": self.notes}

    def print_detail(self, console: Console) -> None:
        notes = [plain(f"  note: {note}") for note in self.notes[:_MOST_NOTES]]
        print_paragraph(console, [*strip_lines(strips_of(self.report["sources"]), console.encoding), *notes])

    def html(self) -> str:
        strips = strips_of(self.report["sources"])
        groups = {
            GROUPS[group]: list(members) for group, members in groupby(strips, lambda strip: strip.group)
        }
        entries = sum((strip.entries_by_kind for strip in strips), Counter[str]())
        return rendered("audit.html", notes=self.notes, groups=groups, legend=LEGEND, entries=entries)


def _audited(observations: Sequence[Any], settings: Settings, progress: Progress) -> Report:
    if not observations:
        raise InputError("there is no session to audit, so nothing was checked")
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        progress("sources", done, len(observations))

    with open_executor(jobs=settings.jobs) as executor:
        if settings.state:
            state = expanded_path(settings.state)
            audit = run_on_state(
                state, observations, caps=settings.caps, executor=executor, progress=advance
            ).audit
        else:
            audit = SourceAudit(limits=LegacyLimits(**settings.caps))
            audit.run(observations, 1, executor=executor, progress=advance)
    return cast(Report, audit.report())


PART = AuditPart
