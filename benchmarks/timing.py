"""The time and the memory of jobs and of whole processes."""

import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path
from threading import Thread
from time import perf_counter, process_time
from typing import NamedTuple

import psutil

MEMCONFORM = (sys.executable, "-m", "memconform")


def best_times(benchmark, target, *others, rounds=2, clock=process_time):
    """The best time of the target and of each other. They take turns, so that noise hits all alike."""
    times = {job: [] for job in (target, *others)}

    def timed(*jobs):
        for job in jobs:
            start = clock()
            job()
            times[job].append(clock() - start)

    benchmark.pedantic(lambda: timed(target), setup=lambda: timed(*others), rounds=rounds)
    return [min(taken) for taken in times.values()]


class Run(NamedTuple):
    seconds: float
    megabytes: float  # the most that the process and its children held together
    output: str  # its first 100 kB


def run(*command, exits=0, **options):
    """Runs a whole process. Linux only: a child's `ru_maxrss` starts at its parent's, so /proc is read."""
    with tempfile.TemporaryFile() as output:
        start, peak = perf_counter(), 0
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, **options)
        waiting = Thread(target=process.wait)  # a wait with a timeout would poll, and so end late
        waiting.start()
        looks, children = count(), []
        while waiting.is_alive():
            if not next(looks) % 5:  # finding them takes a share of a core
                children = _children(process.pid)
            peak = max(peak, sum(map(_kilobytes, (process.pid, *children))))
            waiting.join(0.1)
        seconds = perf_counter() - start
        output.seek(0)
        text = output.read(100_000).decode(errors="replace")
    assert process.returncode == exits, text
    return Run(seconds, peak * 1024 / 10**6, text)


def _children(pid):
    with suppress(psutil.Error):  # it has just ended
        return [child.pid for child in psutil.Process(pid).children(recursive=True)]
    return []


def _kilobytes(pid):
    """A process counts with its own peak, so that a short one between two looks is not missed."""
    with suppress(OSError, TypeError):
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
    return 0
