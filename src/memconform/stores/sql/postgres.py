"""Postgres: a URL, or a psycopg connection."""

import re
from typing import Any

from memconform.stores.connector import Connector, is_a
from memconform.stores.source import Source
from memconform.stores.sql.tables import table_source


def _of_object(value: Any, chosen: str | None, name: str) -> Source | None:
    if not is_a(value, "psycopg", "Connection", "AsyncConnection"):
        return None
    from memconform.stores.sql.pgvector import PgvectorSource
    from memconform.stores.sql.postgres_database import PostgresDatabase

    source = table_source(PostgresDatabase.beside(value, name), chosen, name, is_object=True)
    if isinstance(source, PgvectorSource):
        source.tune_as(value)
    return source


def _at_location(location: str, chosen: str | None, name: str) -> Source | None:
    location = re.sub(r"^postgresql\+\w+://", "postgresql://", location)  # SQLAlchemy's names its driver
    if not location.startswith(("postgres://", "postgresql://")):
        return None
    from memconform.postgres import name_of_database
    from memconform.stores.sql.postgres_database import PostgresDatabase  # loads the driver

    database = PostgresDatabase(location)
    if chosen is None and database.has_symfonics_tables():
        return None
    return table_source(database, chosen, name_of_database(location), is_object=False)


CONNECTOR = Connector("a psycopg connection", _of_object, _at_location)
