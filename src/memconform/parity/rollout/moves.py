"""Where the user says that each owner goes. The rows before are judged as if they were there already."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from memconform.parity.rollout.owner_table import Ids, OwnerTable
from memconform.stores.source import Scope

_UNKNOWN = "?"  # the id of a new level, for an owner whom the table lacks


@dataclass(frozen=True)
class OwnerMoves:
    renamed: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by kind, each old id's new one
    table: OwnerTable | None = None

    def __bool__(self) -> bool:
        return bool(self.renamed or self.table)

    def forward(self, scope: Scope) -> Scope:
        scope = _renamed(scope, self.renamed)
        return _replaced(scope, *self.table.kinds, self.table.with_upper_levels) if self.table else scope

    def backward(self, scope: Scope) -> Scope:
        """Only to learn from: of two owners who became one, it gives either."""
        if self.table:
            olds, news = self.table.kinds
            scope = _replaced(scope, news, olds, self._origins)
        return _renamed(scope, self._undone)

    def listed_part(self, scope: Scope) -> Scope:
        """The levels by which the table knows this owner."""
        kinds = self.table.kinds[0] if self.table else ()
        return tuple(level for level in _renamed(scope, self.renamed) if level[0] in kinds)

    def lacks(self, scope: Scope) -> bool:
        part = self.listed_part(scope)
        return bool(
            part and self.table and _ids(part, self.table.kinds[0]) not in self.table.with_upper_levels
        )

    def lacking(self, scopes: Iterable[Scope]) -> list[Scope]:
        """List the owners for whom the table has no line, as the table would name them."""
        return sorted({self.listed_part(scope) for scope in scopes if self.lacks(scope)})

    def kinds_after(self, kinds: Iterable[str]) -> tuple[str, ...]:
        if not self.table:
            return tuple(kinds)
        olds, news = self.table.kinds
        return tuple(dict.fromkeys(each for kind in kinds for each in (news if kind in olds else [kind])))

    def merges(self, scopes: Iterable[Scope]) -> dict[Scope, list[Scope]]:
        """Each place that several of these owners go to, with those owners."""
        parts: set[Scope] = {(level,) for scope in scopes for level in scope if level[0] in self.renamed}
        found: dict[Scope, list[Scope]] = {}
        for part in sorted(parts):
            found.setdefault(_renamed(part, self.renamed), []).append(part)
        by_table: dict[Scope, list[Scope]] = {}
        if self.table:
            for part in sorted({self.listed_part(scope) for scope in scopes if not self.lacks(scope)}):
                by_table.setdefault(
                    _replaced(part, *self.table.kinds, self.table.with_upper_levels), []
                ).append(part)
        return {new: olds for each in (found, by_table) for new, olds in each.items() if len(olds) > 1}

    @cached_property
    def _origins(self) -> dict[Ids, Ids]:
        return {new: old for old, new in self.table.with_upper_levels.items()} if self.table else {}

    @cached_property
    def _undone(self) -> dict[str, dict[str, str]]:
        return {kind: {now: was for was, now in ids.items()} for kind, ids in self.renamed.items()}


def _renamed(scope: Scope, renamed: Mapping[str, Mapping[str, str]]) -> Scope:
    return tuple((kind, renamed.get(kind, {}).get(id, id)) for kind, id in scope) if renamed else scope


def _ids(scope: Scope, kinds: Iterable[str]) -> Ids:
    ids = dict(scope)
    return tuple(ids.get(kind, "") for kind in kinds)


def _replaced(scope: Scope, olds: tuple[str, ...], news: tuple[str, ...], places: Mapping[Ids, Ids]) -> Scope:
    """The levels that the table does not name, such as an agent, stay as they are."""
    key = _ids(scope, olds)
    if (ids := places.get(key)) is None:
        if not any(key):
            return scope
        ids = tuple(
            id or _UNKNOWN * (kind not in olds) for kind, id in zip(news, _ids(scope, news), strict=True)
        )
    first = next((at for at, level in enumerate(scope) if level[0] in olds), 0)
    placed = [(kind, id) for kind, id in zip(news, ids, strict=True) if id]
    above, below = (
        [x for x in part if x[0] not in (*olds, *news)] for part in (scope[:first], scope[first:])
    )
    return (*above, *placed, *below)
