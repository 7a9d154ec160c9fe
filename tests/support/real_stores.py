"""Real stores, filled with memories and embedded offline. Each builder imports its library late.

A memory is a dict with `id`, `text`, `user_id` and any other fields. A builder that opens something is a
context manager; given no memories, it opens what is already at that place.
"""

import json
import logging
import os
import sqlite3
import sys
import tempfile
import uuid
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from unittest.mock import patch

import numpy as np
import psycopg

from memconform_suite.embedding import DIMENSIONS, embed

MEM0_BACKENDS = ("qdrant", "chroma", "faiss", "pgvector")
LANGGRAPH_BACKENDS = ("memory", "sqlite", "postgres")
OWNER_FIELDS = ("user_id", "agent_id", "run_id")
USERS = ("ann", "anna", "bob")


def memories(count, users=USERS):
    """The users take turns, and every second round belongs to an agent too."""
    return [
        {
            "id": str(uuid.UUID(int=number + 1)),
            "text": f"Zoë's note{number} is about topic{number % 7}",
            "user_id": users[number % len(users)],
            "topic": f"topic{number % 7}",
        }
        | ({"agent_id": "coach"} if number // len(users) % 2 else {})
        for number in range(count)
    ]


def _without(memory, *names):
    return {name: value for name, value in memory.items() if name not in names}


def _embed_all(texts, embedder=embed):
    return [embedder(text) for text in texts]


@cache
def _mem0():
    home = tempfile.TemporaryDirectory(prefix="memconform-mem0-")
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=home.name)
    for downloads_a_model in ("spacy", "fastembed"):
        sys.modules.setdefault(downloads_a_model, None)
    logging.getLogger("mem0").setLevel(logging.ERROR)
    import mem0

    return mem0, home


class _Mem0Embedder:
    def __init__(self, embedder):
        self._embedder = embedder

    def embed(self, text, memory_action=None):
        return self._embedder(text)

    def embed_batch(self, texts, memory_action=None):
        return _embed_all(texts, self._embedder)


@contextmanager
def mem0_memory(backend, place, rows=(), *, embedder=embed, kind="Memory"):
    """`place` is a folder, or for pgvector a URL. mem0 mints its own ids. An AsyncMemory takes no rows."""
    mem0, _ = _mem0()
    dimensions = {"embedding_model_dims": len(embedder("a"))}
    config = {
        "qdrant": {"path": str(place), "on_disk": True} | dimensions,
        "chroma": {"path": str(place)},
        "faiss": {"path": str(place), "distance_strategy": "cosine"} | dimensions,
        "pgvector": {"connection_string": str(place), "hnsw": False} | dimensions,
    }[backend]
    settings = {"vector_store": {"provider": backend, "config": config}, "history_db_path": ":memory:"}
    with (
        patch("mem0.utils.factory.EmbedderFactory.create", return_value=_Mem0Embedder(embedder)),
        patch("mem0.utils.factory.LlmFactory.create", return_value=None),
    ):
        memory = getattr(mem0, kind).from_config(settings)
    try:
        for row in rows:
            named = {name: row[name] for name in (*OWNER_FIELDS, "expiration_date") if name in row}
            memory.add(row["text"], **named, metadata=_without(row, "id", "text", *named), infer=False)
        yield memory
    finally:
        memory.close()
        for name in ("client", "connection_pool"):
            if hasattr(memory.vector_store, name):
                getattr(memory.vector_store, name).close()


def langgraph_index(embedder=embed):
    """The SQLite store reads `text_fields`, and Postgres is exact only with a flat index."""
    return {
        "dims": len(embedder("a")),
        "embed": lambda texts: _embed_all(texts, embedder),
        "fields": ["text"],
        "text_fields": ["text"],
        "ann_index_config": {"kind": "flat"},
    }


def namespace_of(memory):
    return ("memories", *(memory[name] for name in OWNER_FIELDS if name in memory))


