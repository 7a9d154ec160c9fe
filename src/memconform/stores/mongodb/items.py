"""The collection of LangGraph's `MongoDBStore`. Its own calls give no count, no vector and no second page."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from memconform.stores.calls import awaited
from memconform.stores.langgraph.format import LAYOUT
from memconform.stores.mongodb.collection import MongoSource
from memconform.stores.store import ListedRow
from memconform.stores.values import as_vector

_OF_EVERY_ITEM = ("namespace", "key", "value", "created_at", "updated_at")


class MongoItems(MongoSource):
    layout = replace(LAYOUT, has_vectors=True)
    filters = ("key",)

    def __init__(self, collection: Any, name: str, store: Any = None) -> None:
        """Without the application's store, its defaults are assumed."""
        self._separator = getattr(store, "sep", "/")
        self._embedding = getattr(store, "_embedding_key", "embedding")
        self._has_index = store is None or bool(store.index_config)
        self._is_refreshed = (getattr(store, "ttl_config", None) or {}).get("refresh_on_read", True)
        super().__init__(collection, name)
        self._seconds = dict(self._lifetimes()).get("updated_at")

    def _row(self, document: dict[str, Any]) -> ListedRow:
        vector, namespace = document.pop(self._embedding, None), document.get("namespace")
        document.pop("_id", None)
        parts = list(map(str, namespace)) if isinstance(namespace, list) else []
        prefixes = [self._separator.join(parts[:depth]) for depth in range(1, len(parts) + 1)]
        if vector is not None and self._has_index:
            document.setdefault("namespace_prefix", [])
        # `get` finds an item by the first and a search by the second, so each is shown where it is wrong.
        for name, right in ("namespace_str", self._separator.join(parts)), ("namespace_prefix", prefixes):
            if document.get(name) == right:
                del document[name]
        fields = {name: self._plain(value, name) for name, value in document.items()}
        if self._seconds is not None and isinstance(written := document.get("updated_at"), datetime):
            fields["expires_at"] = (written + timedelta(seconds=self._seconds)).isoformat()
        return fields, as_vector(vector) if self._has_index and isinstance(vector, list) else None

    def _start_of_life(self, field: str) -> str:
        if field != "updated_at":
            return super()._start_of_life(field)
        return "it is read or written" if self._is_refreshed else "it is written"


def holds_items(collection: Any) -> bool:
    first = awaited(collection.find_one({}, dict.fromkeys(_OF_EVERY_ITEM, True))) or {}
    return first.keys() >= set(_OF_EVERY_ITEM) and isinstance(first["namespace"], list)
