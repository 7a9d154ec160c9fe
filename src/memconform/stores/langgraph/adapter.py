"""A LangGraph store. The scope is the namespace, and the record's id is the key."""

from pathlib import Path
from typing import Any

import psycopg

from memconform.base.errors import InputError
from memconform.stores.adapter import (
    COMPARISONS,
    FIELDS,
    MORE_THAN_ANY_CASE,
    PAGE,
    PLAIN_STORE,
    Condition,
    LibraryAdapter,
    Record,
    Scope,
    lies_in,
    offset_page,
    refusing,
)
from memconform.stores.calls import NO_EXTENSIONS
from memconform.stores.connector import is_a
from memconform.stores.langgraph.connector import text_field

# It has "and" too, but a filter cannot hold one operator twice for a key.
_OPERATORS = ("eq", "ne", *COMPARISONS)
_FILTERED = "metadata_"  # a filter reads only the top of a value, so plain values are repeated there


class LangGraphAdapter(LibraryAdapter):
    def __init__(self, store: Any, workdir: Path) -> None:
        from langgraph.store.base import PutOp

        self._store, self._put = store, PutOp
        indexed = text_field(getattr(store, "index_config", None) or {})
        self._text = (indexed or "value.text").removeprefix("value.")
        is_sqlite = is_a(store, "langgraph", "SqliteStore")
        is_sql = is_sqlite or is_a(store, "langgraph", "PostgresStore")
        self.durable = not is_a(store, "langgraph", "InMemoryStore")
        if is_sqlite:
            file = store.conn.execute("PRAGMA database_list").fetchone()[2]
            self.durable, self.is_in_workdir = bool(file), bool(file) and lies_in(workdir, file)
            if store.index_config and not hasattr(store.conn, "enable_load_extension"):
                raise InputError(NO_EXTENSIONS)
        if is_sql:
            store.setup()
        has_ttl = getattr(store, "supports_ttl", False) and hasattr(store, "sweep_ttl")
        self.traits = PLAIN_STORE | {
            "visibility": "descendants",
            "ranked": indexed is not None,  # an index of the whole value need not put an equal text first
            "index": "approximate" if _has_ann_index(store) else "exact",
            "refuses": ".",
            "metadata": True,
            "forgets": "served",
            "filters": _OPERATORS,
            "pages": True,
            "expires": "seconds" if has_ttl else "never",
            "threads": is_sql,
            "processes": is_sql and not is_sqlite,
            "crashes": is_sql and self.durable,
        }

    def is_empty(self) -> bool:
        return not self._store.list_namespaces(limit=1)

    def write(self, records: list[Record]) -> None:
        puts = [
            self._put(_namespace(each["scope"]), each["record_id"], self._value(each), ttl=_minutes(each))
            for each in records
        ]
        with refusing(psycopg.DataError, TypeError):  # its JSON encoder raises the second
            if len(puts) == 1:
                self._store.put(puts[0].namespace, puts[0].key, puts[0].value, ttl=puts[0].ttl)
            else:
                self._store.batch(puts)

    def recall(self, scope: Scope, cue: str, limit: int) -> list[Record]:
        return self._search(scope, query=cue, limit=limit)

    def recall_where(self, scope: Scope, cue: str, limit: int, where: Condition) -> list[Record]:
        with refusing():
            conditions = _filter(where)
        return self._search(scope, query=cue, limit=limit, filter=conditions)

    def recall_page(self, scope: Scope, cue: str, size: int, cursor: int | None) -> dict[str, Any]:
        return offset_page(self._search(scope, query=cue, limit=size, offset=cursor or 0), size, cursor)

    def records(self, scope: Scope) -> list[Record]:
        listed: list[Record] = []
        while page := self._search(scope, limit=PAGE, offset=len(listed)):
            listed += page
        return listed

    def delete(self, scope: Scope, record_ids: list[str]) -> None:
        with refusing(psycopg.DataError):
            for record_id in record_ids:
                self._store.delete(_namespace(scope), record_id)

    def forget(self, scope: Scope) -> None:
        with refusing(psycopg.DataError):
            items = self._store.search(_namespace(scope), limit=MORE_THAN_ANY_CASE)
            self._store.batch([self._put(item.namespace, item.key, None) for item in items])

    def sweep_expired(self) -> None:
        self._store.sweep_ttl()

    def close(self) -> None:
        if self.is_in_workdir:
            self._store.conn.close()

    def _search(self, scope: Scope, **options: Any) -> list[Record]:
        with refusing(psycopg.DataError):
            return list(map(self._record, self._store.search(_namespace(scope), **options)))

    def _value(self, record: Record) -> dict[str, Any]:
        text = record["text"]
        for name in reversed(self._text.split(".")):
            text = {name: text}
        metadata = record.get("metadata") or {}
        plain = {_FILTERED + key: held for key, held in metadata.items() if not isinstance(held, dict)}
        return {"record": {name: record.get(name) for name in (*FIELDS, "metadata")}, **plain, **text}

    def _record(self, item: Any) -> Record:
        text = item.value
        for name in self._text.split("."):
            text = text[name]
        scope = list(zip(item.namespace[::2], item.namespace[1::2], strict=False))
        return {"record_id": item.key, "scope": scope, "text": text, **item.value["record"]}


def _minutes(record: Record) -> float | None:
    return None if record.get("ttl") is None else float(record["ttl"] / 60)


def _filter(where: Condition) -> dict[str, dict[str, Any]]:
    conditions: dict[str, dict[str, Any]] = {}
    for part in where["of"] if where["op"] == "and" else [where]:
        if part["op"] not in _OPERATORS:
            raise ValueError(f"LangGraph has no filter for {part['op']} here")
        of_key, operator = conditions.setdefault(_FILTERED + part["key"], {}), f"${part['op']}"
        if operator in of_key:
            raise ValueError(f"a LangGraph filter cannot hold {operator} twice for one key")
        of_key[operator] = part["value"]
    return conditions


def _has_ann_index(store: Any) -> bool:
    """On Postgres the default is HNSW."""
    if not (is_a(store, "langgraph", "PostgresStore") and store.index_config):
        return False
    return bool(store.index_config.get("ann_index_config", {}).get("kind") != "flat")


def _namespace(scope: Scope) -> tuple[str, ...]:
    return tuple(part for level in scope for part in level)
