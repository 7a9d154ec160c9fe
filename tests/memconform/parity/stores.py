"""Memories, the layouts that stores give them, and faults to plant. Nothing here knows the engine."""

import uuid
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, timezone
from hashlib import md5

import numpy as np

from memconform.stores.langgraph import format as langgraph
from memconform.stores.mem0 import format as mem0
from memconform.stores.source import Layout, Source, StoredRow
from memconform_suite.embedding import embed

START = datetime(2026, 1, 5, 10, 7, 3, 250_001, UTC)


@dataclass(frozen=True)
class Memory:
    id: str
    text: str
    user: str
    agent: str | None = None
    time: datetime = START
    extras: dict = field(default_factory=dict)
    vector: tuple | None = None


def memory(number, user="ann", agent=None):
    text = f"Zoë's note {number} is about topic{number % 7}, at some length"
    extras = {"topic": f"topic{number % 7}", "weight": 0.123 + number}
    time = START + timedelta(seconds=number * 61)
    return Memory(f"m{number}", text, user, agent, time, extras, tuple(embed(text, 16)))


def memories(count, users=("ann", "anna", "bob")):
    return [memory(n, users[n % len(users)], "coach" if n // len(users) % 2 else None) for n in range(count)]


class Listed(Source):
    def __init__(self, layout, rows, name="rows"):
        self.layout, self.name, self._rows = replace(layout, has_vectors=True), name, rows
        self.counted = len(rows)

    def rows(self):
        for line, (fields, vector) in enumerate(self._rows, 1):
            yield StoredRow(self.name, line, fields, vector)


def as_mem0(row, id):
    owner = {"user_id": row.user} | ({"agent_id": row.agent} if row.agent else {})
    stamp = {"created_at": row.time.isoformat(), "hash": md5(row.text.encode()).hexdigest()}
    return {"id": id, "memory": row.text, **owner, **stamp, "metadata": row.extras}


def as_langgraph(row, id):
    time = row.time.astimezone(timezone(timedelta(hours=-8))).isoformat()
    return {
        "namespace": ["memories", row.user, *([row.agent] if row.agent else [])],
        "key": id,
        "value": {"content": row.text, "createdAt": time, "meta": row.extras},
        "created_at": "2026-12-01T00:00:07",
    }


def as_chroma(row, id):
    metadata = {"userId": row.user, "agentId": row.agent or "", "ts": row.time.timestamp()}
    return {"id": id, "document": row.text, "metadata": metadata | row.extras}


def as_table(row, id):
    extras = {f"x_{k}": float(np.float32(v)) if isinstance(v, float) else v for k, v in row.extras.items()}
    time = row.time.strftime("%Y-%m-%d %H:%M:%S.%f")
    return {
        "id": id,
        "body": row.text,
        "owner": row.user,
        "agent": row.agent,
        "added": time,
        **extras,
    }


TABLE = Layout("table", "tags", can_filter=True)
LAYOUTS = {
    "mem0": (mem0.LAYOUT, as_mem0),
    "chroma": (Layout("chroma", "tags", "id", "document", can_filter=True), as_chroma),
    "table": (TABLE, as_table),
    "labelled": (langgraph.LAYOUT, as_langgraph),
}


def store(layout, rows, ids="kept"):
    """`ids` are kept or minted."""
    known, spelled = LAYOUTS[layout]
    listed = []
    for number, row in enumerate(rows, 1):
        id = row.id if ids == "kept" else str(uuid.UUID(int=number * 7919))
        listed.append((spelled(row, id), row.vector))
    return Listed(known, listed, layout)


def _one(change):
    return lambda rows, at: [change(row) if number == at else row for number, row in enumerate(rows)]


def _all(change):
    return lambda rows, at: list(map(change, rows))


def _users(new_user):
    return lambda rows, at: [
        replace(row, user=new_user(row.user, rows[at].user, _other(rows, at))) for row in rows
    ]


def _other(rows, at):
    return next((row.user for row in rows if row.user != rows[at].user), "zed")


def _capped(rows, at):
    return [row for n, row in enumerate(rows) if sum(earlier.user == row.user for earlier in rows[:n]) < 2]


def _vectors_shifted(rows, at):
    return [replace(row, vector=other.vector) for row, other in zip(rows, [*rows[1:], rows[0]], strict=True)]


_ROW_CHANGES = {
    "cut": lambda row: replace(row, text=row.text[:30]),
    "re-encoded": lambda row: replace(row, text=row.text.encode(errors="replace").decode("latin-1")),
    "dropped": lambda row: replace(row, extras={"weight": row.extras["weight"]}),
    "rounded": lambda row: replace(row, extras=row.extras | {"weight": round(row.extras["weight"], 1)}),
    "time-shifted": lambda row: replace(row, time=row.time + timedelta(hours=5, minutes=30)),
    "time-reset": lambda row: replace(row, time=datetime(2026, 12, 1, 3, 4, 5, 678_901, UTC)),
    "vector-absent": lambda row: replace(row, vector=None),
}
# Each with the cause that must be named in a store large enough to show it.
FAULTS = {
    **{f"{cause}, one row": (cause, _one(change)) for cause, change in _ROW_CHANGES.items()},
    **{f"{cause}, all rows": (cause, _all(change)) for cause, change in _ROW_CHANGES.items()},
    "one row gone": ("absent", lambda rows, at: rows[:at] + rows[at + 1 :]),
    "page cap": ("page-cap", _capped),
    "merged": ("owners-merged", _users(lambda user, one, other: other if user == one else user)),
    "swapped": ("owners-swapped", _users(lambda user, one, other: {one: other, other: one}.get(user, user))),
    "upper-cased": ("owner-renamed", _users(lambda user, *_: user.upper())),
    "hashed": ("owner-renamed", _users(lambda user, *_: user.encode().hex())),
    "level dropped": ("level-dropped", _all(lambda row: replace(row, agent=None))),
    "one leak": ("moved", lambda rows, at: _one(lambda row: replace(row, user=_other(rows, at)))(rows, at)),
    "one more reader": (
        "copied-to-owner",
        lambda rows, at: [*rows, replace(rows[at], id="c", user=_other(rows, at))],
    ),
    "second copy": (
        "second-copy",
        lambda rows, at: [*rows, *(replace(row, id=f"{row.id}b") for row in rows)],
    ),
    "deleted row back": ("new-row", lambda rows, at: [*rows, memory(999, rows[at].user)]),
    "vectors swapped": ("vectors-swapped", _vectors_shifted),
    "one stale vector": ("vector-changed", _one(lambda row: replace(row, vector=tuple(embed("old", 16))))),
    "one short vector": ("vector-malformed", _one(lambda row: replace(row, vector=row.vector[:8]))),
    "one zero vector": ("vector-malformed", _one(lambda row: replace(row, vector=(0.0,) * 16))),
}
