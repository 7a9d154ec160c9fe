"""Conditions on metadata, and whether a record meets one."""

import operator
from collections.abc import Iterator
from typing import Any

from memconform_suite.contract import Operator

Condition = dict[str, Any]

# The only key that holds a list, and the others that filters are asked about.
LIST_KEY = "tags"
SCALAR_KEYS = ("topic", "stars", "done")

_ORDERS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


def condition(key: str, op: Operator, value: Any) -> Condition:
    return {"op": op, "key": key, "value": value}


def all_of(*conditions: Condition) -> Condition:
    return {"op": "and", "of": list(conditions)}


def any_of(*conditions: Condition) -> Condition:
    return {"op": "or", "of": list(conditions)}


def parts_of(where: Condition) -> Iterator[Condition]:
    """The condition, and each one inside it."""
    yield where
    for inner in where.get("of", ()):
        yield from parts_of(inner)


def simpler_conditions(where: Condition | None) -> Iterator[Condition]:
    inner = where.get("of", []) if where else []
    yield from inner
    if where and len(inner) > 2:
        yield from (where | {"of": inner[:at] + inner[at + 1 :]} for at in range(len(inner)))


def meets(metadata: dict[str, Any], where: Condition) -> bool | None:
    """None where the contract leaves it open."""
    op = where["op"]
    if op in ("and", "or"):
        results, decisive = {meets(metadata, inner) for inner in where["of"]}, op == "or"
        return decisive if decisive in results else None if None in results else not decisive
    held: Any = metadata.get(where["key"])
    value = where["value"]
    if op == "contains":
        return isinstance(held, list) and value in held
    if op in _ORDERS:
        return _type(held) == "number" and bool(_ORDERS[op](held, value))
    values = value if op in ("in", "not_in") else [value]
    comparable = [each for each in values if _type(each) == _type(held)]
    if op in ("eq", "in"):
        return held in comparable
    if held in comparable:
        return False
    return True if held is not None and len(comparable) == len(values) else None


def _type(value: Any) -> str:
    return "number" if type(value) in (int, float) else type(value).__name__
