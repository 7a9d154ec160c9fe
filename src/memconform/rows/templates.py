"""Decoding lines of JSON whose fields are known. It is nearly twice as fast, since no name is read twice."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, combinations
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET

from memconform.stores.declaration import Fields

_MOST_NAMES, _MOST_OPTIONAL, _MOST_DEPTH = 50, 8, 4


class Values(NamedTuple):
    """One field of some rows."""

    path: str
    rows: int  # that have it
    values: list[Any]  # None where a row does not


class Member(NamedTuple):
    name: str
    is_optional: bool
    members: "Template | None"  # if it is always an object


Template = tuple[Member, ...]


def template_of(rows: Sequence[Fields], depth: int = 0, *, is_optional: bool = False) -> Template | None:
    counts = Counter(chain.from_iterable(rows))
    if len(counts) > _MOST_NAMES or depth > _MOST_DEPTH:
        return None
    members = []
    for name, count in counts.items():
        values, may_lack = [row[name] for row in rows if name in row], is_optional or count < len(rows)
        are_objects = all(type(value) is dict for value in values)
        inner = template_of(values, depth + 1, is_optional=may_lack) if are_objects else None
        members.append(Member(name, may_lack, inner))
    return tuple(members)


def shapes_in(template: Template) -> list[tuple[str, ...]] | None:
    """Each set of names that a row may have, unless there are very many."""
    always = [member.name for member in template if not member.is_optional]
    optional = [member.name for member in template if member.is_optional]
    if len(optional) > _MOST_OPTIONAL:
        return None
    return [(*always, *some) for size in range(len(optional) + 1) for some in combinations(optional, size)]


def decoded(template: Template, lines: Sequence[bytes]) -> list[Values] | None:
    """None if a line does not fit the template."""
    try:
        rows = list(map(_decoder(template).decode, lines))
    except (ValueError, RecursionError):
        return None
    return list(_fields(template, rows, ""))


def _fields(template: Template, rows: list[Any], prefix: str) -> Iterator[Values]:
    for place, member in enumerate(template):
        values, path = list(map(attrgetter(f"field{place}"), rows)), prefix + member.name
        if member.members is not None:
            yield from _fields(member.members, values, f"{path}.")
        elif not member.is_optional:
            yield Values(path, len(rows), values)
        elif count := len(rows) - values.count(UNSET):
            yield Values(path, count, [None if value is UNSET else value for value in values])


@lru_cache(maxsize=4)
def _decoder(template: Template) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(_struct(template))


def _struct(template: Template) -> type[msgspec.Struct]:
    fields: list[Any] = []
    for place, member in enumerate(template):
        inner = None if member.members is None else _struct(member.members)
        default: dict[str, Any] = {"default_factory": inner} if inner else {"default": UNSET}
        field = msgspec.field(name=member.name, **default if member.is_optional else {})
        fields.append((f"field{place}", inner or Any, field))
    return msgspec.defstruct("Row", fields, kw_only=True, forbid_unknown_fields=True, gc=False)
