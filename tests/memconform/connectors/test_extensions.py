"""A store that needs a SQLite extension says so, whichever Python runs the tests."""

import sqlite3
from contextlib import closing

import pytest
from langgraph.store.sqlite import SqliteStore

from memconform.base.errors import InputError
from tests.memconform.connectors.reading import read
from tests.support.commands import memconform
from tests.support.real_stores import langgraph_index

APP = """
import sqlite3
from langgraph.store.sqlite import SqliteStore
from tests.support.real_stores import langgraph_index

class Connection(sqlite3.Connection):
    def __getattribute__(self, name):
        if name.endswith("load_extension"):
            raise AttributeError(f"'sqlite3.Connection' object has no attribute {name!r}")
        return super().__getattribute__(name)

def searched(workdir=None):
    connection = Connection(":memory:", isolation_level=None, check_same_thread=False)
    if not workdir:
        SqliteStore(connection).put(("ann",), "k", {"text": "likes tea"})
    return SqliteStore(connection, index=langgraph_index())

def set_up():
    searched().setup()
"""


@pytest.mark.parametrize(
    "command",
    [
        "snapshot take app.py:searched s.parquet --cues cues.txt",
        "snapshot take app.py:set_up s.parquet",
        "check app.py:searched",
    ],
)
def test_a_python_that_loads_no_extension_is_named_with_what_to_do(command, tmp_path):
    (tmp_path / "app.py").write_text(APP)
    (tmp_path / "cues.txt").write_text("tea\n")
    done = memconform(*command.split(), cwd=tmp_path)
    assert done.returncode == 2
    assert "needs a SQLite extension" in done.stderr and "pip install sqlean.py" in done.stderr


def test_a_table_of_an_extension_says_how_to_read_it(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as connection:
        connection.executescript(
            "CREATE TABLE other (id); PRAGMA writable_schema = ON; INSERT INTO sqlite_master VALUES "
            "('table', 'notes', 'notes', 0, 'CREATE VIRTUAL TABLE notes USING vec0(embedding float[2])')"
        )
    with pytest.raises(InputError, match="no such module: vec0\nthe table needs a SQLite extension"):
        read(f"{tmp_path}/db#notes")


@pytest.mark.needs("sqlite-extensions")
def test_a_connection_with_the_extension_loaded_is_read():
    with SqliteStore.from_conn_string(":memory:", index=langgraph_index(lambda _: [1, 2])) as store:
        store.setup()
        store.conn.executescript(
            "CREATE VIRTUAL TABLE notes USING vec0(embedding float[2]); "
            "INSERT INTO notes (rowid, embedding) VALUES (7, '[1, 2]')"
        )
        [row] = read((store.conn, "notes"))[1]
    assert list(row.vector) == [1, 2]
