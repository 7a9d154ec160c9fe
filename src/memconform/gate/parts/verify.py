"""[verify]: whether the import holds every certified session."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from rich.console import Console

from memconform.base.handwritten import Section
from memconform.gate.part import MOST_DETAILS, Context, Demand, Outcome, Part
from memconform.gate.parts.audit import AuditPart
from memconform.gate.reports.html import rendered
from memconform.gate.reports.terminal import plain, print_paragraph
from memconform.gate.values import Name, Sources, expanded_sources
from memconform.imports.result import KINDS, Verification


class Settings(Section, frozen=True):
    imported: Sources
    source_field: Name | None = None
    uuid_field: Name | None = None
    text_field: Name | None = None
    label_field: Name | None = None
    order_field: Name | None = None
    unordered: bool = False
    allow_outside: bool = False
    null: str | None = None


class Policy(Section, frozen=True):
    forbid_skips: bool = False


@dataclass(frozen=True)
class VerifyPart(Part[Settings, Policy]):
    name = "verify"
    position = 35
    settings_type = Settings
    policy_type = Policy
    needs = ("audit",)

    verification: Verification

    @classmethod
    def run(cls, settings: Settings, context: Context) -> Self:
        from memconform.imports.reading import ImportSpec, read_import  # loads the readers of rows
        from memconform.imports.verify import verify

        audit: AuditPart = context.needed["audit"]
        fields = {
            key.removesuffix("_field"): getattr(settings, key)
            for key in settings.__struct_fields__
            if key.endswith("_field")
        }
        names = expanded_sources(settings.imported)
        spec = ImportSpec(names, fields, settings.unordered, settings.allow_outside, settings.null)
        return cls(verify(read_import(spec, audit.record, context.progress), audit.raws, audit.accepted))

    def demands(self, policy: Policy, dependents: Mapping[str, Outcome]) -> Iterator[Demand]:
        found = self.verification
        for kind in KINDS:
            details = [str(fault) for fault in found.of_kind(kind)[:MOST_DETAILS]]
            yield Demand(kind, not details, found.heading(kind), details, is_in_summary=True)
        if policy.forbid_skips and found.gaps:
            yield Demand("forbid_skips", False, "not everything could be checked", found.gaps)

    def is_partial(self) -> bool:
        return bool(self.verification.gaps)

    def summary(self) -> str:
        return self.verification.summary

    def to_json(self) -> dict[str, Any]:
        return self.verification.to_json()

    def print_detail(self, console: Console) -> None:
        heading, *remarks = self.verification.remarks()
        print_paragraph(console, [plain(heading, "bold"), *(plain(f"  {remark}") for remark in remarks)])

    def html(self) -> str:
        return rendered("verify.html", remarks=self.verification.remarks())


PART = VerifyPart
