"""Metadata that can be filtered by, and conditions on it."""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

from memconform_suite.contract import Operator
from memconform_suite.generators.swarm.alphabets import NAMES
from memconform_suite.store_model.conditions import LIST_KEY, Condition, all_of, any_of, condition

EQUALITIES: tuple[Operator, ...] = ("eq", "ne", "in", "not_in")
ORDERS: tuple[Operator, ...] = ("gt", "gte", "lt", "lte")

# Each group has neighbours that compare wrongly as text, as 32-bit or 64-bit floats, or when 0 is falsy.
NUMBER_GROUPS: tuple[tuple[float, ...], ...] = (
    (2, 9, 10, 100),
    (-10, -2, 0, 1),
    (0.1, 1.25, 1.5, 2),
    (1_700_000_000, 1_700_000_001, 2**31, 2**32 + 1),
    (2**53, 2**53 + 1, 2**63 - 2, 2**63 - 1),
)


@dataclass(frozen=True)
class Labels:
    """The few values of one history, so that conditions often hold and often do not."""

    chance: Random
    topics: list[str]
    numbers: tuple[float, ...]

    @classmethod
    def drawn(cls, chance: Random, *, are_plain: bool) -> Self:
        if are_plain:
            return cls(chance, ["tea", "coffee", "milk"], (1, 2, 3, 5))
        name = chance.choice(NAMES)(chance)
        return cls(chance, [name(number) for number in range(3)], chance.choice(NUMBER_GROUPS))

    def metadata(self) -> dict[str, Any]:
        values = {key: self.chance.choice(self._values(key)) for key in ("topic", "stars", "done")}
        values[LIST_KEY] = self.chance.sample(self.topics, self.chance.randint(0, 2))
        return {key: value for key, value in values.items() if self.chance.random() < 0.8}

    def condition(self, depth: int = 2) -> Condition:
        chance = self.chance
        if depth and chance.random() < depth / 7:
            parts = [self.condition(depth - 1) for _ in range(chance.randint(2, 3))]
            return chance.choice((all_of, any_of))(*parts)
        key = chance.choice(("topic", "topic", "stars", "stars", "done", LIST_KEY))
        if key == LIST_KEY:
            return condition(key, "contains", chance.choice(self.topics))
        op: Operator = chance.choice(("eq", *EQUALITIES, *(ORDERS if key == "stars" else ())))
        value = chance.choice(self._values(key))
        # Some engines take lists of one type only, and tell whole numbers from others.
        alike = [each for each in self._values(key) if type(each) is type(value)]
        return condition(key, op, chance.sample(alike, min(2, len(alike))) if op.endswith("in") else value)

    def _values(self, key: str) -> list[Any]:
        values: dict[str, list[Any]] = {"topic": self.topics, "stars": [*self.numbers], "done": [True, False]}
        return values[key]
