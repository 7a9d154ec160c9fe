"""The store of which `store.parquet` is a snapshot."""

from memconform_suite.embedding import embed

ROWS = [
    {"id": "a", "text": "likes rooibos", "user_id": "ann", "at": "2026-01-05T10:00:00Z", "tags": ["drink"]},
    {"id": "b", "text": "plays the oboe", "user_id": "ann", "weight": 0.25},
    {"id": "c", "text": "lives in Zürich", "user_id": "bob"},
]


class Store:
    def __init__(self, rows=ROWS):
        self._rows = [row | {"vector": embed(row["text"])} for row in rows]

    def rows(self):
        return self._rows

    def search(self, scope, cue, limit):
        own = [row for row in self._rows if row["user_id"] == scope["user_id"]]
        return sorted(own, key=lambda row: row["text"] != cue)[:limit]


def changed():
    return Store([ROWS[0] | {"tags": ["food"]}, *ROWS[1:]])
