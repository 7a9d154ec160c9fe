"""A Chroma collection. The owner is in the metadata, and a query names it in `where`."""

from pathlib import Path
from typing import Any

from memconform.stores.adapter import (
    COMPARISONS,
    FIELDS,
    KINDS,
    PAGE,
    PLAIN_STORE,
    Condition,
    LibraryAdapter,
    Record,
    Scope,
    last_versions,
    lies_in,
    refusing,
    tags_in,
)
from memconform_suite.embedding import embed

_OPERATORS = ("eq", "ne", "in", "not_in", *COMPARISONS, "and", "or")
_FILTERED = "metadata_"  # keeps the keys of a record's metadata apart from its owner and its fields


class ChromaAdapter(LibraryAdapter):
    def __init__(self, collection: Any, workdir: Path) -> None:
        self._collection, self._refusals = collection, refusals()
        self.durable, self.is_in_workdir = is_durable(collection), is_in_workdir(collection, workdir)
        self.traits = PLAIN_STORE | {
            "visibility": "tags",
            "kinds": KINDS,
            "ids": "global",
            "index": "approximate",
            "scoped_deletes": False,
            "forgets": "served",
            "filters": (*_OPERATORS, "contains") if _holds_lists() else _OPERATORS,
            "threads": True,
            "processes": _is_served(collection),
            "crashes": self.durable,
        }

    def is_empty(self) -> bool:
        return not self._collection.count()

    def write(self, records: list[Record]) -> None:
        records = last_versions(records)
        ids = [each["record_id"] for each in records]
        with refusing(*self._refusals):
            # An upsert merges metadata, and None takes a key away.
            held = self._collection.get(ids=ids, include=["metadatas"])
            old = dict(zip(held["ids"], held["metadatas"], strict=True))
            self._collection.upsert(
                ids=ids,
                documents=[each["text"] for each in records],
                embeddings=[embed(each["text"]) for each in records],
                metadatas=[
                    dict.fromkeys([*KINDS, *(old.get(each["record_id"]) or ())]) | _metadata(each)
                    for each in records
                ],
            )

    def recall(self, scope: Scope, cue: str, limit: int) -> list[Record]:
        return self._query(cue, limit, _where(scope))

    def recall_where(self, scope: Scope, cue: str, limit: int, where: Condition) -> list[Record]:
        return self._query(cue, limit, {"$and": [_where(scope), _filter(where)]})

    def _query(self, cue: str, limit: int, where: dict[str, Any]) -> list[Record]:
        with refusing(*self._refusals):
            found = self._collection.query(query_embeddings=[embed(cue)], where=where, n_results=limit)
        return list(map(_record, found["ids"][0], found["documents"][0], found["metadatas"][0]))

    def records(self, scope: Scope) -> list[Record]:
        listed: list[Record] = []
        with refusing(*self._refusals):
            while (page := self._collection.get(where=_where(scope), limit=PAGE, offset=len(listed)))["ids"]:
                listed += map(_record, page["ids"], page["documents"], page["metadatas"])
        return listed

    def delete(self, scope: Scope, record_ids: list[str]) -> None:
        with refusing(*self._refusals):
            self._collection.delete(ids=record_ids)

    def forget(self, scope: Scope) -> None:
        with refusing(*self._refusals):
            self._collection.delete(where=_where(scope))

    def close(self) -> None:
        if self.is_in_workdir:
            stop(self._collection)


def refusals() -> tuple[type[Exception], ...]:
    from chromadb.errors import InvalidArgumentError

    return InvalidArgumentError, TypeError  # the second for a limit of 0, or half a surrogate


def _holds_lists() -> bool:
    import chromadb

    return tuple(map(int, chromadb.__version__.split(".")[:2])) >= (1, 5)


def storable(metadata: dict[str, Any]) -> dict[str, Any]:
    """Chroma takes no null, no empty list and no nested value. No filter can ask for those either."""

    def fits(value: Any) -> bool:
        if isinstance(value, list):
            return set(map(type, value)) == {str} and _holds_lists()
        return isinstance(value, str | int | float)

    return {key: value for key, value in metadata.items() if fits(value)}


def _is_served(collection: Any) -> bool:
    return bool(collection._client.get_settings().chroma_server_host)


def is_durable(collection: Any) -> bool:
    return _is_served(collection) or bool(collection._client.get_settings().is_persistent)


def is_in_workdir(collection: Any, workdir: Path) -> bool:
    settings = collection._client.get_settings()
    return bool(settings.is_persistent) and lies_in(workdir, settings.persist_directory)


def stop(collection: Any) -> None:
    """Chroma keeps each folder open until its client is closed, and a collection does not know its client."""
    from chromadb.api.shared_system_client import SharedSystemClient

    folder = collection._client.get_settings().persist_directory
    getattr(SharedSystemClient, "_identifier_to_refcount", {}).pop(folder, None)
    if system := SharedSystemClient._identifier_to_system.pop(folder, None):
        system.stop()


def _where(scope: Scope) -> dict[str, Any]:
    conditions = [{kind: id} for kind, id in scope]
    return {"$and": conditions} if len(conditions) > 1 else conditions[0]


def _filter(where: Condition) -> dict[str, Any]:
    op, value = where["op"], where.get("value")
    if op in ("and", "or"):
        return {f"${op}": list(map(_filter, where["of"]))}
    if isinstance(value, list) and len(set(map(type, value))) > 1:  # its own lists have one type
        joined, single = ("$or", "eq") if op == "in" else ("$and", "ne")
        return {joined: [_filter(where | {"op": single, "value": each}) for each in value]}
    return {_FILTERED + where["key"]: {"$nin" if op == "not_in" else f"${op}": value}}


def _metadata(record: Record) -> dict[str, Any]:
    filtered = {_FILTERED + key: value for key, value in storable(record.get("metadata") or {}).items()}
    return dict(record["scope"]) | {name: record[name] for name in FIELDS} | filtered


def _record(id: str, text: str, metadata: dict[str, Any]) -> Record:
    return {"record_id": id, "text": text, "scope": tags_in(metadata)} | {
        name: metadata.get(name) for name in FIELDS
    }
