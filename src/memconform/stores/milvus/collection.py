"""One collection of Milvus: its rows, its indexes and its expiry."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.connector import with_version
from memconform.stores.source import (
    Companion,
    Match,
    Query,
    SearchSettings,
    VectorSettings,
    digest_of,
    metric_named,
)
from memconform.stores.sql.columns import table_layout
from memconform.stores.store import Cue, ListedRow, StoreSource
from memconform.stores.values import as_json, joined

PATIENCE_SECONDS = 5
_READING = {"timeout": 60, "consistency_level": "Strong"}  # a weaker level may not show the last writes
_DEFAULT_PARTITION, _PARTITION = "_default", "_partition"
_INTEGERS = ("INT8", "INT16", "INT32", "INT64")
# Of an index's description, what is compared by itself, and what only says how far it is built.
_NOT_ITS_DEFINITION = (
    "field_name",
    "index_name",
    "metric_type",
    "dim",
    "state",
    "total_rows",
    "indexed_rows",
    "pending_index_rows",
)


class MilvusSource(StoreSource):
    is_paged = True
    most_results = 16_384

    def __init__(self, client: Any, collection: str, name: str) -> None:
        super().__init__(f"{name} ({with_version('pymilvus')}, {collection})", collection)
        self._client = client
        described = client.describe_collection(collection, timeout=PATIENCE_SECONDS)
        fields = {
            field["name"]: field for field in described["fields"] if not field.get("is_function_output")
        }
        self._types = {field: each["type"].name for field, each in sorted(fields.items())}
        self._sizes = {
            field: int(fields[field]["params"]["dim"])
            for field, kind in self._types.items()
            if kind == "FLOAT_VECTOR"
        }
        self._sparse = [field for field, kind in self._types.items() if kind == "SPARSE_FLOAT_VECTOR"]
        self._is_dynamic = described.get("enable_dynamic_field", False)
        self._is_keyed = any(field.get("is_partition_key") for field in fields.values())
        [key] = [field for field, each in fields.items() if each.get("is_primary")]
        # The application chose every field, as in a table.
        self.layout = replace(table_layout([key]), has_typed_filters=True)
        self.searches_by = "vector" if self._sizes else None
        indexes = [
            client.describe_index(collection, index, timeout=PATIENCE_SECONDS)
            for index in client.list_indexes(collection, timeout=PATIENCE_SECONDS)
        ]
        metrics = {index["field_name"]: metric_named(index.get("metric_type", "")) for index in indexes}
        seconds = float(described.get("properties", {}).get("collection.ttl.seconds", 0))
        self.search_settings = SearchSettings(
            tuple(
                VectorSettings(field, size, metrics.get(field) or None) for field, size in self._sizes.items()
            ),
            f"{seconds / 60:,.12g} minutes after it is written" if seconds > 0 else None,
        )
        self.note(*_index_companions(indexes), Companion("sparse_vectors", "the sparse vectors", 0))

    def count(self) -> int:
        with self._calling():
            [row] = self._client.query(self.collection, output_fields=["count(*)"], **_READING)
        return int(row["count(*)"])

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        sparse = Counter[str]()
        for partition in self._partitions():
            for row in self._rows_in(partition, page_rows):
                sparse.update(field for field in self._sparse if row.pop(field, None))
                vector = joined({field: row.pop(field, None) for field in self._sizes})
                named = {} if partition in (None, _DEFAULT_PARTITION) else {_PARTITION: partition}
                yield as_json(row) | named, vector
        for field in self._sparse:
            what = f"the sparse vectors {field}"
            self.note(
                Companion(f"sparse_vectors.{field}", what, sparse[field], is_per_row=True, is_data=True)
            )

    def _partitions(self) -> list[str | None]:
        """An application may keep each owner in one. With a partition key, they are Milvus's own."""
        with self._calling():
            names = [] if self._is_keyed else self._client.list_partitions(self.collection, timeout=60)
        return [*sorted(names)] if len(names) > 1 else [None]

    def _rows_in(self, partition: str | None, page_rows: int) -> Iterator[dict[str, Any]]:
        with self._calling():
            pages = self._client.query_iterator(
                self.collection,
                page_rows,
                output_fields=["*"],
                partition_names=partition and [partition],
                **_READING,
            )
        with closing(pages):
            while True:
                with self._calling():
                    page = [dict(row) for row in pages.next()]
                if not page:
                    return
                yield from page

    def can_filter_on(self, path: str, value: object) -> bool:
        field, *members = path.split(".")
        if path == _PARTITION:
            return isinstance(value, str)
        if not all(re.fullmatch(r"[A-Za-z_]\w*", part, re.ASCII) for part in (field, *members)):
            return False
        kind = self._types.get(field, "JSON" if self._is_dynamic else None)
        if kind == "JSON":
            return isinstance(value, str | int)
        return not members and (
            (kind == "VARCHAR" and isinstance(value, str)) or (kind in _INTEGERS and type(value) is int)
        )

    def nearest(self, query: Query, cue: Cue, limit: int) -> list[Match]:
        conditions = dict(query.fields)
        named = {_PARTITION: conditions.pop(_PARTITION)} if _PARTITION in conditions else {}
        if named and named[_PARTITION] not in self._partitions():
            return []
        # The cue is all of a row's vectors, or the only one that it has.
        field = next(
            (each for each, size in self._sizes.items() if size == len(cue)), next(iter(self._sizes))
        )
        with self._calling():
            [hits] = self._client.search(
                self.collection,
                [as_json(cue[: self._sizes[field]])],
                " and ".join(map(_condition, conditions.items())),
                limit,
                ["*"],
                partition_names=list(named.values()) or None,
                anns_field=field,
                **_READING,
            )
        vectors = {*self._sizes, *self._sparse}
        return [
            Match(
                {name: as_json(value) for name, value in hit["entity"].items() if name not in vectors}
                | named,
                hit["distance"],
            )
            for hit in hits
        ]

    @contextmanager
    def _calling(self) -> Iterator[None]:
        """pymilvus has one class of error, so only another call shows whether the server is gone."""
        with without_logs():
            try:
                yield
            except Exception:
                collections_of(self._client, self.name)
                raise


@contextmanager
def without_logs() -> Iterator[None]:
    """pymilvus prints each error, which may quote a row or a token."""
    logger = logging.getLogger("pymilvus")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def collections_of(client: Any, name: str) -> list[str]:
    try:
        return list(client.list_collections(timeout=PATIENCE_SECONDS))
    except Exception as error:
        raise InputError(
            f"{name} does not list its collections ({type(error).__name__}); is it up?"
        ) from None


def _condition(condition: tuple[str, Any]) -> str:
    path, value = condition
    field, *members = path.split(".")
    place = field + "".join(f'["{member}"]' for member in members)
    return f"{place} == {json.dumps(value, ensure_ascii=False)}"


def _index_companions(indexes: list[dict[str, Any]]) -> Iterator[Companion]:
    yield Companion("milvus:indexes", "the indexes", 0)
    by_field: dict[str, list[Any]] = {}
    for index in indexes:
        definition = {key: str(value) for key, value in index.items() if key not in _NOT_ITS_DEFINITION}
        by_field.setdefault(index["field_name"], []).append(definition)
    for field, alike in by_field.items():
        yield Companion(
            f"milvus:indexes.{field}", f"the indexes on {field}", len(alike), digest=digest_of(alike)
        )
