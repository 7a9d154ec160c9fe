"""Reading a Postgres database that must not change: one snapshot, in pages, with timeouts."""

import itertools
import json
import math
import os
import re
import socket
import threading
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row, tuple_row

from memconform.base.errors import InputError
from memconform.base.redaction import check_password_is_delimited, redacted

PAGE_ROWS = 2000
_STREAMED_ROWS = 500
_COUNTED_AT_ONCE = 100_000
# Lets the server's own timeout come first, as its message says more.
_GRACE_SECONDS = 1.0
# libpq's own message quotes the text that it could not parse, which may be the password.
_INVALID_URL = (
    "the Postgres URL is not valid; write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
    "with special characters percent-encoded"
)

# A table's heirs may repeat its keys, so there the key is of no use. Partitions may not.
_KEY = """
    SELECT attname AS name, format_type(atttypid, atttypmod) AS type
    FROM pg_index JOIN pg_class ON pg_class.oid = indrelid,
        unnest(indkey) WITH ORDINALITY AS part (number, position), pg_attribute
    WHERE indrelid = %s::regclass AND indisprimary AND (relkind = 'p' OR NOT relhassubclass)
        AND position <= indnkeyatts AND attrelid = indrelid AND attnum = number
    ORDER BY position
"""
_COLUMNS = """
    SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
    ORDER BY attnum
"""
# A streamed statement lasts as long as its reader takes. Workers would interleave its rows.
_STREAMING = """
    SELECT set_config('lock_timeout', current_setting('statement_timeout'), true),
        set_config('statement_timeout', '0', true), set_config('max_parallel_workers_per_gather', '0', true)
"""
# The time at which it started tells a server from its clones, which share its system identifier.
_IDENTITY = """
    SELECT concat_ws(':', 'postgres', extract(epoch FROM pg_postmaster_start_time()), oid, %s::regclass::oid)
    AS identity FROM pg_database WHERE datname = current_database()
"""
_READABLE = """
    SELECT 1 FROM quote_ident(%s) AS t WHERE has_table_privilege(t, 'SELECT') AND NOT row_security_active(t)
"""
_OFF_THE_PATH = """
    SELECT nspname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relname = %s AND relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't'
        AND NOT pg_table_is_visible(pg_class.oid)
    ORDER BY nspname
"""


