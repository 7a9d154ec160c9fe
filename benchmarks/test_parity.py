"""Parity of a million rows against what a team might run in its place, and its memory up to ten million."""

import json
import sys
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
import pytest

from benchmarks import conversions, rivals
from benchmarks.memories import DIFFERENCES, as_langgraph_item, memory, tenfold, without_topic, write_dumps
from benchmarks.timing import MEMCONFORM, best_times, run
from tests.support.servers import postgres_server_url, postgres_url  # noqa: F401

MILLION, MOST_MEGABYTES = 1_000_000, 1000
MIGRATIONS = {"same": dict, "moved": as_langgraph_item, "all": without_topic}
# A quarter of the damaged rows moved to another user, and so are both widened and lost.
FOUND = f"{DIFFERENCES // 4} widened, {DIFFERENCES // 2} lost, {DIFFERENCES // 2} changed, 0 extra"


@pytest.fixture(scope="module")
def dumps(scratch):
    return write_dumps(scratch, MILLION, MIGRATIONS)


def parity(dumps, migration, *options):
    return run(*MEMCONFORM, "parity", dumps["before"], "--after", dumps[migration], *options, exits=1)


def ours(before, after, peaks=None):
    def job():
        done = run(*MEMCONFORM, "parity", before, "--after", after, exits=1)
        assert FOUND in done.output and done.megabytes < MOST_MEGABYTES
        if peaks is not None:
            peaks.append(done.megabytes)

    return job


def rival(name, before, after, prints=DIFFERENCES):
    def job():
        assert run(sys.executable, rivals.__file__, name, before, after).output.split()[-1] == str(prints)

    return job


@pytest.mark.parametrize("form", ["JSON lines", "CSV", "Parquet"])
def test_a_million_rows(benchmark, dumps, figure, form):
    convert = {"JSON lines": Path, "CSV": conversions.as_csv, "Parquet": conversions.as_parquet}[form]
    files, peaks = (convert(dumps["before"]), convert(dumps["same"])), []
    jobs = ours(*files, peaks), rival("datacompy", *files), rival("duckdb", *files)
    seconds, datacompy, join = best_times(benchmark, *jobs, clock=perf_counter)
    figure(f"parity of 1 million rows as {form}", seconds, "seconds")
    figure("the same", seconds / datacompy, "x datacompy", at_most=1)
    figure("the same", seconds / join, "x a DuckDB join", at_most=1.5)
    figure("the same", max(peaks), "MB", at_most=MOST_MEGABYTES)


def test_other_files(benchmark, dumps, figure):
    lines = dumps["before"], dumps["same"]
    others = {
        "as a JSON array": map(conversions.as_array, lines),
        "through gzip": map(conversions.as_gzip, lines),
        "across two layouts, with new ids and Unix times": (dumps["before"], dumps["moved"]),
    }
    jobs = (ours(*files) for files in (lines, *others.values()))
    plain, *times = best_times(benchmark, *jobs, clock=perf_counter)
    for what, seconds in zip(others, times, strict=True):
        figure(f"parity {what}", seconds / plain, "x JSON lines", at_most=2)


@pytest.mark.parametrize("database", ["SQLite", "Postgres"])
def test_tables(benchmark, dumps, figure, request, database):
    lines, convert = (dumps["before"], dumps["same"]), conversions.as_sqlite
    if database == "Postgres":
        convert = partial(conversions.as_postgres, url=request.getfixturevalue("postgres_url"))
    tables = list(map(convert, lines))
    jobs = ours(*tables), rival("scan", *tables, prints=2 * MILLION - DIFFERENCES // 4), ours(*lines)
    seconds, scan, plain = best_times(benchmark, *jobs, clock=perf_counter)
    figure(f"parity of two {database} tables", seconds, "seconds")
    figure("the same", seconds / (scan + plain), "x their scan and JSON lines", at_most=1)


def test_every_row_differs(benchmark, dumps, scratch, figure):
    done = benchmark.pedantic(parity, (dumps, "all", "--json", scratch / "report.json"), rounds=1)
    assert f"{MILLION - DIFFERENCES // 4:,} changed" in done.output
    figure("1 million rows that all differ, with --json", done.seconds, "seconds")
    figure("the same", done.megabytes, "MB", at_most=MOST_MEGABYTES)


def test_ten_million_rows(benchmark, dumps, figure):
    dumps = {name: tenfold(dumps[name]) for name in ("before", "same")}
    done = benchmark.pedantic(parity, (dumps, "same"), rounds=1)
    for path in dumps.values():
        path.unlink()
    assert "FAILED: 10,000,000 rows" in done.output
    figure("10 million rows", done.seconds, "seconds")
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
