"""The objects that Weaviate's `GET /v1/objects` lists. The application chose the text and the owner."""

from collections.abc import Iterator
from dataclasses import replace

from memconform.stores.declaration import Format, unchanged
from memconform.stores.documents import DocumentInfo
from memconform.stores.source import Layout, StoredRow
from memconform.stores.vectors import take_vector

LAYOUT = Layout(
    "weaviate",
    "tags",
    id="id",
    can_filter=True,
    stamps=("creationTimeUnix", "lastUpdateTimeUnix"),
    bookkeeping=("additional", "vectorWeights"),
    page_size=25,
    has_typed_filters=True,
)

_OBJECT = frozenset(
    {"class", "id", "properties", "tenant", "vector", "vectors", *LAYOUT.stamps, *LAYOUT.bookkeeping}
)


def _objects(rows: Iterator[StoredRow], unpacked: DocumentInfo) -> Iterator[StoredRow]:
    classes, has_named_vectors = set(), False
    for row in rows:
        classes.add(str(row.fields.get("class")))
        if named := row.fields.get("vectors"):
            vectors = {"embedding": row.vector, "vector": named}
            vector = take_vector(vectors)[1]
            if not vectors:
                del row.fields["vectors"]
                row.vector, has_named_vectors = vector, True
        yield row
    # Only where there are several does a row's class say more than the name of its collection.
    bookkeeping = LAYOUT.bookkeeping + ("class",) * (len(classes) == 1)
    unpacked.layout = replace(LAYOUT, bookkeeping=bookkeeping, has_vectors=has_named_vectors)


FORMAT = Format(
    "weaviate",
    LAYOUT,
    marks=lambda names: names >= {"class", "id", "properties"} and names <= _OBJECT,
    normalize=unchanged,
    resembles=lambda names: names <= _OBJECT,
    unpack=_objects,
)
