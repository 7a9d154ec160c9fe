"""Adapters for libraries' own objects. Each makes an application's calls, and hides no fault."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.adapter import LibraryAdapter
from memconform.stores.adk.adapter import SessionServiceAdapter
from memconform.stores.chroma.adapter import ChromaAdapter
from memconform.stores.connector import is_a
from memconform.stores.conversation_adapter import MARKER, OPENED, ConversationLibraryAdapter
from memconform.stores.lancedb.adapter import LanceAdapter
from memconform.stores.langchain.adapter import HistoryAdapter
from memconform.stores.langgraph.adapter import LangGraphAdapter
from memconform.stores.llamaindex.adapter import ChatStoreAdapter, DatabaseChatStoreAdapter
from memconform.stores.mem0.adapter import Mem0Adapter
from memconform.stores.openai_agents.adapter import SessionAdapter
from memconform.stores.qdrant.adapter import QdrantAdapter

_ADAPTERS: dict[tuple[str, str], Callable[[Any, Path], LibraryAdapter]] = {
    ("chromadb", "Collection"): ChromaAdapter,
    ("lancedb", "Table"): LanceAdapter,
    ("langgraph", "BaseStore"): LangGraphAdapter,
    ("mem0", "Memory"): Mem0Adapter,
    ("qdrant_client", "QdrantClient"): QdrantAdapter,
}
# One object of these is one conversation, so a factory may return a function that makes it for an id.
_OF_ONE_CONVERSATION: dict[tuple[str, str], Callable[..., ConversationLibraryAdapter]] = {
    ("agents", "SessionABC"): SessionAdapter,
    ("langchain_core", "BaseChatMessageHistory"): HistoryAdapter,
}
_OF_CONVERSATIONS: dict[tuple[str, str], Callable[..., ConversationLibraryAdapter]] = {
    **_OF_ONE_CONVERSATION,
    ("google", "BaseSessionService"): SessionServiceAdapter,
    ("llama_index", "BaseChatStore"): ChatStoreAdapter,
    ("llama_index", "AsyncDBChatStore"): DatabaseChatStoreAdapter,
}


def adapter_for(store: object, workdir: Path) -> LibraryAdapter | ConversationLibraryAdapter | None:
    """The adapter for a library's object, or None for any other value. Its `traits` may be changed.

    Rules write and delete, so a store that has records of its own is refused.
    """
    if of_conversations := _conversation_adapter(store, workdir):
        return of_conversations
    if adapter := _adapter(store, workdir):
        _require_scratch(adapter, workdir)
    return adapter


def _conversation_adapter(store: object, workdir: Path) -> ConversationLibraryAdapter | None:
    if isinstance(store, FunctionType | MethodType | partial):
        sample = store(MARKER)
        makers = (maker for name, maker in _OF_ONE_CONVERSATION.items() if is_a(sample, *name))
        return next((maker(sample, workdir, store) for maker in makers), None)
    return next(
        (maker(store, workdir) for name, maker in _OF_CONVERSATIONS.items() if is_a(store, *name)), None
    )


def _adapter(store: object, workdir: Path) -> LibraryAdapter | None:
    if isinstance(store, tuple) and len(store) == 2 and is_a(store[0], "qdrant_client", "QdrantClient"):
        return QdrantAdapter(store[0], workdir, collection=store[1])
    for (package, class_name), adapter_class in _ADAPTERS.items():
        if is_a(store, package, class_name) and not is_a(store, "langgraph", "AsyncBatchedBaseStore"):
            return adapter_class(store, workdir)
    if _is_from_a_known_library(store):
        classes = ", ".join(f"{package}'s {class_name}" for package, class_name in _ADAPTERS)
        raise InputError(
            f"a {type(store).__name__} cannot be checked; return one of {classes}, and no async one"
        )
    return None


def _is_from_a_known_library(value: object) -> bool:
    return type(value).__module__.partition(".")[0] in {package for package, _ in _ADAPTERS}


def _require_scratch(adapter: LibraryAdapter, workdir: Path) -> None:
    if adapter.is_in_workdir or (workdir / OPENED).exists():
        return
    if not adapter.is_empty():
        raise InputError(
            "the store already holds records, and a check would write to it. Each case needs an empty "
            "store: keep it in workdir, or on a scratch server under a name made from workdir.name"
        )
    (workdir / OPENED).touch()
