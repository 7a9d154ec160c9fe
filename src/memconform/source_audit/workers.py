"""The executors that a run can be spread over: local processes, or a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from memconform.base.errors import InputError
from memconform.base.machine import usable_cores
from memconform.base.process_pool import ProcessPool
from memconform.source_audit.deciding.classification import measuring_version

_CONNECT_SECONDS = 10
_MOST_DEFAULT_JOBS = 32  # one parent cannot feed more


def open_executor(
    jobs: int | None = None, scheduler: str | None = None
) -> AbstractContextManager[Executor | None]:
    """A Dask scheduler's executor, else `jobs` processes (by default one for each core); None for one job."""
    if scheduler is not None:
        return _cluster(scheduler)
    jobs = jobs or min(usable_cores(), _MOST_DEFAULT_JOBS)
    return ProcessPool(jobs) if jobs > 1 else nullcontext()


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
        versions = set(client.run(measuring_version).values())
    except Exception as error:  # whatever a worker's unpickling raised
        raise InputError(f"every Dask worker needs this release of memconform; one said: {error}") from None
    if versions - {measuring_version()}:
        raise InputError("a Dask worker has another release of memconform; install the same on all")
