"""The executors that a run can be spread over: local processes, or a Dask cluster."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from memconform.base.errors import InputError
from memconform.base.machine import usable_cores
from memconform.source_audit.deciding import classification

__all__ = ["open_executor"]

_CONNECT_SECONDS = 10
_MOST_DEFAULT_JOBS = 32  # one parent cannot feed more


def open_executor(
    jobs: int | None = None, scheduler: str | None = None
) -> AbstractContextManager[Executor | None]:
    """A Dask scheduler's executor, else `jobs` processes (by default one for each core); None for one job."""
    if scheduler is not None:
        return _cluster(scheduler)
    jobs = jobs or min(usable_cores(), _MOST_DEFAULT_JOBS)
    return _processes(jobs) if jobs > 1 else nullcontext()


class _Processes(ProcessPoolExecutor):
    slow_to_start = True  # so a run of a single batch does without

    def kill(self) -> None:
        for process in list(self._processes.values()):
            process.kill()


@contextmanager
def _processes(jobs: int) -> Iterator[Executor]:
    # Forking spares each worker the imports, but is safe only on Linux and without threads.
    method = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
    with _Processes(jobs, multiprocessing.get_context(method), _prepare_worker) as pool:
        try:
            yield pool
        except BaseException:
            pool.kill()  # workers write nothing, so there is no reason to wait for them
            raise


def _prepare_worker() -> None:
    gc.freeze()  # or each full collection would walk, and so copy, all that a forked worker inherited
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker that outlived a killed parent would wait for ever, and keep its copy of the lock."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("a scheduler needs Dask: install memconform with its [dask] extra") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        _check_workers(client)
        try:
            yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
        except KilledWorker:
            raise InputError("Dask workers kept dying on one batch; nothing was written") from None


def _check_workers(client: Any) -> None:
    """A worker with another release would measure differently, and nothing would show it."""
    try:
        versions = set(client.run(_measuring_version).values())
    except Exception as error:  # whatever a worker's unpickling raised
        raise InputError(f"every Dask worker needs memconform installed; one said: {error}") from None
    if versions - {_measuring_version()}:
        raise InputError("a Dask worker has another release of memconform; install the same on all")


def _measuring_version() -> int:
    return classification.MEASURING_VERSION
