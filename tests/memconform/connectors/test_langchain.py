import uuid
from contextlib import ExitStack

import faiss
import numpy as np
import psycopg
import pytest
from langchain_chroma import Chroma
from langchain_community.docstore.in_memory import InMemoryDocstore
from langchain_community.vectorstores import FAISS
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import InMemoryVectorStore, VectorStore
from langchain_postgres import PGVector
from langchain_qdrant import QdrantVectorStore

from memconform.base.errors import InputError
from memconform_suite.embedding import DIMENSIONS, embed
from tests.memconform.connectors.reading import (
    assert_passes,
    assert_whole,
    fields_of,
    first_cause,
    identities,
    objections,
    opened,
    parity,
    question,
    read,
    search,
)
from tests.support.real_stores import memories

PGVECTOR = pytest.param("pgvector", marks=pytest.mark.needs("postgres"))
BACKENDS = ["memory", "chroma", "qdrant", "faiss", PGVECTOR]
ROWS = memories(18)


class Embedder(Embeddings):
    def __init__(self, of_document=embed, of_query=None):
        self.of_document, self.of_query = of_document, of_query or of_document

    def embed_documents(self, texts):
        return [list(self.of_document(text)) for text in texts]

    def embed_query(self, text):
        return list(self.of_query(text))


def of_any_length(text):
    return [number * (1 + sum(text.encode()) % 7) for number in embed(text)]


def documents(rows):
    return [
        Document(
            row["text"], id=row["id"], metadata={k: v for k, v in row.items() if k not in ("id", "text")}
        )
        for row in rows
    ]


def in_sqlalchemy(url):
    return url.replace("postgresql://", "postgresql+psycopg://")


@pytest.fixture
def store(request):
    def make(backend, rows=ROWS, embedder=None, **options):
        embedder, given = embedder or Embedder(), documents(rows)
        if backend == "memory":
            return InMemoryVectorStore.from_documents(given, embedder)
        if backend == "chroma":
            options = {"collection_metadata": {"hnsw:space": "cosine"}} | options
            made = Chroma.from_documents(given, embedder, collection_name=f"c{uuid.uuid4().hex}", **options)
            opened.callback(made.delete_collection)
            return made
        if backend == "qdrant":
            return QdrantVectorStore.from_documents(given, embedder, location=":memory:", **options)
        if backend == "faiss":
            return FAISS.from_documents(given, embedder, **options)
        url = in_sqlalchemy(request.getfixturevalue("postgres_url"))
        made = PGVector.from_documents(
            given, embedder, connection=url, ids=[row["id"] for row in rows], **options
        )
        opened.callback(made._engine.dispose)
        return made

    with ExitStack() as opened:
        yield make


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_store_is_read_whole_searched_by_text_and_left_as_it_was(store, backend):
    held = store(backend)
    before = fields_of(held)
    with opened(held) as source:
        assert_whole(source, list(source.rows()), ROWS, lambda fields: fields["page_content"])
        found = search(source, ROWS[4]["text"], {"metadata.user_id": "anna", "metadata.agent_id": "coach"})
        assert search(source, "any", {"metadata.user_id": "nobody"}) == []
    assert source.searches_by == "text"
    metadata = {"user_id": "anna", "topic": "topic4", "agent_id": "coach"}
    assert found[0] == {"id": ROWS[4]["id"], "page_content": ROWS[4]["text"], "metadata": metadata}
    assert len(found) == 3
    assert fields_of(held) == before
    assert identities(held) == identities(held) != identities(store("memory"))


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_right_copy_passes_in_both_directions(store, backend):
    old, new = store("memory"), store(backend)
    assert_passes(old, new)
    assert_passes(new, old)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_row_at_another_user_is_the_first_cause(store, backend):
    moved = [row | {"user_id": "bob"} if row is ROWS[0] else row for row in ROWS]
    assert "moved to another owner" in first_cause(store("memory"), store(backend, moved))


@pytest.mark.parametrize("backend", BACKENDS)
def test_queries_that_another_model_embeds_fail(store, backend):
    broken = store(backend, embedder=Embedder(of_query=lambda text: embed(text)[::-1]))
    assert "search" in first_cause(store("memory"), broken)


