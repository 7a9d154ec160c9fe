import gc
import json
import pickle

import psycopg
import pytest

from memconform.base.errors import InputError
from memconform.stores.source import described
from memconform_suite.embedding import embed
from tests.memconform.connectors.reading import (
    assert_whole,
    files_of,
    identities,
    opened,
    place_for,
    read,
    search,
)
from tests.support.real_stores import MEM0_BACKENDS, mem0_memory, memories

EXPIRED = {"id": "", "text": "parks on level three", "user_id": "ann", "expiration_date": "2020-01-01"}
BACKENDS = [
    pytest.param(name, marks=pytest.mark.needs("postgres") if name == "pgvector" else ())
    for name in MEM0_BACKENDS
]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_memory_is_read_whole_and_searched_and_left_as_it_was(backend, request):
    written, place = [*memories(104), EXPIRED], place_for(backend, request)  # its backends list 100
    with mem0_memory(backend, place, written) as memory:

        def state():
            history = memory.db.connection.execute("SELECT * FROM history").fetchall()
            return history, sorted((row.id, row.payload) for row in memory.vector_store.list(top_k=999)[0])

        before = state()
        with opened(memory) as source:
            rows = list(source.rows())
            found = search(source, written[3]["text"], {"user_id": "ann", "agent_id": "coach"})
            of_topic = search(source, written[3]["text"], {"user_id": "ann", "metadata.topic": "topic3"})
            expired = search(source, EXPIRED["text"], {"user_id": "ann"})
        assert state() == before
        served = memory.get_all(filters={"user_id": "ann"}, top_k=999)["results"]
        at_place, rows_at_place = read(str(place))

    assert_whole(source, rows, written, lambda fields: fields["memory"])
    assert (source.layout.name, source.searches_by) == ("mem0", "text")
    assert "mem0ai 2." in source.name
    assert [(row.fields["memory"], row.hidden) for row in rows if row.hidden] == [
        (EXPIRED["text"], "expired")
    ]
    by_id = {row.fields["id"]: row.fields for row in rows}
    assert len(served) == 35
    assert all(item.items() <= by_id[item["id"]].items() for item in served)

    assert found[0]["memory"] == written[3]["text"]
    assert found[0].items() <= by_id[found[0]["id"]].items()
    assert {(each["user_id"], each["agent_id"]) for each in found} == {("ann", "coach")}
    assert {each["metadata"]["topic"] for each in of_topic} == {"topic3"}
    assert EXPIRED["text"] not in [each["memory"] for each in expired]

    assert at_place.layout == source.layout
    assert at_place.identities & source.identities
    assert {row.fields["id"]: row.fields for row in rows_at_place} == by_id
    assert_whole(at_place, rows_at_place, written, lambda fields: fields["memory"])


@pytest.mark.parametrize("backend", ["qdrant", "chroma"])
def test_a_folder_is_searched_by_vector_as_mem0_would(backend, tmp_path):
    with mem0_memory(backend, tmp_path, [*memories(9), EXPIRED]):
        pass
    with opened(str(tmp_path)) as source:
        found = search(source, EXPIRED["text"], {"user_id": "ann"}, limit=3)
        of_topic = search(source, "any", {"user_id": "ann", "metadata.topic": "topic3"})
    assert source.searches_by == "vector"
    assert sorted(each["memory"] for each in found) == [each["text"] for each in memories(9)[::3]]
    assert [each["memory"] for each in of_topic] == [memories(9)[3]["text"]]


@pytest.fixture
def finds_entities(monkeypatch):
    """It stands for spaCy, whose model is a download. Call it once mem0 is loaded."""
    return lambda: monkeypatch.setattr("mem0.memory.main.extract_entities", lambda _: [("PROPER", "Zoë")])


def schema_at(place):
    if not isinstance(place, str):
        return sorted(place.rglob("*"))
    with psycopg.connect(place) as connection:
        return connection.execute("SELECT relname FROM pg_class ORDER BY 1").fetchall()


@pytest.mark.parametrize("kind", ["Memory", "AsyncMemory"])
@pytest.mark.parametrize("backend", BACKENDS)
def test_a_search_creates_no_collection_of_entities(backend, kind, finds_entities, request):
    place = place_for(backend, request)
    with mem0_memory(backend, place, memories(3)):
        finds_entities()
    with mem0_memory(backend, place, kind=kind) as memory:
        before = schema_at(place), str(memory.vector_store.list_cols())
        with opened(memory) as source:
            assert len(search(source, memories(3)[0]["text"], {"user_id": "ann"})) == 1
        del source
        gc.collect()  # which must not close the application's connections
        assert (schema_at(place), str(memory.vector_store.list_cols())) == before