@contextmanager
def langgraph_store(backend, place=None, rows=(), *, embedder=embed):
    """`place` is a file or a URL. A memory's `ttl` is in minutes. With no embedder, there is no index."""
    from langgraph.store.base import PutOp
    from langgraph.store.memory import InMemoryStore
    from langgraph.store.postgres import PostgresStore
    from langgraph.store.sqlite import SqliteStore

    index = embedder and langgraph_index(embedder)
    with ExitStack() as opened:
        if backend == "memory":
            store = InMemoryStore(index=index)
        else:
            kind = {"sqlite": SqliteStore, "postgres": PostgresStore}[backend]
            store = opened.enter_context(kind.from_conn_string(str(place), index=index))
            store.setup()
        puts = [
            PutOp(namespace_of(row), row["id"], _without(row, "id", "ttl", *OWNER_FIELDS), ttl=row.get("ttl"))
            for row in rows
        ]
        step = 1 if backend == "memory" else 500  # in memory, a batch raises if two of its texts are equal
        for start in range(0, len(puts), step):
            store.batch(puts[start : start + step])
        yield store


@contextmanager
def chroma_client(folder, rows=(), *, name="memories", embedder=embed):
    import chromadb

    client = chromadb.PersistentClient(str(folder), chromadb.Settings(anonymized_telemetry=False))
    try:
        fill_chroma(client, rows, name=name, embedder=embedder)
        yield client
    finally:
        if hasattr(client, "close"):  # 0.5 has none
            client.close()


def fill_chroma(client, rows, *, name="memories", embedder=embed):
    collection = client.get_or_create_collection(name, embedding_function=None)
    for start in range(0, len(rows), 5000):
        batch = rows[start : start + 5000]
        collection.add(
            ids=[row["id"] for row in batch],
            documents=[row["text"] for row in batch],
            metadatas=[_without(row, "id", "text") for row in batch],
            embeddings=[embedder(row["text"]) for row in batch],
        )
    return collection


@contextmanager
def qdrant_client(folder=None, rows=(), *, name="memories", embedder=embed):
    """With no folder, it is in memory."""
    from qdrant_client import QdrantClient

    with closing(QdrantClient(path=str(folder)) if folder else QdrantClient(":memory:")) as client:
        fill_qdrant(client, rows, name=name, embedder=embedder)
        yield client


def fill_qdrant(client, rows, *, name="memories", embedder=embed):
    from qdrant_client import models

    if not client.collection_exists(name):
        client.create_collection(name, models.VectorParams(size=len(embedder("a")), distance="Cosine"))
    points = [
        models.PointStruct(id=row["id"], vector=embedder(row["text"]), payload=_without(row, "id"))
        for row in rows
    ]
    if points:
        client.upsert(name, points)


def lance_table(folder, rows, *, name="memories", embedder=embed):
    import lancedb

    columns = dict.fromkeys(column for row in rows for column in row)
    records = [columns | row | {"vector": embedder(row["text"])} for row in rows]
    return lancedb.connect(folder).create_table(name, records)


def _table_record(row):
    return row["id"], row["text"], row["user_id"], json.dumps(_without(row, "id", "text", "user_id"))


@contextmanager
def sqlite_table(file, rows, *, name="memories", embedder=embed):
    """Gives the connection. The metadata is JSON in a TEXT column, and the embedding is a blob."""
    with closing(sqlite3.connect(file)) as connection:
        columns = "id TEXT PRIMARY KEY, text TEXT, user_id TEXT, metadata TEXT, embedding BLOB"
        with connection:
            connection.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
            connection.executemany(
                f"INSERT INTO {name} VALUES (?, ?, ?, ?, ?)",
                [(*_table_record(row), np.float32(embedder(row["text"])).tobytes()) for row in rows],
            )
        yield connection


def postgres_table(url, rows, *, name="memories", embedder=embed):
    """The columns of `sqlite_table`, as jsonb and vector."""
    columns = f"id uuid PRIMARY KEY, text text, user_id text, metadata jsonb, embedding vector({DIMENSIONS})"
    with psycopg.connect(url) as connection:
        connection.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
        with connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
            for row in rows:
                copy.write_row((*_table_record(row), json.dumps(embedder(row["text"]))))
