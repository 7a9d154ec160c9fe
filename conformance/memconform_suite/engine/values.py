"""Writing values for people: short, in ASCII so that lookalikes differ, and with the difference in view."""

import json
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from io import BytesIO
from typing import Any

import msgspec

from memconform_suite.expect import Described
from memconform_suite.transport.local import NotJson

_WIDTH = 92
_EASY_TO_SPOT = 8
_ROOM = 1500  # characters for one value

# The keys and indexes that lead to a place in a value. In a string, the last is a character's index.
Place = tuple[Any, ...]


@dataclass(frozen=True)
class _Detail:
    characters: int
    items: int
    keys: int
    depth: int


_DETAILS = (_Detail(64, 12, 16, 9), _Detail(48, 4, 12, 7), _Detail(32, 2, 10, 5), _Detail(24, 2, 4, 3))


@dataclass(frozen=True)
class _Group:
    opening: str
    items: list["_Group | str"]
    closing: str
    separator: str = ","


def show(value: Any, focus: Place | None = None) -> str:
    """The value at the finest detail that fits. What lies at `focus` is never left out."""
    return _fitted(value, focus, None)


def show_call(method: str, arguments: tuple[Any, ...]) -> str:
    return _fitted(list(arguments), None, method)


def first_difference(expected: Any, actual: Any) -> Place | None:
    """Where two values part; None if they are equal."""
    if expected is actual or expected == actual:
        return None
    expected, actual = _ordinary(expected), _ordinary(actual)
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key in {**expected, **actual}:
            if key not in expected or key not in actual:
                return (key,)
            if (inner := first_difference(expected[key], actual[key])) is not None:
                return (key, *inner)
    elif type(expected) is type(actual) and isinstance(expected, list | str | bytes):
        pairs = enumerate(zip(expected, actual, strict=False))
        shorter = min(len(expected), len(actual))
        index = next((index for index, (one, other) in pairs if one is not other and one != other), shorter)
        if isinstance(expected, list) and index < shorter:
            return (index, *(first_difference(expected[index], actual[index]) or ()))
        return (index,)
    return ()


def show_place(place: Place, value: Any) -> str:
    """The way to a place in the value. A character's index is given only where it is hard to spot."""
    path = ""
    for step in place:
        if isinstance(value, str | bytes):
            unit = "character" if isinstance(value, str) else "byte"
            return f"{path}, {unit} {step:,}".removeprefix(", ") if step > _EASY_TO_SPOT else path
        path += f"[{show(step)}]"
        with suppress(LookupError):  # the last step may be to something that only the other value has
            value = _ordinary(value)[step]
    return path


def _fitted(value: Any, focus: Place | None, method: str | None) -> str:
    for detail in _DETAILS:
        node = _node(value, focus, detail, detail.depth)
        if method and isinstance(node, _Group):
            node = _Group(f"{method}(", node.items, ")")
        if len(_flat(node)) <= _ROOM:
            break
    return _laid_out(node, 0)


def _ordinary(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    if is_dataclass(value) and not isinstance(value, type | NotJson):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    return list(value) if isinstance(value, tuple) else value


def _node(value: Any, focus: Place | None, detail: _Detail, depth: int) -> _Group | str:
    value = _ordinary(value)
    if isinstance(value, Described):
        return value if len(value) <= _ROOM else f"{value[:_ROOM]}..."
    if isinstance(value, bytes) and not focus and b"\n" in value[:-1]:
        return _transcript(value, detail)
    if isinstance(value, str | bytes):
        return _text(value, focus[0] if focus and isinstance(focus[0], int) else 0, detail.characters)
    if not isinstance(value, list | dict):
        return _scalar(value)
    opening, closing = "[]" if isinstance(value, list) else "{}"
    if value and depth <= 0 and not focus:
        return f"{opening}...{closing}"
    keys = list(value) if isinstance(value, dict) else range(len(value))
    at = keys.index(focus[0]) if focus and focus[0] in keys else len(keys) - 1 if focus else 0
    most = detail.keys if isinstance(value, dict) else detail.items
    most = max(most, 2) if depth < detail.depth else max(most, 4)
    start = max(0, min(at - (most - 1) // 2, len(keys) - most))
    items: list[_Group | str] = [f"<{start:,} more>"] if start else []
    for key in keys[start : start + most]:
        inner_focus = focus[1:] if focus and key == focus[0] else None
        item = _node(value[key], inner_focus, detail, depth - 1 if inner_focus is None else detail.depth - 1)
        items.append(_labelled(_node(key, None, detail, 1), item) if isinstance(value, dict) else item)
    if (after := len(keys) - start - most) > 0:
        items.append(f"<{after:,} more>")
    return _Group(opening, items, closing)


def _labelled(key: _Group | str, item: _Group | str) -> _Group | str:
    if isinstance(item, str):
        return f"{_flat(key)}: {item}"
    return replace(item, opening=f"{_flat(key)}: {item.opening}")


def _transcript(raw: bytes, detail: _Detail) -> _Group:
    """One literal for each line; as in Python, literals side by side are one value."""
    lines = BytesIO(raw).readlines()
    kept = max(detail.items // 2, 1)
    hidden = len(lines) - 2 * kept
    shown = lines[:kept] + lines[-kept:] if hidden > 0 else lines
    items: list[_Group | str] = [_text(line, 0, detail.characters) for line in shown]
    if hidden > 0:
        items.insert(kept, f"<{hidden:,} more lines>")
    return _Group("(", items, ")", separator="")


def _text(value: str | bytes, at: int, most: int) -> str:
    """What lies around `at`, and the end, where long ids tend to differ."""
    most *= 3 if isinstance(value, bytes) else 1  # a transcript's line says little in its first bytes
    tail = most // 4
    if len(value) <= most + tail:
        return _quoted(value)
    start = 0 if at < most else at - most // 2
    parts = (
        [value[start : start + most], value[-tail:]] if start + most + tail < len(value) else [value[start:]]
    )
    unit = "characters" if isinstance(value, str) else "bytes"
    return f"{'...' * bool(start)}{'...'.join(map(_quoted, parts))} <{len(value):,} {unit}>"


def _quoted(text: str | bytes) -> str:
    return json.dumps(text) if isinstance(text, str) else repr(text)


def _scalar(value: Any) -> str:
    if isinstance(value, NotJson):
        return f"<{value.type_name}, which is not JSON>"
    if isinstance(value, int) and value.bit_length() > 256:
        return f"<{'a negative' if value < 0 else 'an'} integer of {value.bit_length():,} bits>"
    return json.dumps(value) if value is None or isinstance(value, int | float) else ascii(value)[:_WIDTH]


def _flat(node: _Group | str) -> str:
    if isinstance(node, str):
        return node
    return node.opening + f"{node.separator} ".join(map(_flat, node.items)) + node.closing


def _laid_out(node: _Group | str, indent: int) -> str:
    flat = _flat(node)
    if isinstance(node, str) or indent + len(flat) <= _WIDTH:
        return flat
    if len(node.items) == 1 and isinstance(node.items[0], _Group):
        return node.opening + _laid_out(node.items[0], indent) + node.closing
    lines: list[str] = []
    for item in (_laid_out(item, indent + 2) for item in node.items):
        fits = lines and "\n" not in lines[-1] + item and len(lines[-1]) + len(item) + 2 <= _WIDTH
        if fits and node.separator:
            lines[-1] += f", {item}"
        else:
            lines.append(" " * (indent + 2) + item)
    return f"{node.opening}\n" + f"{node.separator}\n".join(lines) + f"\n{' ' * indent}{node.closing}"
