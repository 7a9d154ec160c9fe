"""[parity]: whether everybody sees the same rows after the migration as before."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import msgspec
from rich.console import Console

from memconform.base.errors import InputError
from memconform.base.file_kinds import REPORT
from memconform.base.files import write_atomically
from memconform.base.handwritten import Section
from memconform.base.overwriting import require_replaceable
from memconform.base.text import counted
from memconform.base.withholding import values_are_asked_for
from memconform.gate.part import MOST_DETAILS, Context, Demand, Outcome, Part, at_most, none_of, not_completed
from memconform.gate.questions import Answer, ConfigQuestion, merged
from memconform.gate.reports.terminal import plain, print_paragraph
from memconform.gate.values import Count, Name, Sources, expanded_path, expanded_sources
from memconform.parity import read_waivers
from memconform.parity.checks.search.cues import without_floor
from memconform.parity.cue_file import read_cues
from memconform.parity.differences import KINDS, MEANINGS
from memconform.parity.job import Job
from memconform.parity.mapping import Pins, SideSettings, read_pins
from memconform.parity.reports.answers import options_in
from memconform.parity.reports.html import parity_section
from memconform.parity.reports.text import cause_lines, paragraphs
from memconform.parity.result import Parity
from memconform.parity.rollout.live import DEFAULT_SETTLE, LONGEST_SETTLE
from memconform.parity.rollout.repair import read_repairs, repair_lines
from memconform.parity.sampling import DEFAULT_SEARCHES, Sampling
from memconform.parity.values import flattened
from memconform.rows.reconcile import grouped_lines


class Settings(Section, frozen=True):
    rows: Sources
    after: Sources | None = None
    waivers: Name | None = None
    family: Literal["admission", "store"] | None = None
    mapping: SideSettings = SideSettings()
    after_mapping: SideSettings = SideSettings()
    fields: dict[str, Any] = {}  # noqa: RUF012 - msgspec copies it
    mapping_file: Name | None = None
    queries: tuple[Name, ...] = ()
    expect_rows: Count | None = None
    searches: Count | Literal["all"] = DEFAULT_SEARCHES
    seed: int = 0
    cues: Name | None = None
    owners: Name | None = None
    only: tuple[Name, ...] = ()
    live: bool = False
    settle: Annotated[float, msgspec.Meta(ge=0, le=LONGEST_SETTLE)] = DEFAULT_SETTLE
    repair: Name | None = None
    recheck: Name | None = None

    @property
    def renames(self) -> dict[str, str]:
        return flattened(self.fields)  # to TOML, a dotted name without quotes is a table

    def __post_init__(self) -> None:
        if not all(new and isinstance(new, str) for new in self.renames.values()):
            raise ValueError('fields takes new names, as in "metadata.topic" = "value.about"')
        if self.after is None and self.fields:
            raise ValueError("fields needs after")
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
        pins = Pins(
            settings.queries,
            settings.mapping,
            settings.after_mapping,
            settings.renames,
            owner_table=settings.owners and str(expanded_path(settings.owners)),
            only=settings.only,
        )
        repair = expanded_path(settings.repair) if settings.repair else None
        if repair:
            require_replaceable(repair, f"repair = {settings.repair}", REPORT)
        cues = read_cues(expanded_path(settings.cues)) if settings.cues else ()
        searches = None if settings.searches == "all" else settings.searches
        job = Job(
            expanded_sources(settings.rows),
            expanded_sources(settings.after or ()),
            read_waivers(expanded_path(settings.waivers)) if settings.waivers else (),
            pins.over(read_pins(expanded_path(settings.mapping_file))) if settings.mapping_file else pins,
            Sampling(searches, settings.seed, cues, context.policy.min_overlap if cues else None),
            settings.expect_rows,
            values_are_asked_for(),
            settings.family,
            settings.settle if settings.live else None,
            read_repairs(expanded_path(settings.recheck)) if settings.recheck else None,
            repair is not None,
        )
        with nullcontext() if job.after else context.open_adapter() as adapter:
            parity = job.run(adapter, context.progress)
        if repair:
            write_atomically(repair, map(str.encode, repair_lines(parity.differences)))
        return cls(parity)

    def under(self, policy: Policy) -> Self:
        parity = self.parity if policy.min_overlap is None else without_floor(self.parity)
        return replace(self, parity=replace(parity, allows_warnings=policy.allow_row_warnings))

    def demands(self, policy: Policy, dependents: Mapping[str, Outcome]) -> Iterator[Demand]:
        parity = self.parity
        if parity.failure is not None:
            yield not_completed(parity.failure)
            return
        for kind in KINDS:
            rows, groups = parity.standing.rows_by_kind[kind], parity.standing.groups[:MOST_DETAILS]
            if kind == "reordered" and not rows:  # most stores have no conversation to reorder
                continue
            of_rows = (group for group in groups if kind in group.kinds and not group.is_of_searches)
            details = [line for group in of_rows for line in cause_lines(group)]
            unit = "conversation" if kind == "reordered" else "row"
            message = f"{counted(rows, unit)} {kind} ({MEANINGS[kind]})"
            yield Demand(kind, not rows, message, details, is_in_summary=True, is_drawn=True)
        if worse := parity.standing.failed_searches:
            details = [
                line for each in parity.standing.groups if each.is_of_searches for line in cause_lines(each)
            ]
            message = f"{worse:,} of {counted(parity.coverage.searches, 'search', 'searches')} worse"
            yield Demand("searches", False, message, details, is_in_summary=True, is_drawn=True)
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

    def questions(self, settings: Settings) -> Iterator[ConfigQuestion]:
        for question, flags in self.parity.questions:
            answer = merged(_keys(settings, *option) for option in options_in(flags))
            yield ConfigQuestion(question.replace("--expect-rows", "expect_rows"), answer)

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


def _keys(settings: Settings, option: str, value: str = "") -> Answer:
    """What the config says for an option of `parity`."""
    key = option.removeprefix("--").replace("-", "_")
    if key in Policy.__struct_fields__:
        return {"policy": {key: True}}
    if key == "live":
        return {"parity": {key: True}}
    if key == "field":
        old, _, new = value.partition("=")
        return {"parity": {"fields": {old: new}}}
    items = tuple(map(str.strip, value.split(",")))
    if key in ("expect_rows", "queries"):
        return {"parity": {key: items if key == "queries" else int(value)}}
    table, key = ("after_mapping" if key.startswith("after_") else "mapping"), key.removeprefix("after_")
    lists: dict[str, Any] = {"ignore": [*getattr(settings, table).ignore, value]}
    lists |= dict.fromkeys(("levels", "rows_at", "conversation", "order"), items)
    return {"parity": {table: {key: lists.get(key, value)}}}


PART = ParityPart
