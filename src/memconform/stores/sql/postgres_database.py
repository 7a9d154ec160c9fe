"""The tables of a Postgres database. They are always read on a read-only connection of our own."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from psycopg import sql
from psycopg.conninfo import make_conninfo
from psycopg.rows import tuple_row

from memconform.base.errors import InputError
from memconform.postgres import name_of_database, read_postgres
from memconform.stores.calls import awaited
from memconform.stores.source import Companion, Folding, RowSecurity, TableSettings, Wanted, digest_of
from memconform.stores.sql.columns import Page, parsed_cells
from memconform.stores.sql.long_numbers import LongNumbers

Record = dict[str, Any]

_IS_TEXT = re.compile("[^\0\ud800-\udfff]*").fullmatch
_SYMFONIC_TABLES = frozenset({"memory_nodes", "memory_vectors"})
_RELATIONS = """
    SELECT nspname AS schema, relname AS table, c.oid, pg_table_is_visible(c.oid) AS is_visible,
        relrowsecurity AS is_secured, relforcerowsecurity AS is_forced, relkind IN ('v', 'f') AS is_view,
        relkind IN ('r', 'p') AND NOT relispartition AND NOT EXISTS (
            SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e'
        ) AS is_offered
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^pg_' AND nspname <> 'information_schema'
"""
_COLUMNS = """
    SELECT attname AS name, typname AS type, proname AS sent_by, EXISTS (
        SELECT FROM pg_constraint WHERE conrelid = attrelid AND contype = 'p' AND attnum = ANY(conkey)
    ) AS is_key, EXISTS (
        SELECT FROM pg_collation AS c
        WHERE c.oid = attcollation AND to_jsonb(c) ->> 'collisdeterministic' = 'false'
    ) AS is_folded
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid LEFT JOIN pg_proc ON pg_proc.oid = typsend
    WHERE attrelid = %s::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
_POLICIES = """
    SELECT polcmd::text, polpermissive, pg_get_expr(polqual, polrelid) AS rows_served,
        pg_get_expr(polwithcheck, polrelid) AS rows_taken,
        ARRAY(SELECT rolname::text FROM pg_roles WHERE oid = ANY(polroles) ORDER BY 1) AS roles
    FROM pg_policy WHERE polrelid = %s::oid
"""
# By a type's function for sending, which its domains share.
_SEND_TEXT = ("textsend", "varcharsend", "bpcharsend", "citextsend", "json_send", "jsonb_send")
_FOLDINGS: dict[str, Folding] = {"citextsend": "case", "bpcharsend": "end-spaces"}
# Postgres prints a `real` with the fewest digits that tell it apart, which as a double is a third number.
# A large one is left so, since parity lets no float32 stand for it.
_REAL = "CASE WHEN abs({0}) < 16777216 THEN to_json({0}::float8) ELSE to_json({0}) END::text"
VISIBLE = (
    "SELECT oid::int8 FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND pg_table_is_visible(oid)"
)
ROLE = "SELECT nullif(current_user, session_user)::text"
# OFFSET keeps this a nested loop, which gives an item's vectors together, and its first rows at once.
_ITEMS = """{} AS s LEFT JOIN LATERAL (
    SELECT field_name, embedding FROM {} AS v WHERE v.prefix = s.prefix AND v.key = s.key OFFSET 0
) AS v ON true"""
# How to select a type whose cells need no parsing. All others come as `to_json` spells them.
_AS_THEY_ARE = dict.fromkeys(("bool", "bytea", "int2", "int4", "int8", "text", "varchar"), "{}") | {
    "uuid": "{}::text"
}
_AS_JSON = {"json": "{}::text", "jsonb": "{}::text", "_float4": "to_json({}::float8[])::text"}
# pgvector's numbers come in binary, as printing and parsing them would cost more than all the rest.
_NUMBERS = {"vector_send": ">f4", "halfvec_send": ">f2"}


