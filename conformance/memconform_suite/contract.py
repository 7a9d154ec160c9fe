"""The levels and families of the adapter contract."""

from dataclasses import dataclass
from typing import Final, Literal

Level = Literal["core", "strict"]
CORE: Final = "core"
STRICT: Final = "strict"

Visibility = Literal["ancestors", "descendants", "tags", "exact"]
# Of a filter on metadata.
Operator = Literal["eq", "ne", "in", "not_in", "gt", "gte", "lt", "lte", "contains", "and", "or"]

# Raised by one in each release that adds a rule; such a rule names it as `since`.
RULESET: Final = 3


@dataclass(frozen=True)
class Family:
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()


FAMILIES: Final = {
    "admission": Family(("admit",), ("to_legacy",)),
    "bridge": Family(("recall_legacy",)),
    "audit": Family(("audit_source", "run", "certify", "report")),
    "store": Family(
        ("write", "recall"),
        ("flush", "discard", "delete", "records", "forget", "recall_where", "recall_page", "sweep_expired"),
    ),
    "conversation": Family(("append_messages", "read_messages"), ("pop_message", "clear_messages")),
    "capability": Family(("contribute", "run_turn"), ("parts_called",)),
}

METHODS: Final = tuple(name for family in FAMILIES.values() for name in family.required + family.optional)


def applies_at(level: Level, checked: Level) -> bool:
    """Whether something of `level` is part of a check at the level `checked`."""
    return level == CORE or checked == STRICT
