"""Any LangGraph checkpointer, sync or async, read through its own calls."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.stores.calls import waiting_in
from memconform.stores.checkpoints.decoding import CLASS, Decoder
from memconform.stores.checkpoints.format import LAYOUT, Checkpoint, thread_rows
from memconform.stores.connector import Connector, clone, is_a, library
from memconform.stores.places import object_identity
from memconform.stores.source import Source
from memconform.stores.sql.clients import psycopg_database
from memconform.stores.sql.database import Database
from memconform.stores.sql.sqlite import SqliteDatabase
from memconform.stores.store import ListedRow, StoreSource

_TABLE = "checkpoints"
_END = object()


class SaverSource(StoreSource):
    layout = LAYOUT

    def __init__(self, saver: Any, name: str) -> None:
        super().__init__(f"{name} (LangGraph's {type(saver).__name__})", _TABLE)
        self._saver, self._wait = saver, waiting_in(getattr(saver, "loop", None), name)
        has_no_list = type(saver).list.__qualname__.startswith("BaseCheckpointSaver.")
        self._is_async = hasattr(saver, "loop") or has_no_list
        self._serializer = library(
            "langgraph.checkpoint.serde.jsonplus", "langgraph", name
        ).JsonPlusSerializer()
        self._database: Database | None = None
        self.identities = object_identity(saver)
        if is_a(saver, "langgraph", "SqliteSaver", "AsyncSqliteSaver"):
            self._database = self._on_sqlite(name)
        elif is_a(saver, "langgraph", "BasePostgresSaver"):
            self._database = psycopg_database(saver.conn, name, _TABLE, self._wait)
        if database := self._database:
            self.identities, self.doubts = database.identities(_TABLE), database.doubts()
            self.table_settings = database.settings(_TABLE)

    def _on_sqlite(self, name: str) -> Database:
        connection = self._saver.conn
        if getattr(connection, "_connection", True) is None:  # aiosqlite's, which its first call would open
            self._wait(connection)
            self.closing.callback(lambda: self._wait(connection.close()))
        database = SqliteDatabase(connection, wait=self._wait)
        if not database.columns(_TABLE):
            self.close()
            raise InputError(f"{name}: its SQLite database has no table {_TABLE}; is the path right?")
        # Its first call would run `setup()`, which changes the journal's mode and migrates the tables.
        has_paths = "task_path" in database.columns("writes")
        self._saver = clone(self._saver, is_setup=True, _has_task_path=has_paths)
        return database

    def count(self) -> None:
        return None

    def marker(self) -> object:
        return self._database and self._database.marker()

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        """Thread by thread, as a listing of everything mixes them, and Postgres's holds it all in memory."""
        if self._database:
            threads, expected = self._database.distinct(_TABLE, "thread_id"), self._database.count(_TABLE)
        else:
            each = [found.config["configurable"]["thread_id"] for found in self._listed(None)]
            threads, expected = list(set(each)), len(each)
        listed = 0
        for thread in sorted(threads, key=str):
            checkpoints, resumed = self._thread(thread)
            listed += len(checkpoints)
            yield from thread_rows(str(thread), checkpoints, resumed)
        if listed != expected:
            raise InputError(
                f"{self.name} has {counted(expected, 'checkpoint')}, but its threads list {listed:,}"
            )

    def _listed(self, config: dict[str, Any] | None) -> Iterator[Any]:
        if not self._is_async:
            yield from self._saver.list(config)
            return
        stream = aiter(self._saver.alist(config))
        yield from iter(lambda: self._wait(anext(stream, _END)), _END)

    def _thread(self, thread: object) -> tuple[list[Checkpoint], Checkpoint | None]:
        """Its checkpoints, and the one that a graph would resume from."""
        decoder, listed = Decoder(), self._listed({"configurable": {"thread_id": thread}})
        checkpoints = [self._checkpoint(each, decoder) for each in listed]
        get = self._saver.aget_tuple if self._is_async else self._saver.get_tuple
        resumed = self._wait(get({"configurable": {"thread_id": thread, "checkpoint_ns": ""}}))
        return checkpoints, resumed and self._checkpoint(resumed, decoder)

    def _checkpoint(self, found: Any, decoder: Decoder) -> Checkpoint:
        place, content = found.config["configurable"], dict(found.checkpoint)
        content["channel_values"] = {
            channel: self._transcript(found.config, value)
            if is_a(value, "langgraph", "_TranscriptRef")
            else value
            for channel, value in content["channel_values"].items()
        }
        return Checkpoint(
            place.get("checkpoint_ns", ""),
            place["checkpoint_id"],
            found.parent_config and found.parent_config["configurable"].get("checkpoint_id"),
            self._plain(content, decoder),
            self._plain(found.metadata or {}, decoder),
            [
                (task, channel, self._plain(value, decoder))
                for task, channel, value in found.pending_writes or ()
            ],
        )

    def _transcript(self, config: Any, pointer: Any) -> Any:
        """The messages that a checkpoint only points to."""
        get = self._saver.aget_transcript if self._is_async else self._saver.get_transcript
        with suppress(NotImplementedError, ValueError):  # the pointer was copied without them
            return [entry.value for entry in self._wait(get(config=config, ref=pointer)).entries]
        return None

    def _plain(self, value: Any, decoder: Decoder) -> Any:
        """By way of the usual serializer, so that it is spelled as when its database is read."""
        with suppress(TypeError):
            return decoder.decoded(*self._serializer.dumps_typed(value))
        # The application has a serializer of its own, or pickles.
        if type(value) is dict:
            return {str(key): self._plain(each, decoder) for key, each in value.items()}
        if type(value) in (list, tuple) or isinstance(value, Iterator):
            return [self._plain(each, decoder) for each in value]
        if hasattr(value, "__qualname__"):
            return f"{value.__module__}.{value.__qualname__}"
        if isinstance(value, int):  # of more than 64 bits
            return value
        kind = self._plain(type(value), decoder)
        return {CLASS: kind, "value": self._plain(value.__reduce_ex__(2), decoder)}


def _of_object(value: Any, chosen: str | None, name: str) -> Source | None:
    if is_a(value, "langgraph", "Pregel"):
        raise InputError(f"{name} returned a graph; return its `checkpointer`, or its `store`")
    if not is_a(value, "langgraph", "BaseCheckpointSaver"):
        return None
    if chosen is not None:
        raise InputError(f"{name}: a LangGraph checkpointer is read whole; return it without a name")
    return SaverSource(value, name)


CONNECTOR = Connector("a LangGraph checkpointer", _of_object)
