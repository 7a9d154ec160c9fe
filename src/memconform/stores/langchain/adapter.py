"""LangChain's chat message histories. The scope is the session's id."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from memconform.stores.adapter import Scope, refusing
from memconform.stores.connector import is_a
from memconform.stores.conversation_adapter import (
    KEPT_OPEN,
    ConversationLibraryAdapter,
    Message,
    id_in,
    is_in_memory,
    last,
)


class HistoryAdapter(ConversationLibraryAdapter):
    def __init__(self, sample: Any, workdir: Path, history_for: Callable[[str], Any] | None = None) -> None:
        """Without `history_for`, the sample is the only conversation."""
        from langchain_core.chat_history import BaseChatMessageHistory

        super().__init__(workdir)
        is_a_list = is_a(sample, "langchain_core", "InMemoryChatMessageHistory")
        self.durable = not (is_a_list or is_in_memory(getattr(sample, "engine", None)))
        self._history = lru_cache(KEPT_OPEN if self.durable else None)(history_for or (lambda _: sample))
        self.traits = {
            "kinds": ["session"] if history_for else [],
            "visibility": "exact",
            "messages": "chat",
            # The base class adds them one by one.
            "atomic_appends": type(sample).add_messages is not BaseChatMessageHistory.add_messages,
            "without": ["pop_message"],
            "threads": self.durable,  # its async methods run these in threads
            "processes": not is_a(sample, "langchain_community", "FileChatMessageHistory"),
            "crashes": True,
        }

    def append_messages(self, scope: Scope, messages: list[Message]) -> None:
        with refusing(Exception):
            self._history(id_in(scope)).add_messages(list(map(_in_langchain, messages)))

    def read_messages(self, scope: Scope, limit: int | None) -> list[Message]:
        with refusing(Exception):
            return list(map(_message, last(self._history(id_in(scope)).messages, limit)))

    def clear_messages(self, scope: Scope) -> None:
        with refusing(Exception):
            self._history(id_in(scope)).clear()


def _in_langchain(message: Message) -> Any:
    from langchain_core.messages import AIMessage, HumanMessage

    kind = HumanMessage if message["role"] == "user" else AIMessage
    return kind(message["content"], additional_kwargs={"metadata": message["metadata"]})


def _message(message: Any) -> Message:
    role = {"human": "user", "ai": "assistant"}.get(message.type, message.type)
    return {"role": role, "content": message.content, "metadata": message.additional_kwargs.get("metadata")}
