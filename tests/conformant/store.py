"""Correct stores that share no code with the reference, and take the open points the other way."""

import json
import math
import re

from memconform_suite.embedding import embed


class Refused(Exception):
    def __init__(self, error_class, detail):
        super().__init__(detail)
        self.error_class, self.detail = error_class, detail


class CoreOnlyStore:
    """Holds every core row and breaks each strict one.

    One buffer for all batches, ids as the only key, nothing saved, and only texts with a plain word found.
    It returns non-matches too, and breaks ties by salience and then newest first.
    """

    def __init__(self, workdir):
        super().__init__(workdir)
        self._rows, self._buffer = {}, []

    def write(self, records):
        for record in records:
            if not all(re.fullmatch(r"[\w-]+", part) for level in record["scope"] for part in level):
                raise Refused("bad_scope", "only letters, digits, _ and - are allowed")
            self._buffer.append(record | {"record_id": record["record_id"].strip()})

    def flush(self, batch):
        self._rows.update((record["record_id"], record) for record in self._buffer)
        self._buffer = []

    def discard(self, batch):
        self._buffer = []

    def delete(self, scope, record_ids):
        for record_id in record_ids:
            self._rows.pop(record_id, None)

    def recall(self, scope, cue, limit):
        words = _words(cue)
        rows = [row for row in reversed(self._rows.values()) if scope[: len(row["scope"])] == row["scope"]]
        rows.sort(key=lambda row: (len(words & _words(row["text"])), row["salience"]), reverse=True)
        return rows[:limit] if words else []


def _words(text):
    return set(re.findall("[a-z]+", text.lower()))


class StrictOtherwiseStore:
    """Passes strict, and uses all the latitude there is.

    It returns exact matches only, newest first, with extra keys and tuples. It refuses whatever it may.
    Reopening publishes pending batches, and a delete drops them.
    """

    def __init__(self, workdir):
        super().__init__(workdir)
        self._file = workdir / "rows.json"
        self._rows = json.loads(self._file.read_text()) if self._file.exists() else {}
        self._batches, self._issued = {}, 0

    async def write(self, records):
        if not records:
            raise Refused("empty", "the batch is empty")
        for record in records:
            names = [record["record_id"], *(part for level in record["scope"] for part in level)]
            fits = all(_fits(name, 64) for name in names) and _fits(record["text"], 1000)
            if not fits or len(record["scope"]) > 8 or len(record["origin"].encode()) > 64:
                raise Refused("bad_record", "a value is empty, oversized or not storable")
        self._issued += 1
        self._batches[self._issued] = records
        return {"batch": [self._issued]}

    async def flush(self, batch):
        self._publish(self._take(batch))

    async def discard(self, batch):
        self._take(batch)

    async def delete(self, scope, record_ids):
        keys = [json.dumps([scope, record_id]) for record_id in record_ids]
        if not keys or not all(key in self._rows for key in keys):
            raise Refused("not_found", "no such record")
        self._batches.clear()
        for key in keys:
            del self._rows[key]

    async def recall(self, scope, cue, limit):
        if limit == 0:
            raise Refused("bad_limit", "the limit must be positive")
        found = [
            row
            | {
                "scope": tuple(map(tuple, row["scope"])),
                "salience": row["salience"] * (1 - 1e-12),
                "score": 1,
            }
            for row in reversed(self._rows.values())
            if row["text"] == cue and scope[: len(row["scope"])] == row["scope"]
        ]
        return tuple(found[:limit])

    def close(self):
        for records in self._batches.values():
            self._publish(records)
        self._file.write_text(json.dumps(self._rows))

    def _take(self, batch):
        if batch["batch"][0] not in self._batches:
            raise Refused("unknown_batch", "the batch is not pending")
        return self._batches.pop(batch["batch"][0])

    def _publish(self, records):
        self._rows.update((json.dumps([record["scope"], record["record_id"]]), record) for record in records)


def _fits(value, longest):
    return value.strip() and not re.search("[\x00\ud800-\udfff]", value) and len(value.encode()) <= longest


class BareVectorStore:
    """Only `write` and `recall`, nothing saved, and nearest neighbours with no check for equal text."""

    durable = False

    def __init__(self, workdir):
        self._rows = {}

    def write(self, records):
        vectors = {text: embed(text, 32) for text in {record["text"] for record in records}}
        for record in records:
            self._rows[json.dumps([record["scope"], record["record_id"]])] = record, vectors[record["text"]]

    def recall(self, scope, cue, limit):
        wanted = embed(cue, 32)
        visible = [pair for pair in self._rows.values() if scope[: len(pair[0]["scope"])] == pair[0]["scope"]]
        visible.sort(key=lambda pair: math.dist(pair[1], wanted))
        return [record for record, _ in visible[:limit]]