def test_qdrant_may_have_new_ids_and_its_own_keys(store):
    old = store("memory", [row | {"id": f"m{at}"} for at, row in enumerate(ROWS)])
    assert_passes(
        old, store("qdrant", content_payload_key="body", metadata_payload_key="about", vector_name="dense")
    )


@pytest.mark.parametrize(
    ("backend", "options"),
    [
        ("chroma", {"collection_metadata": None}),
        ("faiss", {}),
        pytest.param("pgvector", {"distance_strategy": "l2"}, marks=pytest.mark.needs("postgres")),
    ],
)
def test_another_metric_fails(store, backend, options):
    embedder = Embedder(of_any_length)
    [objection] = objections(store("memory", ROWS, embedder), store(backend, ROWS, embedder, **options))
    assert objection.startswith("the metric cosine became l2")


def test_a_move_to_faiss_asks_about_fetch_k_if_its_default_starves_an_owner(store):
    rows = memories(60, users=[f"user{number}" for number in range(12)])
    old, new = store("memory", rows), store("faiss", rows)
    assert question(old, new).flags == ("--after-ignore", "faiss:fetch_k")
    assert parity(old, new, ignore=("faiss:fetch_k",)).verdict == "passed"
    assert_passes(store("faiss", rows), new)


def test_a_faiss_index_whose_positions_have_shifted_fails(store):
    broken = store("faiss")
    ids = broken.index_to_docstore_id
    ids[0], ids[3] = ids[3], ids[0]
    assert "another row's vector" in first_cause(store("memory"), broken)


def test_an_inverted_faiss_index_is_read_without_being_changed():
    index = faiss.IndexIVFFlat(quantizer := faiss.IndexFlatL2(DIMENSIONS), DIMENSIONS, 1)
    index.train(np.float32([embed(row["text"]) for row in memories(40)]))
    held = FAISS(Embedder(), index, InMemoryDocstore(), {})
    held.add_documents(documents(ROWS))
    assert_whole(*read(held), ROWS, lambda fields: fields["page_content"])
    assert index.direct_map.no() and quantizer.ntotal == 1


@pytest.mark.needs("postgres")
def test_pgvector_reads_one_collection_of_its_shared_table(store):
    others = [row | {"id": f"other{at}"} for at, row in enumerate(memories(5))]
    notes, rest = (
        store("pgvector", collection_name="notes"),
        store("pgvector", others, collection_name="rest"),
    )
    assert [read(each)[0].counted for each in (notes, rest)] == [18, 5]
    assert not identities(notes) & identities(rest)
    # An id is unique across collections, so this only overwrites the rows of `notes`.
    with pytest.raises(InputError, match=r"collection copy is empty.*These have rows: notes, rest$"):
        read(store("pgvector", collection_name="copy"))


def test_a_misspelled_chroma_collection_is_an_error(store):
    held = store("chroma")
    misspelled = Chroma("ntoes", Embedder(), client=held._client)
    with pytest.raises(InputError, match=f"collection ntoes is empty.*{held._collection.name}"):
        read(misspelled)
    misspelled.delete_collection()


@pytest.mark.needs("postgres")
def test_an_async_pgvector_neither_creates_nor_deletes_a_collection(store, postgres_url):
    def unused(collection):
        options = {"collection_name": collection, "pre_delete_collection": True, "async_mode": True}
        return PGVector(Embedder(), connection=in_sqlalchemy(postgres_url), **options)

    store("pgvector", collection_name="notes")
    assert_passes(store("memory"), unused("notes"))
    with pytest.raises(InputError, match="has no collection ntoes; it has notes"):
        read(unused("ntoes"))
    with psycopg.connect(postgres_url) as connection:
        assert connection.execute("SELECT name FROM langchain_pg_collection").fetchall() == [("notes",)]
        assert connection.execute("SELECT count(*) FROM langchain_pg_embedding").fetchone() == (18,)


def test_what_cannot_be_listed_is_an_error_that_says_what_to_return(store):
    class Remote(VectorStore):
        similarity_search = from_texts = None

    with pytest.raises(InputError, match=r"is a Remote, .*Return the client underneath"):
        read(Remote())
    with pytest.raises(InputError, match="return its `vectorstore`"):
        read(store("memory").as_retriever())
