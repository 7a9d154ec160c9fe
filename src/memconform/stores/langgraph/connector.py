"""LangGraph: an application's store of any class, sync or async."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any

from memconform.base.errors import InputError
from memconform.base.sweeping import private_folder
from memconform.stores.calls import NO_EXTENSIONS, waiting_in
from memconform.stores.connector import Connector, clone, is_a, library, with_version
from memconform.stores.langgraph.any_store import ListedItems
from memconform.stores.langgraph.tables import Item, LangGraphItems, LangGraphTables
from memconform.stores.mongodb.items import MongoItems
from memconform.stores.places import object_identity
from memconform.stores.source import (
    Match,
    Query,
    SearchSettings,
    Source,
    VectorSettings,
    Wanted,
    metric_named,
)
from memconform.stores.sql.clients import psycopg_database
from memconform.stores.sql.database import Database
from memconform.stores.sql.sqlite import SqliteDatabase
from memconform.stores.store import Cue, ListedRow, StoreSource, is_scalar
from memconform.stores.values import as_json

_IN_SQL = ("SqliteStore", "AsyncSqliteStore", "PostgresStore", "AsyncPostgresStore")
_PROBED = 5  # namespaces, as some may hold only items without a vector


class _Searched(StoreSource):
    """Searched through the application's store."""

    _store: Any
    _wait: Callable[[Any], Any]

    def can_filter_on(self, path: str, value: object) -> bool:
        return bool(re.fullmatch(r"value\.\w+", path, re.ASCII)) and is_scalar(value)

    def nearest(self, query: Query, cue: Cue, limit: int) -> list[Match]:
        base = library("langgraph.store.base", "langgraph", self.name)
        conditions = {path.removeprefix("value."): value for path, value in query.fields.items()}
        options = {"query": cue, "filter": conditions or None, "limit": limit}
        try:
            found = self._search(query.namespace, options | _without_refresh(self.name))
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
        return self._call(self._store, "search", namespace, **options)

    def _call(self, store: Any, method: str, *arguments: Any, **options: Any) -> Any:
        if not hasattr(store, "loop"):
            with suppress(NotImplementedError):  # it may have only the async calls
                return getattr(store, method)(*arguments, **options)
        return self._wait(getattr(store, f"a{method}")(*arguments, **options))


class OtherStore(_Searched):
    def __init__(self, store: Any, name: str) -> None:
        super().__init__(f"{name} (LangGraph's {type(store).__name__})", "store")
        self._store, self._wait = store, waiting_in(getattr(store, "loop", None), name)
        _require_open_loop(store, name)
        index = getattr(store, "index_config", None) or {}
        self._items: StoreSource
        if is_a(store, "langgraph", "MongoDBStore"):
            self._items = MongoItems(store.collection, name, store)
            metric = metric_named(index.get("relevance_score_fn") or "cosine")
            vectors = (VectorSettings(text_field(index) or "", index.get("dims"), metric),) if index else ()
            self.search_settings = replace(self._items.search_settings or SearchSettings(), vectors=vectors)
        else:
            namespaces = partial(self._call, store, "list_namespaces")
            self._items = ListedItems(store, name, self._page, namespaces, _fields)
            self.search_settings = SearchSettings(expiry=_expiry(store))
        self.identities, self.filters, self.is_paged = self._items.identities, self._items.filters, True
        self.layout = replace(self._items.layout, text=text_field(index))
        self.searches_by = "text" if index or (not hasattr(store, "index_config") and self._ranks()) else None

    def count(self) -> int | None:
        return self._items.count()

    def narrow(self, wanted: Wanted) -> None:
        self._items.narrow(wanted)

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        yield from self._items.listing(page_rows)
        self.companions = self._items.companions

    def _page(self, namespace: tuple[str, ...], **options: Any) -> Any:
        return self._search(namespace, options | _without_refresh(self.name))

    def _ranks(self) -> bool:
        """A store without an index gives no score, or fails in a way of its own."""
        with suppress(Exception):
            for namespace in self._call(self._store, "list_namespaces", limit=_PROBED):
                found = self._page(tuple(namespace), query="memory", limit=1)
                if any(getattr(item, "score", None) is not None for item in found):
                    return True
        return False


class LangGraphSource(_Searched, LangGraphItems):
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
            self.filters, self.is_at_one_instant = self._tables.filters, self._tables.is_at_one_instant
        super().__init__(f"{name} ({with_version(distribution)})", "store")
        self.searches_by = "text" if index else None
        self.search_settings = _search_settings(store, index or {})
        self.layout = replace(LangGraphTables.layout, text=text_field(index or {}))

    def count(self) -> int:
        return self._tables.count() if self._tables else sum(map(len, list(self._store._data.values())))

    def narrow(self, wanted: Wanted) -> None:
        if self._tables:
            self._tables.narrow(wanted)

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

    def _search(self, namespace: tuple[str, ...], options: dict[str, Any]) -> Any:
        _require_open_loop(self._store, self.name)
        return self._call(self._searched, "search", namespace, **options)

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


def _require_open_loop(store: Any, name: str) -> None:
    if getattr(store, "loop", None) and store.loop.is_closed():
        raise InputError(f"the event loop of {name} is closed; make the function that returns it `async def`")


def _without_refresh(name: str) -> dict[str, bool]:
    """By default, a search moves the expiry of what it finds. Older versions have no expiry."""
    base = library("langgraph.store.base", "langgraph", name)
    return {"refresh_ttl": False} if "refresh_ttl" in base.SearchOp._fields else {}


def _fields(item: Any) -> dict[str, Any]:
    names = ("namespace", "key", "value", "created_at", "updated_at")
    return {name: as_json(getattr(item, name)) for name in names}


def _search_settings(store: Any, index: dict[str, Any]) -> SearchSettings:
    is_in_memory = is_a(store, "langgraph", "InMemoryStore")  # which has one metric
    metric = metric_named("cosine" if is_in_memory else index.get("distance_type", "cosine"))
    names = sorted(_indexed_fields(index) or ["$"]) if index else []
    vectors = tuple(VectorSettings(name, index.get("dims"), metric) for name in names)
    return SearchSettings(vectors, _expiry(store))


def _expiry(store: Any) -> str | None:
    ttl = getattr(store, "ttl_config", None) or {}
    if (minutes := ttl.get("default_ttl")) is None:
        return None
    last = "read or written" if ttl.get("refresh_on_read", True) else "written"
    return f"{minutes:,.12g} minutes after it is {last}"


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
    return "langgraph-checkpoint-postgres", psycopg_database(store.conn, name, "store", wait)


def _of_object(value: Any, chosen: str | None, name: str) -> Source | None:
    if not is_a(value, "langgraph", "BaseStore"):
        return None
    if chosen is not None:
        raise InputError(f"{name}: a LangGraph store is read whole; return it without a name")
    is_known = is_a(value, "langgraph", "InMemoryStore", *_IN_SQL)
    return LangGraphSource(value, name) if is_known else OtherStore(value, name)


CONNECTOR = Connector("a LangGraph store", _of_object)
