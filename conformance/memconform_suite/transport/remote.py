"""Connections to an adapter in another process. After a hang or a death the next example starts a new one."""

import signal
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from memconform_suite.calling import Reply
from memconform_suite.failures import Crashed, Exited, RuleFailure, TimedOut
from memconform_suite.traits import Traits
from memconform_suite.transport.child import Child, Gone, Silent
from memconform_suite.transport.in_memory import new_memory_folder
from memconform_suite.transport.local import MACHINERY
from memconform_suite.transport.overlap import Request, Timed
from memconform_suite.transport.pickled import ask, start_python
from memconform_suite.transport.spec import AdapterSpec

START_SECONDS = 30.0  # imports and first connections may take far longer than a call
_SHORTEST_WAIT = 1.0
_STEP_NAMES = {"load": "the adapter's start", "open": "the factory"}


class RemoteConnection(ABC):
    carries_nan: bool

    def __init__(self, spec: AdapterSpec) -> None:
        self.spec = spec
        self.methods: frozenset[str] = frozenset()
        self.durable = True
        self.traits = Traits()
        self._child: Child | None = None
        self._printed = bytearray()
        self._slowest = 0.0
        self._first_wait: float | None = None
        # Methods that have used up a whole timeout. Waiting as long for each later hang would take hours.
        self.hung: set[str] = set()

    @abstractmethod
    def _start(self) -> Child: ...

    @abstractmethod
    def _ask(self, child: Child, method: str, arguments: tuple[Any, ...], seconds: float) -> Any: ...

    def _end_hung(self, child: Child) -> None:
        child.stop()

    @property
    def child(self) -> Child:
        assert self._child, "no instance is open"
        return self._child

    def load(self) -> None:
        """Start the process, unless it runs. `open` does so too."""
        if self._child is None:
            self._child = self._start()
            self._printed = self._child.printed
            self._first_wait = max(self.spec.timeout, START_SECONDS)
            self._request("load", (self.spec.factory, dict(self.spec.options)), self._first_wait)

    def open(self, workdir: Path) -> None:
        self.load()
        seconds, self._first_wait = self._first_wait, None
        if offer := self._request("open", (str(workdir),), seconds):  # else it is as before
            self.methods, self.durable, self.traits = offer

    def call(self, method: str, arguments: tuple[Any, ...]) -> Reply:
        reply: Reply = self._request(method, arguments)
        return reply

    def together(self, requests: Sequence[Request]) -> list[Timed]:
        """Make the calls at once. Only an adapter that promises `threads` may be sent more than one."""
        endings: list[Timed] = self._request("together", tuple(requests))
        return endings

    def after_storage(self, hook: Callable[[], None] | None) -> None:  # noqa: B027 (a program has no hooks)
        """Have `together` call this in the adapter's process, after each step of a save."""

    def close(self) -> None:
        if self._child:
            self._request("close", ())

    def destroy(self) -> None:
        if self._child:
            self._request("destroy", ())

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            child.stop(grace=2)

    def kill(self) -> None:
        """End the process with no chance to save anything."""
        child, self._child = self._child, None
        if child:
            child.kill()
            child.stop()

    def note_printed(self, text: str) -> None:
        self._printed += text.encode()

    def take_printed(self) -> str:
        """The end of what the adapter has printed since the last time that this was asked."""
        printed = self._printed.decode(errors="replace")
        self._printed.clear()
        return printed

    def _request(self, method: str, arguments: tuple[Any, ...], seconds: float | None = None) -> Any:
        child, self._child = self._child, None  # put back only if it answers this request
        if child is None:
            raise Exited(f"the adapter's process had ended before {_step_name(method, arguments)}")
        limit, began = seconds or self._patience(method), time.monotonic()
        try:
            answer = self._ask(child, method, arguments, limit)
        except Silent:
            self._end_hung(child)
            self.hung.add(method)
            earlier = f", after an earlier call hung for {self.spec.timeout:g} s" * (
                limit < self.spec.timeout
            )
            step = _step_name(method, arguments)
            raise TimedOut(f"{step} gave no answer within {limit:.3g} s{earlier}") from None
        except Gone:
            raise _death(_step_name(method, arguments), child.stop(grace=1)) from None
        except BaseException:
            child.stop()
            raise
        if seconds is None:
            self._slowest = max(self._slowest, time.monotonic() - began)
        self._child = child
        if isinstance(answer, RuleFailure):
            if method == "load":
                self.stop()
            raise answer
        return answer

    def _patience(self, method: str) -> float:
        if method in self.hung:
            return min(self.spec.timeout, max(_SHORTEST_WAIT, 10 * self._slowest))
        return self.spec.timeout


def _step_name(method: str, arguments: tuple[Any, ...]) -> str:
    if method != "together":
        return _STEP_NAMES.get(method, f"{method}()")
    names = ", ".join(dict.fromkeys(f"{name}()" for name, _ in arguments))
    return f"one of the overlapping calls to {names}" if len(arguments) > 1 else names


def _death(step: str, status: int | None) -> RuleFailure:
    if status is None:
        return Exited(f"the adapter closed its output during {step}")
    if status >= 0:
        return Exited(f"the adapter's process exited with status {status} during {step}")
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    return Crashed(f"the adapter's process was killed by {name} during {step}")


class WorkerConnection(RemoteConnection):
    """A Python adapter, in a worker process."""

    carries_nan = True

    def __init__(self, spec: AdapterSpec) -> None:
        super().__init__(spec)
        self.memory_folder = new_memory_folder()

    def take_printed(self) -> str:
        lines = super().take_printed().splitlines(keepends=True)
        return "".join(line for line in lines if not _is_our_frame(line))

    def call(self, method: str, arguments: tuple[Any, ...]) -> Reply:
        return Reply(*self._request(method, arguments))

    def after_storage(self, hook: Callable[[], None] | None) -> None:
        self._request("after_storage", (hook,))

    def _start(self) -> Child:
        return start_python("memconform_suite.transport.worker", self.memory_folder, self.spec.pythonpath)

    def _ask(self, child: Child, method: str, arguments: tuple[Any, ...], seconds: float) -> Any:
        return ask(child, (method, arguments), seconds)

    def _end_hung(self, child: Child) -> None:
        child.signal(signal.SIGUSR1)  # the worker prints where it is, and ends
        child.stop(grace=0.5)


def _is_our_frame(line: str) -> bool:
    return line.startswith('  File "') and any(part in line for part in (*MACHINERY, '"<string>"'))
