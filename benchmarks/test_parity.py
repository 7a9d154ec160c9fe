"""Parity is linear: ten times the rows take at most twelve times the CPU time.

pytest benchmarks/test_parity.py -o addopts= -s
"""

import json
import time

import pytest

from memconform.parity import parity_after, parity_through
from memconform.rows import RowReader
from tests.support.rows import node, record

SMALL, LARGE, MOST = 100_000, 1_000_000, 12
LEAK_EVERY = 100


def write_rows(folder, count, share_one_id):
    """Ten rows for each user, or one where all share an id. Every hundredth moves to the tenant root."""
    legacy, migrated = folder / f"legacy-{count}.jsonl", folder / f"migrated-{count}.jsonl"
    with legacy.open("w") as before, migrated.open("w") as after:
        for number in range(count):
            id, user = ("profile", number) if share_one_id else (f"row-{number:07}", number // 10)
            scope, text = (("tenant", f"t{user % 100}"), ("user", f"u{user:07}")), f"{number:07} " * 12
            print(json.dumps(node(id, scope, text)), file=before)
            print(json.dumps(record(id, scope if number % LEAK_EVERY else scope[:1], text)), file=after)
    return legacy, migrated


@pytest.mark.benchmark(group="parity", timer=time.process_time)
@pytest.mark.parametrize("route", ["reference", "after", "after, one id"])
def test_ten_times_the_rows(benchmark, tmp_path, route):
    def check(count, legacy, migrated):
        if route == "reference":
            parity, leaks = parity_through(RowReader(legacy)), 0
        else:
            parity, leaks = parity_after(RowReader(legacy), RowReader(migrated)), count // LEAK_EVERY
        assert (parity.rows, len(parity.of_kind("widened"))) == (count, leaks)

    def small_seconds():
        began = time.process_time()
        check(SMALL, *small)
        return time.process_time() - began

    small, large = (write_rows(tmp_path, count, route.endswith("one id")) for count in (SMALL, LARGE))
    earlier = small_seconds()
    benchmark.pedantic(check, (LARGE, *large), rounds=1)
    # The small run is taken on both sides of the large one, so that a drift in load cancels out.
    ratio = benchmark.stats["mean"] / ((earlier + small_seconds()) / 2)
    for path in (*small, *large):
        path.unlink()
    benchmark.extra_info["ratio"] = ratio
    print(f"\n{route}: {LARGE:,} rows take {ratio:.1f} times the time of {SMALL:,}")
    assert ratio <= MOST
