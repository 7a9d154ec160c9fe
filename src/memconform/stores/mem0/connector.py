"""mem0: a `Memory` on Qdrant, Chroma, FAISS or pgvector, or the folder of its FAISS store."""

import inspect
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.calls import awaited
from memconform.stores.chroma.connector import ChromaSource, collections_of
from memconform.stores.connector import Connector, clone, is_a, with_version
from memconform.stores.mem0.faiss import FaissSource, faiss_at, load_store
from memconform.stores.mem0.rows import Mem0Rows
from memconform.stores.places import choose, entities_of
from memconform.stores.qdrant.connector import QdrantSource
from memconform.stores.source import LINKS, Companion, Match, Query, SearchSettings, Source
from memconform.stores.sql.database import Database
from memconform.stores.sql.plain_table import TableSource
from memconform.stores.sql.sqlite import SqliteDatabase
from memconform.stores.store import Cue, StoreSource, is_scalar
from memconform.stores.values import as_json

_OWNERS = ("user_id", "agent_id", "run_id")


class MemorySource(Mem0Rows):
    knows_version = True

    def __init__(self, memory: Any, name: str) -> None:
        backend, payload = _backend(memory.vector_store, name)
        super().__init__(backend, payload)
        self.name = f"{name} ({with_version('mem0ai')} on {backend.name.removeprefix(f'{name} (')}"
        self.searches_by = "text"
        self._memory = memory
        if "show_expired" not in inspect.signature(memory.search).parameters:  # before mem0 2
            self.layout = replace(self.layout, expiry=None)
        if connection := getattr(memory.db, "connection", None):
            history = SqliteDatabase(connection)
            for table, what in ("history", "mem0's history entries"), ("messages", "mem0's recent messages"):
                if history.columns(table):
                    self.note(Companion(f"mem0:{table}", what, history.count(table)))
        if getattr(memory, "enable_graph", False):
            self.note(Companion(LINKS, "the links in mem0's graph", is_data=True))
        self._candidates = 0  # that the backend gave to the last search
        if "top_k" in inspect.signature(memory.search).parameters:  # since mem0 2
            self.search_settings = replace(self.search_settings or SearchSettings(), has_threshold=True)
            self.most_results = self.most_results and max(self.most_results // 4, 1)  # it asks for 4 times

    def hidden(self, fields: dict[str, Any]) -> str | None:
        return super().hidden(fields) if self.layout.expiry else None

    def candidates(self, query: Query, cue: Cue, limit: int) -> int:
        self._candidates = 0
        self.search(query, cue, limit)
        return self._candidates

    def can_filter_on(self, path: str, value: object) -> bool:
        return path not in ("id", "memory") and path.count(".") <= 1 and is_scalar(value)

    def nearest(self, query: Query, cue: Cue, limit: int) -> list[Match]:
        filters = {path.removeprefix("metadata."): value for path, value in query.fields.items()}
        owners = {name: filters.pop(name) for name in _OWNERS if name in filters}
        search = self._searched.search
        if "top_k" in inspect.signature(search).parameters:
            # mem0 refuses these queries, so nobody is served by them.
            if not owners or not str(cue).strip() or any(len(str(id).split()) != 1 for id in owners.values()):
                return []
            found = awaited(search(cue, filters=owners | filters, top_k=limit))
        else:  # before mem0 2
            found = awaited(search(cue, **owners, filters=filters or None, limit=limit)) if owners else []
        results = as_json(found["results"] if isinstance(found, dict) else found)
        return [Match(result, result.pop("score", None)) for result in results]

    @cached_property
    def _searched(self) -> Any:
        """mem0 opens its collection of entities during a search, and so would create it."""
        # Unless it is told that they exist, pgvector makes its table and indexes on first use.
        store = clone(self._memory.vector_store, _collection_ensured=True)
        entities = _entities(store, self.name) or SimpleNamespace(search=lambda *_, **__: [])

        def search(*arguments: Any, **options: Any) -> Any:
            found = store.search(*arguments, **options)
            self._candidates = sum(not self.hidden(self._fields(_row(each, self._payload))) for each in found)
            return found

        # A graph asks the application's LLM about each query, and adds nothing to the rows that are found.
        return clone(
            self._memory, vector_store=clone(store, search=search), _entity_store=entities, enable_graph=False
        )


def _row(found: Any, payload: str) -> dict[str, Any]:
    return {"id": found.id, payload: found.payload}


def _entities(store: Any, name: str) -> Any:
    """The collection of entities, if there is one. mem0's own constructors write, even if there is."""
    collection = entities_of(store.collection_name)
    entities = clone(store, collection_name=collection)
    if is_a(store, "mem0", "FAISS"):
        file = Path(store.path or "", f"{collection}.faiss")
        return clone(entities, **vars(load_store(file, name))) if file.exists() else None
    if is_a(store, "mem0", "PGVector"):
        return entities if _database(store, name).columns(collection) else None
    if is_a(store, "mem0", "Qdrant"):
        return entities if any(each.name == collection for each in store.list_cols().collections) else None
    if collection not in collections_of(store.client):
        return None
    return clone(entities, collection=store.client.get_collection(collection, embedding_function=None))


def _database(store: Any, name: str) -> Database:
    from memconform.stores.sql.postgres_database import PostgresDatabase  # loads the driver

    with store._get_cursor() if hasattr(store, "_get_cursor") else store.conn.cursor() as cursor:
        return PostgresDatabase.beside(cursor.connection, name, _table(store))


def _table(store: Any) -> str:
    """Older versions do not quote the name, so Postgres folds it."""
    return str(store.collection_name if hasattr(store, "_col") else store.collection_name.lower())


def _backend(store: Any, name: str) -> tuple[StoreSource, str]:
    """The store under mem0, and its field that holds the payload."""
    if is_a(store, "mem0", "Qdrant"):
        return QdrantSource(store.client, store.collection_name, name), "payload"
    if is_a(store, "mem0", "ChromaDB"):
        return ChromaSource(store.collection, name, store.client), "metadata"
    if is_a(store, "mem0", "FAISS"):
        return FaissSource(store, name), "payload"
    if is_a(store, "mem0", "PGVector"):
        return TableSource(_database(store, name), _table(store), name), "payload"
    raise InputError(
        f"{name} is mem0 on {type(store).__name__}, and memconform can list it only on Qdrant, Chroma, "
        "FAISS and pgvector. Return an object with a method rows() instead"
    )


def _of_object(value: Any, chosen: str | None, name: str) -> Source | None:
    if not is_a(value, "mem0", "Memory", "AsyncMemory"):
        return None
    choose([value.vector_store.collection_name], chosen, "collection", name, is_object=True)
    return MemorySource(value, name)


def _at_location(location: str, chosen: str | None, name: str) -> Source | None:
    backend = faiss_at(location, chosen, name)
    return backend and Mem0Rows(backend, "payload")


CONNECTOR = Connector("a mem0 Memory or AsyncMemory", _of_object, _at_location)
