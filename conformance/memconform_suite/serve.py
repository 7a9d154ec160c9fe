"""`python -m memconform_suite.serve ADAPTER` puts a Python adapter behind the JSON-lines protocol.

With it, an adapter can run under another interpreter, such as one that has an older version of its library.
"""

import asyncio
import base64
import json
import sys
from pathlib import Path
from typing import Any

import msgspec

from memconform_suite.calling import Reply
from memconform_suite.contract import METHODS
from memconform_suite.failures import Crashed, RuleFailure
from memconform_suite.transport.loading import load_factory
from memconform_suite.transport.local import LocalConnection
from memconform_suite.transport.messages import PROTOCOL, VERSION
from memconform_suite.transport.pickled import private_pipes

_CHUNK = 1 << 20


class _Server:
    def __init__(self, name: str) -> None:
        self._name, self._runner = name, asyncio.Runner()
        self._runner.get_loop()  # made now, since an import or a factory may already bind to the loop
        self._connection: LocalConnection | None = None

    def answer(self, requests: list[dict[str, Any]]) -> list[Reply | RuleFailure]:
        """Requests that arrive together are made together."""
        calls = [(request["method"], _arguments(request)) for request in requests]
        if len(calls) > 1 and self._connection:
            return [ending.outcome for ending in self._connection.together(calls)]
        try:
            return [self._perform(*call) for call in calls]
        except RuleFailure as failure:
            return [failure]

    def _perform(self, method: str, arguments: tuple[Any, ...]) -> Reply:
        if method == "hello":
            return Reply({"protocol": PROTOCOL, "version": VERSION})
        if method == "open":
            self._connection = opened = LocalConnection(load_factory(self._name, arguments[1]), self._runner)
            opened.open(Path(arguments[0]))
            traits = msgspec.to_builtins(opened.traits)
            return Reply({"methods": sorted(opened.methods), "durable": opened.durable, "traits": traits})
        if self._connection and method in METHODS:
            return self._connection.call(method, arguments)
        if self._connection and method in ("close", "destroy"):
            getattr(self._connection, method)()
        return Reply()


def _arguments(request: dict[str, Any]) -> tuple[Any, ...]:
    params = request["params"]
    observations = {"audit_source": params[:1], "run": params and params[0]}.get(request["method"])
    for observation in observations if isinstance(observations, list) else ():
        if isinstance(observation, dict) and isinstance(observation.get("raw"), str):
            observation["raw"] = base64.b64decode(observation["raw"])
    return tuple(params)


def _line(id: str, outcome: Reply | RuleFailure) -> bytes:
    body: dict[str, Any]
    if isinstance(outcome, RuleFailure):
        traceback = outcome.traceback if isinstance(outcome, Crashed) else ""
        body = {"error": {"message": str(outcome), "traceback": traceback}}
    else:
        body = {"refusal": vars(outcome.refusal)} if outcome.refusal else {"result": outcome.answer}
    return json.dumps({"id": id, **body}, default=repr).encode() + b"\n"


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: python -m memconform_suite.serve module:factory")
    server, received = _Server(sys.argv[1]), bytearray()
    with private_pipes() as (incoming, outgoing):
        while chunk := incoming.read1(_CHUNK):
            received += chunk
            if chunk.endswith(b"\n"):
                requests = list(map(json.loads, received.splitlines()))
                received.clear()
                outgoing.writelines(map(_line, (each["id"] for each in requests), server.answer(requests)))
                outgoing.flush()


if __name__ == "__main__":
    main()
