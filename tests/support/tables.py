import sqlite3
from contextlib import closing


def in_sqlite(path, rows):
    """A table whose columns have no type, so that each value keeps its own."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE messages ({', '.join(rows[0])})")
        marks = ", ".join(f":{name}" for name in rows[0])
        database.executemany(f"INSERT INTO messages VALUES ({marks})", rows)
    return path
