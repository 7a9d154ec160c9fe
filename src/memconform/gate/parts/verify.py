"""[verify]: whether the import holds all that survives of every session."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from rich.console import Console

from memconform.base.handwritten import Section
from memconform.gate.part import MOST_DETAILS, Context, Demand, Outcome, Part
from memconform.gate.parts.audit import AuditPart
from memconform.gate.questions import Answer, ConfigQuestion, merged
from memconform.gate.reports.html import rendered
from memconform.gate.reports.terminal import plain, print_paragraph
from memconform.gate.values import Name, Sources, expanded_sources
from memconform.imports.result import KINDS, Verification
from memconform.imports.spec import ImportSpec

_OPTION = re.compile(r"(?<= )--[a-z][a-z0-9-]+")


class Settings(Section, frozen=True):
    imported: Sources
    source_field: Name | None = None
    uuid_field: Name | None = None
    text_field: Name | None = None
    type_field: Name | None = None
    timestamp_field: Name | None = None
    tools_field: Name | None = None
    label_field: Name | None = None
    copy_field: Name | None = None
    sha256_field: Name | None = None
    order_field: Name | None = None
    unordered: bool = False
    allow_outside: bool = False
    null: str | None = None
    type_name: tuple[Name, ...] = ()
    ignore: tuple[Name, ...] = ()
    ignore_field: tuple[Name, ...] = ()
    ignore_source: tuple[Name, ...] = ()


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
        from memconform.imports.reading import read_import  # loads the readers of rows
        from memconform.imports.verify import verify

        audit: AuditPart = context.needed["audit"]
        fields = {
            key.removesuffix("_field"): getattr(settings, key)
            for key in settings.__struct_fields__
            if key.endswith("_field") and key != "ignore_field"
        }
        names = expanded_sources(settings.imported)
        reading = (settings.unordered, settings.allow_outside, settings.null)
        set_aside = (settings.ignore, settings.ignore_field, settings.ignore_source)
        spec = ImportSpec(names, fields, *reading, *set_aside, settings.type_name)
        imported = read_import(spec, audit.record, audit.raws, context.progress)
        return cls(verify(imported, audit.raws, audit.accepted))

    def demands(self, policy: Policy, dependents: Mapping[str, Outcome]) -> Iterator[Demand]:
        found = self.verification
        for kind in KINDS:
            details = [str(fault) for fault in found.of_kind(kind)[:MOST_DETAILS]]
            yield Demand(kind, not details, found.heading(kind), details, is_in_summary=True)
        if policy.forbid_skips and found.ignored:
            yield Demand("forbid_skips", False, "not everything was checked", found.ignored)

    def questions(self, settings: Settings) -> Iterator[ConfigQuestion]:
        for question, flags in self.verification.questions:
            answer = merged(_keys(settings, *flags[at : at + 2]) for at in range(0, len(flags), 2))
            yield ConfigQuestion(_OPTION.sub(lambda option: _key(option[0]), question), answer)

    def summary(self) -> str:
        return self.verification.summary

    def to_json(self) -> dict[str, Any]:
        return self.verification.to_json()

    def print_detail(self, console: Console) -> None:
        heading, *remarks = self.verification.remarks()
        print_paragraph(console, [plain(heading, "bold"), *(plain(f"  {remark}") for remark in remarks)])

    def html(self) -> str:
        return rendered("verify.html", remarks=self.verification.remarks())


def _key(option: str) -> str:
    return option.removeprefix("--").replace("-", "_")


def _keys(settings: Settings, option: str, value: str) -> Answer:
    """What the config says for an option of `audit verify`."""
    given = getattr(settings, _key(option))
    return {"verify": {_key(option): [*given, value] if isinstance(given, tuple) else value}}


PART = VerifyPart
