"""LangGraph's rows in SQLite or Postgres, read from its tables: its items show no vector and no expiry."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import repeat
from typing import Any

import msgspec

from memconform.base.errors import InputError
from memconform.stores.langgraph.format import LAYOUT
from memconform.stores.source import Companion, Wanted
from memconform.stores.sql.columns import Page, parsed_cells, records
from memconform.stores.sql.database import Database, beside
from memconform.stores.store import ListedRow, StoreSource
from memconform.stores.values import as_vector, as_vectors, summed

_CHECKPOINTS = ("checkpoints", "checkpoint_blobs", "checkpoint_writes", "writes")
_TIMES = ("created_at", "updated_at", "expires_at")
_OWN = ("store_vectors", "store_migrations", "vector_migrations", "checkpoint_migrations")


Item = tuple[dict[str, Any], dict[str, Any]]  # its fields, and its vectors by the indexed path


class LangGraphItems(StoreSource):
    """An index such as `tags[*]` gives each item its own number of vectors, so their sum is compared."""

    layout = replace(LAYOUT, has_vectors=True)

    @abstractmethod
    def items(self) -> Iterator[Item]: ...

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        further = 0
        for fields, vectors in self.items():
            further += max(len(vectors) - 1, 0)
            yield (
                fields,
                summed(vectors) if len(vectors) > 1 else as_vector(next(iter(vectors.values()), None)),
            )
        self.note(Companion("langgraph:vectors", "the further vectors of items with several", further))


class LangGraphTables(LangGraphItems):
    is_at_one_instant, filters = True, ("key",)

    def __init__(self, database: Database, table: str, name: str, *, has_index: bool = True) -> None:
        """Without an index, a store never looks at the vectors that its database may have."""
        super().__init__(f"{name} (LangGraph on {database.product})", table)
        self._database, self._has_index = database, has_index
        self.identities = database.identities(table)
        self.doubts, self.table_settings = database.doubts(), database.settings(table)
        self.is_a_copy = database.is_a_copy
        # A database has a place for them, also if it lacks their table.
        checkpoints = beside(table, "checkpoints")
        count = None
        with suppress(InputError):  # the store's role may not read them
            count = database.count(checkpoints) if checkpoints in database.tables() else 0
        self.companions = [
            Companion("langgraph:checkpoints", "LangGraph's checkpoints", count, is_data=bool(count))
        ]

    def narrow(self, wanted: Wanted) -> None:
        self._database.narrow(self.collection, wanted)

    def count(self) -> int:
        return self._database.count(self.collection)

    def marker(self) -> object:
        return self._database.marker()

    def items(self) -> Iterator[Item]:
        vectors = beside(self.collection, "store_vectors")
        if self._has_index and self._database.columns(vectors):
            yield from self._with_vectors(self._database.items(self.collection, vectors))
        else:
            for page in self._database.pages(self.collection):
                yield from zip(self._fields(page), repeat({}))

    def _with_vectors(self, pages: Iterator[Page]) -> Iterator[Item]:
        """An item has a row for each of its vectors, and these may end one page and start the next."""
        current, item, named = None, None, dict[str, Any]()
        for page in pages:
            places = zip(page["prefix"], page["key"], strict=True)
            names, vectors = page.pop("field_name"), as_vectors(page.pop("embedding"))
            for place, fields, name, vector in zip(places, self._fields(page), names, vectors, strict=True):
                if place != current:
                    if item:
                        yield item, named
                    current, item, named = place, fields, {}
                named[name] = vector
        if item:
            yield item, named

    def _fields(self, page: Page) -> Iterator[dict[str, Any]]:
        if not all(type(cell) is str for cell in (*page["prefix"], *page["key"])):
            raise InputError(f"cannot read {self.name}: an item's prefix or key is not text")
        page["namespace"] = [prefix.split(".") for prefix in page.pop("prefix")]
        if not self._database.parses_json:
            for name in filter(page.__contains__, _TIMES):
                try:
                    page[name] = list(map(iso_time, page[name]))
                except ValueError:
                    raise InputError(f"cannot read {self.name}: an item's {name} is no ISO time") from None
            page["value"] = parsed_cells(page["value"])
            if str in map(type, page["value"]):
                raise InputError(f"cannot read {self.name}: an item's value is not a JSON object")
        return records(page)


def iso_time(cell: object) -> object:
    """SQLite's times are in UTC, and mostly do not say so. msgspec spells one faster than `isoformat`."""
    if not cell:
        return cell
    time = datetime.fromisoformat(str(cell))
    return time.isoformat() if time.tzinfo else f"{msgspec.to_builtins(time)}+00:00"


def is_langgraphs(database: Database, table: str) -> bool:
    return table == beside(table, "store") and {"prefix", "key", "value"} <= database.columns(table).keys()


def own_tables(table: str) -> list[str]:
    """The other tables that LangGraph may keep in the same schema."""
    return [beside(table, other) for other in (*_OWN, *_CHECKPOINTS)]
