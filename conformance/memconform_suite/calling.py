"""The one interface through which rules reach an adapter, be it sync, async or another process."""

import math
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import msgspec

from memconform_suite.answers import as_sent, checked_answer
from memconform_suite.expect import Described
from memconform_suite.failures import RuleFailure, WrongAnswer
from memconform_suite.traits import Traits

_CALLS_PER_SECOND = 1000
_ITEMS_PER_CALL = 4  # a call costs about as much as sending this many records


@dataclass(frozen=True)
class Refusal:
    error_class: str
    detail: str

    def as_failure(self, method: str) -> WrongAnswer:
        """For a call that had to be answered."""
        refused = Described(f"the refusal {self.error_class}: {self.detail}")
        return WrongAnswer(f"the result of {method}()", Described("an answer"), refused)


class Reply(msgspec.Struct, frozen=True):
    """What one call gave: an answer or a refusal."""

    answer: Any = None
    refusal: Refusal | None = None
    changed_arguments: bool = False
    arguments_after: Any = None  # if they were changed


@dataclass
class Call:
    """One line of an example's log. `reply` stays None if the call never returned, and for a reopening."""

    method: str
    arguments: tuple[Any, ...]
    reply: Reply | None = None
    is_routine: bool = False


class Connection(Protocol):
    """Carries calls to one adapter instance at a time. A crash, hang or exit raises a `RuleFailure`."""

    methods: frozenset[str]  # known after the first `open`, as are `durable` and `traits`
    durable: bool
    traits: Traits
    carries_nan: bool  # JSON lines cannot

    def open(self, workdir: Path) -> None: ...
    def call(self, method: str, arguments: tuple[Any, ...]) -> Reply: ...
    def close(self) -> None: ...
    def destroy(self) -> None: ...
    def take_printed(self) -> str: ...


def work_of(arguments: tuple[Any, ...]) -> float:
    """What a call costs, roughly. It is not timed, so that all machines try the same cases."""
    return 1 + sum(len(each) for each in arguments if isinstance(each, list)) / _ITEMS_PER_CALL


class TooMuchWork(Exception):
    """Stops a case that is too large for the profile. What was judged until then still counts."""


class Adapter:
    """An adapter during one example. Answers are checked for shape, and every call is logged."""

    def __init__(
        self, connection: Connection, parent: str = "", most_work: float = math.inf, reopens: bool = True
    ) -> None:
        """`parent` names a folder to make around the workdir, and to remove with it.

        Unless it `reopens`, the instance stays open where a rule would reopen it.
        """
        self._connection, self._parent, self._work_left = connection, parent, most_work
        self._is_open = self._in_routine = False
        self._reopens = reopens
        self.workdir = Path()
        self.calls: list[Call] = []

    @property
    def connection(self) -> Connection:
        """For rules that time their calls, or need more processes."""
        return self._connection

    @property
    def durable(self) -> bool:
        return self._connection.durable

    @property
    def traits(self) -> Traits:
        return self._connection.traits

    @property
    def carries_nan(self) -> bool:
        return self._connection.carries_nan

    def has(self, method: str) -> bool:
        return method in self._connection.methods

    def attempt(self, method: str, *arguments: Any) -> Any:
        """The answer, or a `Refusal`."""
        if self._work_left < math.inf:
            self._spend(work_of(arguments))
        if method == "write":
            arguments = (as_sent(arguments[0], self.traits),)
        call = Call(method, arguments, is_routine=self._in_routine)
        self.calls.append(call)
        call.reply = self._connection.call(method, arguments)
        return call.reply.refusal or checked_answer(method, call.reply.answer, self.traits)

    def call(self, method: str, *arguments: Any) -> Any:
        """The answer. A refusal fails the rule."""
        answer = self.attempt(method, *arguments)
        if isinstance(answer, Refusal):
            raise answer.as_failure(method)
        return answer

    def expect_refusal(self, error_class: str, method: str, *arguments: Any) -> Refusal:
        """An answer, or a refusal of another class, fails the rule."""
        answer = self.attempt(method, *arguments)
        if isinstance(answer, Refusal):
            if answer.error_class == error_class:
                return answer
            answer = Described(f"the refusal {answer.error_class}: {answer.detail}")
        raise WrongAnswer(f"the result of {method}()", Described(f"the refusal {error_class}"), answer)

    @contextmanager
    def routinely(self) -> Iterator[None]:
        """For reads that follow every step of a history. A failure shows only those that it needs."""
        self._in_routine = True
        try:
            yield
        finally:
            self._in_routine = False

    def reopen(self) -> None:
        """Close the instance and make another in the same folder."""
        if self._reopens:
            with self.closed():
                pass

    @contextmanager
    def closed(self) -> Iterator[None]:
        """A reopening, in the middle of which the folder can be read."""
        self.calls.append(Call("reopen", ()))
        self._connection.close()
        try:
            yield
        finally:
            self._connection.open(self.workdir)

    def wait(self, seconds: float) -> None:
        self._spend(seconds * _CALLS_PER_SECOND)
        self.calls.append(Call("wait", (seconds,)))
        time.sleep(seconds)

    def start_over(self) -> None:
        """Destroy the instance and make another in an empty folder."""
        self.calls.append(Call("start_over", ()))
        self._end()
        self._begin()

    @contextmanager
    def example(self) -> Iterator[None]:
        """Holds an instance in an empty folder, and removes both afterwards."""
        try:
            self._begin()
            yield
        except BaseException:
            with suppress(RuleFailure):  # the first failure is the one to report
                self._end()
            raise
        self._end()

    @contextmanager
    def example_on(self, connection: Connection) -> Iterator[None]:
        """Ends this example's instance, and holds one of another connection in its place."""
        self._end()
        own, self._connection = self._connection, connection
        try:
            with self.example():
                yield
        finally:
            self._connection = own

    def _spend(self, work: float) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise TooMuchWork

    def _begin(self) -> None:
        if self._parent:
            with suppress(FileExistsError):
                os.mkdir(self._parent, 0o700)  # noqa: PTH102 (making a Path takes longer)
        self.workdir = Path(tempfile.mkdtemp(prefix="memconform-", dir=self._parent or None))
        self._is_open = True
        self._connection.open(self.workdir)

    def _end(self) -> None:
        if self._is_open:
            self._is_open = False
            try:
                self._connection.destroy()
            finally:
                _remove(self.workdir)
                if self._parent:
                    _remove(self._parent)


def _remove(folder: Path | str) -> None:
    try:
        os.rmdir(folder)  # noqa: PTH106 (enough for an empty one, and much quicker)
    except OSError:
        shutil.rmtree(folder, ignore_errors=True)
