"""Killing an adapter's process during a call, at a moment when its files may be half written."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from memconform_suite.cases import Case
from memconform_suite.transport.child import Child
from memconform_suite.transport.remote import RemoteConnection

_POLL_SECONDS = 5e-5

_Files = dict[str, tuple[int, int]]  # the size and the time of change, by path


class Moment(Case):
    """When to kill: as a file shrinks or goes, after so many changes, or after so many calls' time."""

    when: Literal["shrunk", "removed", "changes", "time"]
    after: float = 0


class Watch:
    """Follows a folder, one look at a time."""

    def __init__(self, folder: Path, moment: Moment) -> None:
        self._folder, self._moment = folder, moment
        self._before = self._now = _files(folder)
        self._changes = 0

    def is_due(self) -> bool:
        self._before, self._now = self._now, _files(self._folder)
        self._changes += self._now != self._before
        return self._shows(self._now)

    def is_still_due(self) -> bool:
        return self._shows(_files(self._folder))

    def _shows(self, now: _Files) -> bool:
        before = self._before
        match self._moment.when:
            case "changes":
                return self._changes >= self._moment.after
            case "removed":
                return not before.keys() <= now.keys()
            case "shrunk":  # by half, since a delete makes a whole file a little shorter
                return any(now[path][0] < before[path][0] / 2 for path in now.keys() & before)
        return False


def wait_to_be_killed(watch: Watch, flag: Path) -> None:
    """A Python adapter's process calls this as it saves, so that a busy machine cannot hide the moment."""
    if watch.is_due():
        flag.touch()
        os.kill(os.getpid(), signal.SIGSTOP)


@contextmanager
def killing(
    connection: RemoteConnection, folder: Path, moment: Moment, call_seconds: float
) -> Iterator[threading.Event]:
    """Kills the adapter if the moment comes within the block. The event is set just before."""
    child, killed, is_over = connection.child, threading.Event(), threading.Event()

    def kill_when_due(watch: Watch, flag: Path) -> None:
        if moment.when == "time":
            is_due = not is_over.wait(moment.after * call_seconds)
        else:
            is_due = _stopped_when_due(watch, flag, child, is_over)
        if is_due:
            killed.set()
            child.kill()

    with TemporaryDirectory(prefix="memconform-") as scratch:
        flag = Path(scratch, "due")
        connection.after_storage(partial(wait_to_be_killed, Watch(folder, moment), flag))
        watcher = threading.Thread(target=kill_when_due, args=(Watch(folder, moment), flag), daemon=True)
        watcher.start()
        try:
            yield killed
        finally:
            is_over.set()
            watcher.join()
        if not killed.is_set():
            connection.after_storage(None)


def _stopped_when_due(watch: Watch, flag: Path, child: Child, is_over: threading.Event) -> bool:
    while not is_over.is_set():
        if flag.exists():
            return True
        if watch.is_due():
            # The save may have ended by the time a signal arrives. Then the next one is a better chance.
            child.signal_all(signal.SIGSTOP)
            time.sleep(_POLL_SECONDS)
            if watch.is_still_due() or flag.exists():
                return True
            child.signal_all(signal.SIGCONT)
        time.sleep(_POLL_SECONDS)
    return False


def _files(folder: Path) -> _Files:
    files = {}
    for root, _, names in os.walk(folder):
        for path in (f"{root}/{name}" for name in names):
            with suppress(OSError):
                status = os.lstat(path)
                files[path] = status.st_size, status.st_mtime_ns
    return files
