"""Chroma's records. The application chose the fields of the owner."""

from memconform.stores.declaration import Format, as_it_is
from memconform.stores.source import Layout

_IN_CHROMA = frozenset({"id", "document", "metadata", "embedding", "uri"})

CHROMA = Format(
    "chroma",
    Layout("chroma", "tags", id="id", text="document", can_filter=True, has_typed_filters=True),
    marks=lambda names: names >= {"id", "document", "metadata"} and names <= _IN_CHROMA,
    spell=as_it_is,
    akin=lambda names: names <= _IN_CHROMA,
    json_column="metadata",
    may_hold_mem0=True,
)
