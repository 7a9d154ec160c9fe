"""How long a default check of a real store takes, as a whole process, with all that the store promises."""

import json

import pytest

from benchmarks.timing import MEMCONFORM, run
from scripts.store_results.entries import FAULTS
from scripts.store_results.stores import EXAMPLES, STORES

AIM_SECONDS = 300


@pytest.mark.parametrize("name", ["mem0-qdrant", "langgraph-sqlite", "chroma"])
def test_a_default_check(name, benchmark, figure, scratch):
    store, report = STORES[name], scratch / f"{name}.json"
    command = (*MEMCONFORM, "check", EXAMPLES / store.factory, "--json", report)
    has_faults = any(name in fault.stores for fault in FAULTS)
    done = benchmark.pedantic(run, command, {"exits": int(has_faults), "cwd": scratch}, rounds=1)
    result = json.loads(report.read_bytes())
    assert not result["partial"] and "crashes" not in result["not_promised"]
    assert "Rules checked" in done.output
    figure(f"a default check of {store.title}", done.seconds, "s", at_most=AIM_SECONDS)