class PostgresReader:
    """One read-only transaction. Every failure is an `InputError` that holds no password."""

    def __init__(self, connection: psycopg.Connection[DictRow], url: str, name: str, timeout: float) -> None:
        self.name = name  # for messages and reports
        self._connection = connection
        self._url = url
        self._timeout = timeout
        self._cursor_numbers = itertools.count()
        self._role: str | None = None

    def has_table(self, table: str) -> bool:
        """Whether a table or view of exactly this name is on the search path."""
        return bool(self._all("SELECT 1 WHERE to_regclass(quote_ident(%s)) IS NOT NULL", [table]))

    def may_read(self, table: str) -> bool:
        """Whether this role sees all rows of a table on the search path."""
        return bool(self._all(_READABLE, [table]))

    def rows(
        self, query: str | sql.Composed, parameters: Sequence[Any] | None = None, *, binary: bool = False
    ) -> Iterator[DictRow]:
        """The query's rows, fetched a page at a time."""
        cursor = self._connection.cursor(f"memconform_{next(self._cursor_numbers)}", binary=binary)
        try:
            with self._guarded():
                cursor.execute(query, parameters)
            while True:
                with self._guarded():
                    page = cursor.fetchmany(PAGE_ROWS)
                yield from page
                if len(page) < PAGE_ROWS:
                    return
        finally:
            with suppress(InputError), self._guarded():
                cursor.close()

    def pages(self, query: sql.Composed) -> Iterator[list[tuple[Any, ...]]]:
        """The transaction's last query, in binary. The server makes the next rows while these are used."""
        self._all(_STREAMING)
        size = _STREAMED_ROWS if psycopg.capabilities.has_stream_chunked() else 1
        rows: Any = self._connection.cursor(binary=True, row_factory=tuple_row).stream(query, size=size)
        try:
            while True:
                with self._guarded():
                    page = list(itertools.islice(rows, _STREAMED_ROWS))
                if not page:
                    return
                yield page
        finally:
            with suppress(InputError), self._guarded():
                rows.close()

    def answer(self, query: sql.Composed, settings: Mapping[str, str]) -> list[tuple[Any, ...]]:
        """In binary, in a transaction of its own, and with no cursor, which Postgres would plan otherwise."""
        self._end()
        self._begin(self._role)
        try:
            with self._guarded():
                for setting in settings.items():
                    self._connection.execute("SELECT set_config(%s, %s, true)", setting)
                cursor = self._connection.cursor(binary=True, row_factory=tuple_row)
                return cursor.execute(query, prepare=False).fetchall()
        finally:
            self._end()

    def other_schemas_with(self, table: str) -> list[str]:
        """The schemas that have a table of this name which the search path does not lead to."""
        return [row["nspname"] for row in self._all(_OFF_THE_PATH, [table])]

    def table_identity(self, table: str, *, schema: str | None = None) -> str:
        """The same for one table, whichever URL, role or search path leads to it."""
        return str(self._all(_IDENTITY, [_relation(table, schema).as_string()])[0]["identity"])

    def table_rows(self, table: str, *, schema: str | None = None) -> Iterator[dict[str, Any]]:
        """Every row, as `row_to_json` spells it. Raises unless they are as many as the table counts."""
        return map(json.loads, self.table_json(table, schema=schema))

    def table_json(
        self, table: str, *, schema: str | None = None, without: Container[str] = ()
    ) -> Iterator[str]:
        """As `table_rows`, but not parsed. No statement reads or sorts more than a page."""
        relation = _relation(table, schema)
        names = [row["attname"] for row in self._all(_COLUMNS, [relation.as_string()])]
        columns = sql.SQL(", ").join(sql.Identifier("t", name) for name in names if name not in without)
        as_json = sql.SQL("(SELECT row_to_json(r.*)::text FROM (SELECT {}) AS r) AS json").format(columns)
        if key := self._all(_KEY, [relation.as_string()]):
            rows = self._by_key(relation, as_json, key)
        else:
            rows = self.rows(sql.SQL("SELECT {} FROM {} AS t").format(as_json, relation))
        read = 0
        for row in rows:
            read += 1
            yield row["json"]
        if read != (count := self.count(relation)):
            raise InputError(f"{self.name}: {table} counts {count:,} rows, but {read:,} were listed")

    def _by_key(
        self, relation: sql.Identifier, selected: sql.Composed, key: list[DictRow]
    ) -> Iterator[DictRow]:
        columns = [sql.Identifier("t", part["name"]) for part in key]
        order = sql.SQL(", ").join(columns)
        as_text = sql.SQL(", ").join(sql.SQL("{}::text").format(column) for column in columns)
        after: sql.Composable = sql.SQL("true")
        while True:
            query = sql.SQL("SELECT {}, ARRAY[{}] AS key FROM {} AS t WHERE {} ORDER BY {} LIMIT {}")
            page = self._all(query.format(selected, as_text, relation, after, order, PAGE_ROWS))
            yield from page
            if len(page) < PAGE_ROWS:
                return
            last = (
                sql.SQL("{}::{}").format(value, sql.SQL(part["type"]))
                for value, part in zip(page[-1]["key"], key, strict=True)
            )
            after = sql.SQL("({}) > ({})").format(order, sql.SQL(", ").join(last))

    def count(self, relation: sql.Composable) -> int:
        """In steps, since `count(*)` of a large table would outlast the timeout."""
        cursor, count = sql.Identifier(f"memconform_{next(self._cursor_numbers)}"), 0
        with self._guarded():
            self._connection.execute(sql.SQL("DECLARE {} CURSOR FOR SELECT FROM {}").format(cursor, relation))
        while True:
            with self._guarded():
                move = sql.SQL("MOVE {} IN {}").format(_COUNTED_AT_ONCE, cursor)
                moved = self._connection.execute(move).rowcount
            count += moved
            if moved < _COUNTED_AT_ONCE:
                return count

    def _all(self, query: str | sql.Composed, parameters: Sequence[Any] | None = None) -> list[DictRow]:
        with self._guarded():
            return self._connection.execute(query, parameters).fetchall()

    def _begin(self, role: str | None) -> None:
        self._role = role
        self._connection.read_only = True
        self._connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        with self._guarded():
            # With row_security off, a policy that would hide rows from us is an error instead.
            self._connection.execute(
                "SELECT set_config('statement_timeout', %s, true), set_config('row_security', 'off', true)",
                [str(math.ceil(self._timeout * 1000))],
            )
            if role:
                self._connection.execute("SELECT set_config('role', %s, true)", [role])

    def _end(self) -> None:
        """A pooler drops a connection that is closed in a transaction."""
        if self._connection.info.transaction_status.name in ("INTRANS", "INERROR"):
            with suppress(InputError), self._guarded():
                self._connection.rollback()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """One exchange. libpq would wait for ever on a server that has frozen, so a timer hangs up."""
        expired = threading.Event()

        def hang_up() -> None:
            expired.set()
            with (
                suppress(OSError, psycopg.Error),
                socket.socket(fileno=os.dup(self._connection.fileno())) as line,
            ):
                line.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(self._timeout + _GRACE_SECONDS, hang_up)
        timer.start()
        try:
            yield
        except (psycopg.Error, UnicodeError) as error:
            cause = f"no answer in {self._timeout:g} s" if expired.is_set() else _cause(error, self._url)
            raise InputError(f"cannot read {self.name}: {cause}") from None
        finally:
            timer.cancel()


@contextmanager
def read_postgres(url: str, timeout: float = 30.0, *, role: str | None = None) -> Iterator[PostgresReader]:
    """Connect to a URL or a libpq keyword string. `timeout` is for connecting, and for each page."""
    name = name_of_database(url)
    try:
        connection = psycopg.connect(
            url,
            row_factory=dict_row,
            connect_timeout=math.ceil(timeout),
            client_encoding="utf8",
            fallback_application_name="memconform",
        )
    except (psycopg.Error, UnicodeError) as error:
        raise InputError(f"cannot connect to {name}: {_cause(error, url)}") from None
    with closing(connection):
        reader = PostgresReader(connection, url, name, timeout)
        try:
            reader._begin(role)
            yield reader
        finally:
            reader._end()


def name_of_database(url: str) -> str:
    if not url.strip():  # libpq would connect to its default server
        raise InputError("the Postgres URL is empty")
    check_password_is_delimited(url, "Postgres", delimiters="@/")
    try:
        settings = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        raise InputError(_INVALID_URL) from None
    if not re.fullmatch("[0-9,]*", str(settings.get("port", ""))):  # `user:secret` with no host after it
        raise InputError(_INVALID_URL)
    place = ":".join(str(settings[key]) for key in ("host", "port") if key in settings)
    database = f"/{settings['dbname']}" if "dbname" in settings else ""
    return f"Postgres at {place}{database}" if place or database else "Postgres"


def _relation(table: str, schema: str | None) -> sql.Identifier:
    return sql.Identifier(table) if schema is None else sql.Identifier(schema, table)


def _cause(error: Exception, url: str) -> str:
    return redacted(url, str(error)).strip().partition("\n")[0]
