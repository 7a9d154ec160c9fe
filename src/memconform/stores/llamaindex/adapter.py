"""LlamaIndex's chat stores. The scope is the key."""

from importlib import import_module
from pathlib import Path
from typing import Any, Final

from memconform.stores.adapter import Scope, lies_in, refusing
from memconform.stores.connector import is_a
from memconform.stores.conversation_adapter import ConversationLibraryAdapter, Message, id_in, last

_DESIGN: Final[dict[str, Any]] = {"kinds": ["key"], "messages": "chat", "crashes": True}


class ChatStoreAdapter(ConversationLibraryAdapter):
    """For a `BaseChatStore`."""

    def __init__(self, store: Any, workdir: Path) -> None:
        super().__init__(workdir)
        self._store = store
        self.durable = not is_a(store, "llama_index", "SimpleChatStore")
        self.traits = _DESIGN | {"atomic_appends": False, "threads": True, "processes": True}

    def append_messages(self, scope: Scope, messages: list[Message]) -> None:
        with refusing(Exception):
            for message in messages:
                self._store.add_message(id_in(scope), _in_llamaindex(message))

    def read_messages(self, scope: Scope, limit: int | None) -> list[Message]:
        with refusing(Exception):
            return list(map(_message, last(self._store.get_messages(id_in(scope)), limit)))

    def pop_message(self, scope: Scope) -> Message | None:
        with refusing(Exception):
            popped = self._store.delete_last_message(id_in(scope))
        return None if popped is None else _message(popped)

    def clear_messages(self, scope: Scope) -> None:
        with refusing(Exception):
            self._store.delete_messages(id_in(scope))


class DatabaseChatStoreAdapter(ConversationLibraryAdapter):
    """For an `AsyncDBChatStore`, as `Memory` uses. Its own `limit` is for paging from the oldest."""

    def __init__(self, store: Any, workdir: Path) -> None:
        super().__init__(workdir)
        self._store = store
        engine = getattr(store, "_async_engine", None)
        url = str(engine.url if engine else getattr(store, "async_database_uri", ""))
        self.durable = ":memory:" not in url
        self.is_in_workdir = url.startswith("sqlite") and lies_in(workdir, url.partition(":///")[2])
        self.traits = _DESIGN | {"without": ["pop_message"], "threads": True, "processes": True}

    async def append_messages(self, scope: Scope, messages: list[Message]) -> None:
        with refusing(Exception):
            await self._store.add_messages(id_in(scope), list(map(_in_llamaindex, messages)))

    async def read_messages(self, scope: Scope, limit: int | None) -> list[Message]:
        with refusing(Exception):
            return list(map(_message, last(await self._store.get_messages(id_in(scope)), limit)))

    async def clear_messages(self, scope: Scope) -> None:
        with refusing(Exception):
            await self._store.delete_messages(id_in(scope))

    async def close(self) -> None:
        if engine := getattr(self._store, "_async_engine", None):  # the store has no way to close it
            await engine.dispose()


def _in_llamaindex(message: Message) -> Any:
    return import_module("llama_index.core.llms").ChatMessage(
        message["content"], role=message["role"], additional_kwargs={"metadata": message["metadata"]}
    )


def _message(message: Any) -> Message:
    metadata = message.additional_kwargs.get("metadata")
    return {"role": message.role.value, "content": message.content, "metadata": metadata}
