"""[parity]: whether everybody sees the same rows after the migration as before."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from rich.console import Console

from memconform.base.errors import InputError
from memconform.base.handwritten import Section
from memconform.base.text import counted
from memconform.gate.part import MOST_DETAILS, Context, Demand, Outcome, Part, at_most, none_of, not_completed
from memconform.gate.reports.html import rendered
from memconform.gate.reports.terminal import plain, print_paragraph
from memconform.gate.values import Count, MappingConfig, Name, Sources, expanded_path, expanded_sources
from memconform.parity import Parity, parity_after, parity_through, read_waivers
from memconform.parity.differences import KINDS
from memconform.parity.result import MEANINGS, described, place_of
from memconform.parity.sides import quoted, spelled
from memconform.rows import RowReader
from memconform.rows.reconcile import by_reason, grouped_lines


class Settings(Section, frozen=True):
    rows: Sources
    after: Sources | None = None
    waivers: Name | None = None
    family: Literal["admission", "store"] | None = None
    mapping: MappingConfig = MappingConfig()
    after_mapping: MappingConfig = MappingConfig()

    def __post_init__(self) -> None:
        if self.after is None and self.after_mapping != MappingConfig():
            raise ValueError("after_mapping needs after")
        if self.after is not None and self.family:
            raise ValueError("give either family or after; with after, no adapter is used")


class Policy(Section, frozen=True):
    max_excluded: Count | None = None
    forbid_unused_waivers: bool = False
    allow_row_warnings: bool = False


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
        waivers = read_waivers(expanded_path(settings.waivers)) if settings.waivers else ()
        rows = RowReader(*expanded_sources(settings.rows), mapping=settings.mapping.to_mapping())
        if settings.after is not None:
            after = RowReader(*expanded_sources(settings.after), mapping=settings.after_mapping.to_mapping())
            return cls(parity_after(rows, after, waivers))
        if settings.family and context.adapter is None:
            raise InputError("family needs an [adapter]")
        with context.open_adapter() as adapter:
            return cls(parity_through(rows, adapter, waivers, family=settings.family))

    def demands(self, policy: Policy, dependents: Mapping[str, Outcome]) -> Iterator[Demand]:
        parity = self.parity
        if parity.failure is not None:
            yield not_completed(parity.failure)
            return
        for kind in KINDS:
            found = parity.of_kind(kind)
            message = f"{counted(len(found), 'row')} {kind} ({MEANINGS[kind]})"
            details = [line for difference in found[:MOST_DETAILS] for line in described(difference)]
            yield Demand(kind, not found, message, details, is_in_summary=True, is_drawn=True)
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
        return self.parity.to_json()

    def print_detail(self, console: Console) -> None:
        if self.parity.failure is None:
            for heading, *lines in self.parity.paragraphs(most=5):
                print_paragraph(console, [plain(heading, "bold"), *map(plain, lines)])

    def html(self) -> str:
        if self.parity.failure is not None:
            return ""
        filters = {"spelled": spelled, "quoted": quoted, "place": place_of, "by_reason": by_reason}
        return rendered("parity.html", filters, parity=self.parity, kinds=MEANINGS)


PART = ParityPart
