"""Both ends of the pipe to one of our own Python processes. Pickle carries bytes, NaN and lone surrogates."""

import os
import pickle
import struct
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import BufferedReader, BufferedWriter
from typing import Any

from memconform_suite.transport.child import Child

_LENGTH = struct.Struct("<Q")


def start_python(module: str, scratch: str = "", pythonpath: Sequence[str] = ()) -> Child:
    """Run the module's `main()` with our interpreter and our import path."""
    code = f"import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; from {module} import main; main()"
    return Child(
        [sys.executable, "-u", "-c", code, *map(os.path.abspath, pythonpath), *map(str, sys.path)], scratch
    )


def ask(child: Child, request: Any, seconds: float) -> Any:
    received = bytearray()

    def receive(chunk: bytes) -> bytearray | None:
        received.extend(chunk)
        size = len(received) - _LENGTH.size
        return received if size >= 0 and size >= _LENGTH.unpack_from(received)[0] else None

    return pickle.loads(memoryview(child.exchange(_framed(request), receive, seconds))[_LENGTH.size :])


@contextmanager
def private_pipes() -> Iterator[tuple[BufferedReader, BufferedWriter]]:
    """Stdin and stdout, for us alone. Whatever else this process prints goes to stderr."""
    with os.fdopen(os.dup(0), "rb") as requests, os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        yield requests, replies


def serve(answer: Callable[[Any], Any]) -> None:
    """Answer requests until stdin closes."""
    with private_pipes() as (requests, replies):
        while header := requests.read(_LENGTH.size):
            replies.write(_framed(answer(pickle.loads(requests.read(_LENGTH.unpack(header)[0])))))
            replies.flush()


def _framed(value: Any) -> bytes:
    body = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(body)) + body
