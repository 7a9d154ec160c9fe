"""LangGraph: an application's store, in memory, on SQLite or on Postgres, sync or async."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from memconform.base.errors import InputError
from memconform.base.sweeping import private_folder
from memconform.stores.calls import NO_EXTENSIONS, waiting_in
from memconform.stores.connector import Connector, clone, is_a, library, with_version
from memconform.stores.langgraph.tables import Item, LangGraphItems, LangGraphTables
from memconform.stores.places import object_identity
from memconform.stores.source import Match, Query, SearchSettings, Source, VectorSettings, metric_named
from memconform.stores.sql.clients import psycopg_database
from memconform.stores.sql.database import Database
from memconform.stores.sql.sqlite import SqliteDatabase
from memconform.stores.store import Cue, is_scalar
from memconform.stores.values import as_json


class LangGraphSource(LangGraphItems):
    def __init__(self, store: Any, name: str) -> None:
        self._store = store
        self._wait = waiting_in(getattr(store, "loop", None), name)
        self._tables: LangGraphTables | None = None
        self._omits_expired = getattr(store, "_omit_expired", False)  # only on Postgres
        index = getattr(store, "index_config", None)
        if is_a(store, "langgraph", "InMemoryStore"):
            distribution, self.identities = "langgraph-checkpoint", object_identity(store)
        else:
            distribution, database = _database(store, name, self._wait)
            self._tables = LangGraphTables(database, "store", name, has_index=bool(index))
            self.identities, self.doubts = self._tables.identities, self._tables.doubts
            self.companions, self.table_settings = self._tables.companions, self._tables.table_settings
        super().__init__(f"{name} ({with_version(distribution)})", "store")
        self.searches_by = "text" if index else None
        self.search_settings = _search_settings(store, index or {})
        self.layout = replace(LangGraphTables.layout, text=text_field(index or {}))

    def count(self) -> int:
        return self._tables.count() if self._tables else sum(map(len, list(self._store._data.values())))

    def marker(self) -> object:
        return self._tables and self._tables.marker()

    def items(self) -> Iterator[Item]:
        if self._tables:
            yield from self._tables.items()
            return
        for namespace, items in list(self._store._data.items()):
            vectors = self._store._vectors.get(namespace, {})  # indexing would add the key
            for key, item in list(items.items()):
                yield _fields(item), dict(vectors.get(key, {}))

    def hidden(self, fields: dict[str, Any]) -> str | None:
        """LangGraph serves an expired row until a sweep deletes it, unless it is told to omit such rows."""
        if not self._omits_expired or not fields.get("expires_at"):
            return None
        return "expired" if datetime.fromisoformat(fields["expires_at"]) <= datetime.now(UTC) else None

    def can_filter_on(self, path: str, value: object) -> bool:
        return bool(re.fullmatch(r"value\.\w+", path, re.ASCII)) and is_scalar(value)

    def nearest(self, query: Query, cue: Cue, limit: int) -> list[Match]:
        base = library("langgraph.store.base", "langgraph", self.name)
        conditions = {path.removeprefix("value."): value for path, value in query.fields.items()}
        options = {"query": cue, "filter": conditions or None, "limit": limit}
        if "refresh_ttl" in base.SearchOp._fields:  # by default, a search moves the expiry of what it finds
            options["refresh_ttl"] = False
        try:
            found = self._wait(self._search(query.namespace, options))
        except base.InvalidNamespaceError:  # nobody can be served under such a name
            return []
        except Exception as error:
            if is_a(error, "psycopg", "UndefinedTable", "UndefinedColumn"):
                raise InputError(
                    f"{self.name} cannot be searched until `setup()` migrates its tables, and memconform "
                    "changes no store. Run `setup()` yourself, or give the database's URL, which is only read"
                ) from None
            raise
        return [Match(_fields(item), item.score) for item in found]

    def _search(self, namespace: tuple[str, ...], options: dict[str, Any]) -> Any:
        is_async = hasattr(self._store, "loop")
        if is_async and self._store.loop.is_closed():
            raise InputError(
                f"the event loop of {self.name} is closed; make the function that returns it `async def`"
            )
        return (self._searched.asearch if is_async else self._searched.search)(namespace, **options)

    @cached_property
    def _searched(self) -> Any:
        """A SQLite store's first search calls `setup()`, which migrates its tables. So a copy is searched."""
        store = self._store
        if getattr(store, "is_setup", True):
            return store
        if not hasattr(getattr(store.conn, "_conn", store.conn), "load_extension"):  # aiosqlite wraps one
            raise InputError(f"cannot search {self.name}: {NO_EXTENSIONS}")
        if store.conn.in_transaction:  # a backup would wait for ever
            raise InputError(f"{self.name} cannot be searched while its connection is in a transaction")
        is_async = hasattr(store, "loop")
        connect = library("aiosqlite", "langgraph", self.name).connect if is_async else type(store.conn)
        file = self.closing.enter_context(private_folder()) / "store.db"
        connection = self._wait(connect(str(file), check_same_thread=False, isolation_level=None))
        self.closing.callback(lambda: self._wait(connection.close()))
        self._wait(store.conn.backup(connection))
        module = library("langgraph.store.sqlite", "langgraph", self.name)
        copy, kind = clone(store), module.AsyncSqliteStore if is_async else module.SqliteStore
        options = {"deserializer": store._deserializer, "index": store.index_config, "ttl": store.ttl_config}

        async def in_its_loop() -> None:
            kind.__init__(copy, connection, **options)

        self._wait(in_its_loop())
        self._wait(copy.setup())  # a search does this too, and once deadlocked on it
        return copy


