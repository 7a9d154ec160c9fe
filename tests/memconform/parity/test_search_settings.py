"""The settings of real stores are read and compared, also through a snapshot."""

from contextlib import closing

import numpy as np
import pytest
from lancedb.index import IvfFlat
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import SqliteStore
from qdrant_client import QdrantClient, models

from memconform.base.errors import InputError
from memconform.parity import open_source
from memconform.stores.calls import SearchFailed
from memconform.stores.source import Query, SearchSettings, VectorSettings
from memconform_suite.embedding import DIMENSIONS, embed
from tests.support import real_stores
from tests.support.rows import run, saved

ROWS = real_stores.memories(30)
DIRECTIONS = np.random.default_rng(0).normal(size=(len(ROWS), 8))
UNIT = DIRECTIONS / np.linalg.norm(DIRECTIONS, axis=1, keepdims=True)
VARIED = UNIT * (1 + np.arange(len(ROWS))[:, None] % 5)


def qdrant(distance, vectors=UNIT, name=None):
    client, settings = QdrantClient(":memory:"), models.VectorParams(size=8, distance=distance)
    client.create_collection("notes", {name: settings} if name else settings)
    points = [
        models.PointStruct(
            id=row["id"],
            vector={name: vector} if name else vector,
            payload={"text": row["text"], "user_id": row["user_id"]},
        )
        for row, vector in zip(ROWS, vectors.tolist(), strict=True)
    ]
    client.upsert("notes", points)
    return client


@pytest.fixture
def settings_of(app):
    def settings_of(store):
        app.store = lambda: store
        with open_source("app:store") as source:
            return source.search_settings

    return settings_of


@pytest.mark.parametrize(("old", "new"), [("Cosine", "Dot"), ("Dot", "Cosine"), ("Euclid", "Dot")])
def test_a_new_metric_fails_only_if_it_changes_who_is_nearest(parity, old, new):
    assert parity(qdrant(old), qdrant(new)).verdict == "passed"
    ran = parity(qdrant(old, VARIED), qdrant(new, VARIED))
    assert ran.verdict == "failed" and "other rows are nearest" in ran.json["objections"][0]


def test_unit_vectors_do_not_excuse_every_metric(parity):
    assert "l2 became manhattan" in parity(qdrant("Euclid"), qdrant("Manhattan")).json["objections"][0]


def test_a_metric_that_no_search_judged_is_a_question(parity):
    stores = qdrant("Dot", VARIED), qdrant("Euclid", VARIED)
    ran = parity(*stores, "--searches", "0")
    assert (ran.verdict, ran.flags) == ("undecided", ["--after-ignore", "metric"])
    ran = parity(*stores, "--searches", "0", *ran.flags)
    assert ran.verdict == "passed" and "the metric: you ignored it" in ran.not_compared


@pytest.mark.parametrize(("metric", "causes"), [("Dot", {"vector-rescaled"}), ("Cosine", set())])
def test_a_length_counts_where_the_metric_uses_it(parity, metric, causes):
    assert parity(qdrant(metric, VARIED), qdrant(metric)).causes == causes
    assert parity(qdrant(metric, VARIED), qdrant(metric, VARIED)).verdict == "passed"


@pytest.mark.parametrize("after", ["app:new", "unit.jsonl"])
@pytest.mark.parametrize(("vectors", "verdict"), [(UNIT, "passed"), (VARIED, "undecided")])
def test_a_dump_has_no_metric_so_lengths_that_differ_are_a_question(app, tmp_path, after, vectors, verdict):
    for name, each in (("before", vectors), ("unit", UNIT)):
        rows = [
            {name: row[name] for name in ("id", "text", "user_id")} | {"vector": vector}
            for row, vector in zip(ROWS, each.tolist(), strict=True)
        ]
        saved(tmp_path / f"{name}.jsonl", rows)
    app.new = lambda: qdrant("Cosine")
    assert run("parity", "before.jsonl", "--after", after, "--json", "-").json["verdict"] == verdict


def test_a_renamed_vector_is_a_question(parity):
    ran = parity(qdrant("Cosine"), qdrant("Cosine", name="dense"))
    assert (ran.verdict, ran.flags) == ("undecided", ["--after-ignore", "vector.names"])


def filled(store):
    for row in ROWS:
        store.put((row["user_id"],), row["id"], {"text": row["text"]}, ttl=None)
    return store


