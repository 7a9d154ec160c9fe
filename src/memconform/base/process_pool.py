"""Worker processes that may be killed at any moment.

Each worker has a pipe of its own, which ends when the worker does. In the libraries that we tried, all
workers share one pipe, and a worker that dies in the middle of a message blocks it:

- `ProcessPoolExecutor` (Python 3.11) and loky 3.7 hang if a worker is killed while it sends a result, and
  also when they are shut down at that moment, as on Ctrl-C.
- Pebble 5.2 survives both if that worker is the only busy one. If another is busy, it stalls for 60 seconds.

In all three, a busy worker also outlives a killed parent.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from typing import Any

from memconform.base.errors import MemconformError


class ProcessPool(ThreadPoolExecutor):
    """Each call waits in a thread, which hands it to an idle worker."""

    slow_to_start = True  # so a run of a single batch does not use it

    def __init__(self, jobs: int) -> None:
        super().__init__(2 * jobs)  # while a worker is busy, a second thread pickles its next call
        self._jobs = jobs
        self._workers: list[BaseProcess] = []
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        self._starting = threading.Lock()

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        with self._starting:
            if not self._workers:
                self._start_workers()
        return super().submit(self._call, (function, args, kwargs))

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None:
                self.shutdown()
        finally:
            self._kill_workers()  # they write no files, so there is no reason to wait for them
        self.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.join()

    def _start_workers(self) -> None:
        # Forking spares each worker the imports, but is safe only on Linux and without threads.
        can_fork = sys.platform == "linux" and threading.active_count() == 1
        context = multiprocessing.get_context("fork") if can_fork else multiprocessing.get_context("spawn")
        for _ in range(self._jobs):
            ours, theirs = context.Pipe()
            with theirs:  # if we kept the worker's end open, we would never see the worker die
                worker = context.Process(target=_serve, args=(theirs,), daemon=True)
                worker.start()
            self._workers.append(worker)
            self._idle.put(ours)

    def _kill_workers(self) -> None:
        for worker in self._workers:
            worker.kill()

    def _call(self, call: object) -> Any:
        request = pickle.dumps(call)
        pipe = self._idle.get()
        try:
            pipe.send_bytes(request)
            answer = pipe.recv_bytes()
        except (EOFError, OSError):
            self._kill_workers()  # the run is lost, so its other calls should end too
            raise BrokenExecutor("a worker died") from None
        finally:
            self._idle.put(pipe)
        result, error = pickle.loads(answer)
        if error is not None:
            raise error
        return result


def _serve(pipe: Connection) -> None:
    gc.freeze()  # or each full collection would walk, and so copy, all that a forked worker inherited
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        while True:
            pipe.send_bytes(_answer(pipe.recv_bytes()))
    except (EOFError, OSError):  # the parent is gone
        return


def _answer(request: bytes) -> bytes:
    try:
        function, args, kwargs = pickle.loads(request)
        return pickle.dumps((function(*args, **kwargs), None))
    except Exception as error:
        if not isinstance(error, MemconformError):
            error.add_note(traceback.format_exc())  # pickling drops the traceback
        return pickle.dumps((None, error))


def _end_with_parent() -> None:
    """A busy worker that outlived a killed parent would keep its copy of the lock on STATE."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
