"""Calling a library or an application, which may be async, and whose errors may quote a memory."""

import asyncio
import inspect
import re
import threading
import traceback
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.base.redaction import redacted
from memconform.stores.connector import is_a

NO_EXTENSIONS = (
    "the store needs a SQLite extension, which this Python's sqlite3 cannot load. Use a Python that can, "
    "such as Debian's, Homebrew's or uv's; or pip install sqlean.py, and start your code with: "
    'import sys, sqlean; sys.modules["sqlite3"] = sqlean'
)


class SearchFailed(InputError):
    """The store's own code failed to search, as it would for the application."""


def awaited(value: Any, loop: asyncio.AbstractEventLoop | None = None) -> Any:
    """The value, or its result if it is awaitable. `loop` is the one that a client is bound to, if any."""
    if not inspect.isawaitable(value):
        return value
    if loop is None or loop.is_closed():
        loop = _our_loop()
    if not loop.is_running() and loop is not _our_loop():
        result, error = loop.run_until_complete(_outcome(value))
    else:
        result, error = asyncio.run_coroutine_threadsafe(_outcome(value), loop).result()
    if error:
        raise error
    return result


def waiting_in(loop: asyncio.AbstractEventLoop | None, name: str) -> Callable[[Any], Any]:
    """`awaited`, for a client that may be bound to a loop."""
    if loop is not None and loop is asyncio._get_running_loop():
        raise InputError(f"{name} cannot be read from its own event loop; use asyncio.to_thread")
    return partial(awaited, loop=loop)


async def _outcome(value: Awaitable[Any]) -> tuple[Any, SystemExit | None]:
    try:
        return await value, None
    except SystemExit as error:  # it would stop the loop, and leave the caller waiting
        return None, error


@cache
def _our_loop() -> asyncio.AbstractEventLoop:
    """One for all calls, as async clients bind to the loop that they were made in."""
    loop = asyncio.new_event_loop()
    # The stores' idle background tasks end with the process, which asyncio would report as an error.
    loop.set_exception_handler(
        lambda loop, context: loop.default_exception_handler(context) if "exception" in context else None
    )
    threading.Thread(target=loop.run_forever, name="memconform-connectors", daemon=True).start()
    return loop


def opening(name: str, address: str = "") -> AbstractContextManager[None]:
    """No row has been read yet, so the library's own words can be shown."""

    def cause(error: BaseException) -> str:
        first_line = redacted(address, str(error)).strip().partition("\n")[0]
        return f"cannot open {name}: {type(error).__name__}: {first_line}"

    return _as_input_error(cause)


def quietly(failure: str, kind: type[InputError] = InputError) -> AbstractContextManager[None]:
    """Name an error by its type and place only, as its message may quote a memory."""

    def cause(error: BaseException) -> str:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        name = getattr(error, "sqlite_errorname", type(error).__name__)
        return f"{failure}: {name} in {frame.name} ({Path(frame.filename).name}, line {frame.lineno})"

    return _as_input_error(cause, kind)


@contextmanager
def _as_input_error(
    cause: Callable[[BaseException], str], kind: type[InputError] = InputError
) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # a panic in Rust is no Exception, nor is an application's sys.exit(0)
        raise (InputError if _is_of_the_machine(error) else kind)(cause(error) + advice_on(error)) from None


def _is_of_the_machine(error: BaseException | None) -> bool:
    """A missing extension, module or connection says nothing of a store. Clients wrap such errors."""
    if error is None:
        return False
    is_outage = is_a(error, "httpx", "HTTPError") or is_a(error, "psycopg", "OperationalError")
    is_outage = is_outage or is_a(error, "pymongo", "ConnectionFailure")
    is_missing = isinstance(error, OSError | ImportError | MemoryError) or bool(advice_on(error))
    return is_outage or is_missing or _is_of_the_machine(error.__context__)


def advice_on(error: BaseException) -> str:
    """What to do about a missing SQLite extension, as a line to append. Empty for any other error."""
    if re.search(r"has no attribute '(enable_)?load_extension'", str(error)):
        return f"\n{NO_EXTENSIONS}"
    if str(error).startswith("no such module: "):
        return (
            "\nthe table needs a SQLite extension. Give a function that returns a connection with it loaded"
        )
    return ""
