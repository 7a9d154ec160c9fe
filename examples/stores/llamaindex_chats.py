"""LlamaIndex's chat stores, with no adapter.

memconform check examples/stores/llamaindex_chats.py:in_sql
"""

from llama_index.core.storage.chat_store import SimpleChatStore
from llama_index.core.storage.chat_store.sql import SQLAlchemyChatStore


def in_memory(workdir):
    return SimpleChatStore()


def in_sql(workdir):
    return SQLAlchemyChatStore("chats", f"sqlite+aiosqlite:///{workdir}/chats.db")
