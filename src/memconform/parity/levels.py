"""Reading a row's owner from its fields, as a list of levels says.

| level | means |
| `user_id=user` | this field holds the id of a level of this kind |
| `user` | the next part of the namespace does |
| `'memories'` | the next part is always this word |
| `agent|run|'none'` | the next part is any of these |
| `-` | the next part is no level |
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any

from memconform.parity.values import Fields, id_of
from memconform.stores.source import Layout, Level, Query, Scope

Columns = Mapping[str, Sequence[Any]]  # the values of some rows, by field

SINGLE_USER = "none"
LEFT_OUT = "-"
STRAY = "part"  # with its position, the kind of a part that is not the word which the levels have there

_DEEPEST = 100
_ALTERNATIVE = re.compile(r"'((?:[^']|'')*)'|([^|]+)")


@dataclass(frozen=True)
class NamespacePart:
    """One place in a namespace. With neither kinds nor words, it is left out."""

    kinds: tuple[str, ...] = ()
    words: tuple[str, ...] = ()

    @classmethod
    def parsed(cls, level: str) -> "NamespacePart":
        found = list(_ALTERNATIVE.finditer(level))
        kinds = tuple(match[2] for match in found if match[2] not in (None, LEFT_OUT))
        return cls(kinds, tuple(match[1].replace("''", "'") for match in found if match[1] is not None))

    def __str__(self) -> str:
        return (
            "|".join([*self.kinds, *("'" + word.replace("'", "''") + "'" for word in self.words)]) or LEFT_OUT
        )


def default_kind(position: int) -> str:
    return f"level{position + 1}" if position else "tenant"


def part_name(namespace: str, position: int) -> str:
    return f"{namespace}[{position}]"


def with_namespace_parts(fields: Fields, layout: Layout) -> Fields:
    """The fields, with each part of the namespace as one more."""
    if layout.namespace is None or not isinstance(parts := fields.get(layout.namespace), list):
        return fields
    return fields | {part_name(layout.namespace, at): id_of(part) for at, part in enumerate(parts)}


class Owners:
    """The levels of one side."""

    def __init__(self, layout: Layout, levels: Sequence[str]) -> None:
        self.layout, self.levels = layout, tuple(levels)
        listed = [] if self.levels == (SINGLE_USER,) else self.levels
        named = [level for level in listed if "=" in level and not level.startswith("'")]
        self.fields = {field: kind for field, _, kind in (level.partition("=") for level in named)}
        self.parts = [NamespacePart.parsed(level) for level in listed if level not in named]
        # For a part that may be of several kinds: the ids that the other side has of each.
        self.known_ids: Mapping[str, Collection[str]] = {}
        self._has_fixed_places = all(len(part.kinds) + len(part.words) <= 1 for part in self.parts)

    @property
    def kinds(self) -> tuple[str, ...]:
        """In the order that a query must have them. Empty where each row names its own."""
        of_parts = dict.fromkeys(kind for part in reversed(self.parts) for kind in reversed(part.kinds))
        return (*reversed(of_parts), *self.fields.values())

    @property
    def names(self) -> tuple[str, ...]:
        """The names of all the fields that a scope is read from."""
        if self.layout.scope:
            return (self.layout.scope,)
        return tuple(dict.fromkeys(filter(None, (self.layout.namespace, *self.fields))))

    @property
    def filters(self) -> frozenset[str]:
        """The kinds that a query may leave out, although the store's model is not `tags`."""
        return frozenset(self.fields.values() if self.layout.namespace else ())

    def scope_of(self, fields: Fields) -> Scope | None:
        return self.scopes_of({name: [fields.get(name)] for name in self.names}, 1)[0]

    def scopes_of(self, columns: Columns, rows: int) -> list[Scope | None]:
        """`columns` has the values of each of its `names`. A scope is None if no query could name it."""
        if self.layout.scope:
            return [
                None if scope is None else tuple(map(tuple, scope)) for scope in columns[self.layout.scope]
            ]
        levels = [
            [id and (kind, id) for id in map(id_of, columns[name])] for name, kind in self.fields.items()
        ]
        named: Iterable[Any] = map(filter, repeat(None), zip(*levels, strict=True)) if levels else [()] * rows
        if self.layout.namespace:
            named = map(chain, map(self._levels_of, map(_ids_in, columns[self.layout.namespace])), named)
        return list(map(tuple, named))

    def place_of(self, kind: str) -> str:
        """The field or the part of the namespace that holds this kind."""
        fields = (name for name, its_kind in self.fields.items() if its_kind == kind)
        parts = [
            *self.parts,
            *(NamespacePart((default_kind(at),)) for at in range(len(self.parts), _DEEPEST)),
        ]
        named = (
            part_name(self.layout.namespace, at)
            for at, part in enumerate(parts)
            if kind in part.kinds and self.layout.namespace
        )
        return next(chain(fields, named), kind)

    def reads_like(self, other: "Owners") -> bool:
        """Whether equal fields are equal scopes. A part may be read by the other side's ids."""
        places = [(side.levels, side.layout.scope, side.layout.namespace) for side in (self, other)]
        return places[0] == places[1] and all(len(part.kinds) < 2 for part in self.parts)

    def query_for(self, fields: Fields) -> Query:
        """The search that this row's owner makes."""
        wanted: dict[str, Any] = {name: fields[name] for name in self.fields if id_of(fields.get(name))}
        return Query(self.scope_of(fields) or (), wanted, self._namespace(fields))

    def without(self, query: Query, kinds: Collection[str]) -> Query:
        """The search of a level above. A namespace ends before the first part that is left out."""
        if not kinds:
            return query
        places = set(map(self.place_of, kinds))
        parts = (part_name(self.layout.namespace or "", at) for at in range(len(query.namespace)))
        end = next((at for at, name in enumerate(parts) if name in places), None)
        fields = {name: id for name, id in query.fields.items() if name not in places}
        return Query(tuple(x for x in query.scope if x[0] not in kinds), fields, query.namespace[:end])

    def _namespace(self, fields: Fields) -> tuple[str, ...]:
        return _ids_in(fields.get(self.layout.namespace)) if self.layout.namespace else ()

    def _levels_of(self, namespace: tuple[str, ...]) -> Iterator[Level]:
        if self.levels == (SINGLE_USER,):
            return
        taken: list[str] = []
        for position, id in enumerate(namespace):
            part = (
                self.parts[position]
                if position < len(self.parts)
                else NamespacePart((default_kind(position),))
            )
            if id in part.words or not (part.kinds or part.words):
                continue
            # Another word than the usual one is a place where the application does not look.
            kind, *others = [kind for kind in part.kinds if kind not in taken] or [f"{STRAY}{position + 1}"]
            if others:
                kind = next((kind for kind in (kind, *others) if id in self.known_ids.get(kind, ())), kind)
            taken.append(kind)
            yield kind, id
        rest = self.parts[len(namespace) :]
        if rest and not any(part.kinds or not part.words for part in rest) and self._has_fixed_places:
            yield f"{STRAY}{len(namespace) + 1}", ""  # the application looks under words that the row lacks


def is_by_position(owners: Owners) -> bool:
    """Whether nobody has said of what kind the parts of the namespace are."""
    return not owners.fields and all(
        part.kinds in ((), (default_kind(at),)) for at, part in enumerate(owners.parts)
    )


def _ids_in(namespace: Any) -> tuple[str, ...]:
    return tuple([id_of(part) or "" for part in namespace]) if isinstance(namespace, list) else ()
