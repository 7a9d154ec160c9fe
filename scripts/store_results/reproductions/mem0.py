import logging
import os
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from pytest import raises

from scripts.store_results.reproductions import vector

_HOME = tempfile.TemporaryDirectory()
os.environ.update(MEM0_TELEMETRY="False", ANONYMIZED_TELEMETRY="False", MEM0_DIR=_HOME.name)
for _downloads_a_model in ("spacy", "fastembed"):
    sys.modules.setdefault(_downloads_a_model, None)
logging.getLogger("mem0").setLevel(logging.ERROR)

from mem0 import Memory  # noqa: E402
from mem0.utils.factory import EmbedderFactory, LlmFactory  # noqa: E402


def mem0(provider):
    """A `Memory` in the current folder. Its `add` has `infer=False`, and its `search` gives the results."""
    settings = {"path": str(Path(provider).resolve())}
    if provider != "chroma":
        settings["embedding_model_dims"] = 16
    embedder = SimpleNamespace(embed=lambda text, action=None, **_: vector(text))
    with (
        patch.object(EmbedderFactory, "create", return_value=embedder),
        patch.object(LlmFactory, "create", return_value=None),
    ):
        memory = Memory.from_config(
            {"vector_store": {"provider": provider, "config": settings}, "history_db_path": ":memory:"}
        )
    return SimpleNamespace(
        add=lambda text, **options: memory.add(text, infer=False, **options),
        search=lambda text, **filters: memory.search(text, filters=filters)["results"],
    )


def wildcard():
    m = mem0("qdrant")
    m.add("tea", user_id="ann")
    assert m.search("tea", user_id="*")[0]["user_id"] == "ann"


def unreadable_id():
    m = mem0("qdrant")
    m.add("tea", user_id="a\ud83d")
    with raises(UnicodeEncodeError):
        m.search("tea", user_id="a\ud83d")


def filter_comes_last():
    m = mem0("faiss")
    for user in ["bob"] * 200 + ["ann"]:
        m.add("tea", user_id=user)
    assert m.search("tea", user_id="ann") == []


def torn_save():
    mem0("faiss").add("tea", user_id="ann")
    os.truncate("faiss/mem0.json", 0)  # as a kill during a save does
    assert mem0("faiss").search("tea", user_id="ann") == []
