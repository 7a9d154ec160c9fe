"""Ten times the rows, owners, keys, depth, differences or waivers take at most twelve times as long."""

import json
from functools import partial
from itertools import count
from time import perf_counter

import pytest

from benchmarks.memories import memory
from benchmarks.timing import MEMCONFORM, best_times, run
from tests.support.rows import node, record

MOST = 12
_numbers = count()


def saved(folder, rows, suffix="jsonl"):
    path = folder / f"{next(_numbers)}.{suffix}"
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def of_dumps(folder, rows=100_000, owners=2000, differences=100, waivers=0):
    """The first rows have moved to another user."""
    before = [memory(number, owners) for number in range(rows)]
    after = [row | {"user_id": "other"} for row in before[:differences]] + before[differences:]
    arguments = [saved(folder, before), "--after", saved(folder, reversed(after))]
    if waivers:
        listed = [
            {"kind": "lost", "under": [["user", f"user-{n:05}"]], "reason": "meant"} for n in range(waivers)
        ]
        document = {"format": "memconform-waivers", "version": 1, "waiver": listed}
        arguments += ["--waivers", saved(folder, [document], "json")]
    return arguments, 1


def with_own_keys(folder, keys):
    rows = [memory(number) | {"metadata": {f"seen_{number}": number}} for number in range(keys)]
    return [saved(folder, rows), "--after", saved(folder, reversed(rows))], 0


def scoped(rows, depth):
    """Ten rows for each user, under 100 tenants."""
    for number in range(rows):
        user = number // 10
        between = ((f"level{level}", f"l{user % 7}") for level in range(depth - 2))
        yield (
            f"row-{number}",
            (("tenant", f"t{user % 100}"), *between, ("user", f"u{user}")),
            memory(number)["memory"],
        )


def of_scoped_dumps(folder, depth):
    before, after = (saved(folder, (make(*row) for row in scoped(20_000, depth))) for make in (node, record))
    return [before, "--after", after, "--ignore", "label", "--after-ignore", "vector"], 0


def through_a_store(folder, rows=2000, depth=2):
    dump = saved(folder, (node(*row) for row in scoped(rows, depth)))
    return [dump, "--adapter", "memconform.reference:ReferenceAdapter", "--family", "store"], 0


CASES = {
    "rows": (of_dumps, "rows", 100_000),
    "owners": (of_dumps, "owners", 5000),
    "keys": (with_own_keys, "keys", 10_000),
    "differences": (of_dumps, "differences", 5000),
    "waivers": (partial(of_dumps, differences=20_000), "waivers", 2000),
    "depth": (of_scoped_dumps, "depth", 2),
    "rows, through a store": (through_a_store, "rows", 2000),
    "depth, through a store": (through_a_store, "depth", 2),
}


@pytest.mark.parametrize("what", CASES)
def test_ten_times(benchmark, scratch, figure, what):
    make, name, size = CASES[what]

    def job(size):
        arguments, exits = make(scratch, **{name: size})
        return lambda: run(*MEMCONFORM, "parity", *arguments, exits=exits)

    large, small = best_times(benchmark, job(10 * size), job(size), rounds=1, clock=perf_counter)
    figure(f"parity: ten times the {what}, from {size:,}", large / small, "x the time", at_most=MOST)
