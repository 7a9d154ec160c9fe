"""LangGraph's rows in SQLite or Postgres, read from its tables: its items show no vector and no expiry."""

import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from memconform.connectors.database import Database, Record
from memconform.connectors.store import Listed, StoreSource
from memconform.connectors.values import joined
from memconform.rows.formats.langgraph import LAYOUT, item_fields

_CHECKPOINTS = ("checkpoints", "checkpoint_blobs", "checkpoint_writes", "writes")
_OWN = ("store_vectors", "store_migrations", "vector_migrations", "checkpoint_migrations")


class LangGraphTables(StoreSource):
    layout = replace(LAYOUT, has_vectors=True)

    def __init__(self, database: Database, table: str, name: str, *, has_index: bool = True) -> None:
        """Without an index, a store never looks at the vectors that its database may have."""
        super().__init__(f"{name} (LangGraph on {database.product})", table)
        self._database, self._has_index = database, has_index
        self.identities = database.identities(table)
        self.doubts = database.doubts()
        if _beside(table, "checkpoints") in database.tables():
            self.unread = ["LangGraph's checkpoints"]

    def count(self) -> int:
        return self._database.count(self.collection)

    def marker(self) -> object:
        return self._database.marker()

    def listing(self, page_rows: int) -> Iterator[Listed]:
        vectors = _beside(self.collection, "store_vectors")
        if self._has_index and self._database.columns(vectors):
            for record, named in self._database.items(self.collection, vectors):
                yield _fields(record), joined(named)
        else:
            yield from ((_fields(record), None) for record in self._database.records(self.collection))


def _fields(record: Record) -> dict[str, Any]:
    if isinstance(record["value"], str | bytes):  # SQLite's, whose times are in UTC and mostly do not say so
        record["value"] = json.loads(record["value"])
        for name in ("created_at", "updated_at", "expires_at"):
            if record.get(name):
                time = datetime.fromisoformat(str(record[name]))
                record[name] = time.replace(tzinfo=time.tzinfo or UTC).isoformat()
    return item_fields(record)


def is_langgraphs(database: Database, table: str) -> bool:
    return table == _beside(table, "store") and {"prefix", "key", "value"} <= database.columns(table).keys()


def companions(table: str) -> list[str]:
    """The other tables that LangGraph may keep in the same schema."""
    return [_beside(table, other) for other in (*_OWN, *_CHECKPOINTS)]


def _beside(table: str, other: str) -> str:
    schema, dot, _ = table.rpartition(".")
    return f"{schema}{dot}{other}"
