"""Making a Python adapter's calls overlap. Short calls seldom would by chance, so they are made to pause."""

import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from memconform_suite.calling import Reply
from memconform_suite.failures import RuleFailure

Request = tuple[str, tuple[Any, ...]]  # a method and its arguments
Result = TypeVar("Result")

_SWITCH_SECONDS = 1e-5
_LONGEST_PAUSE = 1e-3  # long enough for another thread to wake, and to make a whole short call
# Half of the early events pause, and later ones ever more rarely, so that a long call is not much longer.
_EARLY_EVENTS = 14
_EVENTS_IN_STEP = 40
_WAIT_IN_STEP = 0.01  # a thread that takes longer is probably waiting for a lock
_STORAGE_PAUSE = 5e-4
# Built-in functions after which a file or a database may be half changed.
_STORAGE = frozenset(
    ["open", "write", "truncate", "ftruncate", "replace", "rename", "unlink", "remove", "execute", "commit"]
)
_PAUSES_FOR_EACH, _HOOKS_FOR_EACH = 3, 30


@dataclass(frozen=True)
class Timed:
    """How a call ended. The instants are those of `time.monotonic`, which all processes share."""

    start: float
    end: float
    outcome: Reply | RuleFailure


def timed(start: float, reply: Callable[[], Reply]) -> Timed:
    outcome: Reply | RuleFailure
    try:
        outcome = reply()
    except RuleFailure as failure:
        outcome = failure
    return Timed(start, time.monotonic(), outcome)


class Turns:
    """Every third time that the same methods overlap, they advance in step. They are then all inside any
    gap at once, however narrow it is. The other times are left to chance."""

    def __init__(self) -> None:
        self._times = Counter[tuple[str, ...]]()

    def in_step(self, requests: Sequence[Request]) -> threading.Barrier | None:
        methods = tuple(method for method, _ in requests)
        self._times[methods] += 1
        is_due = len(methods) > 1 and self._times[methods] % 3 == 1
        return threading.Barrier(len(methods), timeout=_WAIT_IN_STEP) if is_due else None


@contextmanager
def pausing(
    after_storage: Callable[[], None] | None, in_step: threading.Barrier | None = None
) -> Iterator[None]:
    """This thread sleeps now and then where a function starts or ends, as it may on a busy machine.

    With `in_step`, at the first of those places it waits for the other threads instead.
    """
    chance, events, storage_calls = random.Random(), 0, Counter[str]()

    def pause(frame: object, event: str, function: Any) -> None:
        nonlocal events
        events += 1
        if event == "c_return" and (name := function.__name__) in _STORAGE and not _is_of_text(function):
            storage_calls[name] += 1
            if after_storage and storage_calls[name] <= _HOOKS_FOR_EACH:
                after_storage()
            if storage_calls[name] <= _PAUSES_FOR_EACH:
                time.sleep(_STORAGE_PAUSE)
        elif in_step and events <= _EVENTS_IN_STEP and not in_step.broken:
            with suppress(threading.BrokenBarrierError):
                in_step.wait()
        elif chance.random() * max(events, _EARLY_EVENTS) < _EARLY_EVENTS / 2:
            time.sleep(chance.random() ** 4 * _LONGEST_PAUSE)

    before = sys.getprofile()
    sys.setprofile(pause)
    try:
        yield
    finally:
        sys.setprofile(before if callable(before) else None)
        if in_step:
            in_step.abort()


def _is_of_text(function: Any) -> bool:
    return isinstance(getattr(function, "__self__", None), str | bytes)


def at_once(functions: Sequence[Callable[[], Result]]) -> list[Result]:
    """Run each in a thread of its own, from one barrier. The first runs in this thread."""
    barrier, futures = threading.Barrier(len(functions)), [Future[Result]() for _ in functions]

    def run(function: Callable[[], Result], future: Future[Result]) -> None:
        try:
            barrier.wait()
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        for pair in zip(functions[1:], futures[1:], strict=True):
            threading.Thread(target=run, args=pair, daemon=True).start()  # one that hangs must not keep us
        run(functions[0], futures[0])
        for future in futures:
            future.exception()  # so that none still runs when another's error is raised
    finally:
        sys.setswitchinterval(usual)
    return [future.result() for future in futures]
