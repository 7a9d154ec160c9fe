"""A number for each scope of either side, so that SQL can compare owners."""

from collections.abc import Container
from typing import Final

from memconform.parity.levels import Columns
from memconform.parity.mapping import AFTER, BEFORE, Mapping
from memconform.stores.source import Level, Scope

NOWHERE: Final = -1  # the number of a scope that no query can name


class ScopeTable:
    """Give it all rows before, and then those after."""

    def __init__(self, mapping: Mapping) -> None:
        self._mapping = mapping
        self._scopes: list[Scope] = []
        self._numbers: dict[Scope | None, tuple[int, int]] = {}
        self._owners: dict[frozenset[object], int] = {}
        self._levels: set[Level] = set()
        self.before_moving: set[Scope] = set()  # the owners before, if the user says that they move
        self.unplaced: set[Scope] = set()  # those of them whom the user's table lacks, as they are numbered
        self._kept_kinds: Container[str] | None = None

    def __getitem__(self, number: int) -> Scope:
        return self._scopes[number]

    @property
    def ids(self) -> set[str]:
        return {level[-1] for level in self._levels}

    def turn_to_after(self) -> None:
        old_ids: dict[str, set[str]] = {}
        for level in self._levels:
            old_ids.setdefault(level[0], set()).add(level[-1])
        self._mapping.sides[AFTER].owners.known_ids = old_ids
        self._kept_kinds = None if self._mapping.before.visibility == "ancestors" else old_ids

    def numbers(self, side: int, columns: Columns, rows: int) -> list[tuple[int, int]]:
        """For each row: of its scope; and of its owner, in which neither order nor a new kind counts."""
        scopes, moves = self._mapping.sides[side].owners.scopes_of(columns, rows), self._mapping.moves
        if side == BEFORE and moves:
            self.before_moving.update(filter(None, scopes))
            self.unplaced.update(moves.forward(scope) for scope in scopes if scope and moves.lacks(scope))
            scopes = [None if scope is None else moves.forward(scope) for scope in scopes]
        numbers, owners, kinds, found = self._numbers, self._owners, self._kept_kinds, []
        first = len(self._scopes)
        for scope in scopes:
            if (known := numbers.get(scope)) is None and scope is not None:
                owner = frozenset(scope if kinds is None else (level for level in scope if level[0] in kinds))
                known = numbers[scope] = len(self._scopes), owners.setdefault(owner, len(owners))
                self._scopes.append(scope)
            found.append(known or (NOWHERE, NOWHERE))
        self._levels.update(*self._scopes[first:])
        return found
