"""Whatever befalls a process or its file, the store is wholly old or wholly new, or is refused untouched."""

import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pytest

from memconform.capability import SqliteStore, StoreError
from tests.support.commands import REPOSITORY
from tests.support.records import ANN, ids, record

COUNT = 1500

# Its batch outgrows SQLite's cache, so the file itself is written to long before the commit.
FLUSHER = f"""
import resource, signal, sys
from memconform.capability import SqliteStore, StoreError
from tests.support.records import ANN, record

signal.signal(signal.SIGINT, signal.default_int_handler)
store = SqliteStore(sys.argv[1])
batch = store.write(record(f"r{{n}}", "new " + "words " * 200) for n in range({COUNT}))
unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
if sys.argv[2:]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]), unlimited[1]))
try:
    store.flush(batch)
    sys.stdin.read()
except (StoreError, KeyboardInterrupt) as error:
    resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
    print(type(error).__name__, flush=True)
    sys.stdin.read()
    store.flush(batch)
"""


@pytest.fixture
def path(tmp_path):
    with SqliteStore(tmp_path / "memory.sqlite", fsync=False) as store:
        store.flush(store.write(record(f"r{n}", "old words") for n in range(COUNT)))
    return store.path


def start_flusher(path, *arguments):
    command = [sys.executable, "-c", FLUSHER, path, *map(str, arguments)]
    return subprocess.Popen(command, cwd=REPOSITORY, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def wait_for_growth(path, flusher, size):
    while path.stat().st_size <= size:
        assert flusher.poll() is None
        time.sleep(0.0005)


def generation(path):
    """Which batch the store holds, having checked that it holds all of it and that its index agrees."""
    with SqliteStore(path, fsync=False) as store:
        records = store.records_at(ANN)
        [word] = {each.text.split()[0] for each in records}
        assert len(records) == len(store.recall(ANN, word, 2 * COUNT)) == COUNT
        assert store.recall(ANN, "new" if word == "old" else "old") == []
    return word


@pytest.mark.parametrize("growth", [0, 1_500_000, 3_500_000, 5_500_000])
def test_kill_during_a_flush(path, growth):
    with start_flusher(path) as flusher:
        wait_for_growth(path, flusher, path.stat().st_size + growth)
        flusher.kill()
    was_cut_short = path.with_name("memory.sqlite-journal").exists()
    assert generation(path) == ("old" if was_cut_short else "new")
    with SqliteStore(path) as store:
        assert store.flush(store.write([record("next")])) == 1


def test_ctrl_c_during_a_flush_leaves_the_store_whole_and_unlocked(path):
    with start_flusher(path) as flusher:
        wait_for_growth(path, flusher, path.stat().st_size)
        flusher.send_signal(signal.SIGINT)
        assert flusher.stdout.readline() == "KeyboardInterrupt\n"
        assert generation(path) in ("old", "new")
    assert (flusher.returncode, generation(path)) == (0, "new")


@pytest.mark.parametrize("room", [1000, 1_000_000, 5_000_000])
def test_full_disk_leaves_the_old_records_and_the_batch_pending(path, room):
    with start_flusher(path, room) as flusher:
        assert flusher.stdout.readline() == "StoreError\n"
        assert generation(path) == "old"
    assert (flusher.returncode, generation(path)) == (0, "new")


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda path: run_sql(path, "UPDATE meta SET version = 4"), "has version 4, from a newer release"),
        (lambda path: run_sql(path, "UPDATE meta SET version = 'one'"), "has no valid version"),
        (
            lambda path: run_sql(path, "UPDATE meta SET format = 'other'"),
            "does not have the format memconform.store",
        ),
        (lambda path: run_sql(path, "DROP TABLE meta"), "does not have the format memconform.store"),
        (lambda path: run_sql(path, "DROP TABLE search"), "is damaged"),
        (lambda path: path.write_text("my notes\n" * 100), "not a database"),
        (lambda path: path.write_text("x"), "does not have the format memconform.store"),
        (lambda path: path.write_bytes(path.read_bytes()[:50_000]), "malformed"),
        (lambda path: overwrite(path, 4096 * 20, b"\xff" * 4096), "is damaged|malformed"),
    ],
)
def test_damaged_foreign_or_newer_file_is_refused_untouched(path, harm, cause):
    harm(path)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=cause) as refusal:
        SqliteStore(path)
    assert str(path) in str(refusal.value)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_damaged_record_is_a_store_error(path):
    run_sql(path, "UPDATE records SET layer = 'dream'")
    with SqliteStore(path) as store, pytest.raises(StoreError, match="a record is damaged"):
        store.recall(ANN, "old words")


def test_random_damage_raises_nothing_but_store_errors(tmp_path):
    path = tmp_path / "memory.sqlite"
    with SqliteStore(path) as store:
        store.flush(store.write(record(f"r{n}", f"tea {n}") for n in range(60)))
    sound, chance, refused = path.read_bytes(), random.Random(0), 300
    used = [offset for offset, byte in enumerate(sound) if byte]
    for _ in range(refused):
        path.write_bytes(sound)
        for offset in chance.sample(used, 3):
            overwrite(path, offset, chance.randbytes(1))
        with suppress(StoreError), SqliteStore(path, fsync=False) as store:
            store.recall(ANN, "tea 7", 100)
            store.flush(store.write([record("r1")]))
            refused -= 1
    assert refused > 0


def test_missing_folder_is_named(tmp_path):
    with pytest.raises(StoreError, match="no-such-folder"):
        SqliteStore(tmp_path / "no-such-folder" / "memory.sqlite")


def test_empty_file_becomes_a_store(tmp_path):
    """That is what a crash during creation leaves."""
    (tmp_path / "memory.sqlite").touch()
    with SqliteStore(tmp_path / "memory.sqlite") as store:
        store.flush(store.write([record("r")]))
        assert ids(store.recall(ANN, "tea")) == ["r"]
