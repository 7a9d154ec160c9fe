"""Chroma 0.5 and later: a collection, a client or a folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal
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
    passed_over,
    server_identity,
)
from memconform.stores.source import (
    Companion,
    Match,
    Query,
    SearchSettings,
    Source,
    VectorSettings,
    digest_of,
    metric_named,
)
from memconform.stores.store import Cue, ListedRow, StoreSource, is_scalar
from memconform.stores.values import as_json, as_vector

DATABASE_FILE = "chroma.sqlite3"
_CLOUD_PAGE_ROWS = 300  # Chroma Cloud refuses more, and `get_max_batch_size` does not say so
_ROW = ("documents", "metadatas", "uris")
# These download a model on first use, and a collection has one unless it is told otherwise.
_DEFAULT_EMBEDDERS = ("DefaultEmbeddingFunction", "ONNXMiniLM_L6_V2")
_COUNTS = """
    SELECT tenant_id, d.name, c.name, (
        SELECT count(*) FROM embeddings JOIN segments AS s ON s.id = segment_id WHERE s.collection = c.id
    ) FROM collections AS c JOIN databases AS d ON d.id = database_id
"""


class ChromaSource(StoreSource):
    layout = replace(CHROMA.layout, has_vectors=True)
    is_paged = True

    def __init__(self, collection: Any, name: str, client: Any = None) -> None:
        super().__init__(f"{name} ({with_version('chromadb')}, {collection.name})", collection.name)
        self._collection, self._client = collection, client
        embedder = collection._embedding_function
        is_default = embedder is None or type(embedder).__name__ in _DEFAULT_EMBEDDERS
        self.searches_by = "vector" if is_default else "text"
        shown = _embedder(collection) if client is None else None  # a client hands out a bare collection
        self.search_settings = SearchSettings((VectorSettings(metric=_metric(collection)),), embedder=shown)
        self.note(*_own_metadata(collection))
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

    def count_of(self, collection: str) -> int | None:
        if self._client is None:
            return None
        if collection not in collections_of(self._client):
            return 0
        return int(awaited(awaited(self._client.get_collection(collection, embedding_function=None)).count()))

    def marker(self) -> object:
        return self._file and file_marker([self._file, self._file.with_name(f"{DATABASE_FILE}-wal")])

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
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


def _embedder(collection: Any) -> Literal["none", "default", "own"]:
    """Since 1.0, a function that the configuration names serves where the object has none of its own."""
    given = collection._embedding_function
    stored = (getattr(collection, "configuration_json", None) or {}).get("embedding_function") or {}
    name = stored.get("name") if stored.get("type") == "known" else None
    if name not in (None, "default") or not (given is None or type(given).__name__ in _DEFAULT_EMBEDDERS):
        return "own"
    return "none" if given is None and name is None else "default"


def _own_metadata(collection: Any) -> Iterator[Companion]:
    for key, value in (collection.metadata or {}).items():
        if not key.startswith("hnsw:"):  # the settings of Chroma's index
            what = f"the collection's own {key}"
            yield Companion(f"collection-metadata.{key}", what, is_data=True, digest=digest_of([value]))


def _fields(id: str, document: str | None, metadata: Any, uri: str | None = None) -> dict[str, Any]:
    return {"id": id, "document": document, "metadata": as_json(metadata or {})} | (
        {"uri": uri} if uri else {}
    )


def collections_of(client: Any) -> list[str]:
    listed = awaited(client.list_collections())
    return [str(each) if isinstance(each, str) else each.name for each in listed]  # 0.6 gives names


def _source(client: Any, chosen: str | None, name: str, *, is_object: bool) -> ChromaSource:
    collection = choose(names := collections_of(client), chosen, "collection", name, is_object=is_object)
    source = ChromaSource(awaited(client.get_collection(collection, embedding_function=None)), name, client)
    source.note(*passed_over(names, collection, chosen, "collection"))
    return source


def _in_folder(client: Any, copy: Path, chosen: str | None, name: str) -> ChromaSource:
    """A client sees one database of one tenant, and no call lists the tenants."""
    with closing(sqlite3.connect(copy / DATABASE_FILE)) as connection:
        counts = {
            (tenant, database, each): rows for tenant, database, each, rows in connection.execute(_COUNTS)
        }
    paths = {"/".join(place): place for place in counts}
    others = {path: place for path, place in paths.items() if place[:2] != (client.tenant, client.database)}
    if "/" in (chosen or "") or len(others) == len(paths):
        *database, collection = paths[choose(paths, chosen, "collection", name, is_object=False)]
        client.set_tenant(*database)
        return _source(client, collection if chosen else None, name, is_object=False)
    source = _source(client, chosen, name, is_object=False)
    for path, place in others.items():
        if counts[place]:
            what = f"the rows of #{path}, in another tenant or database"
            source.note(Companion(f"collection:{path}", what, counts[place], "unknown"))
    return source


def _of_object(value: Any, chosen: str | None, name: str) -> Source | None:
    if is_a(value, "chromadb", "Collection", "AsyncCollection"):
        choose([value.name], chosen or value.name, "collection", name, is_object=True)
        source = ChromaSource(value, name)
        with suppress(Exception):  # they are only listed, and a token may be for this collection alone
            others = awaited(value._client.list_collections(tenant=value.tenant, database=value.database))
            source.note(*passed_over([each.name for each in others], value.name, value.name, "collection"))
        return as_mem0_if_it_is(source, "metadata")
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

    with ExitStack() as opened:
        copy = private_copy(folder, files, name, opened)  # opening writes, and migrates an older store
        client = chromadb.PersistentClient(str(copy), chromadb.Settings(anonymized_telemetry=False))
        opened.callback(getattr(client, "close", None) or client._system.stop)
        source = _in_folder(client, copy, chosen, name)
        source.is_a_copy = True
        source.identities = file_identity(folder / DATABASE_FILE, str(source._collection.id))
        recognised = as_mem0_if_it_is(source, "metadata")
        source.closing.push(opened.pop_all())
        return recognised


CONNECTOR = Connector("a Chroma collection or client", _of_object, _at_location)
