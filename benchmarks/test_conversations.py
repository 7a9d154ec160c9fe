"""Parity of a million messages, with their order and their links, against as many plain rows."""

import json
from time import perf_counter
from uuid import NAMESPACE_OID, uuid5

from benchmarks.memories import memory
from benchmarks.timing import MEMCONFORM, best_times, run

MILLION, IN_EACH, SWAPPED = 1_000_000, 20, 100
MOST_MEGABYTES = 1000
TEXTS = [memory(number)["memory"] for number in range(1000)]


def plain_row(number, ids):
    return {
        "id": f"{ids}-{uuid5(NAMESPACE_OID, str(number))}",
        "user_id": f"user-{number // IN_EACH % 2000}",
        "topic": f"topic-{number // IN_EACH}",
        "status": ("open", "closed")[number % 2],
        "content": f"{TEXTS[number % len(TEXTS)]} {number}",
        "created_at": 1_780_000_000 + number // 2,
        "origin": f"import-{uuid5(NAMESPACE_OID, str(number - 1))}" if number % IN_EACH else None,
    }


def message(number, ids, has_links):
    """As long as a plain row. A question and its reply share their time."""
    row = plain_row(number, ids)
    row["session_id"], row["role"] = row.pop("topic"), ("user", "assistant")[row.pop("status") == "closed"]
    if has_links:
        row["parent_id"] = (origin := row.pop("origin")) and origin.replace("import", ids)
    return row


def test_a_million_messages(benchmark, scratch, figure):
    peaks = {}

    def job(name, make, says, exits):
        files = scratch / f"{name}-before.jsonl", scratch / f"{name}-after.jsonl"
        swapped = (n ^ 1 if n < SWAPPED * IN_EACH and n % IN_EACH < 2 else n for n in range(MILLION))
        for path, ids, numbers in zip(files, ("old", "new"), (range(MILLION), swapped), strict=True):
            with path.open("w") as file:
                file.writelines(json.dumps(make(number, ids)) + "\n" for number in numbers)

        def compare():
            done = run(*MEMCONFORM, "parity", files[0], "--after", files[1], exits=exits)
            assert says in done.output
            peaks[name] = max(peaks.get(name, 0), done.megabytes)

        return compare

    found = f"{SWAPPED} conversations reordered, 0 changed"
    linked, ordered, plain = best_times(
        benchmark,
        job("with links", lambda *each: message(*each, has_links=True), found, 1),
        job("without links", lambda *each: message(*each, has_links=False), found, 1),
        job("plain", plain_row, "PASSED", 0),
        clock=perf_counter,
    )
    for name, seconds in ("without links", ordered), ("with links", linked):
        figure(f"parity of 1 million messages with new ids, {name}", seconds, "seconds")
        figure("the same", seconds / plain, "x as many plain rows", at_most=2)
        figure("the same", peaks[name], "MB", at_most=MOST_MEGABYTES)
