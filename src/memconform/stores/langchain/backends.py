"""LangChain's stores on Chroma, Qdrant and FAISS."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.chroma.connector import ChromaSource
from memconform.stores.connector import clone, is_a, library
from memconform.stores.langchain.documents import BackedLangChainSource, document_fields
from memconform.stores.mem0.faiss import FaissSource
from memconform.stores.places import object_identity, some_of
from memconform.stores.qdrant.connector import source_in
from memconform.stores.source import LATE_FILTER, Companion, Match, Query, SearchSettings
from memconform.stores.store import Cue, ListedRow

_RESULTS, _CANDIDATES = 4, 20  # LangChain's defaults for `k` and `fetch_k`


class ChromaDocuments(BackedLangChainSource):
    def __init__(self, store: Any, name: str) -> None:
        backend = ChromaSource(store._collection, name)
        super().__init__(store, name, backend)
        # Without an embedder of LangChain's, a search is left to the collection's.
        if store.embeddings is None:
            self.searches_by = backend.searches_by
        else:
            self.search_settings = replace(backend.search_settings or SearchSettings(), embedder="own")
        if not backend.count():
            others = [each for each in store._client.list_collections() if not isinstance(each, str)]
            refuse_new_collection(name, self.collection, [each.name for each in others if each.count()])

    def _fields(self, row: dict[str, Any]) -> dict[str, Any]:
        return {"page_content" if key == "document" else key: value for key, value in row.items()}

    def _filter(self, conditions: dict[str, Any]) -> Any:
        return {"$and": [dict([each]) for each in conditions.items()]} if len(conditions) > 1 else conditions

    def nearest(self, query: Query, cue: Cue, limit: int) -> list[Match]:
        if self.searches_by == "text":
            return super().nearest(query, cue, limit)
        found = self._backend.nearest(query, cue, limit)
        return [Match(self._fields(match.fields), match.score) for match in found]


class QdrantDocuments(BackedLangChainSource):
    def __init__(self, store: Any, name: str) -> None:
        backend = source_in(store.client, store.collection_name, name, is_object=True)
        super().__init__(store, name, backend)
        self._models = library("qdrant_client.models", "langchain", name)
        if (settings := backend.search_settings) and len(settings.vectors) == 1:  # the object knows its name
            self.search_settings = replace(settings, vectors=(replace(settings.vectors[0], name=""),))

    def _fields(self, row: dict[str, Any]) -> dict[str, Any]:
        rest = row["payload"]
        text = rest.pop(self._store.content_payload_key, None)
        metadata = rest.pop(self._store.metadata_payload_key, None)
        return document_fields(row["id"], text, metadata) | ({"payload": rest} if rest else {})

    def can_filter_on(self, path: str, value: object) -> bool:
        stored = f"payload.{self._store.metadata_payload_key}.{path.removeprefix('metadata.')}"
        return super().can_filter_on(path, value) and self._backend.can_filter_on(stored, value)

    def _filter(self, conditions: dict[str, Any]) -> Any:
        models, parent = self._models, self._store.metadata_payload_key
        must = [
            models.FieldCondition(key=f"{parent}.{key}", match=models.MatchValue(value=value))
            for key, value in conditions.items()
        ]
        return models.Filter(must=must)

    def _hit(self, document: Any) -> dict[str, Any]:
        metadata = dict(document.metadata)
        metadata.pop("_collection_name", None)  # the search adds these two
        return document_fields(metadata.pop("_id", None), document.page_content, metadata)


class FaissDocuments(BackedLangChainSource):
    """It filters only the `fetch_k` nearest rows. That is an argument of each call, so no object shows it."""

    def __init__(self, store: Any, name: str) -> None:
        if not is_a(store.docstore, "langchain_community", "InMemoryDocstore"):
            raise InputError(
                f"{name} keeps its documents in a {type(store.docstore).__name__}, which cannot be listed. "
                "Return an object with a method rows() instead"
            )
        if store.index.ntotal and not store.docstore._dict:
            raise InputError(f"{name} has vectors in its index, and no document in its docstore")
        self._parts = SimpleNamespace(path=None, collection_name="documents")
        self._look_at(store, name)
        # A search that asks for more candidates must not pay the embedder again.
        searched = clone(store, _embed_query=lru_cache(1)(store._embed_query))
        super().__init__(store, name, FaissSource(self._parts, name))
        self._store, self._given, self.identities = searched, store, object_identity(store.index)
        self._note_starved(0)

    def _note_starved(self, searches: int) -> None:
        self._starved = searches
        self.note(Companion(LATE_FILTER, "searches that need a larger fetch_k", searches, "spare"))

    def _look_at(self, store: Any, name: str) -> None:
        """A deletion replaces these."""
        faiss, index = library("faiss", "langchain", name), store.index
        if faiss.try_extract_index_ivf(index) is not None:  # it finds a vector only by a map that it may lack
            index = faiss.clone_index(index)
            faiss.extract_index_ivf(index).make_direct_map()
        vars(self._parts).update(
            index=index, docstore=store.docstore._dict, index_to_id=store.index_to_docstore_id
        )

    def count(self) -> int:
        return len(self._given.docstore._dict)

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        self._look_at(self._given, self.name)
        self._store.index_to_docstore_id = self._given.index_to_docstore_id
        return super().listing(page_rows)

    def _fields(self, row: dict[str, Any]) -> dict[str, Any]:
        return document_fields(row["id"], row["payload"]["page_content"], row["payload"]["metadata"])

    def _found(self, text: str, limit: int, filter: Any) -> Any:
        def among(candidates: int) -> Any:
            return self._store.similarity_search_with_score(text, k=limit, filter=filter, fetch_k=candidates)

        found = by_default = among(candidates := _CANDIDATES)
        while filter and len(found) < limit and candidates < self._store.index.ntotal:
            found = among(candidates := min(8 * candidates, self._store.index.ntotal))
        if len(by_default) < min(len(found), _RESULTS):
            self._note_starved(self._starved + 1)
        return found


def refuse_new_collection(name: str, collection: str, filled: list[str]) -> None:
    """Refuse an empty collection if others, which `filled` names, have rows."""
    if filled:
        raise InputError(
            f"{name}: the collection {collection} is empty. Is its name right? LangChain creates a "
            f"collection that it does not find. These have rows: {some_of(sorted(filled))}"
        )
