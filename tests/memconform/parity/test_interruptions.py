"""A full disk or a signal gives a clear end, and leaves no file."""

import errno
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing

import pytest

from memconform.parity.workspace import open_workspace
from tests.memconform.parity.dumps import mem0
from tests.support.rows import run, saved


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", tempfile.mkdtemp(dir=tmp_path))
    return tempfile.tempdir


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
@pytest.mark.parametrize("room", range(8))
def test_a_full_disk_is_named(tmp_path, scratch, monkeypatch, room):
    rows, real = saved(tmp_path / "a.json", {"results": [mem0("a")]}), tempfile.TemporaryFile
    files = iter(range(room))

    def temporary_file(mode="w+b", **options):
        return open("/dev/full", mode) if next(files, None) is None else real(mode, **options)  # noqa: PTH123

    monkeypatch.setattr(tempfile, "TemporaryFile", temporary_file)
    ran = run("snapshot", "take", rows, tmp_path / "s.parquet")
    assert ran.code == 2 and "set TMPDIR" in ran.err
    assert not any(os.scandir(scratch)) and not list(tmp_path.glob("*parquet*"))


def test_a_store_too_large_to_copy_is_named(tmp_path, scratch, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.execute("CREATE TABLE notes (id, text)")
    monkeypatch.setattr("memconform.stores.copies._COPY", f"raise OSError({errno.ENOSPC}, 'No space left')")
    ran = run("snapshot", "take", tmp_path / "a.db", tmp_path / "s.parquet")
    assert ran.code == 2 and "set TMPDIR" in ran.err and not any(os.scandir(scratch))


def test_a_signal_during_a_join_is_an_interrupt(scratch):
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGUSR1))
    earlier = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), open_workspace() as workspace:
            timer.start()
            workspace.run("SELECT sum(hash(range)) FROM range(10000000000)")
    finally:
        timer.join()
        signal.signal(signal.SIGUSR1, earlier)
    assert not any(os.scandir(scratch))


AT_WORK = """
import contextlib, pathlib, tempfile, time
from memconform.base.files import write_atomically
from memconform.stores.copies import private_copy
from memconform.parity.workspace import open_workspace

def half_a_report():
    yield b"half"
    print("at work", flush=True)
    time.sleep(600)

store = pathlib.Path(tempfile.__file__)
with open_workspace() as workspace, contextlib.ExitStack() as closing:
    (workspace.folder / "spilled").touch()
    private_copy(store.parent, lambda: [store], "a store", closing)
    write_atomically(pathlib.Path(tempfile.gettempdir(), "report.json"), half_a_report())
"""


def test_a_kill_of_the_whole_process_group_leaves_no_folder_copy_or_draft(tmp_path):
    options = {"env": os.environ | {"TMPDIR": str(tmp_path)}, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", AT_WORK], stdout=subprocess.PIPE, **options) as process:
        process.stdout.readline()
        made = list(tmp_path.iterdir())
        os.killpg(process.pid, signal.SIGKILL)
    deadline = time.monotonic() + 60
    while any(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert len(made) == 3 and not any(tmp_path.iterdir())
