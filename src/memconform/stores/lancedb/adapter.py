"""A LanceDB table with the columns `id`, `text` and a vector. Each other text column names an owner."""

from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.adapter import (
    FIELDS,
    PLAIN_STORE,
    LibraryAdapter,
    Record,
    Scope,
    last_versions,
    lies_in,
    offset_page,
    refusing,
    tags_in,
)
from memconform_suite.embedding import embed


class LanceAdapter(LibraryAdapter):
    def __init__(self, table: Any, workdir: Path) -> None:
        self._table, self._schema = table, table.schema
        vectors = [column for column in self._schema if hasattr(column.type, "list_size")]
        strings = [column.name for column in self._schema if str(column.type).endswith("string")]
        if len(vectors) != 1 or not {"id", "text"} <= set(strings):
            raise InputError(
                "the LanceDB table needs the text columns id and text, and one vector; "
                f"it has {', '.join(self._schema.names)}"
            )
        self._vector, self._dimensions = vectors[0].name, vectors[0].type.list_size
        self._kinds = [name for name in strings if name not in ("id", "text", *FIELDS)]
        self._fields = [name for name in FIELDS if name in self._schema.names]
        self._columns = ["id", "text", *self._kinds, *self._fields]
        connection = getattr(table, "_conn", None)
        location = str(getattr(connection, "uri", ""))
        self.durable = not location.startswith("memory:")
        self.is_in_workdir = lies_in(workdir, location)
        # Unless the connection asks for it, a table does not look for what other processes wrote.
        interval = getattr(connection, "read_consistency_interval", None)
        self.traits = PLAIN_STORE | {
            "visibility": "tags" if self._kinds else "exact",
            "kinds": self._kinds,
            "ids": "global",
            "fields": self._fields,
            "scoped_deletes": False,
            "forgets": "served",
            "pages": True,
            "threads": True,
            "processes": self.durable and interval is not None and not interval,
            "crashes": self.durable,
        }

    def is_empty(self) -> bool:
        return not self._table.count_rows()

    def write(self, records: list[Record]) -> None:
        import pyarrow  # type: ignore[import-untyped]

        with refusing():
            rows = pyarrow.Table.from_pylist(list(map(self._row, last_versions(records))), self._schema)
            self._table.merge_insert("id").when_matched_update_all().when_not_matched_insert_all().execute(
                rows
            )

    def recall(self, scope: Scope, cue: str, limit: int) -> list[Record]:
        with refusing():
            return self._found(self._nearest(cue).limit(limit), scope)

    def recall_page(self, scope: Scope, cue: str, size: int, cursor: int | None) -> dict[str, Any]:
        with refusing():
            found = self._found(self._nearest(cue).limit(size).offset(cursor or 0), scope)
        return offset_page(found, size, cursor)

    def records(self, scope: Scope) -> list[Record]:
        with refusing():
            return self._found(self._table.search().select(self._columns).limit(None), scope)

    def delete(self, scope: Scope, record_ids: list[str]) -> None:
        if record_ids:  # SQL has no empty list
            with refusing():
                self._table.delete(f"id IN ({', '.join(map(_quoted, record_ids))})")

    def forget(self, scope: Scope) -> None:
        with refusing():
            self._table.delete(_owned_by(scope) or "true")

    def _nearest(self, cue: str) -> Any:
        query = self._table.search(embed(cue, self._dimensions), self._vector)
        return query.select([*self._columns, "_distance"])

    def _row(self, record: Record) -> dict[str, Any]:
        vector = embed(record["text"], self._dimensions)
        row = {"id": record["record_id"], "text": record["text"], self._vector: vector}
        return row | {name: record[name] for name in self._fields} | dict(record["scope"])

    def _found(self, query: Any, scope: Scope) -> list[Record]:
        if scope:
            query = query.where(_owned_by(scope))
        return [
            {"record_id": row["id"], "scope": tags_in(row, self._kinds)}
            | {name: row[name] for name in ("text", *self._fields)}
            for row in query.to_list()
        ]


def _owned_by(scope: Scope) -> str:
    return " AND ".join(f"`{kind}` = {_quoted(id)}" for kind, id in scope)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
