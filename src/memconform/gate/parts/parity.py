"""[parity]: whether everybody sees the same rows after the migration as before."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import msgspec
from rich.console import Console

from memconform.base.errors import InputError
from memconform.base.handwritten import Section
from memconform.base.text import counted
from memconform.base.withholding import values_are_asked_for
from memconform.gate.part import MOST_DETAILS, Context, Demand, Outcome, Part, at_most, none_of, not_completed
from memconform.gate.reports.terminal import plain, print_paragraph
from memconform.gate.values import Count, Name, Sources, expanded_path, expanded_sources
from memconform.parity import read_waivers
from memconform.parity.checks.search.cues import without_floor
from memconform.parity.differences import KINDS, MEANINGS
from memconform.parity.job import Job
from memconform.parity.mapping import Pins, SideSettings, read_pins
from memconform.parity.reports.html import parity_section
from memconform.parity.reports.text import cause_lines, paragraphs
from memconform.parity.result import Parity
from memconform.parity.sampling import DEFAULT_SEARCHES, Sampling, read_cues
from memconform.rows.reconcile import grouped_lines


class Settings(Section, frozen=True):
    rows: Sources
    after: Sources | None = None
    waivers: Name | None = None
    family: Literal["admission", "store"] | None = None
    mapping: SideSettings = SideSettings()
    after_mapping: SideSettings = SideSettings()
    mapping_file: Name | None = None
    queries: tuple[Name, ...] = ()
    expect_rows: Count | None = None
    searches: Count | Literal["all"] = DEFAULT_SEARCHES
    seed: int = 0
    cues: Name | None = None

    def __post_init__(self) -> None:
        if self.after is None and self.after_mapping != SideSettings():
            raise ValueError("after_mapping needs after")
        if self.after is not None and self.family:
            raise ValueError("give either family or after; with after, no adapter is used")


class Policy(Section, frozen=True):
    max_excluded: Count | None = None
    forbid_unused_waivers: bool = False
    allow_row_warnings: bool = False
    min_overlap: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None


@dataclass(frozen=True)
class ParityPart(Part[Settings, Policy]):
    name = "parity"
    position = 20
    settings_type = Settings
    policy_type = Policy

    parity: Parity

    @classmethod
    def uses_adapter(cls, settings: Settings) -> bool:
        return settings.after is None

    @classmethod
    def run(cls, settings: Settings, context: Context) -> Self:
        if settings.family and context.adapter is None:
            raise InputError("family needs an [adapter]")
        pins = Pins(settings.queries, settings.mapping, settings.after_mapping)
        cues = read_cues(expanded_path(settings.cues)) if settings.cues else ()
        job = Job(
            expanded_sources(settings.rows),
            expanded_sources(settings.after or ()),
            read_waivers(expanded_path(settings.waivers)) if settings.waivers else (),
            pins.over(read_pins(expanded_path(settings.mapping_file))) if settings.mapping_file else pins,
            Sampling(None if settings.searches == "all" else settings.searches, settings.seed, cues),
            settings.expect_rows,
            values_are_asked_for(),
            settings.family,
        )
        with nullcontext() if job.after else context.open_adapter() as adapter:
            return cls(job.run(adapter, context.progress))

    def under(self, policy: Policy) -> Self:
        parity = self.parity if policy.min_overlap is None else without_floor(self.parity)
        return replace(self, parity=replace(parity, allows_warnings=policy.allow_row_warnings))

    def demands(self, policy: Policy, dependents: Mapping[str, Outcome]) -> Iterator[Demand]:
        parity = self.parity
        if parity.failure is not None:
            yield not_completed(parity.failure)
            return
        for kind in KINDS:
            rows, groups = parity.standing.by_kind[kind], parity.standing.groups[:MOST_DETAILS]
            details = [line for group in groups if kind in group.kinds for line in cause_lines(group)]
            message = f"{counted(rows, 'row')} {kind} ({MEANINGS[kind]})"
            yield Demand(kind, not rows, message, details, is_in_summary=True, is_drawn=True)
        for objection in parity.objections:
            yield Demand("objection", False, objection)
        if policy.min_overlap is not None:
            overlap = parity.coverage.overlap
            found = (
                "no cues were asked" if overlap is None else f"the cues find {overlap:.0%} of what they found"
            )
            message = f"{found}; the least allowed is {policy.min_overlap:.0%}"
            yield Demand(
                "min_overlap", overlap is not None and overlap >= policy.min_overlap, message, is_limit=True
            )
        if policy.max_excluded is not None:
            left = parity.left_behind
            yield at_most(
                "max_excluded", policy.max_excluded, len(left), "row", "left behind", grouped_lines(left)
            )
        if policy.forbid_unused_waivers:
            unused = [str(waiver) for waiver in parity.unused_waivers]
            yield none_of("forbid_unused_waivers", "waiver", "unused", unused, is_drawn=True)
        if parity.warnings and not policy.allow_row_warnings:
            message = "the rows may not show the whole store, so parity on them proves little"
            yield Demand("allow_row_warnings", False, message, parity.warnings)

    def summary(self) -> str:
        return self.parity.summary

    def to_json(self) -> dict[str, Any]:
        return self.parity.streamed()

    def print_detail(self, console: Console) -> None:
        if self.parity.failure is None:
            for heading, *lines in paragraphs(self.parity, most=5):
                print_paragraph(console, [plain(heading, "bold"), *map(plain, lines)])

    def html(self) -> str:
        return parity_section(self.parity) if self.parity.failure is None else ""


PART = ParityPart
