"""An application that has its store open keeps its SQLite locks while memconform reads the store by path."""

import subprocess
import sys
from contextlib import closing

import pytest

from memconform.base.errors import InputError
from memconform.parity import open_source, parity_after
from memconform.rows import RowReader
from tests.support.real_stores import chroma_client, memories, qdrant_client, sqlite_table

RUN_SQL = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=0)
try:
    print(connection.execute(sys.argv[2]).fetchall())
except sqlite3.OperationalError as error:
    print(error)
connection.close()
"""
IS_LOCKED = """
import fcntl, sys
try:
    fcntl.lockf(open(sys.argv[1], "r+b"), fcntl.LOCK_EX | fcntl.LOCK_NB)
except OSError:
    print("locked")
"""


def in_another_process(code, *arguments):
    return subprocess.check_output([sys.executable, "-c", code, *arguments], text=True).strip()


def rows_at(place):
    with open_source(str(place)) as source:
        return len(list(source.rows()))


@pytest.mark.parametrize("spelling", ["{}", "{}#memories", "sqlite:///{}"])
def test_no_committed_write_is_lost(spelling, tmp_path):
    file, insert = tmp_path / "app.db", "INSERT INTO memories (id) VALUES ('{}')"
    with sqlite_table(file, memories(3)) as ours:
        ours.executescript(f"PRAGMA journal_mode = WAL; {insert.format('earlier')}")
        assert rows_at(spelling.format(file)) == 4
        in_another_process(RUN_SQL, file, "SELECT id FROM memories")  # if it seems alone, it removes the log
        ours.executescript(insert.format("ours"))
        in_another_process(RUN_SQL, file, insert.format("theirs"))
    assert in_another_process(RUN_SQL, file, "SELECT count(*) FROM memories") == "[(6,)]"


@pytest.mark.parametrize("suffix", ["-wal", "-shm"])
def test_a_file_beside_the_database_is_refused_unopened(suffix, tmp_path):
    with sqlite_table(tmp_path / "app.db", memories(3)) as ours:
        ours.executescript("PRAGMA journal_mode = WAL; DELETE FROM memories")
        with pytest.raises(InputError, match=r"only a part of a SQLite database; give .*app\.db$"):
            rows_at(tmp_path / f"app.db{suffix}")
        assert in_another_process(IS_LOCKED, tmp_path / "app.db-shm")


@pytest.mark.parametrize("named", ["", "chroma.sqlite3"])
def test_chroma_keeps_its_locks(named, tmp_path):
    """It has a SQLite of its own, which Python's knows nothing of. With a log, it holds locks while idle."""
    with chroma_client(tmp_path, memories(3)):
        pass
    assert (
        in_another_process(RUN_SQL, tmp_path / "chroma.sqlite3", "PRAGMA journal_mode = WAL") == "[('wal',)]"
    )
    with chroma_client(tmp_path):
        files = [tmp_path / "chroma.sqlite3", tmp_path / "chroma.sqlite3-shm"]
        assert all(in_another_process(IS_LOCKED, file) for file in files)
        assert rows_at(tmp_path / named) == 3
        assert all(in_another_process(IS_LOCKED, file) for file in files)


def test_qdrant_keeps_the_lock_of_a_write_in_progress(tmp_path):
    with qdrant_client(tmp_path, memories(3)) as client:
        storage = client._client.collections["memories"].storage
        with closing(storage.storage.execute("BEGIN IMMEDIATE")):
            assert rows_at(tmp_path) == 3
            assert in_another_process(RUN_SQL, storage.location, "DELETE FROM points") == "database is locked"


@pytest.mark.parametrize("suffix", ["", "-shm"])
def test_a_database_that_is_given_as_a_dump_is_refused_unopened(suffix, tmp_path):
    file = tmp_path / f"app.db{suffix}"
    with sqlite_table(tmp_path / "app.db", memories(3)) as ours:
        ours.executescript("PRAGMA journal_mode = WAL; DELETE FROM memories")
        with pytest.raises(InputError, match="is a SQLite database"):
            parity_after(RowReader(file), RowReader(tmp_path / "other"))
        assert in_another_process(IS_LOCKED, file)
