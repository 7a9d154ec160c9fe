"""Spreading a run's sources over an executor, in batches, with results in the order given."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from itertools import chain, islice
from typing import TypeAlias

from memconform.base.errors import InputError
from memconform.base.files import MIB
from memconform.source_audit.deciding.examining import Examination, examine_all
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.limits import LegacyLimits
from memconform.source_audit.reading.observation import UncheckedObservation

Task: TypeAlias = tuple[UncheckedObservation, SourceState | None]

BATCH_BYTES = 8 * MIB
_SOURCE_BYTES = 8192  # a source costs about as much as this many bytes of raw, even an empty one
_ROW_BYTES = 1024
_BATCHES_AHEAD = 256  # bounds the rows in memory when observations are produced lazily


def examinations_of(
    tasks: Iterable[Task], limits: LegacyLimits, executor: Executor | None
) -> Iterator[list[Examination]]:
    batches = _batches(tasks)
    if executor is None:
        return (examine_all(batch, limits) for batch in batches)
    first = list(islice(batches, 2))
    if len(first) < 2 and getattr(executor, "slow_to_start", False):
        return (examine_all(batch, limits) for batch in first)
    return _submitted(chain(first, batches), limits, executor)


def _submitted(
    batches: Iterable[list[Task]], limits: LegacyLimits, executor: Executor
) -> Iterator[list[Examination]]:
    waiting: deque[Future[list[Examination]]] = deque()
    try:
        for batch in batches:
            waiting.append(executor.submit(examine_all, batch, limits))
            while waiting and (len(waiting) > _BATCHES_AHEAD or waiting[0].done()):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenExecutor:
        raise InputError("a worker died, perhaps for lack of memory; nothing was written") from None
    except CancelledError:
        raise InputError("the executor cancelled the work or went away; nothing was written") from None
    finally:
        for future in waiting:
            future.cancel()


def _batches(tasks: Iterable[Task]) -> Iterator[list[Task]]:
    batch, weight = [], 0
    for task in tasks:
        batch.append(task)
        weight += _SOURCE_BYTES + (task[0].weight or _weight(task[0]))
        if weight >= BATCH_BYTES:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch


def _weight(item: UncheckedObservation) -> int:
    rows = sum(len(rows) for rows in (item.preview, item.vectors) if isinstance(rows, list)) * _ROW_BYTES
    if not isinstance(item.raw, str):
        return rows + len(item.raw or b"")
    try:
        return rows + os.stat(item.raw).st_size  # noqa: PTH116
    except (OSError, ValueError):  # the worker will say what is wrong with the file
        return rows
