"""Cases as plain JSON, so that a counterexample outlives the Hypothesis release that found it."""

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, dataclass_transform

import msgspec

# JSON has no NaN or infinity, so each is written as {"$float": "nan"} and the like.
_NON_FINITE = "$float"

Item = TypeVar("Item")


@dataclass_transform(frozen_default=True)  # tells type checkers that subclasses inherit `frozen`
class Case(msgspec.Struct, frozen=True, omit_defaults=True):
    """Base of every case, and of its parts. Saved cases must load later, so new fields need defaults."""

    def smaller(self) -> Iterator[Any]:
        """Valid cases like this one, with a part left out. Hypothesis can shrink only what it drew."""
        return iter(())

    @property
    def is_contrived(self) -> bool:
        """Whether it has settings that nobody uses. A failure then shows a larger case without them."""
        return False


def without_some(items: tuple[Item, ...]) -> Iterator[tuple[Item, ...]]:
    """The items without a stretch of them, for `smaller`: long stretches first, single items last."""
    for stretch in stretches(len(items)):
        yield items[: stretch.start] + items[stretch.stop :]


def stretches(count: int) -> Iterator[range]:
    for power in reversed(range(count.bit_length())):
        length = 1 << power
        yield from (range(start, min(start + length, count)) for start in range(0, count, length))


def parts_of(value: Any) -> Iterator[Case]:
    """Every `Case` in the value, at any depth."""
    if isinstance(value, Case):
        yield value
        value = msgspec.structs.astuple(value)
    if isinstance(value, list | tuple):
        for item in value:
            yield from parts_of(item)


def with_parts_changed(value: Any, change: Callable[[Case], Case]) -> Any:
    if isinstance(value, Case):
        return change(type(value)(*with_parts_changed(msgspec.structs.astuple(value), change)))
    if isinstance(value, list | tuple):
        return type(value)(with_parts_changed(item, change) for item in value)
    return value


def case_to_json(case: Any) -> Any:
    return _encode(msgspec.to_builtins(case))


def case_from_json(value: Any, case_type: Any) -> Any:
    """Raises `msgspec.ValidationError` if the value is no case of that type."""
    return msgspec.convert(_decode(value), case_type)


def _encode(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _encode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encode(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {_NON_FINITE: str(value)}
    return value


def _decode(value: Any) -> Any:
    if isinstance(value, dict):
        if len(value) == 1 and value.get(_NON_FINITE) in ("nan", "inf", "-inf"):
            return float(value[_NON_FINITE])
        return {key: _decode(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_decode(item) for item in value]
    return value
