"""LangChain's documents, in one spelling whatever holds them, and searched through the store itself."""

from collections.abc import Iterator
from typing import Any

from memconform.stores.calls import awaited
from memconform.stores.connector import with_version
from memconform.stores.places import object_identity
from memconform.stores.source import Layout, Match, Query, SearchSettings, VectorSettings
from memconform.stores.store import Cue, ListedRow, StoreSource, is_scalar
from memconform.stores.values import as_json, as_vector

LAYOUT = Layout(
    "langchain",
    "tags",
    id="id",
    text="page_content",
    can_filter=True,
    has_vectors=True,
    has_typed_filters=True,
)


class LangChainSource(StoreSource):
    """A subclass lists them, and spells a filter as its store takes it."""

    layout = LAYOUT

    def __init__(self, store: Any, name: str, collection: str = "documents") -> None:
        package = type(store).__module__.partition(".")[0]
        distribution = package.replace("_", "-") if package.startswith("langchain") else "langchain-core"
        super().__init__(f"{name} ({with_version(distribution)}, {type(store).__name__})", collection)
        self._store = store
        self.searches_by = "text"

    def can_filter_on(self, path: str, value: object) -> bool:
        parent, _, key = path.partition(".")
        return parent == "metadata" and key.isidentifier() and is_scalar(value)

    def nearest(self, query: Query, cue: Cue, limit: int) -> list[Match]:
        conditions = {path.removeprefix("metadata."): value for path, value in query.fields.items()}
        found = awaited(self._found(str(cue), limit, self._filter(conditions) if conditions else None))
        return [Match(self._hit(document), float(score)) for document, score in found]

    def _filter(self, conditions: dict[str, Any]) -> Any:
        return conditions

    def _found(self, text: str, limit: int, filter: Any) -> Any:
        return self._store.similarity_search_with_score(text, k=limit, filter=filter)

    def _hit(self, document: Any) -> dict[str, Any]:
        """Older versions give no id."""
        fields = document_fields(getattr(document, "id", None), document.page_content, document.metadata)
        return {name: value for name, value in fields.items() if value is not None}


class BackedLangChainSource(LangChainSource):
    """The rows are read from the store underneath, as LangChain has no call that lists them."""

    def __init__(self, store: Any, name: str, backend: StoreSource) -> None:
        super().__init__(store, name, backend.collection)
        self._backend = backend
        self.identities, self.search_settings = backend.identities, backend.search_settings
        self.is_paged, self.most_results = backend.is_paged, backend.most_results
        self.table_settings = backend.table_settings
        self.closing.callback(backend.close)

    def count(self) -> int | None:
        return self._backend.count()

    def marker(self) -> object:
        return self._backend.marker()

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        for row, vector in self._backend.listing(page_rows):
            yield self._fields(row), vector
        self.note(*self._backend.companions)

    def _fields(self, row: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError


class InMemoryDocuments(LangChainSource):
    search_settings = SearchSettings((VectorSettings(metric="cosine"),))

    def __init__(self, store: Any, name: str) -> None:
        super().__init__(store, name)
        self.identities = object_identity(store.store)

    def count(self) -> int:
        return len(self._store.store)

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        for row in list(self._store.store.values()):
            yield document_fields(row["id"], row["text"], row["metadata"]), as_vector(row.get("vector"))

    def _filter(self, conditions: dict[str, Any]) -> Any:
        return lambda document: all(
            as_json(document.metadata.get(key)) == value for key, value in conditions.items()
        )


def document_fields(id: Any, text: Any, metadata: Any) -> dict[str, Any]:
    return {"id": as_json(id), "page_content": text, "metadata": as_json(metadata or {})}
