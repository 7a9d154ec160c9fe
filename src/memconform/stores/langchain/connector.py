"""LangChain: a vector store in memory, or on Chroma, Qdrant, FAISS or PGVector."""

from typing import Any

from memconform.base.errors import InputError
from memconform.stores.connector import Connector, is_a
from memconform.stores.langchain.backends import ChromaDocuments, FaissDocuments, QdrantDocuments
from memconform.stores.langchain.documents import InMemoryDocuments
from memconform.stores.langchain.pgvector import PgDocuments
from memconform.stores.source import Source

_READERS = (
    ("langchain_core", "InMemoryVectorStore", InMemoryDocuments),
    ("langchain_chroma", "Chroma", ChromaDocuments),
    ("langchain_qdrant", "QdrantVectorStore", QdrantDocuments),
    ("langchain_community", "FAISS", FaissDocuments),
    ("langchain_postgres", "PGVector", PgDocuments),
)


def _of_object(value: Any, chosen: str | None, name: str) -> Source | None:
    if is_a(value, "langchain_core", "VectorStoreRetriever"):
        raise InputError(f"{name} returned a retriever; return its `vectorstore`")
    if not is_a(value, "langchain_core", "VectorStore"):
        return None
    if chosen is not None:
        raise InputError(f"{name}: a LangChain store knows its collection; return it without a name")
    for package, kind, reader in _READERS:
        if is_a(value, package, kind):
            return reader(value, name)
    known = ", ".join(f"{package}'s {kind}" for package, kind, _ in _READERS)
    raise InputError(
        f"{name} is a {type(value).__name__}, and of LangChain's stores memconform can list only these: "
        f"{known}. Return the client underneath, or an object with a method rows()"
    )


CONNECTOR = Connector("a LangChain vector store", _of_object)
