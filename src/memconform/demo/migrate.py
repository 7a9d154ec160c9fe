"""Copies a mem0 export into a LangGraph store in SQLite, without either library.

`broken` makes three common mistakes, and `fixed` makes none. To try a change of your own:

    python migrate.py broken mine.db
    memconform parity mem0.jsonl --after mine.db
"""

import json
import sqlite3
import sys
from array import array
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Memory = dict[str, Any]
Item = tuple[str, Memory, datetime]  # a memory, with the user and the time that it gets
Migration = Callable[[list[Memory]], Iterator[Item]]

# The tables of LangGraph's SqliteStore.
TABLES = """
CREATE TABLE store (
    prefix text NOT NULL, key text NOT NULL, value text NOT NULL,
    created_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP, updated_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP,
    expires_at TIMESTAMP, ttl_minutes REAL, PRIMARY KEY (prefix, key)
);
CREATE TABLE store_vectors (
    prefix text NOT NULL, key text NOT NULL, field_name text NOT NULL, embedding BLOB,
    created_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP, updated_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (prefix, key, field_name)
);"""


def broken(memories: list[Memory]) -> Iterator[Item]:
    for user in users(memories):
        for memory in get_all(memories, user):  # Mistake 1: this reads only the first page.
            created = datetime.fromisoformat(memory["created_at"])
            created = created.replace(tzinfo=UTC)  # Mistake 2: this takes a local time for UTC.
            yield user.lower(), memory, created  # Mistake 3: Ann is not ann.


def fixed(memories: list[Memory]) -> Iterator[Item]:
    for user in users(memories):
        for memory in get_all(memories, user, limit=len(memories)):
            created = datetime.fromisoformat(memory["created_at"]).astimezone(UTC)
            yield user, memory, created


def users(memories: list[Memory]) -> list[str]:
    return sorted({memory["user_id"] for memory in memories})


def get_all(memories: list[Memory], user: str, limit: int = 20) -> list[Memory]:
    """Like mem0's `get_all`, it returns 20 memories unless you ask for more."""
    return [memory for memory in memories if memory["user_id"] == user][:limit]


def migrate(migration: Migration, source: Path, target: Path) -> None:
    points = map(json.loads, source.read_text(encoding="utf-8").splitlines())
    memories = [{"id": point["id"], "vector": point["vector"], **point["payload"]} for point in points]
    with closing(sqlite3.connect(target)) as database, database:
        database.executescript(TABLES)
        for user, memory, created in migration(memories):
            prefix, key, vector = f"memories.{user}", memory["id"], array("f", memory["vector"]).tobytes()
            value = {"text": memory["data"], "topic": memory["topic"], "created_at": created.isoformat()}
            database.execute(
                "INSERT INTO store (prefix, key, value) VALUES (?, ?, ?)", (prefix, key, json.dumps(value))
            )
            database.execute(
                "INSERT INTO store_vectors (prefix, key, field_name, embedding) VALUES (?, ?, 'text', ?)",
                (prefix, key, vector),
            )


if __name__ == "__main__":
    migrations = {"broken": broken, "fixed": fixed}
    if len(sys.argv) != 3 or sys.argv[1] not in migrations or Path(sys.argv[2]).exists():
        sys.exit("usage: python migrate.py broken|fixed NEW_FILE")
    migrate(migrations[sys.argv[1]], Path(__file__).with_name("mem0.jsonl"), Path(sys.argv[2]))
