"""The audit of a fleet of 1 GB, against a loop of SHA-256 and `json.loads` on each line."""

import json
import subprocess
import sys
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from time import perf_counter

import pytest

from benchmarks.audit.fleet import Fleet
from benchmarks.timing import best_times
from memconform.source_audit import LegacyLimits, SourceAudit
from memconform.source_audit.observation_list import read_observations
from memconform.source_audit.reading.json_lines import column_of_values, decode_lines
from memconform.source_audit.reading.raw_file import blocks_of, line_batches
from memconform.source_audit.reading.transcript import read_transcript
from memconform.source_audit.state_file import open_state

GB = 10**9
SAMPLE = 1000  # sources, for what runs in this process: many short rounds stand noise better than few long

# A child's `ru_maxrss` starts at its parent's, so the command reports its own peak.
REPORTING_PEAK = """
import atexit, re, sys
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(peak(), file=sys.stderr))
from memconform.cli import main
main()
"""


@pytest.fixture(scope="module")
def listing(scratch):
    return Fleet().write(scratch / "fleet", GB)


@pytest.fixture(scope="module")
def observations(listing):
    return read_observations(listing)


def baseline(observations):
    for observation in observations:
        digest = sha256()
        with Path(observation.raw).open("rb") as file:
            for line in file:
                digest.update(line)
                json.loads(line)


def hash_alone(observations):
    for observation in observations:
        sha256(Path(observation.raw).read_bytes()).digest()


def hash_and(step, observations):
    for observation in observations:
        blocks = list(blocks_of(observation.raw, observation.source))
        sha256(b"".join(blocks)).digest()
        for lines in line_batches(blocks):
            step(lines)


def test_one_core(benchmark, observations, figure):
    sample = observations[:SAMPLE]
    # Each does all that the one before does, so that the differences are a profile without a profiler's cost.
    steps = {
        "reading and SHA-256": lambda: hash_alone(sample),
        "splitting lines and parsing JSON": lambda: hash_and(decode_lines, sample),
        "digests of lines": lambda: hash_and(lambda lines: column_of_values(decode_lines(lines)), sample),
        "entries, turns and digests": lambda: [
            read_transcript(blocks_of(item.raw, item.source), LegacyLimits(), None) for item in sample
        ],
    }
    audit, base, *times = best_times(
        benchmark, lambda: SourceAudit().run(sample, 1), lambda: baseline(sample), *steps.values(), rounds=5
    )
    figure("audit on one core", base / audit, "x baseline")
    names = [*steps, "rows, alignment and decisions"]
    for name, (before, after) in zip(names, pairwise([0, *times, audit]), strict=True):
        figure(f"  {name}, {(after - before) / audit:.0%}", base / after, "x baseline so far")


def test_unchanged_rerun(benchmark, observations, figure):
    sample, audit = observations[:SAMPLE], SourceAudit()
    audit.run(sample, 1)
    rerun, hashing = best_times(benchmark, lambda: audit.run(sample, 1), lambda: hash_alone(sample), rounds=5)
    figure("unchanged rerun on one core", hashing / rerun, "x SHA-256 alone", at_least=0.5)


def test_whole_process(benchmark, listing, observations, scratch, figure):
    state = scratch / "state.json"

    def run(*options):
        state.unlink(missing_ok=True)
        command = [sys.executable, "-m", "memconform", "audit", "run", state, listing, "1", *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    others = [lambda: baseline(observations), lambda: run("--jobs", "1"), lambda: run("--jobs", "2")]
    default, base, one, two = best_times(benchmark, run, *others, clock=perf_counter)
    assert all(found["confidence"] == "lossless" for found in open_state(state).report()["sources"])
    figure(f"audit run, 1 GB in {len(observations):,} files", base / default, "x baseline", at_least=3)
    figure("the same", default, "seconds")
    figure("--jobs 2", one / two, "x --jobs 1")


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_one_transcript_of_a_gigabyte(benchmark, listing, observations, scratch, figure):
    with (scratch / "one.jsonl").open("wb") as file:
        file.writelines(Path(observation.raw).read_bytes() for observation in observations)
    rows = [row for observation in json.loads(listing.read_text())[-100:] for row in observation["preview"]]
    (scratch / "one.json").write_text(
        json.dumps([{"source": "s", "raw": "one.jsonl", "preview": rows[-500:]}])
    )
    command = [sys.executable, "-c", REPORTING_PEAK, "audit", "run", "one-state.json", "one.json", "1"]
    options = {"cwd": scratch, "capture_output": True, "check": True}
    done = benchmark.pedantic(subprocess.run, [command], options, rounds=1)
    assert open_state(scratch / "one-state.json").certify("s")
    figure("peak memory on one transcript of 1 GB", int(done.stderr) * 1024 / 10**6, "MB", at_most=250)
