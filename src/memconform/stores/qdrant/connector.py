"""Qdrant: a client, or the folder of its local mode."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from memconform.base.errors import InputError
from memconform.stores.calls import awaited
from memconform.stores.connector import Connector, is_a, library, with_version
from memconform.stores.copies import private_copy
from memconform.stores.mem0.rows import as_mem0_if_it_is
from memconform.stores.places import (
    choose,
    file_identity,
    file_marker,
    files_under,
    object_identity,
    passed_over,
    server_identity,
)
from memconform.stores.qdrant.format import QDRANT
from memconform.stores.source import (
    Companion,
    Match,
    Query,
    SearchSettings,
    Source,
    VectorSettings,
    metric_named,
)
from memconform.stores.store import PAGE_ROWS, Cue, ListedRow, StoreSource
from memconform.stores.values import as_json, joined

_LOCAL_PAGES = 10  # the local mode sorts all points for each page, so their number must not grow


class QdrantSource(StoreSource):
    layout = replace(QDRANT.layout, has_vectors=True)
    is_paged = True

    def __init__(self, client: Any, collection: str, name: str) -> None:
        collection = _aliases(client).get(collection, collection)
        super().__init__(f"{name} ({with_version('qdrant-client')}, {collection})", collection)
        self._client = client
        self._models = library("qdrant_client.models", "qdrant", name)
        described = awaited(client.get_collection(collection))
        settings, strict = described.config.params, getattr(described.config, "strict_mode_config", None)
        limits = dict(strict) if strict and strict.enabled else {}  # since 1.13; Qdrant Cloud sets some
        if limits.get("search_allow_exact") is False:
            raise InputError(f"{self.name}: its strict mode forbids an exact count; set search_allow_exact")
        self._largest_page = self.most_results = limits.get("max_query_limit")
        self._indexed = (
            set(described.payload_schema) if limits.get("unindexed_filtering_retrieve") is False else None
        )
        vectors = settings.vectors or {}
        self._dense = dict(sorted(vectors.items())) if isinstance(vectors, dict) else {"": vectors}
        is_plain = not any(getattr(each, "multivector_config", None) for each in self._dense.values())
        self.searches_by = "vector" if self._dense and is_plain else None
        self._sparse = list(settings.sparse_vectors or {})
        self.note(Companion("sparse_vectors", "the sparse vectors", 0))
        self.search_settings = SearchSettings(
            tuple(
                VectorSettings(name, each.size, metric_named(as_json(each.distance)))
                for name, each in self._dense.items()
            )
        )
        self._folder: Path | None = None
        self._is_local = not hasattr(client._client, "rest_uri")
        if not self._is_local:
            url = urlsplit(client._client.rest_uri)
            self.identities = server_identity(url.hostname or "", url.port, f"{url.path}/{collection}")
        elif client._client.persistent:
            self._folder = Path(client._client.location, "collection", collection).absolute()
            self.identities = file_identity(self._folder)
        else:
            self.identities = object_identity(client._client, collection)

    def count(self) -> int:
        return int(awaited(self._client.count(self.collection, exact=True)).count)

    def count_of(self, collection: str) -> int:
        collection = _aliases(self._client).get(collection, collection)
        is_there = collection in _collections(self._client)
        return int(awaited(self._client.count(collection, exact=True)).count) if is_there else 0

    def marker(self) -> object:
        return self._folder and file_marker(files_under(self._folder))

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        if self._is_local and page_rows == PAGE_ROWS:
            page_rows = max(page_rows, self.count() // _LOCAL_PAGES)
        page_rows, offset = min(page_rows, self._largest_page or page_rows), None
        sparse = dict.fromkeys(self._sparse, 0)
        while True:
            points, offset = awaited(
                self._client.scroll(self.collection, limit=page_rows, offset=offset, with_vectors=True)
            )
            for point in points:
                named = point.vector if isinstance(point.vector, dict) else {"": point.vector}
                for name in sparse:
                    sparse[name] += bool(name in named and named[name].indices)
                yield _fields(point), joined({name: named.get(name) for name in self._dense})
            if offset is None:
                break
        for name, count in sparse.items():
            self.note(
                Companion(
                    f"sparse_vectors.{name}",
                    f"the sparse vectors {name}",
                    count,
                    is_per_row=True,
                    is_data=True,
                )
            )

    def can_filter_on(self, path: str, value: object) -> bool:
        if self._indexed is not None and path.removeprefix("payload.") not in self._indexed:
            return False
        return bool(re.fullmatch(r"payload(\.[\w-]+)+", path)) and isinstance(value, str | int)

    def nearest(self, query: Query, cue: Cue, limit: int) -> list[Match]:
        models = self._models
        must = [
            models.FieldCondition(key=path.removeprefix("payload."), match=models.MatchValue(value=value))
            for path, value in query.fields.items()
        ]
        # The cue is all of a row's vectors, or the only one that it has.
        using = next((name for name, each in self._dense.items() if each.size == len(cue)), None)
        if using is None:
            using = next(iter(self._dense))
            if len(cue) == sum(each.size for each in self._dense.values()):
                cue = cue[: self._dense[using].size]
        vector, options = (
            as_json(cue),
            {"query_filter": models.Filter(must=must) if must else None, "limit": limit},
        )
        if hasattr(self._client, "query_points"):
            found = awaited(
                self._client.query_points(self.collection, vector, using=using or None, **options)
            ).points
        else:  # before 1.10
            found = awaited(
                self._client.search(self.collection, (using, vector) if using else vector, **options)
            )
        return [Match(_fields(point), point.score) for point in found]


def _fields(point: Any) -> dict[str, Any]:
    return {"id": as_json(point.id), "payload": as_json(point.payload or {})}


def _aliases(client: Any) -> dict[str, str]:
    return {each.alias_name: each.collection_name for each in awaited(client.get_aliases()).aliases}


def _collections(client: Any) -> list[str]:
    return [each.name for each in awaited(client.get_collections()).collections]


def source_in(client: Any, chosen: str | None, name: str, *, is_object: bool) -> QdrantSource:
    names = _collections(client)
    chosen = chosen and _aliases(client).get(chosen, chosen)
    source = QdrantSource(client, choose(names, chosen, "collection", name, is_object=is_object), name)
    source.note(*passed_over(names, source.collection, chosen, "collection"))
    return source


def _of_object(value: Any, chosen: str | None, name: str) -> Source | None:
    if not is_a(value, "qdrant_client", "QdrantClient", "AsyncQdrantClient"):
        return None
    return as_mem0_if_it_is(source_in(value, chosen, name, is_object=True), "payload")


def _at_location(location: str, chosen: str | None, name: str) -> Source | None:
    folder = Path(location)
    if not ((folder / "meta.json").is_file() and (folder / "collection").is_dir()):
        return None
    qdrant = library("qdrant_client", "qdrant", name)
    with ExitStack() as opened:
        # A client locks its folder.
        copy = private_copy(
            folder, lambda: [folder / "meta.json", *files_under(folder / "collection")], name, opened
        )
        client = opened.enter_context(closing(qdrant.QdrantClient(path=str(copy))))
        source = source_in(client, chosen, name, is_object=False)
        source.is_a_copy = True
        source.identities = file_identity(folder / "collection" / source.collection)
        recognised = as_mem0_if_it_is(source, "payload")
        source.closing.push(opened.pop_all())
        return recognised


CONNECTOR = Connector("a Qdrant client", _of_object, _at_location)
