"""A clock that jumps, for tests in which many stores in this process wait for a record to expire."""

import time

import pytest


@pytest.fixture
def skipped_waits(monkeypatch):
    now, sleep, skipped = time.time, time.sleep, []
    monkeypatch.setattr(time, "time", lambda: now() + sum(skipped))
    monkeypatch.setattr(time, "sleep", lambda seconds: (skipped.append if seconds > 1 else sleep)(seconds))
