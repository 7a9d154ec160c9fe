"""Memory as five stages, each declared on its own evidence."""

import warnings
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType
from typing import Any

from memconform.capability.hydration import HydrationCoordinator, RecallBudget
from memconform.capability.stages import CapabilityContribution, Handler, Phase, Request, Stage, Turn, settled
from memconform.record import MemoryRecord
from memconform.scope import MemoryScope
from memconform.store.ports import LifecyclePort, ReadPort, WritePort

RecordsFrom = Callable[[Turn], Iterable[MemoryRecord] | Awaitable[Iterable[MemoryRecord]]]

RETRIEVAL = Stage("memory.retrieval", Phase.RESOLVE, "memory-read")
WRITE = Stage("memory.write", Phase.POST_MODEL, "memory-write")
CONSOLIDATION = Stage("memory.consolidation", Phase.POST_MODEL, "memory-write")
LIFECYCLE = Stage("memory.lifecycle", Phase.FINALIZE, "memory-flush")
NAP = Stage("memory.nap", Phase.FINALIZE, "memory-consolidate")


class UnflushedWritesWarning(UserWarning):
    """A writer has no lifecycle, so what it stages is never published."""


def contribution_spec(records: Iterable[MemoryRecord]) -> Mapping[str, Any]:
    """Recalled records as one prompt section: a plain mapping, so that memory need not import prompting."""
    # Later lines are indented, so that a memory cannot pass for a heading or for another memory.
    bullets = ["- " + "  ".join(record.text.splitlines(keepends=True)) for record in records]
    return MappingProxyType({"title": "Recalled memory", "text": "\n".join(bullets), "order": 100})


def _prompt_of(request: Request) -> str:
    return request.prompt


@dataclass(frozen=True)
class MemoryCapability:
    """Recalls for `scope` before the model, and records after it. A part that is None is disabled."""

    hydrator: HydrationCoordinator | ReadPort | None
    scope: MemoryScope
    cue_from: Callable[[Request], str | Awaitable[str]] = _prompt_of
    limit: int = 5
    writer: WritePort | None = None
    records_from: RecordsFrom | None = None
    lifecycle: LifecyclePort | None = None
    consolidation: Callable[[MemoryScope], object] | None = None
    extractor: RecordsFrom | None = None
    recall_budget: RecallBudget | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.scope, MemoryScope):
            raise TypeError(f"scope must be a MemoryScope, not {type(self.scope).__name__}")
        if self.limit < 0:
            raise ValueError(f"limit must not be negative, got {self.limit}")

    def contribute(self, request: object = None) -> CapabilityContribution:
        if self.writer is not None and self.lifecycle is None:
            warnings.warn(
                "this MemoryCapability has a writer but no lifecycle, so its writes are never flushed; "
                "pass the store as `lifecycle` too",
                UnflushedWritesWarning,
                stacklevel=2,
            )
        declared = dict(self._declared())
        return CapabilityContribution(
            capability="memory",
            stages=tuple(declared),
            handlers={stage.name: handler for stage, handler in declared.items()},
            effect_grants=frozenset(stage.effect for stage in declared if stage.effect),
        )

    def _declared(self) -> Iterator[tuple[Stage, Handler]]:
        # Always `is not None`: an empty store may well be falsy.
        if self.hydrator is not None:
            yield RETRIEVAL, partial(self._retrieve, self.hydrator)
        if self.writer is not None and self.records_from is not None:
            yield WRITE, partial(self._stage, self.writer, self.records_from)
        if self.writer is not None and self.extractor is not None:
            yield CONSOLIDATION, partial(self._stage, self.writer, self.extractor)
        if self.lifecycle is not None:
            yield LIFECYCLE, partial(_flush, self.lifecycle)
        if (consolidation := self.consolidation) is not None:
            yield NAP, lambda turn: consolidation(self.scope)

    async def _retrieve(self, hydrator: HydrationCoordinator | ReadPort, turn: Turn) -> Mapping[str, Any]:
        if not isinstance(hydrator, HydrationCoordinator):
            hydrator = HydrationCoordinator(hydrator)
        cue: str = await settled(self.cue_from(turn.request))
        records, dropped = await hydrator.hydrate(self.scope, cue, self.limit, self.recall_budget)
        turn.dropped.extend(dropped)
        return contribution_spec(records)

    async def _stage(self, writer: WritePort, records_from: RecordsFrom, turn: Turn) -> None:
        found: Iterable[MemoryRecord] = await settled(records_from(turn))
        if records := list(found):
            batch = await settled(writer.write(records))
            turn.batches.append(batch)
            if self.lifecycle is not None:
                turn.on_failure.append(partial(self.lifecycle.discard, batch))


async def _flush(lifecycle: LifecyclePort, turn: Turn) -> None:
    if turn.batches:
        await settled(lifecycle.flush(*turn.batches))  # one call, so that a failure publishes neither batch
        turn.batches.clear()
        turn.published = True
