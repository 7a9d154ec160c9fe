"""The peak memory of `snapshot record`, `snapshot compare` and `admit --json` on a million rows."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

from benchmarks.memories import memory
from benchmarks.timing import MEMCONFORM, run
from memconform.baselines.layout import baseline_path
from memconform.baselines.stored import Baseline

ROWS = 1_000_000
DISTINCT = 20_000


def rows():
    """Each has an id of its own. Drawing all their texts would take longer."""
    drawn = list(map(memory, range(DISTINCT)))
    for number in range(ROWS):
        row = drawn[number % DISTINCT]
        yield row | {"id": f"{number:08x}{row['id'][8:]}"}


def write_corpora(scratch):
    """One to record, and one whose baseline differs in every row, so that neither command waits."""
    new, changed = scratch / "new/rows.jsonl", scratch / "changed/rows.jsonl"
    new.parent.mkdir()
    baseline_path(changed).parent.mkdir(parents=True)
    with new.open("w") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in rows())
    os.link(new, changed)
    results = (
        {"id": row["id"], "outcome": "admitted", "scope": [["user", row["user_id"]]]} for row in rows()
    )
    with baseline_path(changed).open("w") as file:
        file.writelines(Baseline("admission", results).pieces())
    return new, changed


def test_a_million_rows(benchmark, scratch, figure):
    new, changed = write_corpora(scratch)

    def run_all():
        with ThreadPoolExecutor(2) as pool:  # nothing is timed, so they may share the cores
            jobs = [
                pool.submit(run, *MEMCONFORM, "snapshot", "compare", changed, exits=1),
                pool.submit(run, *MEMCONFORM, "snapshot", "record", new),
                pool.submit(run, *MEMCONFORM, "admit", new, "--json", scratch / "admitted.json"),
            ]
            return [job.result() for job in jobs]

    compare, record, admit = benchmark.pedantic(run_all, rounds=1)
    assert f"{ROWS:,} compared, {ROWS:,} differences" in compare.output
    assert f"recorded {ROWS:,} rows" in record.output
    assert f"{ROWS:,} read = {ROWS:,} admitted" in admit.output
    figure(f"snapshot record, {ROWS:,} rows", record.megabytes, "MB", at_most=1000)
    figure(f"snapshot compare, {ROWS:,} rows that all differ", compare.megabytes, "MB", at_most=1000)
    figure(f"admit --json, {ROWS:,} rows", admit.megabytes, "MB", at_most=1000)
