"""What a store holds beside its rows is counted, listed, set aside, or a question."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import chromadb
import psycopg
import pytest
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.sqlite import SqliteSaver
from qdrant_client import models

from memconform.base.errors import InputError
from memconform_suite.embedding import embed
from tests.memconform.connectors.reading import parity, read
from tests.support.real_stores import (
    chroma_client,
    fill_chroma,
    fill_qdrant,
    langgraph_store,
    mem0_memory,
    memories,
    qdrant_client,
    sqlite_table,
)
from tests.support.rows import run

WITH_VEC0 = """
import sqlite3, sqlite_vec, sys
connection = sqlite3.connect(sys.argv[1])
connection.enable_load_extension(True)
sqlite_vec.load(connection)
connection.execute("CREATE VIRTUAL TABLE vec USING vec0(e float[2], who text, +note text)")
connection.executescript(sys.argv[2])
"""


def compared(before, after, *flags):
    return run("parity", before, "--after", after, *flags, "--json", "-").json


def assert_fails_until_ignored(before, after, name):
    [objection] = parity(before, after).objections
    assert objection.endswith(f"--ignore {name}")
    assert parity(before, after, ignore=(name,)).passed


@pytest.mark.needs("sqlite-extensions")
def test_a_table_of_vectors_is_counted_without_its_extension_and_asked_about(tmp_path):
    fill = "INSERT INTO vec (rowid, e, who) VALUES (1, '[1, 2]', 'ann')"
    for name, statement in ("old", fill), ("same", fill), ("empty", ""):
        with sqlite_table(tmp_path / name, memories(6)):
            subprocess.run([sys.executable, "-c", WITH_VEC0, tmp_path / name, statement], check=True)
    assert_fails_until_ignored(str(tmp_path / "old"), str(tmp_path / "empty"), "table:vec")
    sides = f"{tmp_path}/old#memories", f"{tmp_path}/same#memories"
    [question] = compared(*sides)["questions"]
    assert compared(*sides, *question["flags"])["verdict"] == "passed"


def test_a_real_table_is_not_hidden_by_the_name_of_a_virtual_one():
    with sqlite_table(":memory:", memories(1)) as connection:
        connection.executescript("CREATE VIRTUAL TABLE w USING fts5(text); CREATE TABLE w_archive (id)")
        with pytest.raises(InputError, match=r"several tables: memories, w_archive\."):
            read(connection)


def test_a_collection_that_is_only_named_like_mem0s_is_a_question():
    with qdrant_client(None, memories(6)) as old, qdrant_client(None, memories(6)) as new:
        fill_qdrant(old, memories(2), name="memories_entities")
        assert [each.flags for each in parity(old, new).questions] == [
            ("--ignore", "collection:memories_entities")
        ]
        assert parity((old, "memories"), new).passed


def test_chromas_other_tenants_are_a_question_and_can_be_chosen(tmp_path):
    with chroma_client(tmp_path / "old", memories(6)) as client:
        admin = chromadb.AdminClient(client.get_settings())
        admin.create_tenant("acme")
        admin.create_database("prod", "acme")
        client.set_tenant("acme", "prod")
        fill_chroma(client, memories(4))
    with chroma_client(tmp_path / "new", memories(6)):
        pass
    [question] = parity(f"{tmp_path}/old#memories", f"{tmp_path}/new").questions
    assert question.flags == ("--ignore", "collection:acme/prod/memories")
    assert read(f"{tmp_path}/old#acme/prod/memories")[0].counted == 4


@pytest.mark.parametrize("backend", ["qdrant", "chroma", "faiss"])
def test_mem0s_entities_must_come_along_also_after_a_snapshot(backend, tmp_path):
    with mem0_memory(backend, tmp_path / "old", memories(6)):
        pass
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    with mem0_memory(backend, tmp_path / "old") as memory:
        memory.entity_store.insert(
            vectors=[embed("Zoë")], ids=[memories(1)[0]["id"]], payloads=[{"data": "Zoë"}]
        )
    assert_fails_until_ignored(f"{tmp_path}/old", f"{tmp_path}/new", "mem0:entities")
    assert run("snapshot", "take", tmp_path / "old", tmp_path / "s.parquet").code == 0
    assert (
        "mem0's entities went from 1 to 0"
        in compared(tmp_path / "s.parquet", tmp_path / "new")["objections"][0]
    )


def test_mem0s_history_is_counted_where_it_has_a_place_and_is_otherwise_listed(tmp_path):
    with mem0_memory("faiss", tmp_path / "old", memories(6)) as old:
        shutil.copytree(tmp_path / "old", tmp_path / "new")
        with mem0_memory("faiss", tmp_path / "new") as new:
            assert_fails_until_ignored(old, new, "mem0:history")
        result = parity(old, f"{tmp_path}/new")
    # A folder is only listed, so the one question is about search.
    assert not result.differences and [each.flags for each in result.asked] == [("--after-ignore", "search")]
    assert "mem0's history entries" in dict(result.coverage.not_compared)


@pytest.mark.needs("postgres")
def test_lemmas_must_come_along_only_to_pgvector(postgres_url):
    with mem0_memory("pgvector", postgres_url, memories(6)), psycopg.connect(postgres_url) as connection:
        connection.execute(
            "CREATE TABLE new AS SELECT id, vector, payload - 'text_lemmatized' AS payload FROM mem0"
        )
        rows = connection.execute("SELECT id::text, vector::text, payload FROM new").fetchall()
    assert_fails_until_ignored(f"{postgres_url}#mem0", f"{postgres_url}#new", "mem0:lemmas")
    with qdrant_client() as client:
        points = [
            models.PointStruct(id=id, vector=json.loads(vector), payload=rest) for id, vector, rest in rows
        ]
        client.upsert("memories", points)
        assert parity(f"{postgres_url}#mem0", client).passed


def test_sparse_vectors_must_come_along(tmp_path):
    with mem0_memory("qdrant", tmp_path / "old", memories(6)) as memory, qdrant_client() as new:
        old = memory.vector_store.client
        points = old.scroll("mem0", with_vectors=True)[0]
        new.upsert(
            "memories",
            [models.PointStruct(id=p.id, vector=embed(p.payload["data"]), payload=p.payload) for p in points],
        )
        sparse = {"bm25": models.SparseVector(indices=[1], values=[1])}
        old.update_vectors("mem0", [models.PointVectors(id=point.id, vector=sparse) for point in points])
        assert_fails_until_ignored(old, new, "sparse_vectors.bm25")


def test_langgraphs_checkpoints_must_come_along(tmp_path):
    with langgraph_store("sqlite", tmp_path / "old", memories(6), embedder=None):
        pass
    shutil.copy(tmp_path / "old", tmp_path / "new")
    with closing(sqlite3.connect(tmp_path / "old")) as connection:
        thread = {"configurable": {"thread_id": "1", "checkpoint_ns": ""}}
        SqliteSaver(connection).put(thread, empty_checkpoint(), {}, {})
    assert_fails_until_ignored(f"{tmp_path}/old", f"{tmp_path}/new", "langgraph:checkpoints")


def test_the_links_of_all_pages_of_an_export_are_counted(tmp_path):
    def export(name, *links):
        pages = [
            {
                "results": [{"id": str(at), "memory": f"fact {at}", "user_id": "ann"}],
                "relations": [{"source": "a"}] * count,
            }
            for at, count in enumerate(links)
        ]
        (tmp_path / name).write_text("\n".join(map(json.dumps, pages)))
        return tmp_path / name

    assert compared(export("old", 2, 1), export("same", 0, 3))["verdict"] == "passed"
    assert "from 3 to 1" in compared(tmp_path / "old", export("fewer", 0, 1))["objections"][0]


@pytest.mark.parametrize("is_snapshot", [False, True])
@pytest.mark.parametrize(
    ("changes", "asked"),
    [
        ({"relations": [{"source": "b"}, {"source": "a"}]}, []),
        ({"relations": None}, ["graph:links"]),
        ({"relations": [{"source": "a"}, {"source": "c"}]}, ["graph:links"]),
        ({"profile": None}, ["export:profile"]),
        ({"profile": {"ann": "y"}}, ["export:profile"]),
    ],
)
def test_what_an_export_holds_beside_its_rows_is_asked_about_if_gone_or_changed(
    tmp_path, changes, asked, is_snapshot
):
    export = {
        "results": [{"id": "1", "memory": "a fact", "user_id": "ann"}],
        "relations": [{"source": "a"}, {"source": "b"}],
        "profile": {"ann": "x"},
    }
    old, new = tmp_path / "old.json", tmp_path / "new.json"
    old.write_text(json.dumps(export))
    new.write_text(json.dumps({name: value for name, value in (export | changes).items() if value}))
    if is_snapshot:
        assert run("snapshot", "take", old, tmp_path / "s.parquet").code == 0
        old = tmp_path / "s.parquet"
    flags = [word for question in compared(old, new)["questions"] for word in question["flags"]]
    assert flags[1::2] == asked and compared(old, new, *flags)["verdict"] == "passed"


def test_a_collections_metadata_must_come_along_and_other_collections_are_listed(tmp_path):
    with (
        chroma_client(tmp_path / "old", memories(6)) as old,
        chroma_client(tmp_path / "new", memories(6)) as new,
    ):
        old.create_collection("archive")
        (collection := old.get_collection("memories")).modify(metadata={"tenant": "acme"})
        for before in collection, (old, "memories"):
            result = parity(before, new)
            assert [each.flags for each in result.questions] == [("--ignore", "collection-metadata.tenant")]
            assert "the other collections of the old store (archive)" in dict(result.coverage.not_compared)
        new.get_collection("memories").modify(metadata={"tenant": "acme"})
        assert parity(collection, new).passed


def test_the_table_of_the_other_side_is_not_listed_as_set_aside(tmp_path):
    with sqlite_table(tmp_path / "db", memories(6)) as connection:
        connection.executescript("CREATE TABLE new AS SELECT * FROM memories; CREATE TABLE acl (who)")
    result = parity(f"{tmp_path}/db#memories", f"{tmp_path}/db#new")
    assert "the other tables of the old store (acl)" in dict(result.coverage.not_compared)
