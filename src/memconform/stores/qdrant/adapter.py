"""A Qdrant client with one collection. The owner is in the payload, and a query names it in a filter."""

import uuid
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.adapter import (
    COMPARISONS,
    KINDS,
    PAGE,
    PLAIN_STORE,
    Condition,
    LibraryAdapter,
    Record,
    Scope,
    lies_in,
    offset_page,
    refusing,
    tags_in,
)
from memconform_suite.embedding import embed


class QdrantAdapter(LibraryAdapter):
    def __init__(self, client: Any, workdir: Path, collection: str | None = None) -> None:
        from qdrant_client import models

        self._client, self._models = client, models
        self._collection = collection or _only_collection(client)
        vectors = client.get_collection(self._collection).config.params.vectors
        self._vector_name = next(iter(vectors), None) if isinstance(vectors, dict) else None
        self._dimensions = (vectors if self._vector_name is None else vectors[self._vector_name]).size
        self.durable, self.is_in_workdir = is_durable(client), is_in_workdir(client, workdir)
        is_server = location_of(client) is None
        self.traits = PLAIN_STORE | {
            "visibility": "tags",
            "kinds": KINDS,
            "ids": "global",
            "index": "approximate" if is_server else "exact",
            "scoped_deletes": False,
            "metadata": True,
            "forgets": "served",
            "filters": ("eq", "ne", "in", "not_in", *COMPARISONS, "contains", "and", "or"),
            "pages": True,
            "threads": is_server,
            "processes": is_server,
            "crashes": self.durable,
        }

    def is_empty(self) -> bool:
        return not self._client.count(self._collection).count

    def write(self, records: list[Record]) -> None:
        with refusing():
            self._client.upsert(self._collection, [self._point(record) for record in records])

    def recall(self, scope: Scope, cue: str, limit: int) -> list[Record]:
        return self._query(scope, cue, limit)

    def recall_where(self, scope: Scope, cue: str, limit: int, where: Condition) -> list[Record]:
        return self._query(scope, cue, limit, where=where)

    def recall_page(self, scope: Scope, cue: str, size: int, cursor: int | None) -> dict[str, Any]:
        return offset_page(self._query(scope, cue, size, offset=cursor), size, cursor)

    def _query(
        self, scope: Scope, cue: str, limit: int, offset: int | None = None, where: Condition | None = None
    ) -> list[Record]:
        with refusing():
            found = self._client.query_points(
                self._collection,
                embed(cue, self._dimensions),
                using=self._vector_name,
                query_filter=self._filter(scope, where),
                limit=limit,
                offset=offset,
            )
        return list(map(_record, found.points))

    def records(self, scope: Scope) -> list[Record]:
        listed: list[Record] = []
        offset = None
        while True:
            points, offset = self._client.scroll(self._collection, self._filter(scope), PAGE, offset=offset)
            listed += map(_record, points)
            if offset is None:
                return listed

    def delete(self, scope: Scope, record_ids: list[str]) -> None:
        with refusing():
            self._client.delete(self._collection, list(map(_point_id, record_ids)))

    def forget(self, scope: Scope) -> None:
        with refusing():
            self._client.delete(self._collection, self._filter(scope))

    def close(self) -> None:
        if self.is_in_workdir:
            self._client.close()

    def _point(self, record: Record) -> Any:
        vector = embed(record["text"], self._dimensions)
        return self._models.PointStruct(
            id=_point_id(record["record_id"]),
            vector=vector if self._vector_name is None else {self._vector_name: vector},
            payload={name: value for name, value in record.items() if name != "scope"}
            | dict(record["scope"]),
        )

    def _filter(self, scope: Scope, where: Condition | None = None) -> Any:
        owner = [self._match(kind, id) for kind, id in scope]
        return self._models.Filter(must=[*owner, self._condition(where)] if where else owner)

    def _condition(self, where: Condition) -> Any:
        models, op = self._models, where["op"]
        if op in ("and", "or"):
            return models.Filter(
                **{"must" if op == "and" else "should": list(map(self._condition, where["of"]))}
            )
        key, value = f"metadata.{where['key']}", where["value"]
        if op in COMPARISONS:
            return models.FieldCondition(key=key, range=models.Range(**{op: value}))
        # A match on a list is a match on any of its items, so that is "contains" too.
        matches = [self._match(key, each) for each in (value if op in ("in", "not_in") else [value])]
        if not matches:
            raise ValueError("the list of values is empty")
        return models.Filter(**{"must_not" if op in ("ne", "not_in") else "should": matches})

    def _match(self, key: str, value: Any) -> Any:
        models = self._models
        # A match takes no float, and finds no 3.0 for a 3. A range does, but rounds a large integer.
        if type(value) is float or (type(value) is int and abs(value) < 2**53):
            return models.FieldCondition(key=key, range=models.Range(gte=value, lte=value))
        return models.FieldCondition(key=key, match=models.MatchValue(value=value))


def location_of(client: Any) -> str | None:
    """The folder or ":memory:" of a local client, and None for a server's."""
    return getattr(client._client, "location", None)


def is_durable(client: Any) -> bool:
    return location_of(client) != ":memory:"


def is_in_workdir(client: Any, workdir: Path) -> bool:
    return is_durable(client) and lies_in(workdir, location_of(client))


def _only_collection(client: Any) -> str:
    names = [collection.name for collection in client.get_collections().collections]
    if len(names) != 1:
        raise InputError(
            f"the Qdrant client has {len(names)} collections; create one, or choose one by returning "
            '(client, "name")'
        )
    return str(names[0])


def _point_id(record_id: str) -> str:
    """Qdrant takes only numbers and UUIDs."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, record_id))


def _record(point: Any) -> Record:
    return {name: value for name, value in point.payload.items() if name not in KINDS} | {
        "scope": tags_in(point.payload)
    }
