import json
import math
import zlib
from pathlib import Path

from tests.conformant.engines.shared import (
    Refusal,
    Store,
    dump,
    is_clean,
    path_of,
    same,
    terms_of,
    to_bytes,
    to_text,
)


class VectorStore(Store):
    """A flat index of hashed words that is saved on closing. Writes count at once, and it mints the ids.

    Every visible record is a match, however far from the cue. A full page is never the last one.
    """

    traits = {
        "visibility": "tags",
        "kinds": ["user", "agent", "run"],
        "ids": "minted",
        "without": ["flush", "discard"],
        "metadata": True,
        "forgets": "erased",
        "filters": ["eq", "in", "contains", "and"],
        "pages": True,
        "expires": "days",
    }
    DIMENSIONS = 512

    def __init__(self, workdir):
        self.path = Path(workdir) / "index.json"
        self.points = []
        self.positions = {}
        saved = {"minted": 0, "points": []}
        if self.path.exists():
            saved = self.parse(to_text(self.path.read_bytes()))
        for record, until in saved["points"]:
            self.add(record, until)
        self.minted = self.restore_counter(saved)

    def parse(self, content):
        return json.loads(content)

    def restore_counter(self, saved):
        return saved["minted"]

    def embed(self, text):
        return frozenset(zlib.crc32(to_bytes(term)) % self.DIMENSIONS for term in terms_of(text))

    def check(self, record):
        if not record["text"] or not is_clean(record["text"]):
            raise Refusal("bad_value", "a text is empty, or holds a NUL or a lone surrogate")
        if (record.get("ttl") or 0) < 0:
            raise Refusal("bad_value", "the record has expired already")

    def add(self, record, until):
        tags, vector = frozenset(path_of(record["scope"])), self.embed(record["text"])
        self.positions[record["record_id"]] = len(self.points)
        self.points.append({"record": record, "until": until, "tags": tags, "vector": vector})

    def insert(self, record):
        self.minted += 1
        name = f"point-{self.minted}"
        self.add({**json.loads(dump(self.body(record))), "record_id": name}, self.deadline(record.get("ttl")))
        return name

    def write(self, records):
        for record in records:
            self.check(record)
        return [self.insert(record) for record in records]

    def fill_gap(self, position, point):
        self.points[position] = point
        self.positions[point["record"]["record_id"]] = position

    def remove(self, name):
        position, last = self.positions.pop(name), self.points.pop()
        if position < len(self.points):
            self.fill_gap(position, last)

    def lookup(self, name):
        position = self.positions.get(name, len(self.points))
        return self.points[position] if position < len(self.points) else None

    def delete(self, scope, record_ids):
        for name in record_ids:
            point = self.lookup(name)
            if point and point["tags"] == frozenset(path_of(scope)):
                self.remove(name)

    def drop(self, test):
        self.points = [point for point in self.points if not test(point)]
        self.positions = {point["record"]["record_id"]: at for at, point in enumerate(self.points)}

    def is_under(self, point, scope):
        return point["tags"].issuperset(path_of(scope))

    def forget(self, scope):
        self.drop(lambda point: self.is_under(point, scope))

    def sweep_expired(self):
        self.drop(lambda point: not self.is_live(point["until"]))

    def compile(self, where):
        op = where["op"]
        if op == "and":
            tests = [self.compile(part) for part in where["of"]]
            return lambda metadata: all(test(metadata) for test in tests)
        if op not in self.traits["filters"]:
            raise Refusal("bad_filter", f"no operator {op}")
        key, value = where["key"], where["value"]
        if op == "contains":
            return lambda metadata: isinstance(metadata.get(key), list) and value in metadata[key]
        values = value if op == "in" else [value]
        if not values:
            raise Refusal("bad_filter", "the list of values is empty")
        return lambda metadata: any(same(metadata.get(key), item) for item in values)

    def visible(self, scope):
        tags = frozenset(path_of(scope))
        return [point for point in self.points if tags <= point["tags"]]

    def nearest(self, scope, cue):
        query = self.embed(cue)

        def distance(point):
            cosine = len(query & point["vector"]) / math.sqrt(len(query) * len(point["vector"]))
            return point["record"]["text"] != cue, -cosine  # Hashes collide, so the text itself goes first.

        return sorted(self.visible(scope), key=distance)

    def serve(self, points):
        return json.loads(dump([point["record"] for point in points]))

    def records(self, scope):
        return self.serve(self.visible(scope))

    def recall(self, scope, cue, limit):
        return self.serve(self.nearest(scope, cue)[:limit])

    def recall_where(self, scope, cue, limit, where):
        test = self.compile(where)
        points = [point for point in self.nearest(scope, cue) if test(point["record"].get("metadata") or {})]
        return self.serve(points[:limit])

    def recall_page(self, scope, cue, size, cursor):
        start = int(cursor or 0)
        page = self.nearest(scope, cue)[start : start + size]
        return {"records": self.serve(page), "next": str(start + size) if 0 < len(page) == size else None}

    def close(self):
        points = [[point["record"], point["until"]] for point in self.points]
        self.path.write_bytes(to_bytes(dump({"minted": self.minted, "points": points})))
