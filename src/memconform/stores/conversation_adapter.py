"""What the adapters for libraries' conversation stores share."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any, Final, Self, TypeVar

from memconform.base.errors import InputError
from memconform.stores.adapter import Scope

Message = dict[str, Any]
Item = TypeVar("Item")

MARKER: Final = "memconform-marker"  # the id of a conversation that no rule names
KEPT_OPEN: Final = 16  # objects that each stand for one conversation, and may hold files open
# Its presence tells a reopening from a first opening, also for a store on a server.
OPENED: Final = ".memconform-opened"


class ConversationLibraryAdapter(ABC):
    """Methods may be async. Any error of the library is a refusal, and rules judge whether it was right.

    The suite awaits what a factory returns. This one then makes sure that its store is a scratch one.
    """

    traits: dict[str, Any]
    durable = True
    is_in_workdir = False  # such a store is the check's own, so a rule makes its very first call

    def __init__(self, workdir: Path) -> None:
        self._opened = workdir / OPENED

    @abstractmethod
    def append_messages(self, scope: Scope, messages: list[Message]) -> Any: ...

    @abstractmethod
    def read_messages(self, scope: Scope, limit: int | None) -> Any: ...

    def __await__(self) -> Generator[Any, None, Self]:
        return self._in_a_scratch_store().__await__()

    async def _in_a_scratch_store(self) -> Self:
        """Most of these libraries cannot list their conversations, so each new store gets a marker. A check
        opens the adapter once before any rule runs, so a store that outlives its case meets no rule."""
        if self.is_in_workdir or self._opened.exists():
            return self
        scope = [[kind, MARKER] for kind in self.traits["kinds"]]
        if await awaited(self.read_messages(scope, 1)):
            what = f"the conversation {MARKER} of an earlier case" if scope else "messages"
            raise InputError(
                f"the store already holds {what}, and a check would change it. Each case needs an empty "
                "store: keep it in workdir, or on a scratch server under a name made from workdir.name"
            )
        if scope:
            marker = {"role": "user", "content": MARKER, "timestamp": 1_700_000_000, "metadata": {}}
            await awaited(self.append_messages(scope, [marker]))
        self._opened.touch()
        return self


async def awaited(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result


def last(items: Sequence[Item], limit: int | None) -> Sequence[Item]:
    """For a library that cannot give the last few."""
    return items if limit is None else items[max(len(items) - limit, 0) :]


def id_in(scope: Scope) -> str:
    """For a library that names a conversation by one id. The empty scope is that of a single one."""
    return scope[0][1] if scope else ""


def is_in_memory(engine: Any) -> bool:
    """Of a SQLAlchemy engine, or None."""
    return (
        engine is not None
        and engine.dialect.name == "sqlite"
        and engine.url.database in (None, "", ":memory:")
    )
