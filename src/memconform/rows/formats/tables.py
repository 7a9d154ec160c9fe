"""Stores in which the application chose the fields of the text and of the owner."""

from memconform.rows.formats.declaration import Fields, Format, Spelled, never
from memconform.rows.source import Layout

_POINT = frozenset({"id", "payload", "vector", "score", "version", "shard_key", "order_value"})
_IN_CHROMA = frozenset({"id", "document", "metadata", "embedding", "uri"})


def _as_it_is(value: Fields) -> Spelled:
    return value, None, None


QDRANT = Format(
    "qdrant",
    Layout(
        "qdrant",
        "tags",
        id="id",
        can_filter=True,
        bookkeeping=("score", "version", "order_value"),
        page_size=10,
    ),
    marks=lambda names: "id" in names and "payload" in names and names <= _POINT,
    spell=_as_it_is,
    akin=lambda names: names <= _POINT,
    json_column="payload",
    may_hold_mem0=True,
)
CHROMA = Format(
    "chroma",
    Layout("chroma", "tags", id="id", text="document", can_filter=True),
    marks=lambda names: names >= {"id", "document", "metadata"} and names <= _IN_CHROMA,
    spell=_as_it_is,
    akin=lambda names: names <= _IN_CHROMA,
    json_column="metadata",
    may_hold_mem0=True,
)
TABLE = Format(
    "table", Layout("table", "tags", can_filter=True), marks=never, spell=_as_it_is, is_spelled=lambda _: True
)