class PostgresDatabase:
    """Each call connects anew, so that no snapshot is held for longer than one listing."""

    parses_json = has_booleans = True
    is_a_copy = False

    def __init__(self, url: str, visible: Sequence[int] | None = None, role: str | None = None) -> None:
        """`visible` are the tables on the application's search path, and `role` is what it has set."""
        self._url, self._read = url, partial(read_postgres, url, role=role)
        self._relations: dict[str, Record] = {}
        self._offered: list[str] = []
        self._columns: dict[str, list[Record]] = {}
        self._long_numbers = LongNumbers()
        self._wanted: dict[str, Wanted] = {}
        with self._read() as database:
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
        wait(cursor.execute(VISIBLE))
        visible = [oid for (oid,) in wait(cursor.fetchall())]
        wait(cursor.execute(ROLE))
        [(role,)] = wait(cursor.fetchall())
        wait(cursor.close())
        if was_idle and not connection.autocommit:
            wait(connection.rollback())
        place = {
            "host": info.host,
            "port": info.port,
            "dbname": info.dbname,
            "password": info.password or None,
        }
        database = cls(make_conninfo(**settings | place), visible, role)
        if table and not database.columns(table):
            raise InputError(
                f"{name}: {name_of_database(database._url)} has no table {table} on the search path"
            )
        return database

    def tables(self) -> list[str]:
        return self._offered

    def virtual_tables(self) -> dict[str, int | None]:
        return {}

    def has_symfonics_tables(self) -> bool:
        return any(relation["table"] in _SYMFONIC_TABLES for relation in self._relations.values())

    def columns(self, table: str) -> dict[str, str]:
        return {column["name"]: column["type"] for column in self._described(table)}

    def key(self, table: str) -> Sequence[str]:
        return [column["name"] for column in self._described(table) if column["is_key"]]

    def is_same(self, table: str, other: str) -> bool:
        return self._relations[table] is self._relations[other]

    def identities(self, table: str) -> frozenset[str]:
        relation = self._relations[table]
        with self._read() as database:
            return frozenset({database.table_identity(relation["table"], schema=relation["schema"])})

    def settings(self, table: str) -> TableSettings:
        relation, security = self._relations[table], None
        if relation["is_secured"]:
            policies = list(self._select(_POLICIES, [relation["oid"]]))
            security = RowSecurity(relation["is_forced"], len(policies), digest_of(policies))
        foldings: dict[str, Folding] = {
            column["name"]: _FOLDINGS.get(column["sent_by"], "collation")
            for column in self._described(table)
            if column["is_folded"] or column["sent_by"] in _FOLDINGS
        }
        native = tuple(each["name"] for each in self._described(table) if each["sent_by"] not in _SEND_TEXT)
        return TableSettings("Postgres", security, relation["is_view"], foldings, native_columns=native)

    def noticed(self) -> Sequence[Companion]:
        return self._long_numbers.companions()

    def doubts(self) -> Sequence[str]:
        return ()

    def marker(self) -> object:
        return list(self._select("SELECT txid_current_snapshot()::text"))

    def narrow(self, table: str, wanted: Wanted) -> None:
        self._wanted[table] = wanted

    def _rows_of(self, table: str) -> sql.Composable:
        """It needs an alias."""
        tests = [
            # Postgres holds no NUL and no half of a surrogate pair, and refuses a query that has one.
            sql.SQL("{}::text = ANY({}::text[])").format(sql.Identifier(name), list(filter(_IS_TEXT, ids)))
            for name, ids in self._wanted.get(table, {}).items()
        ]
        narrowed = sql.SQL("(SELECT * FROM {} WHERE {})").format(
            self._identifier(table), sql.SQL(" OR ").join(tests)
        )
        return narrowed if tests else self._identifier(table)

    def count(self, table: str) -> int:
        with self._read() as database:
            return database.count(sql.SQL("{} AS t").format(self._rows_of(table)))

    def pages(self, table: str, groups: Sequence[str] = (), order: Sequence[str] = ()) -> Iterator[Page]:
        keys = [
            *(sql.SQL('t.{}::text COLLATE "C"').format(sql.Identifier(name)) for name in groups),
            *(sql.Identifier("t", name) for name in order),
        ]
        relation = sql.SQL("{} AS t ORDER BY {}" if keys else "{} AS t")
        return self._pages(
            self._described(table), relation.format(self._rows_of(table), sql.SQL(", ").join(keys))
        )

    def distinct(self, table: str, column: str) -> list[Any]:
        query = sql.SQL("SELECT DISTINCT {} AS value FROM {}")
        with self._read() as database:
            pages = database.pages(query.format(sql.Identifier(column), self._identifier(table)))
            return [value for page in pages for (value,) in page]

    def items(self, table: str, vectors: str) -> Iterator[Page]:
        joined = [each for each in self._described(vectors) if each["name"] in ("field_name", "embedding")]
        relation = sql.SQL(_ITEMS).format(self._rows_of(table), self._identifier(vectors))
        return self._pages([*self._described(table), *joined], relation)

    def _pages(self, columns: list[Record], relation: sql.Composable) -> Iterator[Page]:
        query = sql.SQL("SELECT {} FROM {}").format(sql.SQL(", ").join(map(_selected, columns)), relation)
        self._long_numbers = long_numbers = LongNumbers()
        with self._read() as database:
            for rows in database.pages(query):
                page = list(zip(columns, zip(*rows, strict=True), strict=True))
                for column, cells in page:
                    if column["sent_by"] == "numeric_send" or column["type"] in ("_numeric", "json", "jsonb"):
                        long_numbers.add(cells, is_json=column["type"] in ("json", "jsonb"))
                yield {column["name"]: _values(column, cells) for column, cells in page}

    def _described(self, table: str) -> list[Record]:
        if table in self._relations and table not in self._columns:
            self._columns[table] = list(self._select(_COLUMNS, [self._relations[table]["oid"]]))
        return self._columns.get(table, [])

    def _identifier(self, table: str) -> sql.Identifier:
        return sql.Identifier(self._relations[table]["schema"], self._relations[table]["table"])

    def _select(self, query: str, parameters: Sequence[Any] | None = None) -> Iterator[Record]:
        with self._read() as database:
            yield from database.rows(query, parameters)


def _selected(column: Record) -> sql.Composed:
    as_json = (
        _REAL if column["sent_by"] == "float4send" else _AS_JSON.get(column["type"], "to_json({})::text")
    )
    how = "{}" if column["sent_by"] in _NUMBERS else _AS_THEY_ARE.get(column["type"], as_json)
    return sql.SQL(how).format(sql.Identifier(column["name"]))


def _values(column: Record, cells: Sequence[Any]) -> Any:
    if not (number := _NUMBERS.get(column["sent_by"])):
        return cells if column["type"] in _AS_THEY_ARE else parsed_cells(cells)
    header = 4 // np.dtype(number).itemsize
    if None in cells or len(set(map(len, cells))) > 1:
        return [cell and np.frombuffer(cell, number)[header:].astype(np.float32) for cell in cells]
    return np.frombuffer(b"".join(cells), number).reshape(len(cells), -1)[:, header:].astype(np.float32)
