"""A connection to a Python adapter in this process."""

import asyncio
import inspect
import pickle
import threading
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any

from memconform_suite.calling import Refusal, Reply
from memconform_suite.contract import METHODS
from memconform_suite.failures import Crashed, Exited, MalformedAnswer, RuleFailure
from memconform_suite.traits import Traits, traits_from
from memconform_suite.transport.libraries import adapted
from memconform_suite.transport.overlap import Request, Timed, Turns, at_once, pausing, timed
from memconform_suite.transport.spec import AdapterSpec

_SCALARS = frozenset({str, int, float, bool, bytes, type(None)})
_NEVER_AWAITABLE = _SCALARS | {list, dict}
_DEEPEST = 100
# Frames of these are ours or the interpreter's; a user is shown only the adapter's.
MACHINERY = (
    str(Path(__file__).parent),
    str(Path(asyncio.__file__).parent),
    "<frozen ",
    "/importlib/",
    "/contextlib.py",
    "/futures/_base.py",
)


@dataclass(frozen=True)
class NotJson:
    """Stands for a value that JSON cannot hold. It is an error only where the contract reads it."""

    type_name: str


def plain(value: Any, depth: int = 0) -> Any:
    """A deep copy made of built-in types only."""
    kind = type(value)  # the usual types are told by identity, which is much faster than isinstance
    if kind in _SCALARS or kind is NotJson:
        return value
    if depth > _DEEPEST:
        return NotJson("endless nesting")
    if kind is list or (kind is not dict and isinstance(value, list | tuple)):
        return [item if type(item) in _SCALARS else plain(item, depth + 1) for item in value]
    if kind is dict or isinstance(value, Mapping):
        return {
            key if type(key) is str else _plain_key(key): (
                item if type(item) in _SCALARS else plain(item, depth + 1)
            )
            for key, item in value.items()
        }
    if isinstance(value, set | frozenset):
        return sorted((plain(item, depth + 1) for item in value), key=repr)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    return NotJson(type(value).__name__)


def _plain_key(key: Any) -> Any:
    copy = plain(key)
    return copy if type(copy) in _SCALARS else repr(key)


