"""A number for each scope of either side, so that SQL can compare owners."""

from collections.abc import Container
from typing import Final

from memconform.parity.mapping import AFTER, Mapping
from memconform.parity.values import Fields
from memconform.stores.source import Scope

NOWHERE: Final = -1  # the number of a scope that no query can name


class ScopeTable:
    """Give it all rows before, and then those after."""

    def __init__(self, mapping: Mapping) -> None:
        self._mapping = mapping
        self._scopes: list[Scope] = []
        self._numbers: dict[Scope | None, tuple[int, int]] = {None: (NOWHERE, NOWHERE)}
        self._owners: dict[frozenset[object], int] = {}
        self._kept_kinds: Container[str] | None = None

    def __getitem__(self, number: int) -> Scope:
        return self._scopes[number]

    @property
    def ids(self) -> set[str]:
        return {level[-1] for level in set().union(*self._scopes)}

    def turn_to_after(self) -> None:
        old_ids: dict[str, set[str]] = {}
        for level in set().union(*self._scopes):
            old_ids.setdefault(level[0], set()).add(level[-1])
        self._mapping.sides[AFTER].owners.known_ids = old_ids
        self._kept_kinds = None if self._mapping.before.visibility == "ancestors" else old_ids

    def numbers(self, side: int, fields: Fields) -> tuple[int, int]:
        """Of the row's scope; and of its owner, in which neither order nor a new kind of level counts."""
        scope = self._mapping.scope_of(side, fields)
        if (found := self._numbers.get(scope)) is None and scope is not None:
            kinds = self._kept_kinds
            owner = frozenset(scope if kinds is None else (level for level in scope if level[0] in kinds))
            found = self._numbers[scope] = (
                len(self._scopes),
                self._owners.setdefault(owner, len(self._owners)),
            )
            self._scopes.append(scope)
        return found or (NOWHERE, NOWHERE)
