"""Stops a run at each line that it executes while writing, each time in a new process and a new folder.

Usage: python -m tests.support.audit_crashes FOLDER SIGNAL, where FOLDER holds a `start` folder to copy.
"""

import os
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import filelock  # noqa: F401  (imported once here, rather than in each child)

from memconform.source_audit.state_file import run_on_state

WRITERS = ("state_file.py", "run_log.py", "files.py")
OBSERVATIONS = [{"source": "new", "raw": b""}]


def run_until(line, folder, stop):
    lines, visited = count(1), set()

    def trace(frame, event, _):
        place = (frame.f_back.f_lineno, frame.f_back.f_back.f_lineno, frame.f_lineno)
        if event == "line" and place not in visited:
            visited.add(place)
            if next(lines) == line:
                signal.raise_signal(stop)
        return trace

    sys.settrace(lambda frame, *_: trace if frame.f_code.co_filename.endswith(WRITERS) else None)
    run_on_state(folder / "state.json", OBSERVATIONS, evidence=folder / "evidence")


def main(root, stop):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for line in count(1):
        folder = shutil.copytree(root / "start", root / f"stopped-{line}")
        if not (child := os.fork()):
            try:
                run_until(line, folder, stop)
            except KeyboardInterrupt:
                os._exit(130)
            os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code not in (130, -signal.SIGKILL):
            sys.exit(code)


if __name__ == "__main__":
    main(Path(sys.argv[1]), signal.Signals[sys.argv[2]])