def _fields(item: Any) -> dict[str, Any]:
    names = ("namespace", "key", "value", "created_at", "updated_at")
    return {name: as_json(getattr(item, name)) for name in names}


def _search_settings(store: Any, index: dict[str, Any]) -> SearchSettings:
    is_in_memory = is_a(store, "langgraph", "InMemoryStore")  # which has one metric
    metric = metric_named("cosine" if is_in_memory else index.get("distance_type", "cosine"))
    names = sorted(_indexed_fields(index) or ["$"]) if index else []
    ttl, expiry = getattr(store, "ttl_config", None) or {}, None
    if (minutes := ttl.get("default_ttl")) is not None:
        last = "read or written" if ttl.get("refresh_on_read", True) else "written"
        expiry = f"{minutes:,.12g} minutes after it is {last}"
    return SearchSettings(tuple(VectorSettings(name, index.get("dims"), metric) for name in names), expiry)


def _indexed_fields(index: dict[str, Any]) -> list[str]:
    fields = index.get("text_fields") or index.get("fields") or []  # the SQLite store calls it the first
    return [fields] if isinstance(fields, str) else list(fields)


def text_field(index: dict[str, Any]) -> str | None:
    fields = _indexed_fields(index)
    return f"value.{fields[0]}" if len(fields) == 1 and not re.search(r"[$*\[{]", fields[0]) else None


def _database(store: Any, name: str, wait: Callable[[Any], Any]) -> tuple[str, Database]:
    if is_a(store, "langgraph", "SqliteStore", "AsyncSqliteStore"):
        database = SqliteDatabase(store.conn, wait=wait)
        if not database.columns("store"):
            raise InputError(f"{name}: its SQLite database has no table store; is the path right?")
        return "langgraph-checkpoint-sqlite", database
    if is_a(store, "langgraph", "PostgresStore", "AsyncPostgresStore"):
        return "langgraph-checkpoint-postgres", psycopg_database(store.conn, name, "store", wait)
    raise InputError(
        f"{name} is a {type(store).__name__}, and memconform can list LangGraph's store only in memory, "
        "on SQLite and on Postgres. Return an object with a method rows() instead"
    )


def _of_object(value: Any, chosen: str | None, name: str) -> Source | None:
    if not is_a(value, "langgraph", "BaseStore"):
        return None
    if chosen is not None:
        raise InputError(f"{name}: a LangGraph store is read whole; return it without a name")
    return LangGraphSource(value, name)


CONNECTOR = Connector("a LangGraph store", _of_object)
