"""A full disk or a signal gives a clear end, and leaves no file."""

import os
import signal
import tempfile
import threading

import pytest

from memconform.parity.workspace import open_workspace
from tests.memconform.parity.dumps import mem0
from tests.support.rows import run, saved


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", tempfile.mkdtemp(dir=tmp_path))
    return tempfile.tempdir


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
@pytest.mark.parametrize("full_mode", ["w+b", "w+"], ids=["rows", "snapshot"])
def test_a_full_disk_is_named(tmp_path, scratch, monkeypatch, full_mode):
    rows, real = saved(tmp_path / "a.jsonl", [mem0("a")]), tempfile.TemporaryFile

    def temporary_file(mode="w+b", **options):
        return open("/dev/full", mode) if mode == full_mode else real(mode, **options)  # noqa: PTH123

    monkeypatch.setattr(tempfile, "TemporaryFile", temporary_file)
    ran = run("snapshot", "take", rows, tmp_path / "s.parquet")
    assert ran.code == 2 and "set TMPDIR" in ran.err
    assert not any(os.scandir(scratch)) and not list(tmp_path.glob("*parquet*"))


def test_a_signal_during_a_join_is_an_interrupt(scratch):
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGUSR1))
    earlier = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), open_workspace() as workspace:
            timer.start()
            workspace.run("SELECT sum(hash(range)) FROM range(1000000000000)")
    finally:
        timer.join()
        signal.signal(signal.SIGUSR1, earlier)
    assert not any(os.scandir(scratch))
