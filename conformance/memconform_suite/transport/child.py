"""A child process that answers requests on its stdout, and can hang or die without harming us."""

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from memconform.base.errors import InputError

Answer = TypeVar("Answer")

_PRINTED_BYTES = 8192
_CHUNK = 1 << 16
# A dead child's own children may hold its pipes open, so we ask this often whether it still runs.
_LIVENESS_SECONDS = 0.25
_GUARD = Path(__file__).with_name("guard.py")


class Silent(Exception):
    """The child did not answer in time."""


class Gone(Exception):
    """The child ended, or closed its stdout, before it answered."""


class Child:
    def __init__(self, arguments: Sequence[str], scratch: str = "") -> None:
        """If we are killed, the child ends too, and the folder `scratch` is removed."""
        if os.name != "posix":
            raise InputError("adapters run in POSIX process groups; on Windows, use WSL")
        # In a session of its own, Ctrl-C reaches only us, and one signal ends all that it started.
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            arguments, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
        )
        self._guard = subprocess.Popen(
            [sys.executable, "-I", "-S", _GUARD, str(self._process.pid), scratch],
            stdin=pipe,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._stdin, self._stdout, self._stderr = (
            self._process.stdin,
            self._process.stdout,
            self._process.stderr,
        )
        self._poll = select.poll()
        for stream in (self._stdin, self._stdout, self._stderr):
            os.set_blocking(stream.fileno(), False)
        self._poll.register(self._stdout, select.POLLIN)
        self._poll.register(self._stderr, select.POLLIN)
        self.printed = bytearray()  # the end of what it printed

    def exchange(self, request: bytes, receive: Callable[[bytes], Answer | None], seconds: float) -> Answer:
        """Send the request, and feed the child's output to `receive` until that gives an answer."""
        deadline = time.monotonic() + seconds
        if unsent := self._send(memoryview(request)):
            self._poll.register(self._stdin, select.POLLOUT)
        while (left := deadline - time.monotonic()) > 0:
            ready = dict(self._poll.poll(1000 * min(left, _LIVENESS_SECONDS)))
            if self._stderr.fileno() in ready and not self._read_printed():
                self._poll.unregister(self._stderr)
            if unsent and self._stdin.fileno() in ready and not (unsent := self._send(unsent)):
                self._poll.unregister(self._stdin)
            if self._stdout.fileno() in ready:
                if not (chunk := os.read(self._stdout.fileno(), _CHUNK)):
                    raise Gone
                if (answer := receive(chunk)) is not None:
                    return answer
            elif not ready and self._process.poll() is not None:
                raise Gone
        raise Silent

    def note_printed(self, output: bytes) -> None:
        self.printed += output[-_PRINTED_BYTES:]
        del self.printed[:-_PRINTED_BYTES]

    def signal(self, number: int) -> None:
        self._process.send_signal(number)

    def stop(self, grace: float = 0) -> int | None:
        """End it and all that it started. Returns its exit status if it ended by itself within `grace`."""
        status = None
        try:
            self._stdin.close()
            with suppress(subprocess.TimeoutExpired):
                status = self._process.wait(grace)
        finally:
            self.kill()
            with self._guard:
                self._guard.kill()
            self._process.wait()
            with suppress(BlockingIOError):
                self._read_printed()
            self._stdout.close()
            self._stderr.close()
        return status

    def kill(self) -> None:
        self.signal_all(signal.SIGKILL)

    def signal_all(self, number: int) -> None:
        """Signal it and all that it started."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)

    def _send(self, unsent: memoryview) -> memoryview:
        try:
            return unsent[os.write(self._stdin.fileno(), unsent) :]
        except BlockingIOError:
            return unsent
        except BrokenPipeError:
            raise Gone from None

    def _read_printed(self) -> bool:
        chunk = os.read(self._stderr.fileno(), _CHUNK)
        self.note_printed(chunk)
        return bool(chunk)
