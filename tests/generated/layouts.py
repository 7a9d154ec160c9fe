"""How each kind of store spells a memory."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta, timezone

OWNERS = ("user", "agent")
# Each part is a role or a fixed word. A group is left out if its role has no value.
NAMESPACES = (
    (("user",), ("agent",)),
    (("memories",), ("user",), ("agent",)),
    (("user",), ("memories",), ("agent",)),
    (("users", "user"), ("agents", "agent")),
    (("myapp",), ("users", "user"), ("agents", "agent")),
    (("memories",), ("user",)),  # the agent is in the value
    (("user",), ("facts",)),
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
TIMES = {
    "iso": lambda time: time.isoformat(),
    "zulu": lambda time: time.isoformat().replace("+00:00", "Z"),
    "pacific": lambda time: time.astimezone(timezone(timedelta(hours=-8))).isoformat(),
    "unix": lambda time: time.timestamp() if time.microsecond else int(time.timestamp()),
    "unix ms": lambda time: (time - _EPOCH) // timedelta(milliseconds=1),
    "native": lambda time: time,
}


@dataclass(frozen=True)
class Layout:
    name: str
    library: str | None  # a plain table has none, nor has a user's own store
    spell: Callable
    places: dict = field(default_factory=dict)  # the store's own name of a role
    has_vectors: bool = True


@dataclass(frozen=True)
class Side:
    layout: Layout
    rows: list
    places: dict  # the roles that lie in the store's own places
    names: dict  # of all other roles
    times: str = "iso"
    bag: str | None = None  # a field that holds the application's fields
    namespace: tuple = ()
    wrapped: bool = False  # as the library answers, and not row by row
    settings: dict = field(default_factory=dict)  # of a live store

    def name_of(self, role):
        return self.places.get(role) or self.names.get(role)

    def spelled(self):
        return [self.layout.spell(self, row) for row in self.rows]

    def value(self, row, role):
        value = row.get(role)
        if isinstance(value, datetime):
            is_text = role in self.places and self.times.startswith("unix")
            return TIMES["iso" if is_text else self.times](value)
        return value.isoformat() if isinstance(value, date) else value

    def own(self, row, *roles):
        return {
            self.places[role]: self.value(row, role) for role in roles if role in self.places and role in row
        }

    def fields(self, row):
        """Those that the application named."""
        outer, inner = {}, {}
        for role, name in self.names.items():
            if role in row:
                is_outer = not self.bag or role in ("id", "text", *OWNERS, "created", "updated")
                (outer if is_outer else inner)[name] = self.value(row, role)
        return outer | ({self.bag: inner} if inner else {})


def _vector(row, name):
    return {name: row["vector"]} if "vector" in row else {}


def _scope(row):
    return {kind: str(row[kind]) for kind in OWNERS if row.get(kind) is not None}


def _mem0_own(side, row):
    stamp = (
        {"created_at": row["stamp"].isoformat()} if "stamp" in row and "created" not in side.places else {}
    )
    digest = hashlib.md5(str(row.get("text")).encode()).hexdigest()
    return {"hash": digest} | stamp | side.own(row, *OWNERS, "created", "updated", "expires")


def _mem0(side, row):
    return {"id": row["id"], "memory": row.get("text"), "metadata": side.fields(row) or None} | _mem0_own(
        side, row
    )


def _payload(side, row):
    return {"data": row.get("text")} | _mem0_own(side, row) | side.fields(row)


def _mem0_payload(side, row):
    return {"id": row["id"]} | _payload(side, row)


def _mem0_point(side, row):
    return {"id": row["id"], "payload": _payload(side, row)} | _vector(row, "vector")


def _item(side, row):
    groups = [[row.get(part) if part in OWNERS else part for part in group] for group in side.namespace]
    namespace = [str(part) for group in groups if None not in group for part in group]
    stamps = dict.fromkeys(("created_at", "updated_at"), row["stamp"].isoformat()) if "stamp" in row else {}
    own = side.own(row, "created", "updated", "expires")
    return {"namespace": namespace, "key": row["id"], "value": side.fields(row)} | stamps | own


def _point(side, row):
    return {"id": row["id"], "payload": side.fields(row)} | _vector(row, "vector")


def _chroma(side, row):
    metadata = {name: value for name, value in side.fields(row).items() if value is not None}
    return {"id": row["id"], "document": row.get("text"), "metadata": metadata} | _vector(row, "embedding")


def _record(side, row):
    scope = [list(level) for level in _scope(row).items()]
    own = side.own(row, "layer", "salience", "origin")
    return {"record_id": row["id"], "text": row.get("text"), "scope": scope} | own | side.fields(row)


def _table_row(side, row):
    return side.own(row, "id") | side.fields(row) | _vector(row, "embedding")


def _connector_row(side, row):
    scope = {"scope": _scope(row)} if "user" in side.places else {}
    return {"id": row["id"], "text": row.get("text")} | scope | side.fields(row) | _vector(row, "embedding")


_ID = {"id": "id"}
_TIMES = {"created": "created_at", "updated": "updated_at"}
_KINDS = {"user": "user", "agent": "agent"}
_MEM0 = (
    _ID | _TIMES | {"text": "memory", "user": "user_id", "agent": "agent_id", "expires": "expiration_date"}
)
_RECORD = {"id": "record_id"} | _KINDS | {role: role for role in ("text", "layer", "salience", "origin")}
TABLES = ("jsonl", "json", "csv", "parquet", "sqlite")
LAYOUTS = {
    layout.name: layout
    for layout in (
        Layout("mem0", "mem0", _mem0, _MEM0, has_vectors=False),
        Layout("mem0 payloads", "mem0", _mem0_payload, _MEM0, has_vectors=False),
        Layout("mem0 points", "mem0", _mem0_point, _MEM0),
        Layout(
            "langgraph", "langgraph", _item, {"id": "key", "expires": "expires_at"} | _KINDS | _TIMES, False
        ),
        Layout("qdrant", "qdrant", _point, _ID),
        Layout("live qdrant", "qdrant", _point, _ID),
        Layout("chroma", "chroma", _chroma, _ID | {"text": "document"}),
        Layout("records", "records", _record, _RECORD, has_vectors=False),
        Layout("connector", None, _connector_row, _ID | {"text": "text"} | _KINDS),
        *(Layout(name, None, _table_row, _ID) for name in TABLES),
    )
}
DECLARED = {name for layout in LAYOUTS.values() for name in layout.places.values()}
