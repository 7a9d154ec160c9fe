"""Conversation stores that keep the contract, and decide its open points otherwise than the reference."""

import fcntl
import hashlib
import json
import re
import sqlite3
from contextlib import closing, contextmanager
from decimal import Decimal

PROMISES = {"threads": True, "processes": True, "crashes": True}
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class No(Exception):
    error_class, detail = "no", "the contract lets me"


def require(condition):
    if not condition:
        raise No


def respelled(value, depth=1):
    """With keys in reverse, and floats as Postgres gives them. Refuses all that may be refused."""
    if isinstance(value, dict):
        require(depth <= 8 and "" not in value)
        return {respelled(key): respelled(value[key], depth + 1) for key in reversed(value)}
    if isinstance(value, list):
        require(depth <= 8)
        return [respelled(item, depth + 1) for item in value]
    require(not isinstance(value, str) or not UNSTORABLE.search(value))
    require(not isinstance(value, int) or -(2**63) <= value < 2**63)
    return int(Decimal(repr(value))) if isinstance(value, float) and value.is_integer() else value


class RefusingLog:
    """A log of changes for each conversation. It refuses whatever the contract lets it refuse."""

    @contextmanager
    def _log(self, scope):
        names = [name for level in respelled(scope) for name in level]
        require(len(scope) <= 8 and all(len(name.encode()) <= 64 for name in names))
        with (self.workdir / f"{hashlib.md5(repr(names).encode()).hexdigest()}.log").open("a+b") as log:
            fcntl.flock(log, fcntl.LOCK_EX)
            log.seek(0)
            *changes, torn = log.read().split(b"\n")
            if torn:
                log.truncate(log.tell() - len(torn))
            held = []
            for keep, added in map(json.loads, changes):
                held[keep:] = added
            yield held, lambda keep, added=(): log.write(json.dumps([keep, added]).encode() + b"\n")

    def append_messages(self, scope, messages):
        require(messages)
        for message in messages:
            require(all(isinstance(message[key], str) for key in message.keys() & {"role", "type"}))
            require(message and len(json.dumps(message)) <= 100_000)
            require(not isinstance(message.get("content"), str) or message["content"].strip())
        messages = list(map(respelled, messages))
        with self._log(scope) as (held, change):
            change(len(held), messages)
            return len(held)

    def read_messages(self, scope, limit):
        require(limit != 0)
        with self._log(scope) as (held, _):
            return tuple(held[-(limit or 0) :])

    def pop_message(self, scope):
        with self._log(scope) as (held, change):
            change(max(len(held) - 1, 0))
            return held[-1] if held else None

    def clear_messages(self, scope):
        with self._log(scope) as (held, change):
            change(0)
            return held


class SharedLog(RefusingLog):
    traits = PROMISES

    def __init__(self, workdir):
        self.workdir = workdir


class ChatTable:
    """A column for each field and a commit for each message. It sorts by time, and adds keys of its own."""

    traits = PROMISES | {
        "messages": "chat",
        "ordered_by": "timestamp",
        "atomic_appends": False,
        "kinds": ["user", "session"],
        "trims": "whitespace",
        "refuses": "/",
    }

    def __init__(self, workdir):
        self.path = workdir / "chat.db"
        self.rows(
            "CREATE TABLE IF NOT EXISTS chat (key TEXT, time REAL, role TEXT, content TEXT, metadata TEXT)"
        )

    @contextmanager
    def connected(self):
        with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as database:
            database.execute("PRAGMA synchronous = OFF")
            yield database

    def rows(self, statement, *values):
        with self.connected() as database:
            return database.execute(statement, values).fetchall()

    def key(self, scope):
        (_, user), (_, session) = respelled(scope)
        require("/" not in user + session)
        return f"{user.strip()}/{session.strip()}"

    def message(self, row):
        id, role, content, metadata = row
        return {"id": id, "role": role, "content": content, "metadata": json.loads(metadata) or None}

    def append_messages(self, scope, messages):
        with self.connected() as database:
            for each in messages:
                row = (
                    each["timestamp"],
                    each["role"],
                    respelled(each["content"]),
                    json.dumps(each["metadata"]),
                )
                database.execute("INSERT INTO chat VALUES (?, ?, ?, ?, ?)", (self.key(scope), *row))

    def read_messages(self, scope, limit):
        query = "SELECT rowid, role, content, metadata FROM chat WHERE key = ? ORDER BY time, rowid"
        rows = self.rows(query, self.key(scope))
        return list(map(self.message, rows if limit is None else rows[::-1][:limit][::-1]))

    def pop_message(self, scope):
        last = "SELECT rowid FROM chat WHERE key = ? ORDER BY time DESC, rowid DESC LIMIT 1"
        statement = f"DELETE FROM chat WHERE rowid = ({last}) RETURNING rowid, role, content, metadata"
        return next(map(self.message, self.rows(statement, self.key(scope))), None)

    def clear_messages(self, scope):
        self.rows("DELETE FROM chat WHERE key = ?", self.key(scope))


class OneBuffer:
    """The least that the family allows: one conversation of texts, in memory, that only grows."""

    durable = False
    traits = {
        "messages": "text",
        "kinds": [],
        "visibility": "exact",
        "without": ["pop_message", "clear_messages"],
        "threads": True,
    }

    def __init__(self, workdir):
        self.pairs = []

    async def append_messages(self, scope, messages):
        self.pairs += [(each["role"], each["content"]) for each in messages]

    async def read_messages(self, scope, limit):
        start = 0 if limit is None else max(0, len(self.pairs) - limit)
        return [{"role": role, "content": content} for role, content in self.pairs[start:]]


class CoreOnlyConversations:
    """Takes every shortcut that only a strict line forbids."""

    def _chat(self, scope):
        key = "/".join(name.lower() for level in scope for name in level)
        return vars(self).setdefault("_chats", {}).setdefault(key, [])

    def append_messages(self, scope, messages):
        chat = self._chat(scope)
        for each in messages:
            chat.append(
                {
                    "role": each["role"],
                    "content": each["content"].strip()[:200],
                    "timestamp": each["timestamp"],
                }
            )
        chat.sort(key=lambda message: message["timestamp"])

    def read_messages(self, scope, limit):
        return self._chat(scope)[-(limit or 0) :]

    def pop_message(self, scope):
        return self._chat(scope).pop() if self._chat(scope) else None

    def clear_messages(self, scope):
        self._chat(scope).clear()