def test_new_dimensions_without_new_vectors_are_a_question(parity):
    old, new = (filled(InMemoryStore(index=real_stores.langgraph_index() | {"dims": n})) for n in (8, 9))
    # The two stores are written one after the other.
    assert parity(old, new, "--ignore", "updated_at", "--ignore", "created_at").flags == [
        "--after-ignore",
        "vector.dimensions",
    ]


@pytest.mark.needs("sqlite-extensions")
def test_a_new_default_expiry_fails(parity, tmp_path):
    with SqliteStore.from_conn_string(str(tmp_path / "a.db")) as old:
        old.setup()
        filled(old)
        with SqliteStore.from_conn_string(str(tmp_path / "b.db"), ttl={"default_ttl": 60}) as new:
            old.conn.backup(new.conn)
            assert "now expires 60 minutes after" in parity(old, new).json["objections"][0]
            ran = parity(old, new, "--after-ignore", "default-expiry")
            assert ran.verdict == "passed" and "the default expiry" in ran.not_compared


@pytest.mark.parametrize(("metadata", "metric"), [(None, "l2"), ({"hnsw:space": "ip"}, "dot")])
def test_chroma_shows_its_metric(settings_of, tmp_path, metadata, metric):
    with real_stores.chroma_client(tmp_path / "chroma") as client:
        collection = client.create_collection("other", metadata=metadata, embedding_function=None)
        assert settings_of(collection).metric == metric


def test_lancedb_has_a_metric_only_with_an_index(settings_of, tmp_path):
    table = real_stores.lance_table(tmp_path / "lance", ROWS)
    assert settings_of(table) == SearchSettings((VectorSettings("vector", DIMENSIONS),))
    table.create_index("vector", config=IvfFlat(distance_type="dot", num_partitions=1))
    assert settings_of(table).metric == "dot"


@pytest.mark.parametrize(("backend", "metric"), [("qdrant", "cosine"), ("chroma", "l2"), ("faiss", "dot")])
def test_mem0_shows_the_metric_of_its_backend(settings_of, tmp_path, backend, metric):
    with real_stores.mem0_memory(backend, tmp_path / "mem0", ROWS[:2]) as memory:
        assert (settings_of(memory).metric, settings_of(memory).has_threshold) == (metric, True)


def test_the_threshold_of_mem0_is_no_fault_but_a_starved_index_is(parity, tmp_path):
    rows = [{name: row[name] for name in ("id", "text", "user_id")} for row in ROWS]

    def far_apart(text):
        return embed(text.partition(" is ")[0].removeprefix("Zoë's "))

    with (
        real_stores.mem0_memory("qdrant", tmp_path / "old", rows) as old,
        real_stores.mem0_memory("qdrant", tmp_path / "new", embedder=far_apart) as new,
    ):
        for point in old.vector_store.client.scroll("mem0", limit=100)[0]:
            new.vector_store.insert([far_apart(point.payload["data"])], [point.payload], [point.id])
        ran = parity(old, new, "--ignore", "mem0:history")
        assert ran.verdict == "passed" and "score threshold leaves some out" in ran.not_compared
        search = new.vector_store.search
        new.vector_store.search = lambda *arguments, **options: search(*arguments, **options)[:2]
        assert parity(old, new).causes == {"fewer-results"}


def test_no_search_asks_for_more_than_strict_mode_allows(app, monkeypatch):
    with closing(qdrant("Cosine")) as client:
        described, query_points, limits = client.get_collection("notes"), client.query_points, []
        described.config.strict_mode_config = models.StrictModeConfig(
            enabled=True, max_query_limit=12, unindexed_filtering_retrieve=False
        )
        monkeypatch.setattr(client, "get_collection", lambda name: described)
        monkeypatch.setattr(
            client,
            "query_points",
            lambda *arguments, **options: (
                limits.append(options["limit"]) or query_points(*arguments, **options)
            ),
        )
        app.store = lambda: client
        with open_source("app:store") as source:
            assert len(source.search(Query((), {}), UNIT[0].tolist(), 200)) == 12
            with pytest.raises(InputError, match=r"at most 12 results.*Index payload\.user_id") as raised:
                source.search(Query((), {"payload.user_id": "ann"}), UNIT[0].tolist(), 10)
        assert limits == [12, 10, 12] and not isinstance(raised.value, SearchFailed)
