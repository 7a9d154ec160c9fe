"""An application's two stores. A small embedder stands in for a model, so that it runs offline."""

import os
from types import SimpleNamespace

from langgraph.store.sqlite import SqliteStore

from memconform_suite.embedding import DIMENSIONS, embed

USERS = ("ann", "Ann", "bob")


def old_store():
    os.environ["MEM0_TELEMETRY"] = "False"  # mem0 reads it on import
    from mem0 import Memory

    qdrant = {"path": "mem0", "on_disk": True, "embedding_model_dims": DIMENSIONS}
    never_called = {"provider": "openai", "config": {"api_key": "none"}}
    memory = Memory.from_config(
        {
            "vector_store": {"provider": "qdrant", "config": qdrant},
            "history_db_path": ":memory:",
            "llm": never_called,
            "embedder": never_called,
        }
    )
    memory.embedding_model = SimpleNamespace(embed=lambda text, action=None: embed(text))
    return memory


def new_store():
    index = {"dims": DIMENSIONS, "embed": lambda texts: list(map(embed, texts)), "text_fields": ["text"]}
    return SqliteStore.from_conn_string("langgraph.db", index=index)
