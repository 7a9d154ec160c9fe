import logging
import os
import sqlite3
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
            {"vector_store": {"provider": provider, "config": settings}, "history_db_path": "history.db"}
        )
    return SimpleNamespace(
        add=lambda text, **options: memory.add(text, infer=False, **options),
        search=lambda text, **filters: memory.search(text, filters=filters)["results"],
        delete_all=memory.delete_all,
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


def history_stays():
    m = mem0("qdrant")
    m.add("my secret", user_id="ann")
    m.delete_all(user_id="ann")
    assert b"my secret" in Path("history.db").read_bytes()


def last_condition_wins():
    m = mem0("qdrant")
    m.add("tea", user_id="ann", metadata={"color": "red"})
    assert m.search("tea", user_id="ann", AND=[{"color": "green"}, {"color": "red"}])


def operators_find_nothing():
    m = mem0("faiss")
    m.add("tea", user_id="ann", metadata={"stars": 5})
    assert m.search("tea", user_id="ann", stars={"gt": 3}) == []


def expired_rows_crowd_out():
    m = mem0("faiss")
    for day in ["2020-01-01"] * 80 + [None]:
        m.add("tea", user_id="ann", expiration_date=day)
    assert m.search("tea", user_id="ann") == []


def float_refused():
    m = mem0("qdrant")
    m.add("tea", user_id="ann", metadata={"stars": 4.5})
    with raises(ValueError, match="MatchValue"):
        m.search("tea", user_id="ann", stars=4.5)


def condition_replaces_owner():
    m = mem0("qdrant")
    m.add("tea", user_id="bob")
    assert m.search("tea", user_id="ann", AND=[{"user_id": "bob"}])[0]["user_id"] == "bob"


def chroma_keeps_the_text():
    m = mem0("chroma")
    m.add("my secret", user_id="ann")
    m.delete_all(user_id="ann")
    assert (
        sqlite3.connect("chroma/chroma.sqlite3")
        .execute("SELECT 1 FROM embeddings_queue WHERE metadata LIKE '%my secret%'")
        .fetchone()
    )
