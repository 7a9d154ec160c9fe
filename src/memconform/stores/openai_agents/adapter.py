"""Sessions of the OpenAI Agents SDK. The scope is the session's id, and a message is an item."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from memconform.stores.adapter import Scope, lies_in, refusing
from memconform.stores.conversation_adapter import (
    KEPT_OPEN,
    ConversationLibraryAdapter,
    Message,
    awaited,
    id_in,
    is_in_memory,
)


class SessionAdapter(ConversationLibraryAdapter):
    def __init__(self, sample: Any, workdir: Path, session_for: Callable[[str], Any] | None = None) -> None:
        """Without `session_for`, the sample is the only conversation."""
        super().__init__(workdir)
        self._session_for = session_for or (lambda _: sample)
        self._sessions = {sample.session_id if session_for else "": sample}
        stored = getattr(sample, "underlying_session", sample)
        self._engine = getattr(stored, "engine", None)
        file = getattr(stored, "db_path", self._engine and self._engine.url.database)
        self.durable = not (file == ":memory:" or is_in_memory(self._engine))
        self.is_in_workdir = Path(file or "").is_absolute() and lies_in(workdir, file)
        self.traits = {
            "kinds": ["session"] if session_for else [],
            "visibility": "exact",
            **dict.fromkeys(("threads", "processes", "crashes"), True),
        }

    async def append_messages(self, scope: Scope, messages: list[Message]) -> None:
        with refusing(Exception):
            await (await self._session(scope)).add_items(messages)

    async def read_messages(self, scope: Scope, limit: int | None) -> Any:
        with refusing(Exception):
            return await (await self._session(scope)).get_items(limit)

    async def pop_message(self, scope: Scope) -> Any:
        with refusing(Exception):
            return await (await self._session(scope)).pop_item()

    async def clear_messages(self, scope: Scope) -> None:
        with refusing(Exception):
            await (await self._session(scope)).clear_session()

    async def close(self) -> None:
        await self._close(list(self._sessions))
        if self._engine:  # it stays usable, if the factory shares it
            await self._engine.dispose()

    async def _session(self, scope: Scope) -> Any:
        id = id_in(scope)
        session = self._sessions.pop(id) if id in self._sessions else self._session_for(id)
        self._sessions[id] = session
        if self.durable:
            await self._close(list(self._sessions)[:-KEPT_OPEN])
        return session

    async def _close(self, ids: Sequence[str]) -> None:
        for session in [self._sessions.pop(id) for id in ids]:
            if hasattr(session, "close"):
                await awaited(session.close())
