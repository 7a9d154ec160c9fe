"""What ten times the size costs, in each direction in which a job can grow."""

import json
import random
import tracemalloc

import pytest

from benchmarks.audit.fleet import chunks
from benchmarks.timing import best_times
from memconform.source_audit import SourceAudit


def session(entries, rows=None, name="s"):
    """An observation whose entries are (uuid, text) prompts. Its rows are those entries, unless given."""
    lines = (
        json.dumps({"type": "user", "uuid": uuid, "message": {"content": text}}) for uuid, text in entries
    )
    preview = [
        {"entry_type": "user", "timestamp": "", "content": text[:500], "tool_names": [], "uuid": uuid}
        for uuid, text in (entries if rows is None else rows)
    ]
    return {"source": name, "raw": "\n".join(lines).encode(), "preview": preview, "vectors": chunks(preview)}


def unique(count):
    return [(f"uuid {n}", f"prompt {n}") for n in range(count)]


def more_bytes(scale):
    return [session([(uuid, "x" * 10_000 * scale) for uuid, _ in unique(1000)])]


def more_entries(scale):
    entries = unique(20_000 * scale)
    return [session(entries, entries[-500:])]


def more_rows(scale):
    entries = unique(10_000 * scale)
    return [session(entries, [entry for n, entry in enumerate(entries) if n % 10])]


def more_repeats(scale):
    """Two texts and no uuids. A few rows are misplaced, so that no simple scan can align the rest."""
    rng = random.Random(0)
    entries = [("", rng.choice(["yes", "continue"])) for _ in range(5000 * scale)]
    rows = list(entries)
    for _ in range(3):
        rows.insert(rng.randrange(len(rows)), rows.pop(rng.randrange(len(rows))))
    return [session(entries, rows)]


def more_sources(scale):
    template = session(unique(2))
    return [template | {"source": f"session {n}"} for n in range(10_000 * scale)]


def audit(observations):
    record = SourceAudit()
    record.run(observations, 1)
    return record.dumps()


def peak_bytes(observations):
    tracemalloc.start()
    audit(observations)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize("job", [more_bytes, more_entries, more_repeats, more_rows, more_sources])
def test_ten_times_the_size(job, benchmark, figure):
    small, large = job(1), job(10)
    # Ten small runs take as long as a large one, so that neither is likelier to dodge the noise.
    one_large, ten_small = best_times(
        benchmark, lambda: audit(large), lambda: [audit(small) for _ in range(10)], rounds=3
    )
    name = f"ten times the {job.__name__.removeprefix('more_')}"
    figure(name, 10 * one_large / ten_small, "x the time", at_most=12)
    figure(name, peak_bytes(large) / peak_bytes(small), "x the memory", at_most=12)
