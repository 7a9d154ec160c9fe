"""Differences, counted by cause, by field and by owner."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from memconform.base.text import counted
from memconform.parity.causes import CAUSES, LINK_FAULTS, OF_A_SEARCH
from memconform.parity.differences import KINDS, Difference, Kind
from memconform.stores.source import Scope

_MOST_PHRASES = 1000


@dataclass
class CauseGroup:
    """The differences with one cause, in one field."""

    cause: str
    field_name: str | None
    example: Difference
    rows: int = 0
    kinds: set[Kind] = field(default_factory=set)
    owners: set[Scope | None] = field(default_factory=set)
    _differences: int = 0
    _examples: dict[str, Difference] = field(default_factory=dict)
    _phrases: Counter[str] = field(default_factory=Counter)

    def add(self, difference: Difference, *, is_new_row: bool) -> None:
        self.rows += is_new_row
        self._differences += 1
        self.kinds.add(difference.kind)
        self.owners.add(difference.home)
        phrase = difference.detail
        if phrase in self._phrases or len(self._phrases) < _MOST_PHRASES:
            self._phrases[phrase] += 1
            example = self._examples.setdefault(phrase, difference)
            if self._phrases[phrase] > self._phrases[self.example.detail]:
                self.example = example

    @property
    def title(self) -> str:
        if self.cause in LINK_FAULTS:
            said = LINK_FAULTS[self.cause][self._differences > 1]
            return f"{counted(self._differences, 'link')} {said}, in `{self.field_name}`"
        phrase = re.sub("^its ", "the row's ", re.sub("^it ", "the row ", self.example.detail))
        phrase = "the conversation is " * (self.cause in ("reversed", "reordered", "regrouped")) + phrase
        return phrase + (", and similar cases" if len(self._phrases) > 1 else "")

    @property
    def is_of_searches(self) -> bool:
        return self.cause in OF_A_SEARCH

    @property
    def extent(self) -> str:
        if self.is_of_searches:
            return f"{counted(self.rows, 'search', 'searches')} of {counted(len(self.owners), 'owner')}"
        kinds = " and ".join(self.ordered_kinds)
        unit = "conversation" if self.kinds == {"reordered"} else "row"
        return f"{counted(self.rows, unit)} of {counted(len(self.owners), 'owner')} {kinds}"

    @property
    def ordered_kinds(self) -> list[Kind]:
        return [kind for kind in KINDS if kind in self.kinds]

    @property
    def advice(self) -> str:
        return CAUSES.get(self.cause, "")

    def to_json(self) -> dict[str, Any]:
        return {
            "cause": self.cause,
            "field": self.field_name,
            "title": self.title,
            "kinds": self.ordered_kinds,
            "rows": self.rows,
            "owners": len(self.owners),
            "advice": self.advice,
            "example": self.example.to_json(),
        }


class Summary:
    """One row's differences come together, so rows are counted without holding them."""

    def __init__(self, differences: Iterable[Difference]) -> None:
        groups: dict[tuple[str, str | None], CauseGroup] = {}
        self.by_kind: Counter[Kind] = Counter()
        self.by_field: Counter[str | None] = Counter()
        self.by_owner: dict[Scope | None, Counter[Kind | None]] = {}  # None counts rows of any kind
        self.searches_by_owner = Counter[
            Scope | None
        ]()  # those that got worse; `by_owner` has no kind for them
        self.failed_searches = self.lost_only_to_search = 0
        row, seen = None, set[object]()
        for difference in differences:
            if difference.row != row:
                row, seen = difference.row, set()
            key, kind = (difference.cause, difference.field), difference.kind
            if key not in groups:
                groups[key] = CauseGroup(*key, difference)
            groups[key].add(difference, is_new_row=key not in seen)
            of_owner = self.by_owner.get(difference.home) or self.by_owner.setdefault(
                difference.home, Counter()
            )
            of_owner[None] += not seen
            if difference.cause in OF_A_SEARCH:
                self.failed_searches += 1
                self.searches_by_owner[difference.home] += 1
                self.lost_only_to_search += kind not in seen
            else:
                of_owner[kind] += kind not in seen
            self.by_kind[kind] += kind not in seen
            self.by_field[difference.field] += (difference.field,) not in seen
            seen |= {key, kind, (difference.field,)}
        # Leaks first, then losses; and of those, what touches the most rows. A search that misses
        # comes last, as it often follows from another cause.
        self.groups = sorted(
            groups.values(),
            key=lambda group: (group.is_of_searches, KINDS.index(group.ordered_kinds[0]), -group.rows),
        )

    @property
    def rows_by_kind(self) -> Counter[Kind]:
        """Without the rows that are still there, although a search for them got worse."""
        return self.by_kind - Counter[Kind]({"lost": self.lost_only_to_search})
