"""Reading a Postgres database that must not change: one snapshot, in pages, with timeouts."""

import itertools
import math
import os
import re
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row

from memconform.base.errors import InputError
from memconform.base.redaction import check_password_is_delimited, redacted

__all__ = ["PostgresReader", "read_postgres"]

PAGE_ROWS = 2000
# Lets the server's own timeout come first, as its message says more.
_GRACE_SECONDS = 1.0
# libpq's own message quotes the text that it could not parse, which may be the password.
_INVALID_URL = (
    "the Postgres URL is not valid; write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
    "with special characters percent-encoded"
)


class PostgresReader:
    """One read-only transaction. Every failure is an `InputError` that holds no password."""

    def __init__(self, connection: psycopg.Connection[DictRow], url: str, name: str, timeout: float) -> None:
        self.name = name  # for messages and reports
        self._connection = connection
        self._url = url
        self._timeout = timeout
        self._cursor_numbers = itertools.count()

    def has_table(self, table: str) -> bool:
        """Whether a table or view of exactly this name is on the search path."""
        with self._guarded():
            query = "SELECT 1 WHERE to_regclass(quote_ident(%s)) IS NOT NULL"
            return self._connection.execute(query, [table]).fetchone() is not None

    def rows(self, query: str | sql.Composed, parameters: Sequence[Any] | None = None) -> Iterator[DictRow]:
        """The query's rows, fetched a page at a time."""
        cursor = self._connection.cursor(f"memconform_{next(self._cursor_numbers)}")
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

    def _begin(self) -> None:
        self._connection.read_only = True
        self._connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        with self._guarded():
            # With row_security off, a policy that would hide rows from us is an error instead.
            self._connection.execute(
                "SELECT set_config('statement_timeout', %s, true), set_config('row_security', 'off', true)",
                [str(math.ceil(self._timeout * 1000))],
            )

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
def read_postgres(url: str, timeout: float = 30.0) -> Iterator[PostgresReader]:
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
        reader._begin()
        yield reader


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


def _cause(error: Exception, url: str) -> str:
    return redacted(url, str(error)).strip().partition("\n")[0]
