"""Qdrant's points. The application chose the fields of the text and of the owner."""

from memconform.stores.declaration import Format, unchanged
from memconform.stores.source import Layout

_POINT = frozenset({"id", "payload", "vector", "score", "version", "shard_key", "order_value"})

QDRANT = Format(
    "qdrant",
    Layout(
        "qdrant",
        "tags",
        id="id",
        can_filter=True,
        bookkeeping=("version", "order_value"),
        has_typed_filters=True,
        page_size=10,
    ),
    marks=lambda names: "id" in names and "payload" in names and names <= _POINT,
    normalize=unchanged,
    resembles=lambda names: names <= _POINT,
    json_column="payload",
    may_hold_mem0=True,
)
