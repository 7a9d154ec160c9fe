"""Scopes, and the one rule of visibility."""

from collections.abc import Iterable, Sequence
from typing import Self, TypeGuard

from memconform.base.errors import MemoryContractError

__all__ = ["MemoryScope"]

# Joins the parts of a legacy path, so no part may hold it.
SEPARATOR = "\x1f"


def is_scope_part(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and bool(value.strip()) and SEPARATOR not in value


class MemoryScope(tuple[tuple[str, str], ...]):
    """A root-first path of (kind, id) levels.

    `MemoryScope(tenant="acme", user="ann")` equals `MemoryScope([("tenant", "acme"), ("user", "ann")])`.
    Parts are compared exactly: trimming or folding them would merge tenants.
    """

    __slots__ = ()

    def __new__(cls, levels: Iterable[Sequence[str]] = (), /, **named_levels: str) -> Self:
        checked = [_checked_level(level) for level in (*levels, *named_levels.items())]
        if not checked:
            raise MemoryContractError("a scope needs at least one level")
        return super().__new__(cls, checked)

    @property
    def tenant(self) -> str:
        """The id of the root level, whatever its kind."""
        return self[0][1]

    def child(self, kind: str, id: str) -> "MemoryScope":
        return MemoryScope((*self, (kind, id)))

    def sees(self, stored_at: "MemoryScope") -> bool:
        """Whether a query from this scope may be served a record stored at the other."""
        return self[: len(stored_at)] == stored_at

    def prefixes(self) -> tuple["MemoryScope", ...]:
        """Every scope that this one sees, root first."""
        # The levels have been checked; checking them for each prefix would be quadratic.
        return tuple(tuple.__new__(MemoryScope, self[:depth]) for depth in range(1, len(self) + 1))

    def __repr__(self) -> str:
        return f"MemoryScope({list(self)!r})"


def _checked_level(level: object) -> tuple[str, str]:
    if not isinstance(level, (list, tuple)) or len(level) != 2:
        raise MemoryContractError("a scope level must be a (kind, id) pair")
    kind, id = level
    if not (is_scope_part(kind) and is_scope_part(id)):
        raise MemoryContractError("a scope's kinds and ids must be non-blank strings without U+001F")
    return kind, id
