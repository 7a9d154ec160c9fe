"""The process that holds a Python adapter. It loads neither Hypothesis nor the rules."""

import asyncio
import faulthandler
import gc
import signal
from pathlib import Path
from typing import Any

from msgspec.structs import astuple

from memconform_suite.failures import RuleFailure
from memconform_suite.traits import Traits
from memconform_suite.transport.loading import load_factory
from memconform_suite.transport.local import LocalConnection
from memconform_suite.transport.pickled import serve

Offer = tuple[frozenset[str], bool, Traits]  # an instance's methods, whether it is durable, and its traits


class _Worker:
    _connection: LocalConnection
    _offer: Offer | None = None

    def answer(self, request: tuple[str, tuple[Any, ...]]) -> Any:
        try:
            return self._perform(*request)
        except RuleFailure as failure:
            return failure

    def _perform(self, method: str, arguments: tuple[Any, ...]) -> Any:
        match method:
            case "load":
                runner = asyncio.Runner()
                runner.get_loop()  # made now, since an import or a factory may already bind to the loop
                self._connection = LocalConnection(load_factory(*arguments), runner)
            case "open":
                faulthandler.register(signal.SIGUSR1, all_threads=False, chain=True)
                self._connection.after_storage = None  # an example that failed may have left it
                self._connection.open(Path(arguments[0]))
                return self._changed_offer()
            case "close":
                self._connection.close()
            case "destroy":
                self._connection.destroy()
            case "after_storage":
                self._connection.after_storage = arguments[0]
            case "together":
                faulthandler.register(signal.SIGUSR1, all_threads=len(arguments) > 1, chain=True)
                return self._connection.together(arguments)
            case _:
                return astuple(self._connection.call(method, arguments))  # far quicker to pickle
        return None

    def _changed_offer(self) -> Offer | None:
        """None if this instance is like the one before it, as nearly all are."""
        before = self._offer
        self._offer = self._connection.methods, self._connection.durable, self._connection.traits
        return None if self._offer == before else self._offer


def main() -> None:
    # Both print the stack: of a fatal signal, and of a hang when we are told to give up.
    faulthandler.enable(all_threads=False)
    faulthandler.register(signal.SIGUSR1, all_threads=False, chain=True)
    gc.set_threshold(10_000)  # answers are copied in their thousands, and hold no cycles
    serve(_Worker().answer)
