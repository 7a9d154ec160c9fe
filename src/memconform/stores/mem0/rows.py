"""mem0's rows, read from the store under it: its own `get_all` has no paging, and shows no vectors."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import msgspec

from memconform.stores.calls import quietly
from memconform.stores.mem0.format import LAYOUT, payload_fields, why_hidden
from memconform.stores.places import entities_of
from memconform.stores.source import Companion, Match, Query, SearchSettings, VectorSettings, Wanted
from memconform.stores.sql.columns import SAMPLE_ROWS
from memconform.stores.sql.format import TABLE
from memconform.stores.store import Cue, ListedRow, StoreSource


class Mem0Rows(StoreSource):
    layout = replace(LAYOUT, has_vectors=True)
    knows_version = False

    def __init__(self, backend: StoreSource, payload: str) -> None:
        """`payload` is the backend's field that holds mem0's."""
        super().__init__(backend.name, backend.collection)
        self.identities = backend.identities
        self.searches_by = "vector" if backend.searches_by else None
        # mem0 chooses no metric on pgvector: it always asks for the cosine.
        if backend.layout.name == TABLE.name:
            backend.search_settings = SearchSettings((VectorSettings(metric="cosine"),))
        self.search_settings = backend.search_settings
        self.most_results = backend.most_results
        self.doubts, self.table_settings = backend.doubts, backend.table_settings
        self.is_paged, self.is_a_copy = backend.is_paged, backend.is_a_copy
        self.is_at_one_instant = backend.is_at_one_instant
        self.filters = tuple(name for name in backend.filters if name == "id")
        self.closing.callback(backend.close)
        self._backend, self._payload = backend, payload

    def count(self) -> int | None:
        return self._backend.count()

    def narrow(self, wanted: Wanted) -> None:
        self._backend.narrow(wanted)

    def marker(self) -> object:
        return self._backend.marker()

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        backend, lemmas, old_and_expired = self._backend, 0, 0
        for row, vector in backend.listing(page_rows):
            fields = self._fields(row)
            lemmas += bool(fields.get("text_lemmatized"))
            old_and_expired += "text_lemmatized" not in fields and bool(
                why_hidden(fields)
            )  # mem0 2 writes it
            yield fields, vector
        entities = entities_of(self.collection)
        self.note(*(each for each in backend.companions if each.name.partition(":")[2] != entities))
        # mem0 makes its sparse vectors from the text, and only on Qdrant.
        sparse = [each for each in self.companions if each.name.startswith("sparse_vectors.")]
        self.note(*(msgspec.structs.replace(each, is_data=False) for each in sparse))
        if (count := backend.count_of(entities)) is not None:
            self.note(Companion("mem0:entities", "mem0's entities", count))
        self.note(
            # Only pgvector ranks by them.
            Companion(
                "mem0:lemmas",
                "the rows with text_lemmatized",
                lemmas,
                "own" if backend.layout.name == TABLE.name else "spare",
                is_per_row=True,
            ),
        )
        if old_and_expired and not self.knows_version:
            what = f"expired rows ({old_and_expired:,}) that mem0 2 hides and older versions serve"
            self.note(Companion("mem0:expired", what, role="unknown"))

    def hidden(self, fields: dict[str, Any]) -> str | None:
        return why_hidden(fields)

    def can_filter_on(self, path: str, value: object) -> bool:
        return path not in ("id", "memory") and self._backend.can_filter_on(self._in_backend(path), value)

    def nearest(self, query: Query, cue: Cue, limit: int) -> list[Match]:
        conditions = {self._in_backend(path): value for path, value in query.fields.items()}
        found = self._backend.nearest(Query(query.scope, conditions), cue, limit)
        return [Match(self._fields(match.fields), match.score) for match in found]

    def serves(self, fields: dict[str, Any], conditions: Mapping[str, Any]) -> bool:
        # mem0 itself drops the expired rows that its backend finds.
        is_dropped = self.searches_by == "vector" and self.hidden(fields)
        return not is_dropped and super().serves(fields, conditions)

    def _in_backend(self, path: str) -> str:
        return f"{self._payload}.{path.removeprefix('metadata.')}"

    def _fields(self, row: dict[str, Any]) -> dict[str, Any]:
        return payload_fields(str(row["id"]), row[self._payload] or {})


def as_mem0_if_it_is(backend: StoreSource, payload: str) -> StoreSource:
    """By most of its first rows, so that a few which a migration spoiled do not hide what it is."""

    def is_mem0s(row: dict[str, Any]) -> bool:
        filled = {name for name, value in row.items() if value is not None}
        return (
            filled == {"id", payload}
            and isinstance(row[payload], dict)
            and {"data", "hash"} <= set(row[payload])
        )

    with quietly(f"cannot read {backend.name}"):
        votes = [is_mem0s(row) for row, _ in itertools.islice(backend.listing(SAMPLE_ROWS), SAMPLE_ROWS)]
    return Mem0Rows(backend, payload) if 2 * sum(votes) > len(votes) else backend
