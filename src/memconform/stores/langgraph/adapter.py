"""A LangGraph store. The scope is the namespace, and the record's id is the key."""

from pathlib import Path
from typing import Any

import psycopg

from memconform.base.errors import InputError
from memconform.stores.adapter import (
    FIELDS,
    PAGE,
    PLAIN_STORE,
    LibraryAdapter,
    Record,
    Scope,
    lies_in,
    refusing,
)
from memconform.stores.calls import NO_EXTENSIONS
from memconform.stores.connector import is_a
from memconform.stores.langgraph.connector import text_field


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
        self.traits = PLAIN_STORE | {
            "visibility": "descendants",
            "ranked": indexed is not None,  # an index of the whole value need not put an equal text first
            "index": "approximate" if _has_ann_index(store) else "exact",
            "refuses": ".",
            "metadata": True,
            "threads": is_sql,
            "processes": is_sql and not is_sqlite,
            "crashes": is_sql and self.durable,
        }

    def is_empty(self) -> bool:
        return not self._store.list_namespaces(limit=1)

    def write(self, records: list[Record]) -> None:
        puts = [
            self._put(_namespace(each["scope"]), each["record_id"], self._value(each)) for each in records
        ]
        with refusing(psycopg.DataError, TypeError):  # its JSON encoder raises the second
            if len(puts) == 1:
                self._store.put(puts[0].namespace, puts[0].key, puts[0].value)
            else:
                self._store.batch(puts)

    def recall(self, scope: Scope, cue: str, limit: int) -> list[Record]:
        with refusing(psycopg.DataError):
            return list(map(self._record, self._store.search(_namespace(scope), query=cue, limit=limit)))

    def records(self, scope: Scope) -> list[Record]:
        listed: list[Record] = []
        with refusing(psycopg.DataError):
            while page := self._store.search(_namespace(scope), limit=PAGE, offset=len(listed)):
                listed += map(self._record, page)
        return listed

    def delete(self, scope: Scope, record_ids: list[str]) -> None:
        with refusing(psycopg.DataError):
            for record_id in record_ids:
                self._store.delete(_namespace(scope), record_id)

    def close(self) -> None:
        if self.is_in_workdir:
            self._store.conn.close()

    def _value(self, record: Record) -> dict[str, Any]:
        text = record["text"]
        for name in reversed(self._text.split(".")):
            text = {name: text}
        return {"record": {name: record.get(name) for name in (*FIELDS, "metadata")}, **text}

    def _record(self, item: Any) -> Record:
        text = item.value
        for name in self._text.split("."):
            text = text[name]
        scope = list(zip(item.namespace[::2], item.namespace[1::2], strict=False))
        return {"record_id": item.key, "scope": scope, "text": text, **item.value["record"]}


def _has_ann_index(store: Any) -> bool:
    """On Postgres the default is HNSW."""
    if not (is_a(store, "langgraph", "PostgresStore") and store.index_config):
        return False
    return bool(store.index_config.get("ann_index_config", {}).get("kind") != "flat")


def _namespace(scope: Scope) -> tuple[str, ...]:
    return tuple(part for level in scope for part in level)
