"""A number for each scope of either side, so that SQL can compare owners."""

from collections.abc import Container
from typing import Final

from memconform.parity.levels import Columns
from memconform.parity.mapping import AFTER, BEFORE, Mapping
from memconform.parity.scopes import renamed_scope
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
        self._before_renaming: set[Level] = set()
        self._kept_kinds: Container[str] | None = None

    def __getitem__(self, number: int) -> Scope:
        return self._scopes[number]

    @property
    def ids(self) -> set[str]:
        return {level[-1] for level in self._levels}

    def merges(self) -> dict[Level, list[str]]:
        """Each new id that the user's renames give to several owners who have rows, with their old ids."""
        olds: dict[Level, list[str]] = {}
        for level in sorted(self._before_renaming):
            olds.setdefault(renamed_scope((level,), self._mapping.pins.owners)[0], []).append(level[-1])
        return {new: ids for new, ids in olds.items() if len(ids) > 1}

    def turn_to_after(self) -> None:
        old_ids: dict[str, set[str]] = {}
        for level in self._levels:
            old_ids.setdefault(level[0], set()).add(level[-1])
        self._mapping.sides[AFTER].owners.known_ids = old_ids
        self._kept_kinds = None if self._mapping.before.visibility == "ancestors" else old_ids

    def numbers(self, side: int, columns: Columns, rows: int) -> list[tuple[int, int]]:
        """For each row: of its scope; and of its owner, in which neither order nor a new kind counts."""
        scopes, renamed = self._mapping.sides[side].owners.scopes_of(columns, rows), self._mapping.pins.owners
        if side == BEFORE and renamed:
            self._before_renaming.update(*filter(None, scopes))
            scopes = [scope and renamed_scope(scope, renamed) for scope in scopes]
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
