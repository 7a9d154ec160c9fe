"""The reference store at 10,000 and 100,000 records, 100 to a user and ten users to a tenant.

pytest benchmarks/test_store.py -o addopts= --benchmark-timer=time.process_time --benchmark-columns=min
"""

import itertools
import random

import pytest

from memconform.capability import MemoryLayer, MemoryRecord, MemoryScope, SqliteStore

SIZES = (10_000, 100_000)
WORDS = [f"word{rank}" for rank in range(1, 20_001)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def corpus(size, *, one_scope=False):
    chance = random.Random(0)
    users = [MemoryScope(tenant=f"t{n // 10}", user=f"u{n}") for n in range(1 if one_scope else size // 100)]
    texts = (" ".join(chance.choices(WORDS, cum_weights=ZIPF, k=20)) for _ in range(size))
    return [
        MemoryRecord(f"r{n}", MemoryLayer.SEMANTIC, text, users[n % len(users)])
        for n, text in enumerate(texts)
    ]


def fill(path, records):
    with SqliteStore(path) as store:
        for start in range(0, len(records), 1000):
            store.flush(store.write(records[start : start + 1000]))


@pytest.fixture(scope="module", params=SIZES)
def size(request):
    return request.param


@pytest.fixture(scope="module", params=["many users", "one scope"])
def filled(request, size, tmp_path_factory):
    records = corpus(size, one_scope=request.param == "one scope")
    path = tmp_path_factory.mktemp("store") / "memory.sqlite"
    fill(path, records)
    with SqliteStore(path) as store:
        yield store, records


@pytest.mark.benchmark(group="write all, in batches of 1,000")
def test_write_all(benchmark, size, tmp_path):
    records, paths = corpus(size), (tmp_path / f"{n}.sqlite" for n in itertools.count())
    benchmark.pedantic(lambda: fill(next(paths), records), rounds=2)


@pytest.mark.benchmark(group="replace one record, and flush")
def test_write_one(benchmark, filled):
    store, records = filled
    each = itertools.cycle(records)
    assert benchmark(lambda: store.flush(store.write([next(each)]))) == 1


@pytest.mark.benchmark(group="ten recalls of 5, for cues of eight words")
def test_recall(benchmark, filled):
    store, records = filled
    queries = [(each.scope_path, " ".join(each.text.split()[:8])) for each in records[:10]]
    found = benchmark(lambda: [store.recall(scope, cue, 5) for scope, cue in queries])
    assert all(len(hits) == 5 for hits in found)


@pytest.mark.benchmark(group="open, which checks every page")
def test_open(benchmark, filled):
    benchmark(lambda: SqliteStore(filled[0].path).close())
