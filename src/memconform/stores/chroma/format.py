"""Chroma's records. The application chose the fields of the owner."""

from collections.abc import Iterator
from typing import Any

from memconform.base.spool import Spool
from memconform.base.text import counted
from memconform.stores.declaration import Format, unchanged
from memconform.stores.limits import MalformedRow
from memconform.stores.row import ParsedRow
from memconform.stores.source import Layout

_IN_CHROMA = frozenset({"id", "document", "metadata", "embedding", "uri"})
# The lists that `get()` gives, each with the field that it fills.
CHROMA_COLUMNS = {
    "ids": "id",
    "documents": "document",
    "metadatas": "metadata",
    "embeddings": "embedding",
    "uris": "uri",
}

CHROMA = Format(
    "chroma",
    Layout("chroma", "tags", id="id", text="document", can_filter=True, has_typed_filters=True),
    marks=lambda names: names >= {"id", "document", "metadata"} and names <= _IN_CHROMA,
    normalize=unchanged,
    resembles=lambda names: names <= _IN_CHROMA,
    json_column="metadata",
    may_hold_mem0=True,
)


def rows_of_columns(members: dict[str, Any]) -> Iterator[ParsedRow]:
    """Take the lists out of an answer of `get()`. A row's line is its position in them."""
    ids, columns = members["ids"], {}
    if any(isinstance(id, list) for id in ids):
        raise MalformedRow("this is the answer of Chroma's query(), which is partial; export with get()")
    for name, field in CHROMA_COLUMNS.items():
        if (column := members.pop(name, None)) is None:
            continue
        if not isinstance(column, list | Spool):
            raise MalformedRow(f"{name} is no list; turn a NumPy array into one with tolist()")
        if len(column) != len(ids):
            raise MalformedRow(f"this export has {counted(len(ids), 'id')}, but {len(column):,} in {name}")
        columns[field] = column
    for position, cells in enumerate(zip(*columns.values(), strict=True), start=1):
        yield ParsedRow(position, dict(zip(columns, cells, strict=True)), CHROMA.name)
