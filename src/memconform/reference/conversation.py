"""The `conversation` family of the reference adapter: one SQLite table, in the order of its row ids."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

from memconform.base.versions import require_version
from memconform.reference.base import PROMISES, FamilyAdapter
from memconform.store.database import BUSY_SECONDS, explained, transaction

FORMAT: Final = "memconform.conversations"
VERSION: Final = 1

# Scopes and messages are JSON in ASCII, which holds a NUL, a lone surrogate and any integer exactly.
_SCHEMA = (
    "CREATE TABLE meta (format TEXT NOT NULL, version INTEGER NOT NULL)",
    f"INSERT INTO meta VALUES ('{FORMAT}', {VERSION})",
    "CREATE TABLE messages (id INTEGER PRIMARY KEY, scope TEXT NOT NULL, message TEXT NOT NULL)",
    "CREATE INDEX messages_by_scope ON messages (scope, id)",
)
_NEWEST = "SELECT id, message FROM messages WHERE scope = ? ORDER BY id DESC LIMIT ?"
_ALL = -1

Scope = list[list[str]]
Message = dict[str, Any]


class ConversationAdapter(FamilyAdapter):
    traits = PROMISES

    def __init__(self, workdir: Path) -> None:
        super().__init__(workdir)
        self._conversations_lock = threading.Lock()
        self._conversations: sqlite3.Connection | None = None

    def append_messages(self, scope: Scope, messages: list[Message]) -> None:
        key = json.dumps(scope)
        rows = [(key, json.dumps(message)) for message in messages]
        with self._messages(writing=True) as database:
            database.executemany("INSERT INTO messages (scope, message) VALUES (?, ?)", rows)

    def read_messages(self, scope: Scope, limit: int | None) -> list[Message]:
        with self._messages(writing=False) as database:
            rows = database.execute(_NEWEST, (json.dumps(scope), _ALL if limit is None else limit)).fetchall()
        return [json.loads(message) for _, message in reversed(rows)]

    def pop_message(self, scope: Scope) -> Message | None:
        with self._messages(writing=True) as database:
            for id, text in database.execute(_NEWEST, (json.dumps(scope), 1)).fetchall():
                message: Message = json.loads(text)
                database.execute("DELETE FROM messages WHERE id = ?", (id,))
                return message
        return None

    def clear_messages(self, scope: Scope) -> None:
        with self._messages(writing=True) as database:
            database.execute("DELETE FROM messages WHERE scope = ?", (json.dumps(scope),))

    def close(self) -> None:
        database, self._conversations = self._conversations, None
        if database:
            database.close()

    @contextmanager
    def _messages(self, *, writing: bool) -> Iterator[sqlite3.Connection]:
        """One transaction. The lock is for threads, which share the connection."""
        path = self.workdir / "conversations.sqlite"
        with self._conversations_lock, explained(path):
            self._conversations = self._conversations or _opened(path)
            with transaction(self._conversations, writing=writing):
                yield self._conversations


def _opened(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        # The folder is scratch, so nothing in it has to outlast the machine.
        database.execute("PRAGMA synchronous = OFF")
        with transaction(database, writing=True):
            if not database.execute("SELECT 1 FROM sqlite_master").fetchall():
                for statement in _SCHEMA:
                    database.execute(statement)
            heading = database.execute("SELECT format, version FROM meta").fetchone() or ()
            require_version(path, dict(zip(("format", "version"), heading, strict=False)), FORMAT, VERSION)
    except BaseException:
        database.close()
        raise
    return database
