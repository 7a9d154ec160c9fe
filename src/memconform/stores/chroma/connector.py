"""Chroma 0.5 and later: a collection, a client or a folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from memconform.stores.calls import awaited
from memconform.stores.chroma.format import CHROMA
from memconform.stores.connector import Connector, is_a, library, with_version
from memconform.stores.copies import private_copy
from memconform.stores.mem0.rows import as_mem0_if_it_is
from memconform.stores.places import (
    choose,
    file_identity,
    file_marker,
    files_under,
    server_identity,
)
from memconform.stores.source import Match, Query, SearchSettings, Source, VectorSettings, metric_named
from memconform.stores.store import Cue, Listed, StoreSource, is_scalar
from memconform.stores.values import as_json, as_vector

DATABASE_FILE = "chroma.sqlite3"
_CLOUD_PAGE_ROWS = 300  # Chroma Cloud refuses more, and `get_max_batch_size` does not say so
_ROW = ("documents", "metadatas", "uris")
# These download a model on first use, and a collection has one unless it is told otherwise.
_DEFAULT_EMBEDDERS = ("DefaultEmbeddingFunction", "ONNXMiniLM_L6_V2")


class ChromaSource(StoreSource):
    layout = replace(CHROMA.layout, has_vectors=True)
    is_paged = True

    def __init__(self, collection: Any, name: str) -> None:
        super().__init__(f"{name} ({with_version('chromadb')}, {collection.name})", collection.name)
        self._collection = collection
        embedder = collection._embedding_function
        is_default = embedder is None or type(embedder).__name__ in _DEFAULT_EMBEDDERS
        self.searches_by = "vector" if is_default else "text"
        self.search_settings = SearchSettings((VectorSettings(metric=_metric(collection)),))
        self._file: Path | None = None
        # A copy of a store has the same collection id, so the place is part of the identity.
        settings, part = collection._client._system.settings, str(collection.id)
        if url := getattr(collection._client, "_api_url", None):
            self.identities = server_identity(urlsplit(url).hostname or "", urlsplit(url).port, part)
        elif settings.is_persistent:
            self._file = Path(settings.persist_directory, DATABASE_FILE).absolute()
            self.identities = file_identity(self._file, part)
        else:
            self.identities = frozenset({f"chroma:{part}"})

    def count(self) -> int:
        return int(awaited(self._collection.count()))

    def marker(self) -> object:
        return self._file and file_marker([self._file, self._file.with_name(f"{DATABASE_FILE}-wal")])

    def listing(self, page_rows: int) -> Iterator[Listed]:
        offset = 0
        while True:
            try:
                page = self._page(limit=page_rows, offset=offset)
            except Exception as error:
                if page_rows <= _CLOUD_PAGE_ROWS or "quota" not in str(error).lower():
                    raise
                page_rows = _CLOUD_PAGE_ROWS
                continue
            if not page["ids"]:  # a server may cap a page, so only an empty one is the end
                return
            rows = map(_fields, page["ids"], page["documents"], page["metadatas"], page["uris"])
            yield from zip(rows, map(as_vector, page["embeddings"]), strict=True)
            offset += len(page["ids"])

    def _page(self, **window: int) -> Any:
        """Where the index has lost a vector, Chroma raises, or leaves it out and so shifts the others."""
        with _unless_lost():
            page = awaited(self._collection.get(**window, include=[*_ROW, "embeddings"]))
            if len(page["embeddings"]) == len(page["ids"]):
                return page
        page = awaited(self._collection.get(**window, include=list(_ROW)))
        return page | {"embeddings": map(self._vector_of, page["ids"])}

    def _vector_of(self, id: str) -> Any:
        with _unless_lost():
            return awaited(self._collection.get(id, include=["embeddings"]))["embeddings"][0]

    def can_filter_on(self, path: str, value: object) -> bool:
        return path.startswith("metadata.") and is_scalar(value)

    def nearest(self, query: Query, cue: Cue, limit: int) -> list[Match]:
        conditions = [{path.removeprefix("metadata."): value} for path, value in query.fields.items()]
        where = {"$and": conditions} if len(conditions) > 1 else next(iter(conditions), None)
        asked = {"query_texts": [cue]} if isinstance(cue, str) else {"query_embeddings": [as_json(cue)]}
        found = awaited(self._collection.query(**asked, where=where, n_results=limit))
        rows = map(_fields, found["ids"][0], found["documents"][0], found["metadatas"][0])
        return [Match(row, distance) for row, distance in zip(rows, found["distances"][0], strict=True)]


@contextmanager
def _unless_lost() -> Iterator[None]:
    """Lets an error of the index go. A timeout, a gateway's reply or a refusal says nothing of a vector."""
    try:
        yield
    except Exception as error:
        is_refusal = is_a(error, "chromadb", "ChromaError") and error.code() < 500  # type: ignore[attr-defined]
        if is_refusal or is_a(error, "httpx", "HTTPError") or type(error) is Exception:
            raise


def _metric(collection: Any) -> str:
    """Since 1.0 it is in the configuration. Before, only the metadata counts."""
    configuration = getattr(collection, "configuration_json", None) or {}
    index = configuration.get("hnsw") or configuration.get("spann") or {}
    return metric_named(index.get("space") or (collection.metadata or {}).get("hnsw:space", "l2"))


def _fields(id: str, document: str | None, metadata: Any, uri: str | None = None) -> dict[str, Any]:
    return {"id": id, "document": document, "metadata": as_json(metadata or {})} | (
        {"uri": uri} if uri else {}
    )


def collections_of(client: Any) -> list[str]:
    listed = awaited(client.list_collections())
    return [str(each) if isinstance(each, str) else each.name for each in listed]  # 0.6 gives names


def _source(client: Any, chosen: str | None, name: str, *, is_object: bool) -> ChromaSource:
    collection = choose(collections_of(client), chosen, "collection", name, is_object=is_object)
    return ChromaSource(awaited(client.get_collection(collection, embedding_function=None)), name)


def _of_object(value: Any, chosen: str | None, name: str) -> Source | None:
    if is_a(value, "chromadb", "Collection", "AsyncCollection"):
        choose([value.name], chosen or value.name, "collection", name, is_object=True)
        return as_mem0_if_it_is(ChromaSource(value, name), "metadata")
    if is_a(value, "chromadb", "ClientAPI", "AsyncClientAPI"):
        return as_mem0_if_it_is(_source(value, chosen, name, is_object=True), "metadata")
    return None


def _at_location(location: str, chosen: str | None, name: str) -> Source | None:
    path = Path(location)
    folder = path.parent if path.name == DATABASE_FILE else path
    if not (folder / DATABASE_FILE).is_file():
        return None
    chromadb = library("chromadb", "chroma", name)

    def files() -> list[Path]:  # the folder may be the application's own, with much else in it
        indexes = [file for header in folder.glob("*/header.bin") for file in files_under(header.parent)]
        return [*folder.glob(f"{DATABASE_FILE}*"), *indexes]

    with ExitStack() as closing:
        copy = private_copy(folder, files, name, closing)  # opening writes, and migrates an older store
        client = chromadb.PersistentClient(str(copy), chromadb.Settings(anonymized_telemetry=False))
        closing.callback(getattr(client, "close", None) or client._system.stop)
        source = _source(client, chosen, name, is_object=False)
        source.is_a_copy = True
        source.identities = file_identity(folder / DATABASE_FILE, str(source._collection.id))
        recognised = as_mem0_if_it_is(source, "metadata")
        source.closing.push(closing.pop_all())
        return recognised


CONNECTOR = Connector("a Chroma collection or client", _of_object, _at_location)
