"""What a team might run in place of parity, on JSON lines, CSV or Parquet. Each prints how many rows differ.

python benchmarks/rivals.py duckdb|datacompy BEFORE AFTER

`scan` only reads two tables through their Python driver, and prints how many rows they have.
"""

import sys


def duckdb(before, after):
    from duckdb import sql

    fields = [name for name in sql(f"FROM '{before}'").columns if name != "id"]
    differs = " OR ".join(f"a.{name} IS DISTINCT FROM b.{name}" for name in fields)
    join = f"SELECT count(*) FROM '{before}' a FULL JOIN '{after}' b ON a.id = b.id WHERE {differs}"
    return sql(join).fetchall()[0][0]


def datacompy(before, after):
    import polars
    from datacompy import PolarsCompare

    readers = {"jsonl": polars.read_ndjson, "csv": polars.read_csv, "parquet": polars.read_parquet}
    frames = [readers[name.rpartition(".")[2]](name) for name in (before, after)]
    frames = [frame.unnest("metadata") if "metadata" in frame.columns else frame for frame in frames]
    compared = PolarsCompare(*frames, join_columns="id")
    compared.report()
    return len(frames[0]) - compared.count_matching_rows()


def scan(*tables):
    return sum(1 for table in tables for _ in _rows(*table.split("#")))


def _rows(place, table="memories"):
    if "://" not in place:
        import sqlite3

        yield from sqlite3.connect(place).execute(f"SELECT * FROM {table}")
        return
    import psycopg

    with psycopg.connect(place) as connection:
        yield from connection.cursor(binary=True).stream(f"SELECT * FROM {table}", size=500)


if __name__ == "__main__":
    print({"duckdb": duckdb, "datacompy": datacompy, "scan": scan}[sys.argv[1]](*sys.argv[2:]))
