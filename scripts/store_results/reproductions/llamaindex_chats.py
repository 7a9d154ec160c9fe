from asyncio import gather, run
from unittest.mock import Mock, patch

from llama_index.core.llms import ChatMessage
from llama_index.core.storage.chat_store import SimpleChatStore
from llama_index.core.storage.chat_store.sql import SQLAlchemyChatStore


def pop_from_empty():
    store = SimpleChatStore()
    assert store.delete_last_message("ann") is None
    store.add_message("ann", ChatMessage("tea"))
    store.delete_last_message("ann")
    try:
        store.delete_last_message("ann")
    except IndexError:
        return
    raise AssertionError


def first_calls_at_once():
    async def main():
        store = SQLAlchemyChatStore("chats", "sqlite+aiosqlite:///chats.db")
        adding = [store.add_message(key, ChatMessage("tea")) for key in "abcd"]
        errors = await gather(*adding, return_exceptions=True)
        await store._async_engine.dispose()
        return errors

    assert any(run(main()))


def appends_mixed():
    async def main():
        store = SQLAlchemyChatStore("chats", "sqlite+aiosqlite:///chats.db")
        for turn, times in ("a", [10, 30]), ("b", [20, 40]):  # as two processes at once would read the clock
            with patch("llama_index.core.storage.chat_store.sql.time", time_ns=Mock(side_effect=times)):
                await store.add_messages("ann", [ChatMessage(f"{turn}?"), ChatMessage(f"{turn}!")])
        messages = await store.get_messages("ann")
        await store._async_engine.dispose()
        return [message.content for message in messages]

    assert run(main()) == ["a?", "b?", "a!", "b!"]
