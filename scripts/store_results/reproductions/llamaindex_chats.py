from asyncio import gather, run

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
