"""A Qdrant client with one collection. The owner is in the payload, and a query names it in a filter."""

import uuid
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.adapter import (
    KINDS,
    PAGE,
    PLAIN_STORE,
    LibraryAdapter,
    Record,
    Scope,
    lies_in,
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
        with refusing():
            found = self._client.query_points(
                self._collection,
                embed(cue, self._dimensions),
                using=self._vector_name,
                query_filter=self._filter(scope),
                limit=limit,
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

    def _filter(self, scope: Scope) -> Any:
        models = self._models
        return models.Filter(
            must=[models.FieldCondition(key=kind, match=models.MatchValue(value=id)) for kind, id in scope]
        )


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
