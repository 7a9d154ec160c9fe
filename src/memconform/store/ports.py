"""What the memory capability asks of a store. Any method may be `async`."""

from collections.abc import Awaitable, Sequence
from typing import Any, Protocol

from memconform.bridge import Hit, Served
from memconform.record import MemoryRecord
from memconform.scope import MemoryScope

Recalled = Sequence[Hit] | Served


class ReadPort(Protocol):
    def recall(self, scope: MemoryScope, cue: str, limit: int, /) -> Recalled | Awaitable[Recalled]:
        """The best hits that the scope sees. A `Served` also names the rows that could not be read."""


class WritePort(Protocol):
    def write(self, records: Sequence[MemoryRecord], /) -> Any:
        """Stage the records as one pending batch, and return a value that names it."""


class LifecyclePort(Protocol):
    def flush(self, *batches: Any) -> object:
        """Publish all of these batches or none of them, and no other."""

    def discard(self, batch: Any, /) -> object:
        """Forget the batch, if it is still pending."""
