"""Migrations between real stores. A route fills its old store once, and writes many new ones from it."""

import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from memconform_suite.embedding import embed
from tests.migrations import corpus
from tests.migrations.faults import with_new_ids
from tests.support import real_stores
from tests.support.commands import REPOSITORY
from tests.support.programs import OLD_CHROMA_PYTHON
from tests.support.rows import run

OWNERS = ("user_id", "agent_id")
METADATA = ("topic", "confidence")


@dataclass(frozen=True)
class Style:
    """The choices that the author of a right migration has."""

    label: tuple[str, ...] = ("memories",)  # this and the next two are about a namespace
    agent_in_namespace: bool = True
    agent_label: tuple[str, ...] = ()
    text_field: str = "text"
    nests_metadata: bool = False
    mints_ids: bool = False
    embedder: object = embed

    def prepared(self, memories):
        memories = with_new_ids(memories) if self.mints_ids else memories
        return [{"vector": self.embedder(memory["text"])} | memory for memory in memories]

    def value(self, memory, *left_out):
        value = {name: memory[name] for name in memory if name not in ("id", "text", "vector", *left_out)}
        if self.nests_metadata:
            value["metadata"] = {name: value.pop(name) for name in METADATA if name in value}
        return value | {self.text_field: memory["text"]}


def application(folder, opener, *arguments, embedder=embed):
    """FILE.py:NAME for the store that this function opens."""
    file = folder / "app.py"
    file.write_text(
        f"from {embedder.__module__} import {embedder.__name__} as embedder\n"
        f"from {opener.__module__} import {opener.__name__} as opener\n\n"
        f"def store():\n    return opener(*{tuple(map(str, arguments))!r}, embedder=embedder)\n"
    )
    return f"{file}:store"


def langgraph_on_sqlite(file, text_field, *, embedder):
    from langgraph.store.sqlite import SqliteStore

    index = real_stores.langgraph_index(embedder) | {"fields": [text_field], "text_fields": [text_field]}
    return SqliteStore.from_conn_string(str(file), index=index)


class Mem0ToLangGraph:
    def __init__(self, folder, memories, embedder=embed):
        from_a_backup = corpus.deleted()
        place = folder / "mem0"
        with real_stores.mem0_memory("qdrant", place, memories + from_a_backup, embedder=embedder) as old:
            listed = [
                found
                for user in dict.fromkeys(memory["user_id"] for memory in memories)
                for found in old.get_all(filters={"user_id": user}, top_k=1000)["results"]
            ]
            self.memories = []
            for found in listed:
                if any(found["memory"] == memory["text"] for memory in from_a_backup):
                    old.delete(found["id"])
                    continue
                kept = {name: found[name] for name in ("id", *OWNERS, "created_at", "role") if name in found}
                if found.get("expiration_date"):
                    kept["expiration_date"] = found["expiration_date"]
                self.memories.append(kept | {"text": found["memory"]} | (found["metadata"] or {}))
        self.before = application(folder, real_stores.mem0_memory, "qdrant", place, embedder=embedder)

    def write(self, folder, memories, style):
        memories, file = style.prepared(memories), folder / "langgraph.db"
        vectors = {memory["text"]: memory["vector"] for memory in memories}

        def as_planted(text):
            return vectors.get(text) or style.embedder(text)

        with langgraph_on_sqlite(file, style.text_field, embedder=as_planted) as new:
            new.conn.execute("PRAGMA synchronous = OFF")
            new.setup()
            for memory in memories:
                namespace, placed = (*style.label, memory["user_id"]), ["user_id", "expiration_date"]
                if style.agent_in_namespace and "agent_id" in memory:
                    namespace += (*style.agent_label, memory["agent_id"])
                    placed.append("agent_id")
                index = None if memory["vector"] else False
                new.put(
                    namespace, memory["id"], style.value(memory, *placed), index, ttl=_minutes_left(memory)
                )
        return application(folder, langgraph_on_sqlite, file, style.text_field, embedder=style.embedder)


