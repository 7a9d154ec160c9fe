"""Stores of generated mem0 rows. Each function fills one, and gives its location."""

import json
import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
import psycopg

from benchmarks.memories import memory
from tests.support import real_stores

DIMENSIONS = 384
_DISTINCT = 20_000


@cache
def _pool():
    vectors = np.random.default_rng(0).random((_DISTINCT, DIMENSIONS), np.float32)
    return [
        (row := memory(number), json.dumps(row["metadata"]), vectors[number]) for number in range(_DISTINCT)
    ]


def _rows(count):
    """Each with an id of its own, its metadata as JSON, and its vector."""
    for number in range(count):
        row, metadata, vector = _pool()[number % _DISTINCT]
        yield f"{number:08x}{row['id'][8:]}", row, metadata, vector


def _records(count):
    for id, row, metadata, _ in _rows(count):
        yield id, row["memory"], row["user_id"], row.get("agent_id"), row["created_at"], metadata


def _flat(count):
    return [
        {
            "id": id,
            "text": row["memory"],
            "user_id": row["user_id"],
            "at": row["created_at"],
            **row["metadata"],
        }
        for id, row, _, _ in _rows(count)
    ]


def _embed(text):
    return _pool()[hash(text) % _DISTINCT][2].tolist()


def _items(count):
    for id, row, metadata, vector in _rows(count):
        yield f"memories.{row['user_id']}", id, f'{{"text": "{row["memory"]}", {metadata[1:]}', vector


def _in_pgvector(vector):
    return DIMENSIONS.to_bytes(2) + bytes(2) + vector.astype(">f4").tobytes()


def _copy(url, table, records, binary_types=None):
    with psycopg.connect(url, autocommit=True) as connection:
        with connection.cursor().copy(f"COPY {table} FROM STDIN {'BINARY' * bool(binary_types)}") as copy:
            if binary_types:
                copy.set_types(binary_types)
            for record in records:
                copy.write_row(record)
        connection.execute("VACUUM ANALYZE")  # or that would happen while we measure
    return url


def sqlite_table(folder, count):
    with closing(sqlite3.connect(folder / "db")) as connection, connection:
        connection.execute(
            "CREATE TABLE memories (id PRIMARY KEY, memory, user_id, agent_id, created_at, metadata)"
        )
        connection.executemany("INSERT INTO memories VALUES (?, ?, ?, ?, ?, ?)", _records(count))
    return folder / "db"


def postgres_table(url, count):
    with psycopg.connect(url) as connection:
        connection.execute("""CREATE TABLE memories (id uuid PRIMARY KEY, memory text,
            user_id text, agent_id text, created_at timestamptz, metadata jsonb)""")
    return _copy(url, "memories", _records(count))


def langgraph_sqlite(folder, count):
    with real_stores.langgraph_store("sqlite", folder / "db", embedder=_embed) as store:
        store.conn.execute("BEGIN")
        items = ((prefix, key, value.encode()) for prefix, key, value, _ in _items(count))
        store.conn.executemany("INSERT INTO store (prefix, key, value) VALUES (?, ?, ?)", items)
        vectors = ((prefix, key, "text", vector.tobytes()) for prefix, key, _, vector in _items(count))
        store.conn.executemany(
            "INSERT INTO store_vectors (prefix, key, field_name, embedding) VALUES (?, ?, ?, ?)", vectors
        )
        store.conn.execute("COMMIT")
    return folder / "db"


def langgraph_postgres(url, count):
    with real_stores.langgraph_store("postgres", url, embedder=_embed) as store:
        store.conn.execute("ALTER TABLE store_vectors DISABLE TRIGGER ALL")  # the slow foreign key
    _copy(url, "store (prefix, key, value)", (item[:3] for item in _items(count)))
    vectors = ((prefix, key, "text", _in_pgvector(vector)) for prefix, key, _, vector in _items(count))
    return _copy(url, "store_vectors (prefix, key, field_name, embedding)", vectors, [*["text"] * 3, "bytea"])


def lancedb(folder, count):
    import lancedb
    import pyarrow

    numbers = np.concatenate([vector for *_, vector in _rows(count)])
    vectors = pyarrow.FixedSizeListArray.from_arrays(numbers, DIMENSIONS)
    table = pyarrow.Table.from_pylist(_flat(count)).append_column("vector", vectors)
    lancedb.connect(folder).create_table("memories", table)
    return folder


def chroma(folder, count):
    with real_stores.chroma_client(folder, _flat(count), embedder=_embed):
        return folder


def qdrant(folder, count):
    with real_stores.qdrant_client(folder, embedder=_embed) as client:
        # It commits each point by itself.
        client._client.collections["memories"].storage.storage.executescript(
            "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF"
        )
        real_stores.fill_qdrant(client, _flat(count), embedder=_embed)
    return folder