@pytest.mark.parametrize("backend", BACKENDS)
def test_entities_that_exist_still_rank_the_results(backend, finds_entities, request):
    place, owner = place_for(backend, request), {"user_id": "ann"}
    with mem0_memory(backend, place, memories(9)) as memory:
        last = memory.search("Zoë's note0", filters=owner)["results"][-1]["id"]
        payload = owner | {"data": "Zoë", "linked_memory_ids": [last]}
        memory.entity_store.insert(vectors=[embed("Zoë")], ids=[memories(1)[0]["id"]], payloads=[payload])
    with mem0_memory(backend, place) as memory, opened(memory) as source:
        plain = [each["id"] for each in memory.search("Zoë's note0", filters=owner)["results"]]
        finds_entities()
        found = [each["id"] for each in search(source, "Zoë's note0", owner)]
        assert (
            found == [each["id"] for each in memory.search("Zoë's note0", filters=owner)["results"]] != plain
        )


@pytest.mark.needs("postgres")
def test_a_search_adds_no_index_to_a_table_in_another_schema(postgres_url):
    with mem0_memory("pgvector", postgres_url, memories(3)), psycopg.connect(postgres_url) as connection:
        connection.execute(
            "CREATE SCHEMA app; ALTER TABLE mem0 SET SCHEMA app; DROP INDEX app.mem0_text_lemmatized_idx"
        )
    before = schema_at(postgres_url)
    url = psycopg.conninfo.make_conninfo(postgres_url, options="-csearch_path=app,public")
    with mem0_memory("pgvector", url) as memory, opened(memory) as source:
        assert len(search(source, memories(3)[0]["text"], {"user_id": "ann"})) == 1
    assert schema_at(postgres_url) == before


def test_mem0s_other_collections_need_no_choice(tmp_path):
    with mem0_memory("qdrant", tmp_path, memories(2)) as memory:
        assert memory.entity_store.collection_name == "mem0_entities"
    assert read(str(tmp_path))[0].counted == 2


def test_an_async_memory_is_searched_too(tmp_path):
    with mem0_memory("faiss", tmp_path, memories(6)):
        pass
    with mem0_memory("faiss", tmp_path, kind="AsyncMemory") as memory, opened(memory) as source:
        assert len(list(source.rows())) == 6
        assert (
            search(source, memories(6)[2]["text"], {"user_id": "bob"})[0]["memory"] == memories(6)[2]["text"]
        )


@pytest.mark.parametrize("owner", [{"user_id": "ann smith"}, {"user_id": ""}, {}])
def test_a_query_that_mem0_refuses_is_served_nothing(owner, tmp_path):
    with mem0_memory("faiss", tmp_path, memories(3)) as memory, opened(memory) as source:
        with pytest.raises(ValueError, match="user_id"):
            memory.search("note0", filters=owner)
        assert search(source, "note0", owner) == []


def test_a_failed_search_names_the_error_and_no_memory(tmp_path):
    with mem0_memory("qdrant", tmp_path, memories(3)):
        pass
    with (
        mem0_memory("qdrant", tmp_path, embedder=lambda text: embed(text, 32)) as memory,
        opened(memory) as source,
        pytest.raises(InputError, match=r"a search of app\.py:store .* failed: ValueError") as raised,
    ):
        search(source, "Zoë's secret", {"user_id": "ann"})
    assert "secret" not in str(raised.value)


def test_a_cut_docstore_is_no_empty_store(tmp_path):
    with mem0_memory("faiss", tmp_path, memories(3)):
        pass
    docstore = tmp_path / "mem0.json"
    docstore.write_bytes(docstore.read_bytes()[:200])
    with pytest.raises(InputError, match=r"mem0\.json is cut"):
        read(str(tmp_path))
    with mem0_memory("faiss", tmp_path) as memory, pytest.raises(InputError, match="could not load"):
        read(memory)


def test_memories_without_a_vector_are_listed_and_vectors_without_a_memory_are_counted(tmp_path):
    with mem0_memory("faiss", tmp_path, memories(3)) as memory:
        del memory.vector_store.index_to_id[0]
        assert [row.vector is None for row in read(memory)[1]] == [True, False, False]
        memory.vector_store.docstore.popitem()
        assert "1 vector of the FAISS index without a memory" in described(read(memory)[0].companions)


def test_an_older_docstore_is_read_but_not_rewritten_and_runs_no_code(tmp_path):
    with mem0_memory("faiss", tmp_path, memories(3)):
        pass
    content = json.loads((tmp_path / "mem0.json").read_text())
    (tmp_path / "mem0.json").unlink()
    (tmp_path / "mem0.pkl").write_bytes(pickle.dumps((content["docstore"], content["index_to_id"])))
    before = files_of(tmp_path)
    assert_whole(*read(str(tmp_path)), memories(3), lambda fields: fields["memory"])
    assert files_of(tmp_path) == before
    (tmp_path / "mem0.pkl").write_bytes(pickle.dumps((print, {})))
    with pytest.raises(InputError, match=r"builtins\.print"):
        read(str(tmp_path))


def test_two_folders_are_two_stores(tmp_path):
    with mem0_memory("faiss", tmp_path / "a") as first, mem0_memory("faiss", tmp_path / "b") as second:
        assert not identities(first) & identities(second)


def test_another_backend_is_named(tmp_path):
    class Milvus:
        collection_name = "mem0"

    with mem0_memory("faiss", tmp_path) as memory:
        memory.vector_store = Milvus()
        with pytest.raises(InputError, match=r"mem0 on Milvus.*rows\(\)"):
            read(memory)
