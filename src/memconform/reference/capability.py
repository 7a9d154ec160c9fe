"""The `capability` family of the reference adapter: real turns, over a store of their own."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from memconform.record import MemoryLayer, MemoryRecord
from memconform.reference.base import FamilyAdapter
from memconform.scope import MemoryScope

if TYPE_CHECKING:
    from memconform.capability import MemoryCapability

_SCOPE = MemoryScope(tenant="acme", user="ann")


class CapabilityAdapter(FamilyAdapter):
    # The kernel is imported on use, as asyncio is slow to load and the other families do without it.

    _called: tuple[str, ...] = ()

    def contribute(self, parts: list[str]) -> dict[str, list[str]]:
        with self._memory(parts) as memory:
            contribution = memory.contribute()
        return {
            "stages": [stage.name for stage in contribution.stages],
            "grants": sorted(contribution.effect_grants),
        }

    def run_turn(self, parts: list[str], grants: list[str]) -> list[str]:
        from memconform.capability import Agent, GrantEffects

        self._called = ()
        with self._memory(parts) as memory:
            agent = Agent(self._noting("model", str.upper), [GrantEffects(*grants), memory])
            turn = agent.run("I take my tea black")
        for error in turn.late_errors.values():
            raise error
        return turn.stages

    def parts_called(self) -> list[str]:
        return list(self._called)

    def _noting(self, part: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def noted(*arguments: Any) -> Any:
            self._called += (part,)
            return function(*arguments)

        return noted

    @contextmanager
    def _memory(self, parts: list[str]) -> Iterator["MemoryCapability"]:
        from memconform.capability import MemoryCapability, MergeDuplicates, SqliteStore
        from memconform.capability.memory import UnflushedWritesWarning

        @cache
        def store() -> SqliteStore:  # many calls use no part, and opening takes longer than the rest
            return opened.enter_context(SqliteStore(self.workdir / "turns.sqlite", fsync=False))

        def of_store(method: str) -> Callable[..., Any]:
            return lambda *arguments: getattr(store(), method)(*arguments)

        with ExitStack() as opened, warnings.catch_warnings():
            warnings.simplefilter("ignore", UnflushedWritesWarning)  # the suite asks for that on purpose
            available = {
                "hydrator": SimpleNamespace(recall=self._noting("hydrator", of_store("recall"))),
                "writer": SimpleNamespace(write=self._noting("writer", of_store("write"))),
                "records_from": self._noting(
                    "records_from", lambda turn: [_record("asked", turn.request.prompt)]
                ),
                "extractor": self._noting("extractor", lambda turn: [_record("answered", turn.reply)]),
                "lifecycle": SimpleNamespace(
                    flush=self._noting("lifecycle", of_store("flush")), discard=of_store("discard")
                ),
                "consolidation": self._noting("consolidation", lambda scope: MergeDuplicates(store())(scope)),
            }
            given: dict[str, Any] = {
                name: part if name in parts else None for name, part in available.items()
            }
            yield MemoryCapability(scope=_SCOPE, **given)


def _record(record_id: str, text: str) -> MemoryRecord:
    return MemoryRecord(record_id, MemoryLayer.EPISODIC, text, _SCOPE)
