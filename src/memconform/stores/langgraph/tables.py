"""LangGraph's rows in SQLite or Postgres, read from its tables: its items show no vector and no expiry."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import repeat
from typing import Any

import msgspec

from memconform.base.errors import InputError
from memconform.stores.langgraph.format import LAYOUT
from memconform.stores.sql.columns import Page, parsed_cells, records
from memconform.stores.sql.database import Database
from memconform.stores.store import Listed, StoreSource
from memconform.stores.values import as_vectors, joined

_CHECKPOINTS = ("checkpoints", "checkpoint_blobs", "checkpoint_writes", "writes")
_TIMES = ("created_at", "updated_at", "expires_at")
_OWN = ("store_vectors", "store_migrations", "vector_migrations", "checkpoint_migrations")


class LangGraphTables(StoreSource):
    layout = replace(LAYOUT, has_vectors=True)

    def __init__(self, database: Database, table: str, name: str, *, has_index: bool = True) -> None:
        """Without an index, a store never looks at the vectors that its database may have."""
        super().__init__(f"{name} (LangGraph on {database.product})", table)
        self._database, self._has_index = database, has_index
        self.identities = database.identities(table)
        self.doubts = database.doubts()
        self.is_a_copy = database.is_a_copy
        if _beside(table, "checkpoints") in database.tables():
            self.unread = ["LangGraph's checkpoints"]

    def count(self) -> int:
        return self._database.count(self.collection)

    def marker(self) -> object:
        return self._database.marker()

    def listing(self, page_rows: int) -> Iterator[Listed]:
        vectors = _beside(self.collection, "store_vectors")
        if self._has_index and self._database.columns(vectors):
            yield from self._with_vectors(self._database.items(self.collection, vectors))
        else:
            for page in self._database.pages(self.collection):
                yield from zip(self._fields(page), repeat(None))

    def _with_vectors(self, pages: Iterator[Page]) -> Iterator[Listed]:
        """An item has a row for each of its vectors, and these may end one page and start the next."""
        current, item, named = None, None, dict[str, Any]()
        for page in pages:
            places = zip(page["prefix"], page["key"], strict=True)
            names, vectors = page.pop("field_name"), as_vectors(page.pop("embedding"))
            for place, fields, name, vector in zip(places, self._fields(page), names, vectors, strict=True):
                if place != current:
                    if item:
                        yield item, joined(named) if len(named) > 1 else named.popitem()[1]
                    current, item, named = place, fields, {}
                named[name] = vector
        if item:
            yield item, joined(named)

    def _fields(self, page: Page) -> Iterator[dict[str, Any]]:
        page["namespace"] = [prefix.split(".") for prefix in page.pop("prefix")]
        if not self._database.parses_json:
            page |= {name: list(map(_time, page[name])) for name in _TIMES if name in page}
            page["value"] = parsed_cells(page["value"])
            if str in map(type, page["value"]):
                raise InputError(f"cannot read {self.name}: an item's value is not a JSON object")
        return records(page)


def _time(cell: object) -> object:
    """SQLite's times are in UTC, and mostly do not say so. msgspec spells one faster than `isoformat`."""
    if not cell:
        return cell
    time = datetime.fromisoformat(str(cell))
    return time.isoformat() if time.tzinfo else f"{msgspec.to_builtins(time)}+00:00"


def is_langgraphs(database: Database, table: str) -> bool:
    return table == _beside(table, "store") and {"prefix", "key", "value"} <= database.columns(table).keys()


def companions(table: str) -> list[str]:
    """The other tables that LangGraph may keep in the same schema."""
    return [_beside(table, other) for other in (*_OWN, *_CHECKPOINTS)]


def _beside(table: str, other: str) -> str:
    schema, dot, _ = table.rpartition(".")
    return f"{schema}{dot}{other}"
