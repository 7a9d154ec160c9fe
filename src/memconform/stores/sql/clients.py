"""The database behind a framework's pool or SQLAlchemy engine."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.calls import awaited
from memconform.stores.sql.database import Database
from memconform.stores.sql.sqlite import SqliteDatabase, copied_database

_LIBPQ_SETTINGS = ("host", "port", "sslmode", "sslrootcert", "sslcert", "sslkey")


def psycopg_database(connection: Any, name: str, table: str, wait: Callable[[Any], Any]) -> Database:
    """Open the database of a connection or a pool. It must have that table."""
    from memconform.stores.sql.postgres_database import PostgresDatabase  # loads the driver

    with ExitStack() as returning:
        if hasattr(pool := connection, "getconn"):
            connection = wait(pool.getconn())
            returning.callback(lambda: wait(pool.putconn(connection)))
        return PostgresDatabase.beside(connection, name, table, wait)


def sync_engine_database(engine: Any, name: str) -> Database:
    """Open the database of a sync engine on Postgres."""
    from memconform.stores.sql.postgres_database import PostgresDatabase  # loads the driver

    with closing(engine.raw_connection()) as pooled:
        return PostgresDatabase.beside(pooled.driver_connection, name)


def engine_database(engine: Any, name: str, opened: ExitStack) -> Database:
    """Open the database of an async engine."""
    if engine.dialect.name == "postgresql":
        return _on_postgres(engine, name)
    if engine.dialect.name != "sqlite":
        raise InputError(f"{name} is on {engine.dialect.name}; memconform reads only SQLite and Postgres")
    if engine.url.database not in (None, "", ":memory:"):
        return copied_database(Path(engine.url.database), name, opened)
    connection = awaited(engine.connect())
    opened.callback(lambda: awaited(connection.close()))
    return SqliteDatabase(awaited(connection.get_raw_connection()).driver_connection)


def _on_postgres(engine: Any, name: str) -> Database:
    """The engine's own connection shows its search path and its role, which its URL may not."""
    from psycopg.conninfo import make_conninfo

    from memconform.stores.sql.postgres_database import ROLE, VISIBLE, PostgresDatabase

    async def answers() -> list[list[Any]]:
        async with engine.connect() as connection:
            queries = VISIBLE, ROLE, "SELECT session_user::text", "SELECT current_database()::text"
            return [list((await connection.exec_driver_sql(query)).scalars()) for query in queries]

    url = engine.url
    settings = {"host": url.host, "port": url.port, "password": url.password}
    settings |= {key: url.query[key] for key in _LIBPQ_SETTINGS if key in url.query}
    if not settings["host"]:  # libpq would take its default server, which may be another one
        raise InputError(f"{name}: its engine's URL names no host; give the database's URL instead")
    visible, [role], [user], [database] = awaited(answers())
    return PostgresDatabase(make_conninfo(**settings, user=user, dbname=database), visible, role)
