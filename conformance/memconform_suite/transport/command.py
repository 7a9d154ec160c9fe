"""A connection to a command that speaks JSON lines."""

import json
import shlex
import time
from collections.abc import Sequence
from itertools import count
from typing import Any

from memconform_suite.calling import Refusal, Reply
from memconform_suite.contract import METHODS
from memconform_suite.failures import Crashed, MalformedAnswer
from memconform_suite.traits import traits_from
from memconform_suite.transport.child import Child
from memconform_suite.transport.local import plain
from memconform_suite.transport.messages import (
    PROTOCOL,
    VERSION,
    Hello,
    Opened,
    Response,
    request_line,
    response_in,
    shaped,
)
from memconform_suite.transport.overlap import Request, Timed
from memconform_suite.transport.remote import RemoteConnection
from memconform_suite.transport.spec import AdapterSpec

LONGEST_LINE = 512 << 20


class ExecConnection(RemoteConnection):
    carries_nan = False

    def __init__(self, spec: AdapterSpec) -> None:
        super().__init__(spec)
        self._ids = count(1)
        self._unfinished_line = bytearray()

    def call(self, method: str, arguments: tuple[Any, ...]) -> Reply:
        return self._sendable(method, super().call(method, arguments))

    def together(self, requests: Sequence[Request]) -> list[Timed]:
        endings = super().together(requests)
        for (method, _), ending in zip(requests, endings, strict=True):
            if isinstance(ending.outcome, Reply):
                self._sendable(method, ending.outcome)
        return endings

    def _sendable(self, method: str, reply: Reply) -> Reply:
        if method == "to_legacy" or (method == "write" and self.methods & {"flush", "discard"}):
            try:
                json.dumps(reply.answer, allow_nan=False)  # rules send these answers back
            except (TypeError, ValueError) as error:
                raise MalformedAnswer(f"the answer of {method}() is not JSON: {error}") from None
        return reply

    def _start(self) -> Child:
        self._unfinished_line.clear()
        try:
            arguments = shlex.split(self.spec.command or "")
            if not arguments:
                raise Crashed("the command is empty")
            return Child(arguments)
        except ValueError as error:
            raise Crashed(f"the command cannot be split into words: {error}") from None
        except OSError as error:
            raise Crashed(f"cannot run {error.filename}: {error.strerror}") from None

    def _ask(self, child: Child, method: str, arguments: tuple[Any, ...], seconds: float) -> Any:
        if method == "load":
            method, arguments = "hello", ({"protocol": PROTOCOL, "version": VERSION},)
        elif method == "open":
            arguments = (*arguments, dict(self.spec.options))
        if method == "together":
            return self._exchange(child, arguments, seconds)
        return self._exchange(child, [(method, arguments)], seconds)[0].outcome

    def _exchange(self, child: Child, requests: Sequence[Request], seconds: float) -> list[Timed]:
        """Send all the requests at once. Their replies may come in any order."""
        asked = {f"call-{next(self._ids)}": request for request in requests}
        lines = b"".join(request_line(id, *request) for id, request in asked.items())
        arrived: dict[str, tuple[float, Response]] = {}
        start = time.monotonic()

        def receive(chunk: bytes) -> bool | None:
            for line in self._whole_lines(chunk):
                found, awaited = None, [id for id in asked if id not in arrived]
                try:
                    found = next(filter(None, (response_in(line, id) for id in awaited)), None)
                finally:
                    if found is None:
                        child.note_printed(line + b"\n")
                if found:
                    arrived[found.id] = time.monotonic(), found
            return len(arrived) == len(asked) or None

        try:
            child.exchange(lines, receive, seconds)
        except Exception:
            child.note_printed(bytes(self._unfinished_line))
            raise
        return [Timed(start, arrived[id][0], _meaning(asked[id][0], arrived[id][1])) for id in asked]

    def _whole_lines(self, chunk: bytes) -> list[bytes]:
        self._unfinished_line += chunk
        if len(self._unfinished_line) > LONGEST_LINE:
            raise MalformedAnswer(f"the adapter wrote a line of more than {LONGEST_LINE >> 20} MiB")
        if b"\n" not in chunk:
            return []
        *lines, self._unfinished_line = self._unfinished_line.split(b"\n")
        return list(map(bytes, lines))


def _meaning(method: str, response: Response) -> Any:
    """What a worker would have answered. A failure is returned, not raised, as the process is still sound."""
    if response.error:
        return Crashed(f"{method}() failed: {response.error.message}", response.error.traceback)
    refusal = Refusal(response.refusal.error_class, response.refusal.detail) if response.refusal else None
    if method in METHODS:
        return Reply(plain(response.result), refusal)
    if refusal:
        return Crashed(f"{method}() was refused: {refusal.error_class}: {refusal.detail}")
    if method == "open":
        # Read first, since this names a misspelt key better.
        traits = traits_from(response.result.get("traits") if isinstance(response.result, dict) else None)
        opened = shaped(response.result, Opened, "the result of open")
        return frozenset(opened.methods).intersection(METHODS), opened.durable, traits
    if method == "hello":
        hello = shaped(response.result, Hello, "the result of hello")
        if hello != Hello(PROTOCOL, VERSION):
            return Crashed(
                f"it speaks {hello.protocol} version {hello.version}; we speak {PROTOCOL} version {VERSION}"
            )
    return None
