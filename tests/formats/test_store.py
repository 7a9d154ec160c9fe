import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from memconform.capability import MemoryLayer, SqliteStore
from memconform.store import StoreError
from tests.support.records import ACME, ANN, BOB, ids, record

RECORDS = [
    record("r1", "Green tea, no sugar.", ACME, salience=1.0, origin="import"),
    record("r1", "Ann likes the café", ANN, layer=MemoryLayer.EPISODIC, salience=0.0),
    record("odd\x00id", "half \ud83d pair", ANN, layer=MemoryLayer.WORKING),
    record("r1", "???", BOB),
]
NEWER_RECORDS = [record("r2", "我用Python时喝咖啡", BOB, metadata={"tags": ["a", None], "done": True})]
EXPIRING = record("r3", "Back on Monday", BOB, metadata={"note": "é \ud83d"}, expires_at=32503680000.5)


def test_version_1_opens_whole(tmp_path):
    path = shutil.copy(Path(__file__).parent / "v1" / "store.sqlite", tmp_path)
    with SqliteStore(path) as store:
        assert [each for scope in (ACME, ANN, BOB) for each in store.records_at(scope)] == RECORDS
        for each in RECORDS:
            assert store.recall(each.scope_path, each.text)[0] == (each, 1.0)
        assert {hit.record for hit in store.recall(ANN, "CAFÉ sugar pair")} == set(RECORDS[:3])
        store.flush(store.write([record("r1", "Ann moved")]))
        assert (ids(store.recall(ANN, "moved")), store.recall(ANN, "café")) == (["r1"], [])
        store.flush(store.write(NEWER_RECORDS))
    with SqliteStore(path) as store:
        assert store.records_at(BOB) == [RECORDS[-1], *NEWER_RECORDS]


def test_the_upgrade_indexes_old_chinese_text_again(tmp_path):
    path = shutil.copy(Path(__file__).parent / "v1" / "store.sqlite", tmp_path)
    with closing(sqlite3.connect(path)) as old, old:
        old.execute("UPDATE records SET text = '我明天去北京' WHERE text = '???'")
    with SqliteStore(path) as store:
        assert [hit.record.text for hit in store.recall(BOB, "北京")] == ["我明天去北京"]


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_an_upgrade_that_fails_leaves_the_old_version(tmp_path, version):
    path = Path(shutil.copy(Path(__file__).parent / version / "store.sqlite", tmp_path))
    with closing(sqlite3.connect(path)) as old:  # the upgrade's last step then fails
        old.execute("CREATE TRIGGER stop BEFORE UPDATE ON meta BEGIN SELECT raise(ABORT, 'no'); END")
    before = path.read_bytes()
    with pytest.raises(StoreError):
        SqliteStore(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_an_old_version_is_read_where_it_may_not_be_written(tmp_path, monkeypatch, version):
    path = Path(shutil.copy(Path(__file__).parent / version / "store.sqlite", tmp_path))
    before, connect = path.read_bytes(), sqlite3.connect

    def read_only(name, **options):  # root may write to a file of any mode
        return connect(f"file:{name}" + "?mode=ro" * (name == path), uri=True, **options)

    monkeypatch.setattr(sqlite3, "connect", read_only)
    with SqliteStore(path) as store:
        assert store.records(ANN) == RECORDS[:3]
        with pytest.raises(StoreError, match="readonly"):
            store.flush(store.write(NEWER_RECORDS))
    assert path.read_bytes() == before


def test_version_2_opens_whole(tmp_path):
    with SqliteStore(shutil.copy(Path(__file__).parent / "v2" / "store.sqlite", tmp_path)) as store:
        assert [
            each for scope in (ACME, ANN, BOB) for each in store.records_at(scope)
        ] == RECORDS + NEWER_RECORDS
        assert [ids(store.recall(BOB, cue)) for cue in ("咖啡", "喝", "python")] == [["r2"]] * 3


def test_version_3_opens_whole(tmp_path, monkeypatch):
    with SqliteStore(shutil.copy(Path(__file__).parent / "v3" / "store.sqlite", tmp_path)) as store:
        held = [each for scope in (ACME, ANN, BOB) for each in store.records_at(scope)]
        assert held == [*RECORDS, *NEWER_RECORDS, EXPIRING]
        assert ids(store.recall(BOB, "monday")) == ["r3"]
        monkeypatch.setattr(time, "time", lambda: EXPIRING.expires_at)
        assert store.recall(BOB, "monday") == []


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_an_upgraded_store_expires_and_forgets(tmp_path, version):
    path = Path(shutil.copy(Path(__file__).parent / version / "store.sqlite", tmp_path))
    with SqliteStore(path) as store:
        store.flush(store.write([EXPIRING, record("r4", "Back on Monday", BOB, expires_at=1)]))
        assert store.forget(ANN) == 2
    assert b"likes" not in path.read_bytes()
    with SqliteStore(path) as store:
        assert (store.records(ANN), ids(store.recall(BOB, "monday"))) == (RECORDS[:1], ["r3"])
