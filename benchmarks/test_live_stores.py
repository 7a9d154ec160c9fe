"""Reading a store through its connector, against the store's own fastest scan, as whole processes."""

import sys
from functools import partial
from time import perf_counter

import pytest

from benchmarks.stores import filling, scanning
from benchmarks.timing import best_times, run
from tests.support.servers import postgres_server_url, postgres_url  # noqa: F401

# Each scan takes some seconds. All but the two plain tables have vectors.
ROWS = {
    "sqlite_table": 1_000_000,
    "postgres_table": 1_000_000,
    "langgraph_sqlite": 200_000,
    "langgraph_postgres": 200_000,
    "lancedb": 300_000,
    "chroma": 10_000,
    "qdrant": 10_000,
}


@pytest.mark.parametrize("store", ROWS)
def test_against_its_own_scan(store, benchmark, figure, scratch, request, monkeypatch):
    monkeypatch.setenv("ANONYMIZED_TELEMETRY", "False")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    (folder := scratch / store).mkdir()
    place = request.getfixturevalue("postgres_url") if "postgres" in store else folder
    location = getattr(filling, store)(place, ROWS[store])

    def scan(how):
        assert str(ROWS[store]) in run(sys.executable, scanning.__file__, how, location).output.split()

    ours, own = best_times(benchmark, partial(scan, "connector"), partial(scan, store), clock=perf_counter)
    figure(
        f"reading {store}, {ROWS[store]:,} rows in {ours:.1f} s", ours / own, "x its own scan", at_most=1.3
    )
