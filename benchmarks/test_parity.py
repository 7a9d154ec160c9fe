"""Parity of a million rows against what a team might run in its place, and its memory up to ten million."""

import json
import sys
from time import perf_counter

import numpy as np
import pytest

from benchmarks import rivals
from benchmarks.memories import DIFFERENCES, as_langgraph_item, memory, tenfold, without_topic, write_dumps
from benchmarks.timing import MEMCONFORM, best_times, run

MILLION, MOST_MEGABYTES = 1_000_000, 1000
MIGRATIONS = {"same": dict, "moved": as_langgraph_item, "all": without_topic}
# A quarter of the damaged rows moved to another user, and so are both widened and lost.
FOUND = f"{DIFFERENCES // 4} widened, {DIFFERENCES // 2} lost, {DIFFERENCES // 2} changed, 0 extra"


@pytest.fixture(scope="module")
def dumps(scratch):
    return write_dumps(scratch, MILLION, MIGRATIONS)


def parity(dumps, migration, *options):
    return run(*MEMCONFORM, "parity", dumps["before"], "--after", dumps[migration], *options, exits=1)


def test_a_million_rows(benchmark, dumps, figure):
    peaks = {}

    def ours(migration):
        def job():
            done = parity(dumps, migration)
            assert FOUND in done.output
            peaks[migration] = done.megabytes

        return job

    def rival(name):
        def job():
            done = run(sys.executable, rivals.__file__, name, dumps["before"], dumps["same"])
            assert done.output.split()[-1] == str(DIFFERENCES)

        return job

    jobs = ours("same"), ours("moved"), rival("datacompy"), rival("duckdb")
    same, moved, datacompy, join = best_times(benchmark, *jobs, clock=perf_counter)
    figure("parity of 1 million rows", same, "seconds")
    figure("the same", same / datacompy, "x datacompy", at_most=1)
    figure("the same", same / join, "x a DuckDB join", at_most=1.5)
    figure("across two layouts, with new ids", moved / same, "x one layout", at_most=2)
    figure("memory, 1 million rows", max(peaks.values()), "MB", at_most=MOST_MEGABYTES)


def test_every_row_differs(benchmark, dumps, scratch, figure):
    done = benchmark.pedantic(parity, (dumps, "all", "--json", scratch / "report.json"), rounds=1)
    assert f"{MILLION - DIFFERENCES // 4:,} changed" in done.output
    figure("1 million rows that all differ, with --json", done.seconds, "seconds")
    figure("the same", done.megabytes, "MB", at_most=MOST_MEGABYTES)


@pytest.mark.parametrize(("migration", "told"), [("same", ""), ("all", " that all differ")])
def test_ten_million_rows(benchmark, dumps, figure, migration, told):
    dumps = {name: tenfold(dumps[name]) for name in ("before", migration)}
    done = benchmark.pedantic(parity, (dumps, migration), rounds=1)
    dumps[migration].unlink()
    assert "FAILED: 10,000,000 rows" in done.output
    figure(f"10 million rows{told}", done.seconds, "seconds")
    figure("the same", done.megabytes, "MB", at_most=MOST_MEGABYTES)


def test_rows_with_vectors(benchmark, scratch, figure):
    rows, paths = 100_000, {"before": scratch / "vectors.jsonl", "same": scratch / "turned.jsonl"}
    # Spelling 150 million numbers would take minutes, so each vector is two of 1,000 halves.
    halves = [
        json.dumps(half)[1:-1] for half in np.random.default_rng(0).normal(size=(1000, 768)).round(5).tolist()
    ]
    for path, order in zip(paths.values(), (range(rows), reversed(range(rows))), strict=True):
        with path.open("w") as file:
            for n in order:
                vector = f"[{halves[n % 1000]}, {halves[n // 1000]}]"
                file.write(f'{json.dumps(memory(n))[:-1]}, "embedding": {vector}}}\n')
    command = *MEMCONFORM, "parity", paths["before"], "--after", paths["same"]
    done = benchmark.pedantic(run, command, rounds=1)
    for path in paths.values():
        path.unlink()
    assert "the direction of 100,000 vectors" in done.output
    figure("100,000 rows with 1,536 dimensions", done.megabytes, "MB", at_most=MOST_MEGABYTES)
