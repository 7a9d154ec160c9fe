"""Conditions on a record's metadata, as the contract spells them."""

import operator
from collections.abc import Callable, Mapping
from typing import Any, Final

from memconform.base.errors import MemoryContractError

Condition = Mapping[str, Any]
Predicate = Callable[[Mapping[str, Any]], bool]

_COMPARISONS: Final = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
OPERATORS: Final = ("eq", "ne", "in", "not_in", *_COMPARISONS, "contains", "and", "or")


def predicate(condition: Condition) -> Predicate:
    """Raises `MemoryContractError` for a malformed condition, whether or not a record would reach it."""
    match condition:
        case {"op": "and" | "or" as op, "of": [*parts]} if parts and len(condition) == 2:
            combine, tests = all if op == "and" else any, list(map(predicate, parts))
            return lambda metadata: combine(test(metadata) for test in tests)
        case {"op": str(op), "key": str(key), "value": value} if len(condition) == 3 and op in OPERATORS:
            test = _value_test(op, value)
            return lambda metadata: test(metadata.get(key))
    raise MemoryContractError(
        'a condition looks like {"op": "eq", "key": "topic", "value": "tea"} or {"op": "and", "of": [...]}, '
        f"and its op is one of {', '.join(OPERATORS)}"
    )


def _value_test(op: str, value: Any) -> Callable[[Any], bool]:
    match op, value:
        case ("eq" | "ne", str() | int() | float()):
            return lambda held: _equal(held, value) == (op == "eq")
        case ("in" | "not_in", [*choices]) if all(isinstance(each, str | int | float) for each in choices):
            return lambda held: any(_equal(held, each) for each in choices) == (op == "in")
        case ("contains", str() | int() | float()):
            return lambda held: isinstance(held, list) and any(_equal(each, value) for each in held)
        case _ if op in _COMPARISONS and _is_number(value):
            return lambda held: _is_number(held) and _COMPARISONS[op](held, value)
    raise MemoryContractError(
        f"the operator {op} cannot take this {type(value).__name__}: gt, gte, lt and lte take a number, "
        "eq, ne and contains take a string, a number or a boolean, and in and not_in take a list of those"
    )


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _equal(one: object, other: object) -> bool:
    return one == other and _is_number(one) == _is_number(other)  # Python takes True for 1
