import shutil
from pathlib import Path

from memconform.capability import MemoryLayer, SqliteStore
from tests.support.records import ACME, ANN, BOB, ids, record

RECORDS = [
    record("r1", "Green tea, no sugar.", ACME, salience=1.0, origin="import"),
    record("r1", "Ann likes the café", ANN, layer=MemoryLayer.EPISODIC, salience=0.0),
    record("odd\x00id", "half \ud83d pair", ANN, layer=MemoryLayer.WORKING),
    record("r1", "???", BOB),
]


def test_version_1_opens_whole(tmp_path):
    path = shutil.copy(Path(__file__).parent / "v1" / "store.sqlite", tmp_path)
    with SqliteStore(path) as store:
        assert [each for scope in (ACME, ANN, BOB) for each in store.records_at(scope)] == RECORDS
        for each in RECORDS:
            assert store.recall(each.scope_path, each.text)[0] == (each, 1.0)
        assert {hit.record for hit in store.recall(ANN, "CAFÉ sugar pair")} == set(RECORDS[:3])
        store.flush(store.write([record("r1", "Ann moved")]))
        assert (ids(store.recall(ANN, "moved")), store.recall(ANN, "café")) == (["r1"], [])
