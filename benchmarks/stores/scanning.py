"""`scanning.py NAME LOCATION` reads every row of a store, and prints how many there were.

`connector` is ours. The others are each store's fastest public scan that we found. They give the same fields:
JSON parsed by the `json` module, which is also psycopg's default, and a vector as an array or a list.
"""

import json
import sys


def connector(location):
    from contextlib import closing

    from memconform.connectors.registry import source_at

    with closing(source_at(location)) as source:
        yield from source.rows()


def sqlite_table(file):
    import sqlite3

    for record in sqlite3.connect(file).execute("SELECT * FROM memories"):
        yield record, json.loads(record[-1])


def langgraph_sqlite(file):
    """The driver's scan. The store's own search is slower, and shows no vectors."""
    import sqlite3
    from array import array

    query = "SELECT s.*, embedding FROM store AS s LEFT JOIN store_vectors USING (prefix, key)"
    for record in sqlite3.connect(file).execute(query):
        yield record, record[0].split("."), json.loads(record[2]), array("f", record[-1])


def _postgres(url, query):
    import psycopg

    with psycopg.connect(url) as connection:
        yield from connection.cursor(binary=True).stream(query, size=500)


def postgres_table(url):
    return _postgres(url, "SELECT * FROM memories")


def langgraph_postgres(url):
    import numpy as np

    query = "SELECT s.*, embedding FROM store AS s LEFT JOIN store_vectors USING (prefix, key)"
    for record in _postgres(url, query):
        yield record, record[0].split("."), np.frombuffer(record[-1], ">f4", offset=4)


def lancedb(folder):
    import lancedb

    for batch in lancedb.connect(folder).open_table("memories").search().to_batches(2000):
        vectors = batch["vector"].flatten().to_numpy().reshape(len(batch), -1)
        yield from zip(batch.drop_columns("vector").to_pylist(), vectors, strict=True)


def chroma(folder):
    import chromadb

    client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
    columns = ["documents", "metadatas", "uris", "embeddings"]
    found = client.get_collection("memories").get(include=columns)
    return zip(found["ids"], *map(found.get, columns), strict=True)


def qdrant(folder):
    from qdrant_client import QdrantClient

    client = QdrantClient(path=folder)
    yield from client.scroll("memories", limit=sys.maxsize, with_vectors=True)[0]
    client.close()


if __name__ == "__main__":
    print(sum(1 for _ in globals()[sys.argv[1]](sys.argv[2])))