def _minutes_left(memory):
    if "expiration_date" not in memory:
        return None
    end = datetime.fromisoformat(memory["expiration_date"]).replace(tzinfo=UTC) + timedelta(days=1)
    return (end - datetime.now(UTC)) / timedelta(minutes=1)


def fill_chroma(folder, count):
    """Also run by chromadb 0.5."""
    with real_stores.chroma_client(folder, corpus.memories(int(count)) + corpus.deleted()) as client:
        client.get_collection("memories").delete([memory["id"] for memory in corpus.deleted()])


def _listed(collection):
    found = collection.get()
    rows = zip(found["ids"], found["documents"], found["metadatas"], strict=True)
    return [{"id": id, "text": text} | metadata for id, text, metadata in rows]


class ChromaToQdrant:
    """Both sides are given as folders."""

    def __init__(self, folder, memories):
        self.before = folder / "chroma"
        fill_chroma(self.before, len(memories))
        with real_stores.chroma_client(self.before) as client:
            self.memories = _listed(client.get_collection("memories"))

    def write(self, folder, memories, style):
        from qdrant_client.models import PointStruct

        points = [
            PointStruct(id=memory["id"], vector=memory["vector"] or {}, payload=style.value(memory))
            for memory in style.prepared(memories)
        ]
        with real_stores.qdrant_client(folder / "qdrant", embedder=style.embedder) as client:
            client.upsert("memories", points)
        return folder / "qdrant"


@contextmanager
def chroma_collection(folder, *, embedder):
    """As an application opens it, in either version."""
    import chromadb

    class Embedder(chromadb.EmbeddingFunction):
        def __init__(self):
            pass

        def __call__(self, input):
            return [embedder(text) for text in input]

    with real_stores.chroma_client(folder) as client:
        yield client.get_collection("memories", embedding_function=Embedder())


def with_old_chroma(*arguments):
    ran = subprocess.run(
        [OLD_CHROMA_PYTHON, *map(str, arguments)], cwd=REPOSITORY, capture_output=True, text=True, timeout=600
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


class ChromaUpgrade:
    """chromadb 0.5 writes the folder, and takes the snapshot. The installed chromadb then opens it."""

    def __init__(self, folder, memories):
        self._written, self.before = folder / "chroma", folder / "before.parquet"
        fill = f"import sys, {__name__} as routes; routes.fill_chroma(*sys.argv[1:])"
        with_old_chroma("-c", fill, self._written, len(memories))
        old = application(folder, chroma_collection, self._written)
        with_old_chroma("-m", "memconform", "snapshot", "take", old, self.before)
        self.memories = memories

    def write(self, folder, memories, style):
        """The upgrade, and then a script that rewrites the rows which it means to change."""
        place = shutil.copytree(self._written, folder / "chroma")
        memories, untouched = style.prepared(memories), Style().prepared(self.memories)
        if any(memory["vector"] is None for memory in memories):  # Chroma takes no row without one
            _lose_the_index(place)
        else:
            with real_stores.chroma_client(place) as client:
                collection = client.get_collection("memories")
                if stale := [memory["id"] for memory in untouched if memory not in memories]:
                    collection.delete(stale)
                if fresh := [memory for memory in memories if memory not in untouched]:
                    collection.add(
                        ids=[memory["id"] for memory in fresh],
                        embeddings=[memory["vector"] for memory in fresh],
                        documents=[memory["text"] for memory in fresh],
                        metadatas=[_without_text(style.value(memory)) for memory in fresh],
                    )
        return application(folder, chroma_collection, place, embedder=style.embedder)


def _without_text(value):
    return {name: value[name] for name in value if name != "text"}


def _lose_the_index(folder):
    """Chroma keeps vectors in a folder beside its database, and the newest in a log."""
    for header in folder.glob("*/header.bin"):
        shutil.rmtree(header.parent)
    with closing(sqlite3.connect(folder / "chroma.sqlite3")) as database, database:
        database.execute("DELETE FROM embeddings_queue")


def parity(route, folder, memories, style):
    return run("parity", route.before, "--after", route.write(folder, memories, style), "--json", "-")


def causes_of(ran):
    assert ran.code != 2, ran.err
    return [(cause["cause"], cause["title"]) for cause in ran.json["causes"]]
