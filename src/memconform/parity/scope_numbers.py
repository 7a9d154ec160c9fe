"""A number for each scope of either side. It is worked out once, and then known by a hash."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from memconform.parity.hashes import Hashes, hashed, weight
from memconform.parity.mapping import Mapping
from memconform.parity.scopes import renamed_scope
from memconform.parity.side import Block
from memconform.stores.source import Scope

NOWHERE: Final = -1  # the number of a scope that no query can name
_UNKNOWN = -2


class ScopeNumbers:
    """Give it all blocks before, then turn, then all blocks after."""

    def __init__(self, mapping: Mapping) -> None:
        self._mapping, self._is_after = mapping, False
        self.scopes: list[Scope] = []
        self._numbers: dict[Scope | None, int] = {None: NOWHERE}
        self._owners = np.zeros(0, np.uint64)  # by the scope's number
        self._old_ids: dict[str, set[str]] = {}  # by kind
        self._by_spelling: dict[int, int] = {}  # the scope's number, by a hash of the fields that name it

    def turn_to_after(self) -> None:
        for level in set().union(*self.scopes):
            if len(level) == 2:
                self._old_ids.setdefault(level[0], set()).add(level[1])
        old, new = self._mapping.before.owners, self._mapping.after.owners
        self._is_after = True
        new.known_ids = self._old_ids
        if self._mapping.pins.owners or not old.reads_like(new):
            self._by_spelling = {}

    def of(self, block: Block) -> NDArray[np.int32]:
        owners = (self._mapping.after if self._is_after else self._mapping.before).owners
        columns = {name: found.spellings for name in owners.names if (found := block.column(name))}
        if len(columns) < len(owners.names):
            return np.array(self._numbered(map(owners.scope_of, block.fields)), np.int32)
        spelled = np.zeros(len(block.numbers), np.uint64)
        for place, spellings in enumerate(columns.values()):
            spelled += spellings * np.uint64(weight(place))
        known = map(self._by_spelling.get, spelled.tolist(), repeat(_UNKNOWN))
        numbers = np.fromiter(known, np.int32, len(spelled))
        if len(new := np.flatnonzero(numbers == _UNKNOWN)):
            values = {name: block.some_values(name, new.tolist()) for name in columns}
            numbers[new] = found_numbers = self._numbered(owners.scopes_of(values, len(new)))
            self._by_spelling.update(zip(spelled[new].tolist(), found_numbers, strict=True))
        return numbers

    def _numbered(self, scopes: Iterable[Scope | None]) -> list[int]:
        if not self._is_after and (renamed := self._mapping.pins.owners):
            scopes = (scope and renamed_scope(scope, renamed) for scope in scopes)
        numbers, owners = [], []
        ignores_new_kinds = self._is_after and self._mapping.before.visibility != "ancestors"
        for scope in scopes:
            numbers.append(number := self._numbers.setdefault(scope, len(self.scopes)))
            if number == len(self.scopes):
                levels: Sequence[Any] = scope or ()
                self.scopes.append(scope or ())
                if ignores_new_kinds:
                    levels = [level for level in levels if level[0] in self._old_ids]
                owners.append(hashed(tuple(sorted(levels))))
        if len(self.scopes) > len(self._owners):
            self._owners = np.resize(self._owners, 2 * len(self.scopes))
        self._owners[len(self.scopes) - len(owners) : len(self.scopes)] = np.array(owners, np.uint64)
        return numbers

    def owners_of(self, scopes: NDArray[np.int32]) -> Hashes:
        """A hash that ignores the order of a scope's levels, and those of a new kind."""
        owners = np.zeros(len(scopes), np.uint64)
        owners[scopes != NOWHERE] = self._owners[scopes[scopes != NOWHERE]]
        return owners
