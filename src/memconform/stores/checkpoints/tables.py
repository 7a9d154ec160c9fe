"""A checkpointer's SQLite or Postgres database, read without LangGraph."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec

from memconform.base.errors import InputError
from memconform.stores.checkpoints.decoding import Decoder, UndecodableValue
from memconform.stores.checkpoints.format import LAYOUT, SENDS, Checkpoint, thread_rows
from memconform.stores.messages import parsed
from memconform.stores.sql.conversations import ConversationTables, Record, side_by_side
from memconform.stores.sql.database import Database, beside
from memconform.stores.store import ListedRow

_KEY = ("thread_id",)
_PLACE = ("checkpoint_ns", "checkpoint_id")
_CHECKPOINTS = (*_PLACE, "parent_checkpoint_id", "type", "checkpoint", "metadata")
_WRITES = (*_PLACE, "task_id", "task_path", "idx", "channel", "type", "value", "blob")
_BLOBS = ("checkpoint_ns", "channel", "version", "type", "blob")
_OWN = ("writes", "checkpoint_writes", "checkpoint_blobs", "checkpoint_migrations")


class CheckpointTables(ConversationTables):
    framework = "LangGraph's checkpoints"
    layout = LAYOUT

    @classmethod
    def own_tables(cls, database: Database, table: str) -> list[str] | None:
        if table != beside(table, "checkpoints") or not {*_KEY, *_CHECKPOINTS} <= set(
            database.columns(table)
        ):
            return None
        return [beside(table, other) for other in _OWN]

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        is_postgres, table = self.database.parses_json, self.collection
        if is_postgres and self.database.columns(table)["checkpoint"] not in ("json", "jsonb"):
            raise InputError(
                f"{self.name} has tables as on SQLite, which LangGraph cannot read on Postgres. "
                "Copy the checkpoints with `list` and `put`"
            )
        others = (
            {"checkpoint_writes": _WRITES, "checkpoint_blobs": _BLOBS} if is_postgres else {"writes": _WRITES}
        )
        found = [self.groups(table, _CHECKPOINTS, _KEY, _PLACE)]
        for other, columns in others.items():
            is_there = self.database.columns(beside(table, other))
            found.append(self.groups(beside(table, other), columns, _KEY) if is_there else iter(()))
        try:
            for (thread,), rows in side_by_side(*found):
                checkpoints = list(_Thread(*rows).checkpoints())
                latest = next((each for each in reversed(checkpoints) if not each.namespace), None)
                yield from thread_rows(thread, checkpoints, latest)
        except (msgspec.DecodeError, ValueError):
            raise InputError(f"{self.name} holds a damaged value, which LangGraph cannot decode") from None
        except UndecodableValue as what:
            raise InputError(
                f"{self.name} holds {what}, which only your application can decode. "
                "Give a function that returns its checkpointer, as in app.py:checkpointer"
            ) from None


class _Thread:
    """SQLite keeps a checkpoint whole. Postgres keeps its larger values as blobs, by their versions."""

    def __init__(self, rows: list[Record], writes: list[Record], blobs: list[Record] | None = None) -> None:
        self._rows, self._is_postgres, self._decoded = rows, blobs is not None, Decoder().decoded
        self._blobs = {(row["checkpoint_ns"], row["channel"], row["version"]): row for row in blobs or ()}
        self._writes: defaultdict[tuple[str, str], list[tuple[str, str, Any]]] = defaultdict(list)
        for row in sorted(writes, key=lambda row: (row.get("task_path", ""), row["task_id"], row["idx"])):
            value = self._decoded(row["type"], row["blob" if self._is_postgres else "value"])
            self._writes[row["checkpoint_ns"], row["checkpoint_id"]].append(
                (row["task_id"], row["channel"], value)
            )

    def checkpoints(self) -> Iterator[Checkpoint]:
        for row in self._rows:
            if self._is_postgres:
                content, metadata = self._with_blobs(row), row["metadata"]
            else:
                content = self._decoded(row["type"], row["checkpoint"])
                metadata = {} if row["metadata"] is None else parsed(row["metadata"])
            place = row["checkpoint_ns"], row["checkpoint_id"]
            yield Checkpoint(*place, row["parent_checkpoint_id"], content, metadata, self._writes[place])

    def _with_blobs(self, row: Record) -> dict[str, Any]:
        content, namespace = row["checkpoint"], row["checkpoint_ns"]
        values, versions = dict(content.get("channel_values") or {}), dict(content["channel_versions"])
        for channel, version in versions.items():
            if (blob := self._blobs.get((namespace, channel, str(version)))) and blob["type"] != "empty":
                values[channel] = self._decoded(blob["type"], blob["blob"])
        # To a checkpoint from before version 4, Postgres adds what its parent's tasks sent.
        earlier = self._writes[namespace, row["parent_checkpoint_id"]] if content["v"] < 4 else []
        if sends := [value for _, channel, value in earlier if channel == SENDS]:
            values[SENDS], versions[SENDS] = sends, max(versions.values(), default=None)
        return {**content, "channel_values": values, "channel_versions": versions}
