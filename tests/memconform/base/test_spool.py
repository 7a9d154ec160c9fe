"""A spool behaves as a list, holds little in memory, and leaves no file."""

import resource
import subprocess
import sys
import tempfile
import tracemalloc
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform.base import spool
from memconform.base.spool import Spool


@given(st.lists(st.lists(st.text(max_size=30), max_size=6), max_size=6), st.slices(20))
def test_it_gives_what_a_list_gives_while_it_grows(batches, part):
    spooled, plain = Spool(), []
    with mock.patch.object(spool, "_CHUNK_BYTES", 60):
        for batch in batches:
            spooled.extend(batch)
            spooled.append(None)
            plain += [*batch, None]
            assert [spooled[at] for at in range(-len(plain), len(plain))] == plain * 2
            assert (list(spooled), spooled[part], len(spooled)) == (plain, plain[part], len(plain))
    with pytest.raises(IndexError):
        spooled[len(plain)]


def test_a_long_list_is_neither_in_memory_nor_in_a_named_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    tracemalloc.start()
    try:
        total = sum(map(len, spooled := Spool(f"{number:1000}" for number in range(10_000))))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert total == 10_000_000 and peak < 500_000
    assert int(spooled[7777]) == 7777 and not list(tmp_path.iterdir())


def test_a_full_disk_is_named():
    code = "from memconform.base.spool import Spool; Spool('x' * 1000 for _ in range(10_000))"
    ended = subprocess.run(
        [sys.executable, "-B", "-c", code],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
    )
    assert "InputError: out of room" in ended.stderr and "set TMPDIR" in ended.stderr
