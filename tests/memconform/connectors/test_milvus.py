import socket
from contextlib import ExitStack

import pytest
from milvus_lite.server_manager import server_manager_instance as lite
from pymilvus import AsyncMilvusClient, DataType, MilvusClient

from memconform.base.errors import InputError
from memconform.stores.calls import SearchFailed
from memconform.stores.milvus import collection as reader
from memconform.stores.milvus import connector
from memconform_suite.embedding import DIMENSIONS, embed
from tests.memconform.connectors.reading import (
    PAST_A_PAGE,
    assert_passes,
    assert_whole,
    fields_of,
    files_of,
    first_cause,
    identities,
    objections,
    opened,
    parity,
    question,
    read,
    search,
)
from tests.support.real_stores import memories, qdrant_client

ROWS = memories(18, users=("ann", "o'ne\"il\\", "zoë"))


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "milvus.db"


@pytest.fixture
def client(folder):
    """Milvus Lite serves it on a free port of the loopback."""
    with ExitStack() as opened:
        opened.callback(lite.release_server, str(folder))
        opened.callback((client := MilvusClient(str(folder))).close)
        yield client


@pytest.fixture
def impatient(monkeypatch):
    for module in reader, connector:
        monkeypatch.setattr(module, "PATIENCE_SECONDS", 0.3)
    monkeypatch.setitem(reader._READING, "timeout", 0.3)


def filled(client, name, rows=ROWS, *, embedder=embed, metric="COSINE", index="FLAT", inverted=False, ttl=0):
    schema = client.create_schema(enable_dynamic_field=True)
    schema.add_field("id", DataType.VARCHAR, is_primary=True, max_length=64)
    for field in "text", "user_id":
        schema.add_field(field, DataType.VARCHAR, max_length=200)
    schema.add_field("vector", DataType.FLOAT_VECTOR, dim=DIMENSIONS)
    indexes = client.prepare_index_params()
    indexes.add_index("vector", index, metric_type=metric)
    if inverted:
        indexes.add_index("user_id", "INVERTED")
    properties = {"collection.ttl.seconds": ttl} if ttl else {}
    client.create_collection(name, schema=schema, index_params=indexes, properties=properties)
    if rows:
        client.insert(name, [row | {"vector": list(embedder(row["text"]))} for row in rows])
    return client, name


def test_a_collection_is_read_whole_and_searched_with_its_filters(client):
    written = memories(PAST_A_PAGE, users=("ann", "o'ne\"il\\", "zoë"))
    with opened(filled(client, "notes", written)) as source:
        assert_whole(source, list(source.rows()), written, lambda fields: fields["text"])
        found = search(source, written[4]["text"], {"user_id": written[4]["user_id"], "agent_id": "coach"})
        assert search(source, "any", {"user_id": "nobody"}) == []
    assert found[0] == written[4]
    assert [each["user_id"] for each in found] == [written[4]["user_id"]] * 5


def test_a_collection_is_the_same_however_it_is_reached_and_its_folder_is_left_alone(client, folder):
    notes, other = filled(client, "notes"), filled(client, "other")
    client.create_alias("notes", "current")
    address = client._get_connection().server_address
    before, expected = files_of(folder), fields_of(notes)
    in_async = AsyncMilvusClient(f"http://{address}")
    for way in (client, "current"), (in_async, "notes"), f"milvus://{address}#notes", f"{folder}#notes":
        assert fields_of(way) == expected
        assert identities(way) & identities(notes)
    assert not identities(notes) & identities(other)
    assert files_of(folder) == before


def test_a_right_copy_passes_also_from_another_store(client):
    new = filled(client, "new", ttl=600, inverted=True)
    assert_passes(filled(client, "old", ttl=600, inverted=True), new)
    with qdrant_client(rows=ROWS) as qdrant:
        assert_passes(qdrant, filled(client, "lasting"))


def test_faults_in_rows_and_settings_fail_with_their_cause(client):
    old = filled(client, "old", inverted=True)
    assert "moved to another owner" in first_cause(
        old, filled(client, "moved", [ROWS[0] | {"user_id": "zoë"}, *ROWS[1:]])
    )
    [objection] = objections(old, filled(client, "expiring", inverted=True, ttl=600))
    assert "expired never, and now expires 10 minutes after it is written" in objection
    assert objections(old, filled(client, "bare"))[0].startswith("the indexes on user_id went from 1 to 0")
    assert "indexes on vector" in question(old, filled(client, "graph", index="HNSW", inverted=True)).question


def test_another_metric_fails(client):
    def of_any_length(text):
        return [number * (1 + sum(text.encode()) % 7) for number in embed(text)]

    old, new = (filled(client, each, embedder=of_any_length, metric=each) for each in ("COSINE", "IP"))
    assert objections(old, new)[0].startswith("the metric cosine became dot")


def test_a_row_in_another_partition_differs(client):
    def partitioned(name, partition_of):
        filled(client, name, [])
        for partition in "hot", "cold":
            client.create_partition(name, partition)
            rows = [
                row | {"vector": list(embed(row["text"]))} for row in ROWS if partition_of(row) == partition
            ]
            client.insert(name, rows, partition_name=partition)
        return client, name

    old, same = (
        partitioned(name, lambda row: "hot" if row in ROWS[:9] else "cold") for name in ("old", "same")
    )
    assert_passes(old, same)
    assert (
        parity(old, partitioned("new", lambda row: "hot" if row in ROWS[:8] else "cold")).verdict == "failed"
    )


def test_a_wrong_or_released_collection_is_an_error_and_stays_so(client):
    filled(client, "notes")
    with pytest.raises(InputError, match="has no collection ntoes; it has notes"):
        read((client, "ntoes"))
    client.release_collection("notes")
    with pytest.raises(InputError, match="is not loaded"):
        read(client)
    assert client.list_collections() == ["notes"]
    assert client.get_load_state("notes")["state"].name == "NotLoad"


def test_a_server_that_is_down_is_an_error_without_the_password(impatient, capfd):
    with socket.socket() as unused, pytest.raises(InputError, match="cannot open milvus://app:") as down:
        unused.bind(("127.0.0.1", 0))
        read(f"milvus://app:Hunter2Secret@127.0.0.1:{unused.getsockname()[1]}#notes")
    assert "Hunter2" not in f"{down.value} {capfd.readouterr()}"


def test_a_server_that_goes_down_is_no_fault_of_its_search(client, folder, request):
    with opened(filled(client, "notes")) as source:
        request.getfixturevalue("impatient")
        lite.release_server(str(folder))
        with pytest.raises(InputError, match="is it up") as down:
            search(source, "any")
    assert not isinstance(down.value, SearchFailed)
