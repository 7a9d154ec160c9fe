"""The peak memory of `audit export` and `audit verify` on 1 GB of transcripts."""

import json
import shutil
import subprocess
import sys

import pytest

from benchmarks.audit.fleet import Fleet
from benchmarks.audit.test_throughput import GB, REPORTING_PEAK


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_peak_memory(benchmark, scratch, figure):
    def peak(*arguments):
        command = [sys.executable, "-c", REPORTING_PEAK, "audit", *arguments]
        done = subprocess.run(command, cwd=scratch, capture_output=True, check=True)
        return int(done.stderr.split()[-1]) * 1024 / 10**6

    def measure(shape, listing, folder):
        state, rows = f"{folder}-state.json", f"{folder}-rows.jsonl"
        peak("run", state, listing, "1")
        commands = {
            "export": ("export", state, "--observations", listing, "--output", rows),
            "verify of rows": ("verify", state, rows),
            "verify of a folder": ("verify", state, folder),
        }
        for name, arguments in commands.items():
            figure(f"{name}, {shape}", peak(*arguments), "MB", at_most=250)

    Fleet().write(scratch, GB)
    benchmark.pedantic(measure, ["1 GB in many files", "observations.json", "raw"], rounds=1)
    (scratch / "one").mkdir()
    with (scratch / "one/s.jsonl").open("wb") as file:
        file.writelines(path.read_bytes() for path in (scratch / "raw").iterdir())
    shutil.rmtree(scratch / "raw")
    (scratch / "one.json").write_text(json.dumps([{"source": "s", "raw": "one/s.jsonl"}]))
    measure("1 GB in one file", "one.json", "one")
