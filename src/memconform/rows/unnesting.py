"""Taking the rows out of the documents that hold them, at the places that the user names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, repeat
from typing import Any, NamedTuple

from memconform.base.errors import InputError
from memconform.base.spool import Spool, in_blocks
from memconform.rows.places import BELOW_HEADER, RowPaths, as_container
from memconform.stores.documents import (
    DocumentInfo,
    Fields,
    LargeObject,
    errors_at,
    in_memory,
    inherited_fields_of,
)
from memconform.stores.limits import MalformedRow
from memconform.stores.source import Layout, StoredRow

PLACE = "rows_at"  # the field that tells of several places which one a row is from
NUMBER = "outer_number"  # the field that tells lists apart if nothing else does

_OUTER = "outer_"
_OWN_IDS = frozenset({"id", "uuid", "key"})  # inherited as they are, they would pass for a row's own
_LIKE_AN_ID = re.compile("(id|key)$", re.IGNORECASE)
_MOST_KEYS = 8


class _Items(NamedTuple):
    """The rows of one list or map, or some of them."""

    outers: tuple[Fields, ...]  # what surrounds them, from the outside in
    rows: list[Fields]
    number: int | None  # of their list; None in a map, which has no order


class Unnester:
    """Reads all documents before it gives a row, since an inherited field must have one name in all."""

    def __init__(self, names: Sequence[str], unpacked: DocumentInfo) -> None:
        self._names, self._places, self._unpacked = names, RowPaths.parsed(names), unpacked
        self._found = set[str]()  # of the places
        self.inner_names = set[str]()
        self._outer_names: list[set[str]] = []  # by depth
        self._keys: dict[tuple[int, str], None] = {}  # the outer fields that are the names of members
        self._lists = Spool[tuple[Fields, ...]]()  # what surrounds each list that has rows
        self._empty = Spool[tuple[Fields, tuple[Fields, ...]]]()  # each such document, and what is around it
        self._has_maps = False
        self.conversation: tuple[str, ...] = ()
        self.inherited = set[str]()

    def rows(self, documents: Iterable[StoredRow]) -> Iterator[StoredRow]:
        self._unpacked.allow_empty()
        spool, has_documents = Spool[tuple[StoredRow, _Items]](), False
        for document, found in self._in_documents(documents):
            has_documents = True
            with errors_at(document):
                for items in found:
                    self._note_names(items)
                    spool.append(
                        (
                            StoredRow(document.source, document.line, {}, document.vector, document.hidden),
                            items,
                        )
                    )
        # A side may have lost one of several lists.
        if has_documents and not self._found:
            raise InputError(f"no document has rows at {', '.join(self._names)}; check --rows-at")
        renames = self._renames()
        self.conversation = self._conversation(renames)
        for empty, outers in self._empty:
            self._unpacked.note_empty(empty, _merged(outers, renames))
        for document, items in spool:
            outer = _merged(items.outers, renames)
            if NUMBER in self.conversation and items.number is not None:
                outer[NUMBER] = items.number
            self.inherited.update(outer)
            for row in items.rows:
                yield StoredRow(document.source, document.line, outer | row, document.vector, document.hidden)

    def laid_out(self, layout: Layout) -> Layout:
        """The layout of rows that are of no known format."""
        bookkeeping = layout.bookkeeping + (NUMBER,) * (NUMBER in self.conversation)
        return replace(layout, conversation=self.conversation, bookkeeping=bookkeeping)

    def _in_documents(self, documents: Iterable[StoredRow]) -> Iterator[tuple[StoredRow, Iterator[_Items]]]:
        if BELOW_HEADER not in self._names:
            return ((document, self._walk(document.fields, self._places, ())) for document in documents)
        return (
            each for _, lines in groupby(documents, lambda row: row.source) for each in self._below(lines)
        )

    def _below(self, lines: Iterator[StoredRow]) -> Iterator[tuple[StoredRow, Iterator[_Items]]]:
        """Files may have been joined, so a line with the fields of the first is a header too."""
        self._found.add(BELOW_HEADER)
        header, number, may_repeat = next(lines).fields, None, None
        for line in lines:
            is_like_header = line.fields.keys() == header.keys()
            if may_repeat is None:
                may_repeat = not is_like_header
            if is_like_header and may_repeat:
                self._empty.extend([(header, (header,))] if number is None else ())
                header, number = line.fields, None
                continue
            if number is None:
                outers, number = (inherited_fields_of(header),), len(self._lists)
                self._lists.append(outers)
            yield line, iter([_Items(outers, [line.fields], number)])
        self._empty.extend([(header, (header,))] if number is None else ())

    def _walk(self, value: Any, places: RowPaths, outers: tuple[Fields, ...]) -> Iterator[_Items]:
        """The rows of a document, or of an item on the way. One without any is noted as empty."""
        taken: list[tuple[Any, RowPaths]] = []
        rest = _without(value, places, taken)
        outers, is_empty = (*outers, inherited_fields_of(rest) if isinstance(rest, dict) else {}), True
        for inner, below in taken:
            for items in self._inside(inner, below, outers):
                is_empty = False
                yield items
        if is_empty and not any(isinstance(inner, list | Spool) and inner for inner, _ in taken):
            empty = {"around": outers, "value": None if isinstance(rest, dict) else rest}
            self._empty.append((empty, outers))

    def _inside(self, value: Any, places: RowPaths, outers: tuple[Fields, ...]) -> Iterator[_Items]:
        if places.name:
            yield from self._listed(value, places.name, outers)
        elif isinstance(value, list | Spool):
            for item in value:
                yield from self._walk(as_container(item), places, outers)
        elif places.key and isinstance(value, dict | LargeObject):
            yield from self._keyed(value.items(), *places.key, outers)
        elif value is not None:
            raise MalformedRow(
                f"the way to {', '.join(self._names)} ends at a value that is no list or object"
            )

    def _keyed(
        self, members: Iterable[tuple[str, Any]], name: str, places: RowPaths, outers: tuple[Fields, ...]
    ) -> Iterator[_Items]:
        self._found.update(filter(None, [places.name]))
        for block in in_blocks(members):
            rows = []
            for key, member in block:
                member = as_container(member)
                if places.name and not (member is None or isinstance(member, list | Spool)):
                    row, free = _as_row(member), name
                    while free in row and str(row[free]) != key:
                        free = _OUTER + free
                    rows.append({free: key} | row)
                else:
                    self._keys[len(outers), name] = None
                    yield from self._walk(member, places, (*outers, {name: key}))
            if rows:
                yield _Items(outers, rows, None)

    def _listed(self, value: Any, place: str, outers: tuple[Fields, ...]) -> Iterator[_Items]:
        if isinstance(value, dict | LargeObject):
            raise MalformedRow(f"{place} is an object; if each of its members is a row, give {place}.{{id}}")
        if not (value is None or isinstance(value, list | Spool)):
            raise MalformedRow(f"{place} is not a list")
        self._found.add(place)
        number = len(self._lists)
        if len(self._names) > 1:
            outers = (*outers, {PLACE: place})
        if value:
            self._lists.append(outers)
        for block in in_blocks(value or ()):
            yield _Items(outers, list(map(_as_row, block)), number)

    def _note_names(self, items: _Items) -> None:
        self.inner_names.update(*items.rows)
        self._has_maps |= items.number is None
        self._outer_names += [set() for _ in items.outers[len(self._outer_names) :]]
        for names, outer in zip(self._outer_names, items.outers, strict=False):
            names.update(outer)

    def _renames(self) -> list[dict[str, str]]:
        """By depth, the name that each outer field has in a row. The inner one keeps its own."""
        taken, renames = self.inner_names | {NUMBER}, []
        for names in reversed(self._outer_names):
            renames.append(dict[str, str]())
            for name in sorted(names, key=lambda name: (-len(name), name)):
                free = _OUTER * (name.strip("_").lower() in _OWN_IDS) + name
                while free in taken and name != PLACE:
                    free = _OUTER + free
                taken.add(free)
                renames[-1][name] = free
        return renames[::-1]

    def _conversation(self, renames: list[dict[str, str]]) -> tuple[str, ...]:
        """The outer fields that tell the lists apart."""
        if not self._lists:
            return ()
        if self._has_maps:  # their rows have the same outer fields, but no order
            return (NUMBER,)
        keys = [renames[depth][name] for depth, name in self._keys if name in renames[depth]]
        ids = sorted(name for names in renames for name in names.values() if _LIKE_AN_ID.search(name))
        candidates, place = list(dict.fromkeys([*keys, *ids]))[:_MOST_KEYS], (PLACE,) * (len(self._names) > 1)
        choices = {(name, *place): set[int]() for name in candidates} | {(*candidates, *place): set[int]()}
        for outers in self._lists:
            outer = _merged(outers, renames)
            for names, seen in choices.items():
                if all(type(outer.get(name)) in (str, int) for name in names):
                    seen.add(hash(tuple(outer[name] for name in names)))
        unique = (names for names, seen in choices.items() if names and len(seen) == len(self._lists))
        return next(unique, (NUMBER,))


def _as_row(item: Any) -> Fields:
    item = item if type(item) is dict else as_container(in_memory(item))
    return item if type(item) is dict else {"text" if isinstance(item, str) else "value": item}


def _merged(outers: Sequence[Fields], renames: Sequence[dict[str, str]]) -> Fields:
    return {
        names.get(name, name): value
        for outer, names in zip(outers, chain(renames, repeat({})), strict=False)
        for name, value in outer.items()
    }


def _without(value: Any, places: RowPaths, taken: list[tuple[Any, RowPaths]]) -> Any:
    """What is left of an object once the members that lead to rows are put into `taken`."""
    if not places.members or isinstance(value, list | Spool):
        taken.append((value, places))
        return None
    if not isinstance(value, dict | LargeObject):
        return value
    rest = {}
    for name, member in value.items():
        if name in places.members:
            member = _without(as_container(member), places.members[name], taken)
            if member is None:
                continue
        rest[name] = member
    return rest
