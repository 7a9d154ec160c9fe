import os
import sqlite3
import uuid

import psycopg
from langgraph.store.base import PutOp
from langgraph.store.memory import InMemoryStore
from langgraph.store.postgres import PostgresStore
from langgraph.store.sqlite import SqliteStore
from psycopg.rows import dict_row
from pytest import raises

from scripts.store_results.reproductions import vector

ANN = ("ann",)
INDEX = {"dims": 16, "embed": lambda texts: list(map(vector, texts)), "fields": ["text"]}


def sqlite(index=None, ttl=None):
    store = SqliteStore(sqlite3.connect(":memory:", isolation_level=None), index=index, ttl=ttl)
    store.setup()
    return store


def postgres(index=None):
    connection = psycopg.connect(os.environ["POSTGRES_URL"], autocommit=True, row_factory=dict_row)
    schema = f"reproduction_{uuid.uuid4().hex}"
    connection.execute(
        f"CREATE EXTENSION IF NOT EXISTS vector; CREATE SCHEMA {schema}; SET search_path = {schema}, public"
    )
    store = PostgresStore(connection, index=index)
    store.setup()
    return store


def equal_texts():
    with raises(ValueError, match="Number of embeddings"):
        InMemoryStore(index=INDEX).batch([PutOp(ANN, key, {"text": "tea"}) for key in "ab"])


def fields_ignored():
    s = sqlite(INDEX | {"fields": ["text"]})
    s.put(ANN, "a", {"text": "tea"})
    assert s.search(ANN, query='{"text": "tea"}')[0].score > s.search(ANN, query="tea")[0].score


def paging():
    s = postgres()
    s.batch([PutOp(ANN, str(n), {}) for n in range(1000)])
    assert len({x.key for n in range(0, 1000, 100) for x in s.search(ANN, limit=100, offset=n)}) < 1000


def pages_end_early():
    s = sqlite(INDEX)
    s.batch([PutOp(ANN, str(n), {"text": f"tea {n}"}) for n in range(50)])
    assert [len(s.search(ANN, query="tea", limit=10, offset=n)) for n in (0, 10, 20)] == [10, 10, 0]


def numbers_compared_as_text():
    s = postgres()
    s.put(ANN, "a", {"stars": 9})
    assert s.search(ANN, filter={"stars": {"$gt": 10}})


def large_integer_missed():
    s = sqlite()
    s.put(ANN, "a", {"order": 2**53 + 1})
    assert s.search(ANN, filter={"order": 2**53 + 1}) == []


def text_taken_for_a_number():
    s = sqlite()
    s.put(ANN, "a", {"stars": "none yet"})
    assert s.search(ANN, filter={"stars": {"$lt": 3}})


def read_revives():
    s = sqlite(ttl={"refresh_on_read": True})
    s.put(ANN, "a", {}, ttl=1)
    s.conn.execute("UPDATE store SET expires_at = '2020-01-01'")  # as if it had expired long ago
    s.search(ANN)
    assert s.sweep_ttl() == 0


def read_ends_a_short_ttl():
    s = postgres()
    s.put(ANN, "a", {}, ttl=0.4)  # 24 seconds
    s.search(ANN)
    assert s.sweep_ttl() == 1
