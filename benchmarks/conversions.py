"""The rows of a dump of JSON lines, in each other form that parity reads."""

import csv
import gzip
import shutil
import sqlite3
from contextlib import closing

import duckdb
import psycopg

_TEXTS = dict.fromkeys(("id", "memory", "user_id", "agent_id", "created_at"), "VARCHAR")
_COLUMNS = _TEXTS | {"metadata": "STRUCT(topic VARCHAR, importance INTEGER)"}
_TABLE = (
    "(id text PRIMARY KEY, text text, user_id text, agent_id text, created_at text, topic text, rank int)"
)


def as_csv(lines):
    rows = f"SELECT * EXCLUDE (metadata), metadata.* FROM read_json('{lines}', columns = {_COLUMNS})"
    duckdb.sql(f"COPY ({rows}) TO '{lines.with_suffix('.csv')}'")
    return lines.with_suffix(".csv")


def as_parquet(lines):
    duckdb.sql(f"COPY (FROM read_json('{lines}', columns = {_COLUMNS})) TO '{lines.with_suffix('.parquet')}'")
    return lines.with_suffix(".parquet")


def as_array(lines):
    with lines.open("rb") as rows, lines.with_suffix(".json").open("wb") as array:
        array.write(b"[" + next(rows).rstrip())
        array.writelines(b",\n" + row.rstrip() for row in rows)
        array.write(b"]")
    return lines.with_suffix(".json")


def as_gzip(lines):
    with lines.open("rb") as rows, gzip.open(lines.with_suffix(".jsonl.gz"), "wb", compresslevel=6) as packed:
        shutil.copyfileobj(rows, packed)
    return lines.with_suffix(".jsonl.gz")


def as_sqlite(lines):
    with (
        closing(sqlite3.connect(lines.with_suffix(".db"))) as database,
        database,
        as_csv(lines).open() as file,
    ):
        rows = csv.reader(file)
        database.execute(f"CREATE TABLE memories {_TABLE}")
        next(rows)
        database.executemany("INSERT INTO memories VALUES (?, ?, ?, nullif(?, ''), ?, ?, ?)", rows)
    return lines.with_suffix(".db")


def as_postgres(lines, url):
    table = lines.name.partition("-")[0] + "_rows"
    with psycopg.connect(url) as connection, as_csv(lines).open("rb") as file:
        connection.execute(f"CREATE TABLE {table} {_TABLE}")
        with connection.cursor().copy(f"COPY {table} FROM STDIN CSV HEADER") as copy:
            shutil.copyfileobj(file, copy)
    return f"{url}#{table}"
