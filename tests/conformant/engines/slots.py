import json
import math
import struct
from collections import Counter, defaultdict
from pathlib import Path

from tests.conformant.engines.shared import (
    DAY,
    ORDERINGS,
    Refusal,
    StagingStore,
    dump,
    json_type,
    leads,
    path_of,
    terms_of,
    to_bytes,
    to_text,
)


class SlotStore(StagingStore):
    """An inverted index and a result cache over a file of reusable slots. Its pages may be short."""

    traits = {
        "metadata": True,
        "forgets": "served",
        "filters": ["eq", "ne", "gt", "lt", "or"],
        "pages": True,
        "expires": "days",
    }
    HEADER = struct.Struct("<II")  # The slot's capacity, and the bytes in use: 0 if it is free.
    MAX_PAGE = 20
    MAX_CACHED = 128

    def __init__(self, workdir):
        super().__init__()
        self.rows = {}  # A slot is named by its offset in the file.
        self.slots = {}
        self.capacity = {}
        self.free = defaultdict(list)
        self.postings = defaultdict(set)
        self.cache = {}
        self.end = 0
        path = Path(workdir) / "slots.bin"
        path.touch()
        self.file = path.open("r+b")
        self.load(self.file.read())

    def load(self, data):
        while self.end + self.HEADER.size <= len(data):
            slot, start = self.end, self.end + self.HEADER.size
            capacity, used = self.HEADER.unpack_from(data, slot)
            if start + capacity > len(data):
                break  # A torn write.
            self.capacity[slot], self.end = capacity, start + capacity
            if used:
                row = self.decode(to_text(data[start : start + used]))
                self.rows[slot], self.slots[row["key"]] = row, slot
                self.index(slot, row)
            else:
                self.free[capacity].append(slot)

    def deadline(self, ttl):
        return None if ttl is None else math.ceil((self.now() + ttl) / DAY) * DAY

    def decode(self, payload):
        record, until = json.loads(payload)
        key = path_of(record["scope"]), record["record_id"]
        return {"key": key, "record": record, "until": until, "payload": payload}

    def prepare(self, record):
        return self.decode(dump([self.body(record), self.deadline(record.get("ttl"))]))

    def index_terms(self, text):
        return terms_of(text)

    def index(self, slot, row):
        for term in self.index_terms(row["record"]["text"]):
            self.postings[term].add(slot)

    def unindex(self, slot, row):
        for term in self.index_terms(row["record"]["text"]):
            self.postings[term].discard(slot)

    def reindex(self, slot, old, new):
        self.unindex(slot, old)
        self.index(slot, new)

    def fits(self, slot, payload):
        return len(to_bytes(payload)) <= self.capacity[slot]

    def allocate(self, payload):
        capacity = max(256, 1 << (len(to_bytes(payload)) - 1).bit_length())
        if self.free[capacity]:
            return self.free[capacity].pop()
        slot = self.end
        self.capacity[slot], self.end = capacity, slot + self.HEADER.size + capacity
        return slot

    def save(self, slot, payload):
        data, capacity = to_bytes(payload), self.capacity[slot]
        self.file.seek(slot)
        self.file.write(self.HEADER.pack(capacity, len(data)) + data.ljust(capacity, b"\0"))

    def release(self, slot):
        row = self.rows.pop(slot, None)
        if row:
            del self.slots[row["key"]]
            self.unindex(slot, row)
        self.save(slot, "")
        self.free[self.capacity[slot]].append(slot)

    def put(self, row):
        slot = self.slots.get(row["key"])
        if slot is not None and self.fits(slot, row["payload"]):
            self.reindex(slot, self.rows[slot], row)
        else:
            if slot is not None:
                self.release(slot)
            slot = self.allocate(row["payload"])
            self.index(slot, row)
        self.rows[slot], self.slots[row["key"]] = row, slot
        self.save(slot, row["payload"])

    def is_stale(self, cached_path, changed_path):
        return leads(changed_path, cached_path)

    def changed(self, paths):
        self.file.flush()
        for key in list(self.cache):
            if any(self.is_stale(key[0], path) for path in paths):
                del self.cache[key]

    def publish(self, rows):
        for row in rows:
            self.put(row)
        self.changed({row["key"][0] for row in rows})

    def find_slots(self, path, record_ids):
        return {self.slots[path, name] for name in record_ids if (path, name) in self.slots}

    def delete(self, scope, record_ids):
        for slot in self.find_slots(path_of(scope), record_ids):
            self.release(slot)
        self.changed([path_of(scope)])

    def forget(self, scope):
        head = path_of(scope)
        for slot in [slot for (path, _), slot in self.slots.items() if leads(head, path)]:
            self.release(slot)
        self.file.flush()
        self.cache.clear()

    def check_filter(self, where):
        if where["op"] == "or":
            for part in where["of"]:
                if "of" in part:
                    raise Refusal("bad_filter", "conditions cannot be nested")
                self.check_filter(part)
        elif where["op"] not in ("eq", "ne", *ORDERINGS):  # `gte` and `lte` work, though not declared.
            raise Refusal("bad_filter", f"no operator {where['op']}")

    def meets(self, metadata, where):
        op = where["op"]
        if op == "or":
            return any(self.meets(metadata, part) for part in where["of"])
        held, value = metadata.get(where["key"]), where["value"]
        if json_type(held) != json_type(value):
            return False  # Also for `ne`, as in SQL.
        if op in ORDERINGS:
            return json_type(held) == "number" and ORDERINGS[op](held, value)
        return (held == value) == (op == "eq")

    def candidates(self, cue):
        counts = Counter(slot for term in terms_of(cue) for slot in self.postings.get(term, ()))
        counts = {slot: count for slot, count in counts.items() if slot in self.rows}
        return sorted(counts, key=lambda at: (self.rows[at]["record"]["text"] != cue, -counts[at], at))

    def filter_key(self, where):
        return dump(where)

    def search(self, scope, cue, where=None):
        path = path_of(scope)
        key = path, cue, self.filter_key(where)
        if key not in self.cache:
            if len(self.cache) >= self.MAX_CACHED:
                del self.cache[next(iter(self.cache))]
            rows = [self.rows[slot] for slot in self.candidates(cue)]
            rows = [row for row in rows if leads(row["key"][0], path)]
            if where:
                rows = [row for row in rows if self.meets(row["record"].get("metadata") or {}, where)]
            self.cache[key] = rows
        # Time passes without a write, so expiry is never cached.
        return [row for row in self.cache[key] if self.is_live(row["until"])]

    def serve(self, rows):
        return [json.loads(row["payload"])[0] for row in rows]

    def records(self, scope):
        path = path_of(scope)
        rows = (row for row in self.rows.values() if leads(row["key"][0], path))
        return self.serve(row for row in rows if self.is_live(row["until"]))

    def recall(self, scope, cue, limit):
        return self.serve(self.search(scope, cue)[:limit])

    def recall_where(self, scope, cue, limit, where):
        self.check_filter(where)
        return self.serve(self.search(scope, cue, where)[:limit])

    def next_offset(self, start, size, page):
        return start + len(page)

    def recall_page(self, scope, cue, size, cursor):
        rows, start = self.search(scope, cue), cursor["offset"] if cursor else 0
        page = rows[start : start + min(size, self.MAX_PAGE)]
        end = self.next_offset(start, size, page)
        return {"records": self.serve(page), "next": {"offset": end} if end < len(rows) else None}

    def close(self):
        self.file.close()
