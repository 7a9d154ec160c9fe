"""A user's own connector: any object with `rows()`, and optionally `search` and `traits`."""

import difflib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from typing import Any

from memconform.base.errors import InputError
from memconform.rows.mapping import RowMapping
from memconform.rows.normalizer import RowNormalizer
from memconform.rows.recognition import format_by_marks, recognise_stored
from memconform.stores.calls import SearchFailed, awaited, quietly
from memconform.stores.declaration import Format
from memconform.stores.places import object_identity
from memconform.stores.row import ParsedRow
from memconform.stores.source import Layout, Match, Query, Source, StoredRow
from memconform.stores.values import as_json, as_vector
from memconform_suite.store_model.visibility import VISIBILITIES, Visibility

_TRAITS = ("visibility", "kinds")
_VECTORS = ("vector", "embedding")
_END = object()


class CustomSource(Source):
    is_live = True

    def __init__(self, connector: Any, name: str) -> None:
        self.name = name
        self.identities = object_identity(connector)
        self.searches_by = "text" if callable(getattr(connector, "search", None)) else None
        self.closing = ExitStack()
        self._connector = connector
        self._visibility, self._kinds = _traits(getattr(connector, "traits", None) or {}, name)
        self._names: set[str] = set()  # of all fields so far
        self._scope_type: type | None = None  # how the rows spell a scope, and so how `search` gets one
        self._format: Format | None = None  # if the rows are those of a store that we know
        self.layout = self._layout()

    def rows(self) -> Iterator[StoredRow]:
        with quietly(f"rows() of {self.name} failed"):
            rows = self._each(self._connector.rows(), "rows")
            if (first := next(rows, None)) is None:
                return
            format = None if "scope" in first else format_by_marks(tuple(first))
            if format and (self._kinds is None or format.layout.namespace):
                yield from self._in_format(chain([first], rows))
                return
            for position, row in enumerate(chain([first], rows), start=1):
                self._names.update(row)
                vectors = [row.pop(name) for name in _VECTORS if _is_vector(row.get(name))]
                yield StoredRow(self.name, position, self._fields(row), as_vector(next(iter(vectors), None)))
        self.layout = self._layout()

    def _in_format(self, rows: Iterator[dict[str, Any]]) -> Iterator[StoredRow]:
        """As a dump of them would be read."""
        normalizer = RowNormalizer(RowMapping())
        parsed = (ParsedRow(position, as_json(row)) for position, row in enumerate(rows, start=1))
        for row, format in recognise_stored(parsed, None, self.name):
            self._format = format
            yield normalizer.row(self.name, row, format)
        layout = normalizer.layout or self.layout
        self.layout = replace(
            layout, has_vectors=normalizer.has_vectors, visibility=self._visibility or layout.visibility
        )
        self._scope_type = list if layout.scope else None

    def search(self, query: Query, cue: str | Sequence[float], limit: int) -> list[Match]:
        scope: object = {**query.fields, **({"namespace": query.namespace} if self.layout.namespace else {})}
        if self._scope_type:
            scope = self._scope_type([list(level) for level in query.scope])
        with quietly(f"search() of {self.name} failed", SearchFailed):
            found = list(self._each(self._connector.search(scope, cue, limit), "search"))
            return [self._match(row) for row in found]  # past the limit too, as the application gets them

    def close(self) -> None:
        with quietly(f"cannot close {self.name}"):
            self.closing.close()

    def _each(self, answer: Any, method: str) -> Iterator[dict[str, Any]]:
        answer = awaited(answer)
        if (
            isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[0], list)
        ):  # Qdrant's scroll()
            if answer[1] is not None and method == "rows":
                raise InputError(f"rows() of {self.name} gave one page, and an offset; give every page")
            answer = answer[0]
        if hasattr(answer, "__aiter__"):
            stream = aiter(answer)
            answer = iter(lambda: awaited(anext(stream, _END)), _END)
        if isinstance(answer, str | Mapping) or not hasattr(answer, "__iter__"):
            raise InputError(f"{method}() of {self.name} gave a {type(answer).__name__}, not a list of rows")
        for row in answer:
            if hasattr(row, "keys"):  # a sqlite3.Row is no Mapping
                yield dict(row)
            elif as_dict := getattr(row, "model_dump", None) or getattr(row, "dict", None):
                yield as_dict()  # Qdrant's points, and LangGraph's items
            else:
                raise InputError(f"{method}() of {self.name} gave a {type(row).__name__}; a row is a dict")

    def _match(self, row: dict[str, Any]) -> Match:
        score = None if "score" in self._names else row.pop("score", None)
        fields = self._fields({name: value for name, value in row.items() if name not in _VECTORS})
        if self._format and format_by_marks(tuple(fields)):  # a hit may also be only an id or a text
            [(hit, format)] = recognise_stored([ParsedRow(1, fields)], None, self.name, after=self._format)
            fields = format.normalize(hit.value)[0]
        return Match(fields, None if score is None else float(score))

    def _fields(self, row: dict[str, Any]) -> dict[str, Any]:
        fields: dict[str, Any] = as_json(row)
        scope = fields.get("scope")
        if isinstance(scope, dict):
            self._scope_type = dict
            order = dict.fromkeys([*(self._kinds or ()), *scope])
            fields["scope"] = [[kind, _id(scope[kind])] for kind in order if scope.get(kind) is not None]
        elif isinstance(scope, list) and all(isinstance(each, list) and len(each) == 2 for each in scope):
            self._scope_type = self._scope_type or (list if scope else None)
            fields["scope"] = [[kind, _id(id)] for kind, id in scope]
        return fields

    def _layout(self) -> Layout:
        def first(*names: str) -> str | None:
            return next((name for name in names if name in self._names), None)

        levels = None
        if self._kinds is not None and not self._scope_type:
            fields = {kind: first(f"{kind}_id", kind) for kind in self._kinds}
            if any(fields.values()) or not fields:
                levels = tuple(f"{field}={kind}" for kind, field in fields.items() if field)
        usual: Visibility = "ancestors" if self._scope_type else "exact" if levels == () else "tags"
        return Layout(
            name="custom",
            visibility=self._visibility or usual,
            id=first("record_id", "id"),
            text=first("text"),
            levels=levels,
            scope="scope" if self._scope_type else None,
            can_filter=not self._scope_type and levels is None,
            has_vectors=first(*_VECTORS) is not None,
        )


def _id(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, int) else value


def _is_vector(value: object) -> bool:
    return value is not None and not isinstance(value, str | Mapping)


def _traits(traits: object, name: str) -> tuple[Visibility | None, Sequence[str] | None]:
    """The other traits of an adapter say nothing about its rows, and are let through."""
    if not isinstance(traits, Mapping):
        raise InputError(f'the traits of {name} must be a dict, such as {{"visibility": "tags"}}')
    for key in traits:
        if key not in _TRAITS and (meant := difflib.get_close_matches(str(key).lower(), _TRAITS, 1, 0.75)):
            raise InputError(f"the traits of {name} have {key}; did you mean {meant[0]}?")
    visibility, kinds = traits.get("visibility"), traits.get("kinds")
    if visibility not in (None, *VISIBILITIES):
        raise InputError(f"the visibility of {name} must be one of {', '.join(VISIBILITIES)}")
    if kinds is not None and not (isinstance(kinds, list | tuple) and all(isinstance(k, str) for k in kinds)):
        raise InputError(f'the kinds of {name} must be a list, such as ["user", "agent"]')
    return visibility, kinds
