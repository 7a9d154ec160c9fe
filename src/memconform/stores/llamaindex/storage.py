"""The files that `StorageContext.persist` writes. A node is one row, with its text and its vector."""

import json
from collections.abc import Iterator, Set
from dataclasses import replace
from typing import Any

from memconform.base.spool import Spool, in_blocks
from memconform.stores.declaration import Format, unchanged
from memconform.stores.documents import DocumentInfo, errors_at, members_of, object_of, with_free_names
from memconform.stores.limits import MalformedRow
from memconform.stores.row import present
from memconform.stores.source import Layout, StoredRow, digest_of
from memconform.stores.vectors import numbers_in, take_vector

LAYOUT = Layout(
    "llamaindex",
    "tags",
    id="id",
    text="text",
    can_filter=True,
    bookkeeping=("hash", "class_name", "node_type", "vector_metadata._node_type"),
    has_typed_filters=True,
    # The source, the previous node, the next, the parent, and the children.
    links=(*(f"relationships.{kind}.node_id" for kind in "1234"), "relationships.5"),
)

_OF_VECTORS = ("embedding_dict", "text_id_to_ref_doc_id", "metadata_dict")
_INDEXES, _GRAPH = "index_store/data", "graph_dict"
_BESIDE_NODES = {
    "metadata": ("llamaindex:hashes", "LlamaIndex's hashes of documents"),
    "ref_doc_info": ("llamaindex:ref_docs", "LlamaIndex's lists of each document's nodes"),
    _INDEXES: ("llamaindex:indexes", "LlamaIndex's indexes"),
    _GRAPH: ("llamaindex:graph", "the subjects of LlamaIndex's graph"),
}


def _is_marked(names: Set[str]) -> bool:
    if _OF_VECTORS[0] in names or names == {_GRAPH}:
        return True
    return all("/" in name for name in names) and any(name.endswith("/data") for name in names)


def _rows(documents: Iterator[StoredRow], unpacked: DocumentInfo) -> Iterator[StoredRow]:
    nodes, vectors, positions = Spool[StoredRow](), Spool[StoredRow](), dict[str, int]()
    has_docstore = False
    for document in documents:
        with errors_at(document):
            for name, value in document.fields.items():
                if beside := _BESIDE_NODES.get(name) or _BESIDE_NODES.get(name.partition("/")[2]):
                    unpacked.note_data(*beside, ())
                    for block in in_blocks(members_of(value, name)):
                        unpacked.note_data(*beside, block)
                elif name.endswith("/data"):
                    has_docstore = True
                    nodes.extend(_node(document, id, entry) for id, entry in members_of(value, name))
                elif name not in _OF_VECTORS:
                    unpacked.note_member(name, value)
            for row in _vectors(document, unpacked):
                if positions.setdefault(row.fields["id"], len(vectors)) != len(vectors):
                    raise MalformedRow("two vector stores have one node; compare them apart")
                vectors.append(row)
    has_vectors = bool(vectors)
    for node in nodes:
        at = positions.pop(node.fields["id"], None)
        has_vectors |= node.vector is not None
        yield node if at is None else _joined(node, vectors[at])
    yield from map(vectors.__getitem__, positions.values())
    # A vector store has no texts.
    unpacked.layout = replace(LAYOUT, has_vectors=has_vectors, text="text" if has_docstore else "id")


def _node(document: StoredRow, id: str, value: Any) -> StoredRow:
    entry = object_of(value, "an entry of the docstore")
    data = entry.pop("__data__", None)
    try:
        node = object_of(json.loads(data) if isinstance(data, str) else data, "a node's __data__")
    except (ValueError, RecursionError):
        raise MalformedRow("a node's __data__ does not hold JSON") from None
    if node.get("id_") == id:
        del node["id_"]
    text = node.pop("text", None)
    if isinstance(resource := node.get("text_resource"), dict) and text in (None, resource.get("text")):
        text = resource.pop("text", None)
    _, vector = take_vector(node)
    fields = {"id": id, "text": text, "node_type": entry.pop("__type__", None)}
    return StoredRow(document.source, document.line, with_free_names(fields | entry, node), vector)


def _vectors(document: StoredRow, unpacked: DocumentInfo) -> Iterator[StoredRow]:
    embeddings, *others = (members_of(document.fields.get(name), name) for name in _OF_VECTORS)
    documents, metadata = map(dict, others)
    for id, numbers in embeddings:
        if (vector := numbers_in(numbers)) is None:
            raise MalformedRow("an entry of embedding_dict is not a list of numbers")
        fields = {"id": id, "ref_doc_id": documents.pop(id, None), "metadata": metadata.pop(id, None)}
        yield StoredRow(document.source, document.line, present(fields), vector or None)
    for name, left in zip(_OF_VECTORS[1:], (documents, metadata), strict=True):
        unpacked.note_member(name, left)  # of nodes that have no vector


def _joined(node: StoredRow, entry: StoredRow) -> StoredRow:
    """Filters read the vector store's copy of the metadata, so the row tells where that differs."""
    fields, copy = node.fields, entry.fields.get("metadata")
    own = fields["metadata"] if isinstance(fields.get("metadata"), dict) else {}
    copy = copy if isinstance(copy, dict) else {}
    if copy.get("ref_doc_id") == entry.fields.get("ref_doc_id") and "ref_doc_id" not in own:
        copy.pop("ref_doc_id", None)
    differing = sorted(name for name, value in own.items() if not _is_same(value, copy.get(name)))
    added = {
        "ref_doc_id": entry.fields.get("ref_doc_id"),
        "vector_metadata": {
            name: value for name, value in copy.items() if name not in own or name in differing
        },
        "vector_metadata_differs": differing or None,
        "node_embedding": node.vector if node.vector != entry.vector else None,
    }
    return StoredRow(node.source, node.line, with_free_names(fields, added), entry.vector)


def _is_same(one: Any, other: Any) -> bool:
    return digest_of([one]) == digest_of([other])


FORMAT = Format(LAYOUT.name, LAYOUT, marks=_is_marked, normalize=unchanged, unpack=_rows)
