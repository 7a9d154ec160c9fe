"""The outcome of a parity check."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from typing import Any, Literal

import msgspec

from memconform.base.text import counted
from memconform.parity.causes.summary import Summary
from memconform.parity.differences import KINDS, Difference, Kind, describe_count
from memconform.parity.mapping import Pins
from memconform.parity.questions import Question
from memconform.parity.retrieval import Answers, Recall
from memconform.parity.waivers import Waiver
from memconform.stores.source import Located, Scope


@dataclass(frozen=True)
class Coverage:
    """On what a check ran, and what it did and did not look at."""

    before: str = ""
    rows_after: int = 0
    mapping: tuple[tuple[str, str, str], ...] = ()  # what it is, where it was, where it is
    pins: Pins = field(default_factory=Pins)
    compared: tuple[str, ...] = ()
    not_compared: tuple[tuple[str, str], ...] = ()  # what, and why
    fields: Mapping[str, int] = field(default_factory=dict)  # each that was compared, with its rows
    owners: Mapping[Scope, int] = field(default_factory=dict)  # each, with its rows before
    overlap: float | None = None
    answers: Answers | None = None
    recall: Recall | None = None
    searches: int = 0  # the rows that were searched for
    is_sampled: bool = False  # and whether there are more
    part: str | None = None  # in words, if only a part of the store was judged
    ran_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    version: str = field(default_factory=lambda: version("memconform"))


def _answer_to(doubt: str, rows: int) -> tuple[str, ...]:
    return ("--expect-rows", str(rows)) if doubt.endswith("--expect-rows.") else ("--allow-row-warnings",)


@dataclass(frozen=True)
class Parity:
    route: str  # how "after" was obtained
    rows: int
    differences: Sequence[Difference] = ()  # those that no waiver covers
    waived: Sequence[tuple[Difference, Waiver]] = ()
    unused_waivers: tuple[Waiver, ...] = ()
    left_behind: Sequence[Located] = ()  # excluded by admission, or absent from the migrated rows
    disagreements: Sequence[Located] = ()
    mappings: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()  # signs that the rows are not the whole store
    failure: str | None = None  # the adapter crashed, hung or answered nonsense, so nothing was compared
    objections: tuple[str, ...] = ()  # what fails the check without being one row's difference
    coverage: Coverage = field(default_factory=Coverage)
    allows_warnings: bool = False
    asked: tuple[Question, ...] = ()  # by the mapping and the checks

    @property
    def verdict(self) -> Literal["passed", "failed", "undecided"]:
        if self.differences or self.failure is not None or self.objections:
            return "failed"
        return "undecided" if self.questions else "passed"

    @property
    def passed(self) -> bool:
        return self.verdict == "passed"

    @property
    def questions(self) -> tuple[Question, ...]:
        """All open questions, including one for each sign that the rows are not the whole store."""
        doubts = () if self.allows_warnings else self.warnings
        return (*self.asked, *(Question(doubt, _answer_to(doubt, self.rows)) for doubt in doubts))

    def of_kind(self, kind: Kind) -> list[Difference]:
        return list(self._of_kind(kind))

    def _of_kind(self, kind: Kind) -> Iterator[Difference]:
        differences = self.differences if self.standing.by_kind[kind] else ()
        return (difference for difference in differences if difference.kind == kind)

    @cached_property
    def standing(self) -> Summary:
        return Summary(self.differences)

    @cached_property
    def excused(self) -> Summary:
        return Summary(difference for difference, _ in self.waived)

    @property
    def summary(self) -> str:
        if self.failure is not None:
            return self.failure.partition("\n")[0]
        if self.asked and not self.rows:
            return f"nothing was compared yet; {counted(len(self.questions), 'open question')}"
        counts = self.standing.rows_by_kind
        kinds = (kind for kind in KINDS if counts[kind] or kind not in ("ambiguous", "reordered"))
        shown = ", ".join(describe_count(kind, counts[kind]) for kind in kinds)
        failed, searches = self.standing.failed_searches, self.coverage.searches
        notes = list(filter(None, [self.coverage.part]))
        notes += [f"{failed:,} of {counted(searches, 'search', 'searches')} worse"] if failed else []
        notes += [f"searched for a sample of {counted(searches, 'row')}"] if self.coverage.is_sampled else []
        notes += [f"{len(self.waived):,} waived"] if self.waived else []
        notes += ["the rows may be only a part of the store"] if self.warnings else []
        notes += [objection.partition(";")[0].partition(":")[0] for objection in self.objections[:1]]
        notes += [counted(len(self.questions), "open question")] if self.questions else []
        return "; ".join([f"{counted(self.rows, 'row')}: {shown}", *notes])

    def to_json(self) -> dict[str, Any]:
        return {
            key: list(item) if isinstance(item, Iterator) else item for key, item in self.streamed().items()
        }

    def streamed(self) -> dict[str, Any]:
        """The JSON, with an iterator for each list of rows, since every row of a large store may differ."""
        coverage = self.coverage
        return {
            "format": "memconform-parity",
            "version": 1,
            "passed": self.passed,
            "verdict": self.verdict,
            "questions": [{"question": text, "flags": list(flags)} for text, flags in self.questions],
            "causes": [group.to_json() for group in self.standing.groups],
            "objections": list(self.objections),
            "memconform": coverage.version,
            "before": coverage.before,
            "route": self.route,
            "rows": self.rows,
            "rows_after": coverage.rows_after,
            "part": coverage.part,
            "mapping": [{"what": what, "before": old, "after": new} for what, old, new in coverage.mapping],
            "compared": list(coverage.compared),
            "not_compared": [{"what": what, "why": why} for what, why in coverage.not_compared],
            "fields": [
                {
                    "field": name,
                    "rows": rows,
                    "differing": self.standing.by_field[name],
                    "waived": self.excused.by_field[name],
                }
                for name, rows in coverage.fields.items()
            ],
            "overlap": coverage.overlap,
            "searches": {"made": coverage.searches, "worse": self.standing.failed_searches},
            "answers": coverage.answers and coverage.answers.to_json(),
            "recall": coverage.recall and coverage.recall.to_json(),
            **{kind: map(Difference.to_json, self._of_kind(kind)) for kind in KINDS},
            "waived": (
                difference.to_json() | {"reason": waiver.reason} for difference, waiver in self.waived
            ),
            "unused_waivers": msgspec.to_builtins(list(self.unused_waivers)),
            "left_behind": map(Located._asdict, self.left_behind),
            "disagreements": map(Located._asdict, self.disagreements),
            "mappings": list(self.mappings),
            "warnings": list(self.warnings),
            "failure": self.failure,
        }
