"""`searches.parquet` is a snapshot of `Store` with `cues.txt`, and `settings.parquet` is one of `dot`."""

ROWS = [
    {"id": 1, "text": "likes rooibos", "user_id": "ann"},
    {"id": 2, "text": "plays the oboe", "user_id": "ann"},
    {"id": 3, "text": "keeps bees", "user_id": "ann"},
    {"id": 4, "text": "lives in Zürich", "user_id": "bob"},
]
VECTORS = [[1.0, 0.1, 0.0], [0.1, 1.0, 0.0], [9.0, 9.0, 9.0], [0.0, 0.1, 1.0]]


class Store:
    """Every search also serves the rows in `shared`."""

    def __init__(self, results=10, shared=(4,)):
        self._results, self._shared = results, shared

    def rows(self):
        return ROWS

    def search(self, scope, cue, limit):
        served = [row for row in ROWS if row["user_id"] == scope["user_id"] or row["id"] in self._shared]
        return sorted(served, key=lambda row: row["text"] != cue)[: min(limit, self._results)]


def starved():
    return Store(results=2)


def leaking():
    return Store(shared=(1, 4))


def dot(distance="Dot", vectors=VECTORS):
    from qdrant_client import QdrantClient, models

    client = QdrantClient(":memory:")
    client.create_collection("notes", models.VectorParams(size=3, distance=distance))
    for row, vector in zip(ROWS, vectors, strict=True):
        payload = {"text": row["text"], "user_id": row["user_id"]}
        client.upsert("notes", [models.PointStruct(id=row["id"], vector=list(vector), payload=payload)])
    return client


def cosine():
    return dot("Cosine")


def rescaled():
    return dot(vectors=[[2.0, 0.2, 0.0], *VECTORS[1:]])
