import pytest

from memconform.capability import SqliteStore


@pytest.fixture
def store(tmp_path):
    with SqliteStore(tmp_path / "memory.sqlite", fsync=False) as store:
        yield store
