"""Plain values in place of odd ones, so that a shrunk history keeps only those that its failure needs.

A history is given as JSON here. A value is replaced wherever it stands, so equal ones stay equal.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any

Json = Any

_USUAL: dict[str, Json] = {"metadata": {}, "ttl": None, "origin": "", "layer": "semantic", "salience": 0.5}
# The keys that hold one sort of value, what a plain one looks like, and how to make one.
_SORTS = (
    (("text", "cue"), re.compile(r"[a-z]+( [a-z]+){0,4}|plain note \d+"), "plain note {}"),
    (("record_id", "record_ids"), re.compile(r"[a-z]{1,9}\d{0,4}"), "r{}"),
    (("scope",), re.compile(r"[a-z]{1,9}\d{0,4}"), "name{}"),
)


def with_plainer_values(operations: Json) -> Iterator[Json]:
    """First with all values of a sort made plain, and then with one at a time."""
    records = [record for operation in operations for record in operation.get("records", ())]
    for field, usual in _USUAL.items():
        if any(record.get(field, usual) != usual for record in records):
            yield _changed(operations, (field,), partial(_instead, usual))
    for keys, plain, pattern in _SORTS:
        used = dict.fromkeys(_strings_at(operations, keys))
        unused = (value for value in map(pattern.format, count(1)) if value not in used)
        plainer = {value: next(unused) for value in used if not plain.fullmatch(value)}
        singles = [{value: plainer[value]} for value in plainer if len(plainer) > 1]
        for names in [plainer] * bool(plainer) + singles:
            yield _changed(operations, keys, partial(_renamed, names=names))
    for key in dict.fromkeys(key for record in records for key in record.get("metadata") or ()):
        yield _changed(operations, ("metadata",), partial(_without, key=key))


def _instead(usual: Json, _: Json) -> Json:
    return usual


def _without(metadata: Json, key: str) -> Json:
    return {name: value for name, value in (metadata or {}).items() if name != key}


def _changed(value: Json, keys: tuple[str, ...], change: Callable[[Json], Json]) -> Json:
    if isinstance(value, list | tuple):
        return [_changed(item, keys, change) for item in value]
    if not isinstance(value, dict):
        return value
    parts = {key: _changed(value[key], keys, change) for key in ("records", "searches") if key in value}
    return value | parts | {key: change(value[key]) for key in keys if key in value}


def _strings_at(operations: Json, keys: tuple[str, ...]) -> list[str]:
    found: list[Json] = []
    _changed(operations, keys, found.append)
    return list(_strings(found))


def _strings(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    else:
        for item in value:
            yield from _strings(item)


def _renamed(value: Json, names: dict[str, str]) -> Json:
    return names.get(value, value) if isinstance(value, str) else [_renamed(item, names) for item in value]
