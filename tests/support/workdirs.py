"""Keeping the folders of cases in memory. On a disk, they are most of what a small case costs."""

import os
import tempfile
from contextlib import contextmanager

import pytest

from memconform_suite.transport import in_memory

MEMORY = os.path.dirname(in_memory.new_memory_folder()) or None  # noqa: PTH120 (the name may be empty)


@contextmanager
def workdirs_for(rule):
    """As a check does for an adapter with traits. A race keeps the disk, whose delays help it to show."""
    usual = tempfile.tempdir
    if MEMORY and not rule.is_timed:
        tempfile.tempdir = MEMORY
    try:
        yield
    finally:
        tempfile.tempdir = usual


@pytest.fixture
def workdirs_in_memory(monkeypatch):
    """For this process and those that it starts."""
    if MEMORY:
        monkeypatch.setattr(tempfile, "tempdir", MEMORY)
        monkeypatch.setenv("TMPDIR", MEMORY)
