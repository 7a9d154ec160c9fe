"""The live stores of a migration. This file is copied beside their descriptions, so it stands alone."""

import json
from pathlib import Path


class Connector:
    """A user's own connector. `flaw` says what is wrong with its search, and `victim` with which row."""

    def __init__(self, rows, traits, owner_fields, brief_hits, flaw=None, victim=None):
        self._rows, self.traits, self._owner_fields = rows, traits, owner_fields
        self._brief_hits, self._flaw, self._victim = brief_hits, flaw, victim

    def rows(self):
        return self._rows

    def owner_of(self, row):
        if "scope" in row:
            return row["scope"]
        return {name: row[name] for name in self._owner_fields if row.get(name) is not None}

    def search(self, scope, cue, limit):
        def likeness(row):
            own, asked = set(str(row.get("text")).split()), set(cue.split())
            return (row.get("text") == cue) + len(own & asked) / (len(own | asked) or 1)

        def best(rows):
            return sorted(rows, key=lambda row: (-likeness(row), str(row.get("text"))))

        hits = best(row for row in self._rows if self._serves(scope, row))
        if self._flaw == "starved":  # the filter comes after the limit
            hits = [row for row in best(self._rows)[:3] if row in hits]
        elif self._flaw == "reversed":
            hits.reverse()
        served = []
        for row in hits:
            served.append(self._hit(scope, row))
            if self._flaw == "unlisted" and self._is_victim(row):
                served.append(served[-1] | {"id": f"gone-{row['id']}", "text": "Was deleted last year"})
        return served[:limit]

    def _is_victim(self, row):
        return self._victim in (None, row["id"])

    def _serves(self, scope, row):
        owner = row.get("scope", row)
        if self._is_victim(row):
            if self._flaw in ("leak", "disguised leak"):
                return True
            if self._flaw == "unindexed":
                return False
            if self._flaw == "loose match":
                return all(str(owner.get(k)).lower().startswith(str(id).lower()) for k, id in scope.items())
        if self.traits["visibility"] == "ancestors":
            return list(scope.items())[: len(owner)] == list(owner.items())
        if self.traits["visibility"] == "exact":
            return self.owner_of(row) == scope
        return all(owner.get(kind) == id for kind, id in scope.items())

    def _hit(self, scope, row):
        hit = dict(row)
        if self._flaw == "stale" and self._is_victim(row):
            hit["text"] = f"{row['text']} (until last May)"
        if self._flaw == "disguised leak":
            hit |= {"scope": scope} if "scope" in row else scope
        return {"id": hit["id"], "text": hit.get("text")} if self._brief_hits else hit


def qdrant(rows, metric, vector_name):
    from qdrant_client import QdrantClient, models

    def named(value):
        return {vector_name: value} if vector_name else value

    client = QdrantClient(":memory:")
    settings = models.VectorParams(size=len(rows[0]["vector"]), distance=metric)
    client.create_collection("memories", named(settings))
    client.upsert("memories", [models.PointStruct(**row | {"vector": named(row["vector"])}) for row in rows])
    return client


def _open(side):
    described = json.loads(Path(__file__).with_name(f"{side}.live.json").read_text(encoding="utf-8"))
    return (qdrant if "metric" in described else Connector)(**described)


def before():
    return _open("before")


def after():
    return _open("after")
