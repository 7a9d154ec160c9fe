"""Postgres: a URL, or a psycopg connection. Rows are always read on a read-only connection of our own."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from psycopg import sql
from psycopg.conninfo import make_conninfo
from psycopg.rows import tuple_row

from memconform.base.errors import InputError
from memconform.connectors.calls import awaited
from memconform.connectors.connector import Connector, is_a
from memconform.connectors.database import Record
from memconform.connectors.tables import table_source
from memconform.postgres import name_of_database, read_postgres
from memconform.rows.source import Source

_SYMFONIC_TABLES = frozenset({"memory_nodes", "memory_vectors"})
_RELATIONS = """
    SELECT nspname AS schema, relname AS table, c.oid, pg_table_is_visible(c.oid) AS is_visible,
        relkind IN ('r', 'p') AND NOT relispartition AND NOT EXISTS (
            SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e'
        ) AS is_offered
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^pg_' AND nspname <> 'information_schema'
"""
_COLUMNS = """
    SELECT attname AS name, typname AS type, EXISTS (
        SELECT FROM pg_constraint WHERE conrelid = attrelid AND contype = 'p' AND attnum = ANY(conkey)
    ) AS is_key
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
    WHERE attrelid = %s::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
_VISIBLE = (
    "SELECT oid::int8 FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND pg_table_is_visible(oid)"
)
# Vectors come in binary, as printing and parsing their numbers would cost more than all the rest.
_ITEMS = """
    SELECT row_to_json(s.*) AS record, v.names, v.vectors FROM {} AS s, LATERAL (
        SELECT array_agg(field_name) AS names, array_agg(array_send(embedding::real[])) AS vectors
        FROM {} AS v WHERE v.prefix = s.prefix AND v.key = s.key AND embedding IS NOT NULL
    ) AS v
"""


class PostgresDatabase:
    """Each call connects anew, so that no snapshot is held for longer than one listing."""

    parses_json = True

    def __init__(self, url: str, visible: Sequence[int] | None = None) -> None:
        """`visible` are the tables on the application's search path, if that may not be the URL's."""
        self._url = url
        self._relations: dict[str, Record] = {}
        self._offered: list[str] = []
        self._columns: dict[str, list[Record]] = {}
        with read_postgres(url) as database:
            [version] = database.rows(
                "SELECT split_part(current_setting('server_version'), ' ', 1) AS number"
            )
            relations = list(database.rows(_RELATIONS))
        self.product = f"Postgres {version['number']}"
        for relation in relations:
            names = [f"{relation['schema']}.{relation['table']}"]
            if relation["is_visible"] if visible is None else relation["oid"] in visible:
                names.append(relation["table"])
            self._relations |= dict.fromkeys(names, relation)
            self._offered += names[-1:] if relation["is_offered"] else []

    @classmethod
    def beside(
        cls, connection: Any, name: str, table: str | None = None, wait: Callable[[Any], Any] = awaited
    ) -> Self:
        """The database of an application's connection, which is left as it was. It must have that table."""
        info, was_idle = connection.info, connection.info.transaction_status == 0
        if hasattr(info, "get_parameters"):
            settings, cursor = info.get_parameters(), connection.cursor(row_factory=tuple_row)
        else:  # psycopg2, which mem0 may use
            settings, cursor = info.dsn_parameters, connection.cursor()
        wait(cursor.execute(_VISIBLE))
        visible = [oid for (oid,) in wait(cursor.fetchall())]
        wait(cursor.close())
        if was_idle and not connection.autocommit:
            wait(connection.rollback())
        place = {
            "host": info.host,
            "port": info.port,
            "dbname": info.dbname,
            "password": info.password or None,
        }
        database = cls(make_conninfo(**settings | place), visible)
        if table and not database.columns(table):
            raise InputError(
                f"{name}: {name_of_database(database._url)} has no table {table} on the search path"
            )
        return database

    def tables(self) -> list[str]:
        return self._offered

    def has_symfonics_tables(self) -> bool:
        return any(relation["table"] in _SYMFONIC_TABLES for relation in self._relations.values())

    def columns(self, table: str) -> dict[str, str]:
        return {column["name"]: column["type"] for column in self._described(table)}

    def key(self, table: str) -> Sequence[str]:
        return [column["name"] for column in self._described(table) if column["is_key"]]

    def identities(self, table: str) -> frozenset[str]:
        relation = self._relations[table]
        with read_postgres(self._url) as database:
            return frozenset({database.table_identity(relation["table"], schema=relation["schema"])})

    def doubts(self) -> Sequence[str]:
        return ()

    def marker(self) -> object:
        return list(self._select("SELECT txid_current_snapshot()::text"))

    def count(self, table: str) -> int:
        [record] = self._select(sql.SQL("SELECT count(*) FROM {}").format(self._identifier(table)))
        return int(record["count"])

    def records(self, table: str) -> Iterator[Record]:
        relation = self._relations[table]
        binary = [name for name, kind in self.columns(table).items() if kind == "bytea"]
        with read_postgres(self._url) as database:
            for record in database.table_rows(relation["table"], schema=relation["schema"]):
                for name in binary:  # JSON has them as \x and hex digits
                    record[name] = record[name] and bytes.fromhex(record[name][2:])
                yield record

    def items(self, table: str, vectors: str) -> Iterator[tuple[Record, dict[str, Any]]]:
        query = sql.SQL(_ITEMS).format(self._identifier(table), self._identifier(vectors))
        with read_postgres(self._url) as database:
            for item in database.rows(query, binary=True):
                named = zip(item["names"] or (), map(_floats, item["vectors"] or ()), strict=True)
                yield item["record"], dict(named)

    def _described(self, table: str) -> list[Record]:
        if table in self._relations and table not in self._columns:
            self._columns[table] = list(self._select(_COLUMNS, [self._relations[table]["oid"]]))
        return self._columns.get(table, [])

    def _identifier(self, table: str) -> sql.Identifier:
        return sql.Identifier(self._relations[table]["schema"], self._relations[table]["table"])

    def _select(self, query: str | sql.Composed, parameters: Sequence[Any] | None = None) -> Iterator[Record]:
        with read_postgres(self._url) as database:
            yield from database.rows(query, parameters)


def _floats(sent: bytes) -> Any:
    """`array_send` gives a header of five words, and then each number after a word for its length."""
    return np.frombuffer(sent, ">f4")[6::2].astype(np.float32)


def _of_object(value: Any, chosen: str | None, name: str) -> Source | None:
    if not is_a(value, "psycopg", "Connection", "AsyncConnection"):
        return None
    return table_source(PostgresDatabase.beside(value, name), chosen, name, is_object=True)


def _at_location(location: str, chosen: str | None, name: str) -> Source | None:
    if not location.startswith(("postgres://", "postgresql://")):
        return None
    database = PostgresDatabase(location)
    if chosen is None and database.has_symfonics_tables():
        return None
    return table_source(database, chosen, name_of_database(location), is_object=False)


CONNECTOR = Connector("a psycopg connection", _of_object, _at_location)
