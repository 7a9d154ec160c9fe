"""A connection to a Python adapter in this process."""

import asyncio
import inspect
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memconform_suite.calling import Refusal, Reply
from memconform_suite.contract import METHODS
from memconform_suite.failures import Crashed


@dataclass(frozen=True)
class NotJson:
    """Stands for a value that JSON cannot hold. It is an error only where the contract reads it."""

    type_name: str


def plain(value: Any) -> Any:
    """A deep copy made of built-in types only."""
    if value is None or type(value) in (str, int, float, bool, bytes):
        return value
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((plain(item) for item in value), key=repr)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    return NotJson(type(value).__name__)


class LocalConnection:
    carries_nan = True

    def __init__(self, factory: Callable[[Path], Any]) -> None:
        self._factory = factory
        self._instance: Any = None
        self._runner = asyncio.Runner()  # one loop for all calls, since async clients bind to theirs
        self.methods: frozenset[str] = frozenset()
        self.durable = True

    def open(self, workdir: Path) -> None:
        self._instance = self._guarded("the factory", self._factory, workdir)
        self.methods = frozenset(name for name in METHODS if callable(getattr(self._instance, name, None)))
        self.durable = bool(getattr(self._instance, "durable", True))

    def call(self, method: str, arguments: tuple[Any, ...]) -> Reply:
        sent = plain(arguments)
        answer = refusal = None
        try:
            answer = plain(self._awaited(getattr(self._instance, method)(*sent)))
        except Exception as error:
            if not (hasattr(error, "error_class") and hasattr(error, "detail")):
                raise _crash(f"{method}()", error) from None
            refusal = Refusal(str(plain(error.error_class)), str(error.detail))
        return Reply(answer, refusal, changed_arguments=plain(sent) != plain(arguments))

    def close(self) -> None:
        instance, self._instance = self._instance, None
        if hasattr(instance, "close"):
            self._guarded("close()", instance.close)

    def destroy(self) -> None:
        if not hasattr(self._instance, "destroy"):
            self.close()
            return
        try:
            self._guarded("destroy()", self._instance.destroy)
        finally:
            with suppress(Crashed):  # destroy() may have closed it already
                self.close()

    def _guarded(self, name: str, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return self._awaited(function(*arguments))
        except Exception as error:
            raise _crash(name, error) from None

    def _awaited(self, result: Any) -> Any:
        return self._runner.get_loop().run_until_complete(result) if inspect.isawaitable(result) else result


def _crash(name: str, error: Exception) -> Crashed:
    return Crashed(
        f"{name} raised {type(error).__name__}: {error}", "".join(traceback.format_exception(error))
    )
