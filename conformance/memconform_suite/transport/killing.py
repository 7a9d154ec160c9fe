"""Killing an adapter's process during a call, at a moment when its files may be half written."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from memconform_suite.cases import Case
from memconform_suite.transport.child import Child

_POLL_SECONDS = 5e-5

_Files = dict[str, tuple[int, int]]  # the size and the time of change, by path


class Moment(Case):
    """When to kill: as a file shrinks or goes, after so many changes, or after so many calls' time."""

    when: Literal["shrunk", "removed", "changes", "time"]
    after: float = 0


@contextmanager
def killing(child: Child, folder: Path, moment: Moment, call_seconds: float) -> Iterator[threading.Event]:
    """Kills the child if the moment comes within the block. The event is set just before."""
    killed, is_over, files = threading.Event(), threading.Event(), _files(folder)

    def watch() -> None:
        if moment.when == "time":
            is_due = not is_over.wait(moment.after * call_seconds)
        else:
            is_due = _stopped_at(moment, child, folder, files, is_over)
        if is_due:
            killed.set()
            child.kill()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield killed
    finally:
        is_over.set()
        watcher.join()


def _stopped_at(moment: Moment, child: Child, folder: Path, before: _Files, is_over: threading.Event) -> bool:
    changes = 0
    while not is_over.is_set():
        now = _files(folder)
        changes += now != before
        if moment.when == "changes" and changes >= moment.after:
            return True
        if _shows(moment, before, now):
            # The save may have ended by the time a signal arrives. Then the next one is a better chance.
            child.signal_all(signal.SIGSTOP)
            time.sleep(_POLL_SECONDS)
            if _shows(moment, before, _files(folder)):
                return True
            child.signal_all(signal.SIGCONT)
        before = now
        time.sleep(_POLL_SECONDS)
    return False


def _shows(moment: Moment, before: _Files, now: _Files) -> bool:
    if moment.when == "removed":
        return not before.keys() <= now.keys()
    # By half, since a delete makes a whole file a little shorter.
    return moment.when == "shrunk" and any(now[path][0] < before[path][0] / 2 for path in now.keys() & before)


def _files(folder: Path) -> _Files:
    files = {}
    for root, _, names in os.walk(folder):
        for path in (f"{root}/{name}" for name in names):
            with suppress(OSError):
                status = os.lstat(path)
                files[path] = status.st_size, status.st_mtime_ns
    return files