class LocalConnection:
    carries_nan = True

    def __init__(
        self,
        factory: Callable[[Path], Any],
        runner: asyncio.Runner | None = None,
        spec: AdapterSpec | None = None,
    ) -> None:
        """`spec` names the same adapter, for rules that need it in other processes."""
        self._factory, self.spec = factory, spec
        self.after_storage: Callable[[], None] | None = None
        self._is_async = False
        self._loop_lock, self._turns = threading.Lock(), Turns()
        self._instance: Any = None
        self._entered = ExitStack()
        self._runner = runner or asyncio.Runner()  # one loop for all calls, as async clients bind to theirs
        self.methods: frozenset[str] = frozenset()
        self.durable = True
        self.traits, self._spelled_traits = Traits(), b""

    def open(self, workdir: Path) -> None:
        made = self._instance = self._guarded("the factory", self._factory, workdir)
        self._instance = self._guarded("the factory", adapted, made, workdir, self._entered, self._runner)
        self._guarded("looking up the adapter's methods", self._look_up_methods)
        declared = self._guarded("reading `traits`", self._declared_traits)
        if (spelled := pickle.dumps(declared)) != self._spelled_traits:  # unlike ==, this tells 1 from True
            self.traits, self._spelled_traits = traits_from(declared), spelled

    def call(self, method: str, arguments: tuple[Any, ...]) -> Reply:
        sent = plain(arguments)
        return self._reply(method, arguments, sent, lambda: getattr(self._instance, method)(*sent))

    def together(self, requests: Sequence[Request]) -> list[Timed]:
        """Make the calls at once: as tasks if any of the adapter's methods is async, or else in threads."""
        if not self._is_async:
            in_step = self._turns.in_step(requests)
            return at_once([partial(self._in_thread, *request, in_step) for request in requests])
        loop = self._runner.get_loop()
        tasks = [loop.create_task(self._in_task(*request)) for request in requests]
        with pausing(self.after_storage):
            return loop.run_until_complete(asyncio.gather(*tasks))

    def _in_thread(self, method: str, arguments: tuple[Any, ...], in_step: threading.Barrier | None) -> Timed:
        sent = plain(arguments)

        def result() -> Any:
            with pausing(self.after_storage, in_step):
                given = getattr(self._instance, method)(*sent)
            self._is_async |= inspect.isawaitable(given)
            return given

        return timed(time.monotonic(), partial(self._reply, method, arguments, sent, result))

    async def _in_task(self, method: str, arguments: tuple[Any, ...]) -> Timed:
        sent, start, ending = plain(arguments), time.monotonic(), Future[Any]()
        try:
            result = getattr(self._instance, method)(*sent)
            ending.set_result(await result if inspect.isawaitable(result) else result)
        except BaseException as error:
            ending.set_exception(error)
        return timed(start, partial(self._reply, method, arguments, sent, ending.result))

    def _reply(self, method: str, arguments: tuple[Any, ...], sent: Any, result: Callable[[], Any]) -> Reply:
        answer = refusal = None
        try:
            answer = plain(self._awaited(result()))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            if not (hasattr(error, "error_class") and hasattr(error, "detail")):
                raise crash(f"{method}()", error) from None
            refusal = Refusal(str(plain(error.error_class)), str(error.detail))
        if method == "write" and "flush" in self.methods and (odd := _first_not_json(answer)):
            raise MalformedAnswer(f"the batch that write() returned is not JSON: it holds a {odd.type_name}")
        changed = sent != list(arguments) and plain(sent) != plain(arguments)
        return Reply(answer, refusal, changed, plain(sent) if changed else None)

    def close(self) -> None:
        instance, self._instance = self._instance, None
        try:
            if hasattr(instance, "close"):
                self._guarded("close()", instance.close)
        finally:
            self._guarded("leaving the factory's context", self._entered.close)

    def destroy(self) -> None:
        if not hasattr(self._instance, "destroy"):
            self.close()
            return
        try:
            self._guarded("destroy()", self._instance.destroy)
        finally:
            with suppress(Crashed):  # destroy() may have closed it already
                self.close()

    def stop(self) -> None:
        self._runner.close()

    def take_printed(self) -> str:
        return ""  # it prints to our own output

    def _look_up_methods(self) -> None:
        found = {name: each for name in METHODS if callable(each := getattr(self._instance, name, None))}
        self.methods = frozenset(found)
        self.durable = bool(getattr(self._instance, "durable", True))
        self._is_async |= any(_known_of(inspect.iscoroutinefunction, each) for each in found.values())
        if "records" in found and not _known_of(_takes_one_argument, found["records"]):
            self.methods -= {"records"}  # a helper in an adapter that is older than this method

    def _declared_traits(self) -> Any:
        return plain(getattr(self._instance, "traits", None))

    def _guarded(self, name: str, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return self._awaited(function(*arguments))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise crash(name, error) from None

    def _awaited(self, result: Any) -> Any:
        if type(result) in _NEVER_AWAITABLE or not inspect.isawaitable(result):
            return result
        with self._loop_lock:  # a plain method may give an awaitable, in any thread
            return self._runner.get_loop().run_until_complete(result)


def _known_of(question: Callable[[Any], bool], method: Callable[..., Any]) -> bool:
    """Each case makes a new instance, but a method of a class need be inspected only once."""
    is_of_class = type(method) is MethodType and type(method.__func__) is FunctionType
    return _known_of_function(question, method.__func__) if is_of_class else question(method)  # type: ignore[attr-defined]


@lru_cache(maxsize=256)
def _known_of_function(question: Callable[[Any], bool], function: FunctionType) -> bool:
    return question(MethodType(function, object()))


def _takes_one_argument(method: Callable[..., Any]) -> bool:
    try:
        inspect.signature(method).bind(None)
    except TypeError:
        return False
    return True


def _first_not_json(value: Any) -> NotJson | None:
    if isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        return next(filter(None, map(_first_not_json, items)), None)
    return value if isinstance(value, NotJson) else None


def crash(name: str, error: BaseException) -> RuleFailure:
    """The failure for something that the adapter raised, with the adapter's part of the traceback."""
    if isinstance(error, SystemExit):
        return Exited(f"{name} called sys.exit({error.code!r})")
    frames = error.__traceback__
    while frames and any(part in frames.tb_frame.f_code.co_filename for part in MACHINERY):
        frames = frames.tb_next
    trace = traceback.TracebackException(type(error), error, frames)
    message = f"{name} raised {type(error).__name__}: {trace}".removesuffix(": ")
    return Crashed(message, "".join(trace.format()) if frames or isinstance(error, SyntaxError) else "")
