"""LangChain's PGVector: one collection of the table that all of them share."""

from collections.abc import Iterator
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.connector import clone, library
from memconform.stores.langchain.backends import refuse_new_collection
from memconform.stores.langchain.documents import LangChainSource, document_fields
from memconform.stores.places import choose
from memconform.stores.source import Companion, SearchSettings, VectorSettings, digest_of
from memconform.stores.sql.clients import engine_database, sync_engine_database
from memconform.stores.sql.columns import records
from memconform.stores.store import ListedRow
from memconform.stores.values import as_vector

_DOCUMENTS, _COLLECTIONS = "langchain_pg_embedding", "langchain_pg_collection"
_METRICS = {"cosine": "cosine", "l2": "l2", "inner": "dot"}


class PgDocuments(LangChainSource):
    is_at_one_instant = True

    def __init__(self, store: Any, name: str) -> None:
        super().__init__(store, name, store.collection_name)
        database = (
            engine_database(store._async_engine, name, self.closing)
            if store.async_mode
            else sync_engine_database(store._engine, name)
        )
        if not (database.columns(_DOCUMENTS) and database.columns(_COLLECTIONS)):
            raise InputError(f"{name}: its database has no table {_DOCUMENTS} on the search path")
        collections = {row["name"]: row for page in database.pages(_COLLECTIONS) for row in records(page)}
        own = collections[choose(collections, self.collection, "collection", name, is_object=True)]
        self._database = database
        database.narrow(_DOCUMENTS, {"collection_id": [own["uuid"]]})
        if not self.count():
            filled = set(map(str, database.distinct(_DOCUMENTS, "collection_id")))
            names = [each for each, row in collections.items() if row["uuid"] in filled]
            refuse_new_collection(name, self.collection, names)
        self.identities = frozenset(f"{each}#{own['uuid']}" for each in database.identities(_DOCUMENTS))
        self.table_settings = database.settings(_DOCUMENTS)
        # Only the object knows the metric.
        metric = _METRICS.get(store._distance_strategy)
        self.search_settings = SearchSettings((VectorSettings(metric=metric),))
        for key, value in (own["cmetadata"] or {}).items():
            what = f"the collection's own {key}"
            self.note(Companion(f"collection-metadata.{key}", what, is_data=True, digest=digest_of([value])))
        for other in sorted(collections.keys() - {self.collection}):
            self.note(Companion(f"collection:{other}", other, is_aside=True))
        if store.async_mode:
            # Its first call would create tables and the collection, and may be set to delete it before that.
            module = library("langchain_postgres.vectorstores", "langchain", name)
            documents, collection = module._get_embedding_collection_store(store._embedding_length)
            self._store = clone(store, _async_init=True, EmbeddingStore=documents, CollectionStore=collection)

    def count(self) -> int:
        return self._database.count(_DOCUMENTS)

    def marker(self) -> object:
        return self._database.marker()

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        for page in self._database.pages(_DOCUMENTS):
            for row in records(page):
                del row["collection_id"]
                vector = as_vector(row.pop("embedding"))
                yield document_fields(row.pop("id"), row.pop("document"), row.pop("cmetadata")) | row, vector
        self.note(*self._database.noticed())

    def _found(self, text: str, limit: int, filter: Any) -> Any:
        if self._store.async_mode:
            return self._store.asimilarity_search_with_score(text, k=limit, filter=filter)
        return super()._found(text, limit, filter)
