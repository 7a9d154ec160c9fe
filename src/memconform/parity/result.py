"""The outcome of a parity check, as JSON and for people."""

from dataclasses import dataclass
from typing import Any

import msgspec

from memconform.base.text import counted
from memconform.parity.differences import KINDS, Difference, Kind
from memconform.parity.sides import quoted, spelled
from memconform.parity.waivers import Waiver
from memconform.rows.reconcile import Located, grouped_lines

MEANINGS: dict[Kind, str] = {
    "widened": "some query newly sees the row",
    "lost": "some query no longer sees the row",
    "changed": "the text or the layer differs",
    "extra": "no legacy row matches",
    "ambiguous": "the id does not tell which row is which",
}


@dataclass(frozen=True)
class Parity:
    route: str  # how "after" was obtained
    rows: int
    differences: tuple[Difference, ...] = ()  # those that no waiver covers
    waived: tuple[tuple[Difference, Waiver], ...] = ()
    unused_waivers: tuple[Waiver, ...] = ()
    left_behind: tuple[Located, ...] = ()  # excluded by admission, or absent from the migrated rows
    disagreements: tuple[Located, ...] = ()
    mappings: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    failure: str | None = None  # the adapter crashed, hung or answered nonsense, so nothing was compared

    @property
    def passed(self) -> bool:
        return not self.differences and self.failure is None

    def of_kind(self, kind: Kind) -> list[Difference]:
        return [difference for difference in self.differences if difference.kind == kind]

    @property
    def summary(self) -> str:
        if self.failure is not None:
            return self.failure.partition("\n")[0]
        counts = [(len(self.of_kind(kind)), kind) for kind in KINDS]
        shown = [f"{count:,} {kind}" for count, kind in counts if count or kind != "ambiguous"]
        waived = f"; {len(self.waived):,} waived" if self.waived else ""
        return f"{counted(self.rows, 'row')}: {', '.join(shown)}{waived}"

    def to_json(self) -> dict[str, Any]:
        return {
            "format": "memconform-parity",
            "version": 1,
            "passed": self.passed,
            "route": self.route,
            "rows": self.rows,
            **{kind: [difference.to_json() for difference in self.of_kind(kind)] for kind in KINDS},
            "waived": [
                difference.to_json() | {"reason": waiver.reason} for difference, waiver in self.waived
            ],
            "unused_waivers": msgspec.to_builtins(list(self.unused_waivers)),
            "left_behind": [item._asdict() for item in self.left_behind],
            "disagreements": [item._asdict() for item in self.disagreements],
            "mappings": list(self.mappings),
            "warnings": list(self.warnings),
            "failure": self.failure,
        }

    def paragraphs(self, *, most: int = 10) -> list[list[str]]:
        """The details, each under its heading; `most` is for each kind. Not yet `printable`."""
        if self.failure is not None:
            return [self.failure.split("\n")]
        paragraphs = [_of_kind(kind, found, most) for kind in KINDS if (found := self.of_kind(kind))]
        if self.waived:
            paragraphs.append(self._waived(most))
        for heading, lines in {
            "Waivers that match nothing:": [f"  {waiver}" for waiver in self.unused_waivers],
            "Left behind:": grouped_lines(self.left_behind, places=3),
            "The scope_path column disagrees, and decides:": grouped_lines(self.disagreements, places=3),
            '"Before" is a mapping of the rows, not a model of their store:': [
                f"  {m}" for m in self.mappings
            ],
        }.items():
            if lines:
                paragraphs.append([heading, *lines])
        return paragraphs

    def _waived(self, most: int) -> list[str]:
        lines = ["Waived:"]
        for difference, waiver in self.waived[:most]:
            lines += [*described(difference, prefix=f"{difference.kind} "), f"    because: {waiver.reason}"]
        return lines + _more(len(self.waived) - most)


def place_of(difference: Difference) -> str:
    return "" if difference.line is None else f"{difference.source}, line {difference.line}"


def described(difference: Difference, prefix: str = "") -> list[str]:
    place, before, after = place_of(difference), spelled(difference.before), spelled(difference.after)
    lines = [
        f"  {prefix}{quoted(difference.record_id)}{f' ({place})' if place else ''}: {difference.detail}",
        f"    at {before}" if before == after else f"    {before} -> {after}",
    ]
    if difference.query is not None:
        verb = "now sees it" if difference.kind == "widened" else "no longer sees it"
        lines.append(f"    a query at {spelled(difference.query)} {verb}")
    return lines


def _of_kind(kind: Kind, found: list[Difference], most: int) -> list[str]:
    lines = [line for difference in found[:most] for line in described(difference)]
    return [f"{kind.capitalize()} ({MEANINGS[kind]}):", *lines, *_more(len(found) - most)]


def _more(count: int) -> list[str]:
    return [f"  and {count:,} more, which the JSON report lists"] if count > 0 else []
