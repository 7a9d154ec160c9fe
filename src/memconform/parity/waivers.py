"""Differences that a team intends, each with its reason."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from memconform.base.files import MIB, read_json, read_toml
from memconform.base.handwritten import Section, checked
from memconform.parity.differences import Difference, Kind
from memconform.parity.sides import Scope, quoted, sees, spelled

FORMAT = "memconform-waivers"
LARGEST_FILE = 64 * MIB

_Levels = Annotated[tuple[tuple[str, str], ...], msgspec.Meta(min_length=1)]


class Waiver(Section, frozen=True, omit_defaults=True):
    """Covers the differences of its kind that agree with every selector that it gives."""

    kind: Kind
    reason: str
    record_id: str | None = None
    before: _Levels | Literal["nobody"] | None = None
    after: _Levels | Literal["nobody"] | None = None
    under: _Levels | None = None

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("a waiver needs a reason")
        if self.kind == "widened" and (self.record_id, self.before, self.after, self.under) == (None,) * 4:
            raise ValueError("a waiver for widened rows needs record_id, before, after or under")

    def covers(self, difference: Difference) -> bool:
        home = difference.after if difference.before is None else difference.before
        return (
            self.kind == difference.kind
            and self.record_id in (None, difference.record_id)
            and self.before in (None, _or_nobody(difference.before))
            and self.after in (None, _or_nobody(difference.after))
            and (self.under is None or (home is not None and sees(home, self.under)))
        )

    def __str__(self) -> str:
        selectors = [] if self.record_id is None else [quoted(self.record_id)]
        for name, scope in (("before", self.before), ("after", self.after), ("under", self.under)):
            if scope is not None:
                selectors.append(f"{name} {scope if isinstance(scope, str) else spelled(scope)}")
        return f"{' '.join([self.kind, *selectors])}: {self.reason}"


class _WaiverFile(Section, frozen=True):
    waiver: tuple[Waiver, ...] = ()


@dataclass(frozen=True)
class Sorted:
    standing: tuple[Difference, ...]
    waived: tuple[tuple[Difference, Waiver], ...]
    unused: tuple[Waiver, ...]


def read_waivers(path: Path) -> tuple[Waiver, ...]:
    content = (read_json if path.suffix.lower() == ".json" else read_toml)(path, LARGEST_FILE)
    return checked(path, content, FORMAT, _WaiverFile).waiver


def apply_waivers(differences: Iterable[Difference], waivers: Sequence[Waiver]) -> Sorted:
    # Indexed, since generated files hold a waiver for each of thousands of rows.
    index: dict[tuple[object, object], list[Waiver]] = {}
    for waiver in waivers:
        index.setdefault((waiver.record_id, waiver.before), []).append(waiver)
    standing, waived, used = [], [], set()
    for difference in differences:
        covering = [
            waiver
            for record_id in (difference.record_id, None)
            for before in (_or_nobody(difference.before), None)
            for waiver in index.get((record_id, before), ())
            if waiver.covers(difference)
        ]
        used.update(covering)
        if covering:
            waived.append((difference, covering[0]))
        else:
            standing.append(difference)
    return Sorted(tuple(standing), tuple(waived), tuple(waiver for waiver in waivers if waiver not in used))


def _or_nobody(scope: Scope | None) -> Scope | str:
    return "nobody" if scope is None else scope
