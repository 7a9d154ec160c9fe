import hashlib
import json
import re
import sqlite3
from collections import defaultdict
from pathlib import Path
from urllib.parse import quote

from tests.conformant.engines.shared import (
    Refusal,
    StagingStore,
    dump,
    is_clean,
    json_type,
    leaves,
    to_bytes,
)


class SqlStore(StagingStore):
    """SQLite with tables for terms and attributes. It refuses much, and a read renews a record's ttl."""

    traits = {
        "visibility": "descendants",
        "metadata": True,
        "forgets": "served",
        "filters": ["eq", "ne", "in", "not_in", "gt", "gte", "lt", "lte", "contains", "and", "or"],
        "pages": True,
        "expires": "seconds",
    }
    SCHEMA = """
        PRAGMA synchronous = OFF;
        PRAGMA journal_mode = MEMORY;
        BEGIN;
        CREATE TABLE IF NOT EXISTS memories (
            n INTEGER PRIMARY KEY, scope TEXT, record_id TEXT, body TEXT, metadata TEXT, ttl REAL, until REAL,
            UNIQUE (scope, record_id));
        CREATE TABLE IF NOT EXISTS terms (term TEXT, n INTEGER, PRIMARY KEY (term, n)) WITHOUT ROWID;
        CREATE INDEX IF NOT EXISTS terms_by_row ON terms (n);
        CREATE TABLE IF NOT EXISTS attributes (n INTEGER, key BLOB, type TEXT, value BLOB);
        CREATE INDEX IF NOT EXISTS attributes_by_row ON attributes (n, key);
        COMMIT;
    """
    UPSERT = """
        INSERT INTO memories (scope, record_id, body, metadata, ttl, until) VALUES (?, ?, ?, ?, ?, ?)
        ON CONFLICT (scope, record_id) DO UPDATE
        SET body = excluded.body, metadata = excluded.metadata, ttl = excluded.ttl, until = excluded.until
    """
    SIGNS = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
    CHUNK = 500  # Older builds of SQLite bind at most 999 values.

    def __init__(self, workdir):
        super().__init__()
        self.db = sqlite3.connect(Path(workdir) / "store.db", check_same_thread=False)
        self.db.executescript(self.SCHEMA)

    def scope_key(self, scope):
        levels = ("=".join(quote(to_bytes(part), safe="") for part in level) for level in scope)
        return "".join(level + "/" for level in levels)

    def under(self, scope):
        key = self.scope_key(scope)
        return "scope >= ? AND scope < ?", [key, key + "\x7f"]  # Keys are printable ASCII.

    def check(self, record):
        names = [record["record_id"], record.get("origin") or "", *leaves(record["scope"])]
        if not record["text"].strip() or not record["record_id"].strip():
            raise Refusal("empty_value", "a text or id is blank")
        if len(to_bytes(record["text"])) > 1000 or max(map(len, names)) > 64 or len(record["scope"]) > 8:
            raise Refusal("oversized", "a text, name or scope is too long")
        if len(to_bytes(dump(record.get("metadata")))) > 4000:
            raise Refusal("oversized", "the metadata is too long")
        for value in leaves(record):
            if isinstance(value, str) and not is_clean(value):
                raise Refusal("bad_value", "a string holds a NUL or a lone surrogate")
            if isinstance(value, int) and not -(2**63) <= value < 2**63:
                raise Refusal("bad_value", "an integer needs more than 64 bits")

    def write(self, records):
        if not records:
            raise Refusal("empty_value", "the batch is empty")
        return super().write(records)

    def prepare(self, record):
        self.check(record)
        return json.loads(dump(record)), self.deadline(record.get("ttl"))

    def flush(self, batch):
        if batch not in self.pending:
            raise Refusal("unknown_batch", "the batch was flushed or discarded")
        super().flush(batch)

    def text_term(self, text):
        return "#" + hashlib.blake2b(to_bytes(text), digest_size=12).hexdigest()

    def search_terms(self, text):
        return [self.text_term(text), *set(re.findall(r"\w+", text.casefold()))]

    def bind(self, value):
        if isinstance(value, str):
            return to_bytes(value)
        return float(value) if isinstance(value, int) and not -(2**63) <= value < 2**63 else value

    def attributes(self, metadata):
        for key, value in metadata.items():
            if isinstance(value, list):
                yield from ((key, "item", item) for item in value if isinstance(item, str))
            elif isinstance(value, (str, int, float)):
                yield key, json_type(value), value

    def unindex(self, numbers):
        self.db.executemany("DELETE FROM terms WHERE n = ?", numbers)
        self.db.executemany("DELETE FROM attributes WHERE n = ?", numbers)

    def publish(self, rows):
        with self.db:
            for record, until in rows:
                self.put(record, until)

    def put(self, record, until):
        body = self.body(record)
        metadata = body.pop("metadata", None) or {}
        key = self.scope_key(record["scope"]), record["record_id"]
        stored = dump(metadata) if metadata else None
        self.db.execute(self.UPSERT, (*key, dump(body), stored, record.get("ttl"), until))
        find = "SELECT n FROM memories WHERE scope = ? AND record_id = ?"
        (n,) = self.db.execute(find, key).fetchone()
        self.unindex([(n,)])
        terms = [(term, n) for term in self.search_terms(record["text"])]
        self.db.executemany("INSERT INTO terms VALUES (?, ?)", terms)
        values = [(n, to_bytes(name), kind, self.bind(v)) for name, kind, v in self.attributes(metadata)]
        self.db.executemany("INSERT INTO attributes VALUES (?, ?, ?, ?)", values)

    def remove(self, condition, values):
        numbers = self.db.execute(f"SELECT n FROM memories WHERE {condition}", values).fetchall()
        self.unindex(numbers)
        self.db.executemany("DELETE FROM memories WHERE n = ?", numbers)

    def chunks(self, items):
        return [items[start : start + self.CHUNK] for start in range(0, len(items), self.CHUNK)]

    def delete_ids(self, scope, record_ids):
        for chunk in self.chunks([name for name in record_ids if is_clean(name)]):
            marks = ",".join("?" * len(chunk))
            self.remove(f"scope = ? AND record_id IN ({marks})", [self.scope_key(scope), *chunk])

    def delete(self, scope, record_ids):
        with self.db:
            self.delete_ids(scope, record_ids)

    def forget(self, scope):
        with self.db:
            self.remove(*self.under(scope))

    def sweep_expired(self):
        with self.db:
            self.remove("until <= ?", [self.now()])

    def join(self, op, parts):
        return "(" + f" {op.upper()} ".join(parts) + ")"

    def has(self, key, kind, test, values):
        sql = f"EXISTS (SELECT 1 FROM attributes a WHERE a.n = m.n AND key = ? AND type = ? AND value {test})"
        return sql, [to_bytes(key), kind, *map(self.bind, values)]

    def combine(self, op, parts):
        return self.join(op, [sql for sql, _ in parts]), [value for _, values in parts for value in values]

    def compile(self, where):
        op = where["op"]
        if op in ("and", "or"):
            return self.combine(op, [self.compile(part) for part in where["of"]])
        key, value = where["key"], where["value"]
        if op == "contains":
            return self.has(key, "item", "= ?", [value])
        if op in self.SIGNS:
            if json_type(value) != "number":
                return "0", []
            return self.has(key, "number", self.SIGNS[op] + " ?", [value])
        if op not in ("eq", "ne", "in", "not_in"):
            raise Refusal("bad_filter", f"no operator {op}")
        groups = defaultdict(list)
        for item in value if op in ("in", "not_in") else [value]:
            groups[json_type(item)].append(item)
        parts = [self.has(key, kind, f"IN ({','.join('?' * len(vs))})", vs) for kind, vs in groups.items()]
        sql, values = self.combine("or", parts) if parts else ("0", [])
        return (f"NOT ({sql})" if op in ("ne", "not_in") else sql), values

    def after(self, cursor):
        score, n = cursor
        return "(score < ? OR (score = ? AND m.n > ?))", [score, score, n]

    def search(self, scope, cue, limit, condition=("1", [])):
        if not cue.strip():
            raise Refusal("empty_value", "the cue is blank")
        seen, bounds = self.under(scope)
        sql = f"""
            SELECT m.n, body, metadata, ttl, until, score
            FROM (SELECT n, sum(CASE WHEN term = ? THEN 1000000 ELSE 1 END) AS score FROM terms
                  WHERE term IN (SELECT value FROM json_each(?)) GROUP BY n) AS hits
            CROSS JOIN memories m ON m.n = hits.n
            WHERE {seen} AND {condition[0]} ORDER BY score DESC, m.n LIMIT ?
        """
        values = [self.text_term(cue), dump(self.search_terms(cue)), *bounds, *condition[1], limit]
        return self.db.execute(sql, values).fetchall()

    def renews(self, until):
        # An expired row waits for the sweep, and a read must not rescue it.
        return until is not None and self.is_live(until)

    def serve(self, rows):
        renewed = [(self.deadline(ttl), n) for n, _, _, ttl, until, *_ in rows if self.renews(until)]
        if renewed:
            with self.db:
                self.db.executemany("UPDATE memories SET until = ? WHERE n = ?", renewed)
        return [{**json.loads(row[1]), "metadata": json.loads(row[2] or "{}")} for row in rows]

    def records(self, scope):
        seen, bounds = self.under(scope)
        sql = f"SELECT n, body, metadata, ttl, until FROM memories WHERE {seen}"
        return self.serve(self.db.execute(sql, bounds).fetchall())

    def recall(self, scope, cue, limit):
        if limit == 0:
            raise Refusal("empty_value", "the limit is 0")
        return self.serve(self.search(scope, cue, limit))

    def recall_where(self, scope, cue, limit, where):
        return self.serve(self.search(scope, cue, limit, self.compile(where)))

    def recall_page(self, scope, cue, size, cursor):
        if size == 0:
            raise Refusal("empty_value", "the size is 0")
        rows = self.search(scope, cue, size + 1, ("1", []) if cursor is None else self.after(cursor))
        page = rows[:size]
        return {"records": self.serve(page), "next": [page[-1][5], page[-1][0]] if len(rows) > size else None}

    def close(self):
        self.db.close()
