"""Differences that a team intends, each with its reason."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from memconform.base.files import MIB, read_json, read_toml
from memconform.base.handwritten import Section, checked
from memconform.base.spool import Spool
from memconform.parity.causes import CAUSES
from memconform.parity.differences import Difference, Kind
from memconform.parity.scopes import format_scope, quoted
from memconform.stores.source import Scope

FORMAT = "memconform-waivers"
LARGEST_FILE = 64 * MIB

_Levels = Annotated[tuple[tuple[str, str], ...], msgspec.Meta(min_length=1)]
# A waiver that names only these says that rows are gone, and not why.
_BARE_CAUSES = (None, "absent", "page-cap", "truncated", "excluded", "hidden")
_RETIRED_CAUSES = ("other-embedder",)  # stored waivers may name them, and then match nothing


class Waiver(Section, frozen=True, omit_defaults=True, kw_only=False):
    """Covers the differences that agree with every selector that it gives."""

    kind: Kind | None = None
    reason: str | None = None
    record_id: str | None = None
    before: _Levels | Literal["nobody"] | None = None
    after: _Levels | Literal["nobody"] | None = None
    under: _Levels | None = None
    cause: str | None = None
    field: str | None = None
    layer: str | None = None
    max_rows: Annotated[int, msgspec.Meta(ge=1)] | None = None
    conversation: str | None = None  # the value of any field that names it

    def __post_init__(self) -> None:
        if self.reason is None:
            raise ValueError("missing key `reason`")
        if not self.reason.strip():
            raise ValueError("a waiver needs a reason")
        if (self.kind, self.cause, self.field) == (None,) * 3:
            raise ValueError("a waiver needs a kind, a cause or a field")
        if self.cause not in (None, *CAUSES, *_RETIRED_CAUSES):
            raise ValueError(f"unknown cause {self.cause!r}; known: {', '.join(CAUSES)}")
        if self.kind == "widened" and not self._names_rows:
            raise ValueError(
                "a waiver for widened rows needs record_id, before, after or under; or cause or layer"
            )

    @property
    def _names_rows(self) -> bool:
        return (self.record_id, self.before, self.after, self.under, self.cause, self.layer) != (None,) * 6

    @property
    def is_broad(self) -> bool:
        """Whether it could cover a whole store without saying what happened to it."""
        is_one_move = self.before is not None and self.after not in (None, "nobody")
        return (
            self.cause in _BARE_CAUSES and self.record_id is None and self.field is None and not is_one_move
        )

    def covers(self, difference: Difference) -> bool:
        home, field = difference.home, difference.field or ""
        named = difference.conversation.name if difference.conversation else ()
        return (
            # A leak is waived only by a waiver that says so.
            (self.kind == difference.kind or (self.kind is None and difference.kind != "widened"))
            and self.record_id in (None, difference.record_id)
            and self.before in (None, _or_nobody(difference.before))
            and self.after in (None, _or_nobody(difference.after))
            and (self.under is None or (home is not None and home[: len(self.under)] == self.under))
            and (
                self.cause in (None, difference.cause)
                or (self.cause, difference.cause) == ("absent", "truncated")
            )
            and (self.field in (None, field) or field.startswith(f"{self.field}."))
            and self.conversation in (None, *(id for _, id in named))
            and self.layer in (None, difference.layer or "semantic")
        )

    def __str__(self) -> str:
        selectors = [] if self.record_id is None else [quoted(self.record_id)]
        for name, scope in (("before", self.before), ("after", self.after), ("under", self.under)):
            if scope is not None:
                selectors.append(f"{name} {scope if isinstance(scope, str) else format_scope(scope)}")
        selectors += [
            f"{name} {value}"
            for name in ("conversation", "cause", "field", "layer")
            if (value := getattr(self, name))
        ]
        return f"{' '.join(filter(None, [self.kind, *selectors]))}: {self.reason}"


class _WaiverFile(Section, frozen=True):
    waiver: tuple[Waiver, ...] = ()


@dataclass(frozen=True)
class WaiverResult:
    standing: Sequence[Difference]
    waived: Sequence[tuple[Difference, Waiver]]
    unused: tuple[Waiver, ...]
    objections: tuple[str, ...]


def read_waivers(path: Path) -> tuple[Waiver, ...]:
    content = (read_json if path.suffix.lower() == ".json" else read_toml)(path, LARGEST_FILE)
    return checked(path, content, FORMAT, _WaiverFile).waiver


def apply_waivers(
    differences: Iterable[Sequence[Difference]], waivers: Sequence[Waiver], served_rows: int
) -> WaiverResult:
    """Each difference comes in all its spellings, and the first is kept. `served_rows` are those before."""
    index = _Index(waivers)
    standing, waived = Spool[Difference](), Spool[tuple[Difference, Waiver]]()
    rows: Counter[Waiver] = Counter()
    last_row: dict[object, object] = {}
    swallowed: Counter[Kind] = Counter()
    for spellings in differences:
        difference, covering = spellings[0], list(dict.fromkeys(index.covering(spellings)))
        for waiver in covering:
            rows[waiver] += last_row.get(waiver) != difference.row
            last_row[waiver] = difference.row
        with_room = [waiver for waiver in covering if rows[waiver] <= (waiver.max_rows or rows[waiver])]
        if not with_room:
            standing.append(difference)
            continue
        waived.append((difference, with_room[0]))
        if all(waiver.is_broad for waiver in with_room) and difference.before is not None:
            swallowed[difference.kind] += last_row.get(difference.kind) != difference.row
            last_row[difference.kind] = difference.row
    objections = [
        f"a waiver allows {waiver.max_rows:,} rows, and {count:,} match it: {waiver}"
        for waiver, count in rows.items()
        if waiver.max_rows and count > waiver.max_rows
    ]
    objections += [
        f"every row is {kind}, and waivers would hide that; name the cause or the field that you intend"
        for kind, count in swallowed.items()
        if count >= served_rows
    ]
    unused = tuple(waiver for waiver in waivers if waiver not in rows)
    return WaiverResult(standing.settled(), waived.settled(), unused, tuple(objections))


class _Index:
    """Generated files hold a waiver for each of thousands of rows or owners."""

    def __init__(self, waivers: Sequence[Waiver]) -> None:
        self._by_selectors: dict[tuple[object, ...], list[Waiver]] = {}
        for waiver in dict.fromkeys(waivers):
            self._by_selectors.setdefault(
                (waiver.record_id, waiver.before, waiver.after, waiver.under), []
            ).append(waiver)
        self._is_used = [any(key[at] is not None for key in self._by_selectors) for at in range(4)]

    def covering(self, spellings: Sequence[Difference]) -> Iterator[Waiver]:
        if not self._by_selectors:
            return
        for spelling in spellings:
            home = spelling.home or ()
            prefixes = [home[:depth] for depth in range(len(home), 0, -1)]
            choices: tuple[Sequence[object], ...] = (
                [spelling.record_id],
                [_or_nobody(spelling.before)],
                [_or_nobody(spelling.after)],
                prefixes,
            )
            for key in product(
                *(
                    [*given, None] if used else [None]
                    for given, used in zip(choices, self._is_used, strict=True)
                )
            ):
                yield from (waiver for waiver in self._by_selectors.get(key, ()) if waiver.covers(spelling))


def _or_nobody(scope: Scope | None) -> Scope | str:
    return "nobody" if scope is None else scope
