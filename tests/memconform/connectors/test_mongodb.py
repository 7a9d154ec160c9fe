import re
import socket
import uuid
from datetime import UTC, datetime

import pymongo
import pytest
from bson import Binary, Decimal128, Int64, ObjectId
from bson.binary import BinaryVectorDtype
from langgraph.store.mongodb import MongoDBStore

from memconform.base.errors import InputError
from memconform.stores.mongodb import collection as reader
from memconform.stores.mongodb import connector
from memconform_suite.embedding import embed
from tests.memconform.connectors.reading import (
    PAST_A_PAGE,
    assert_passes,
    assert_whole,
    fields_of,
    first_cause,
    identities,
    objections,
    opened,
    parity,
    question,
    read,
)
from tests.memconform.connectors.test_any_langgraph_store import Forwarding
from tests.support.real_stores import langgraph_store, memories, namespace_of

pytestmark = pytest.mark.needs("mongod")

ROWS = memories(12)
TIMES = ("created_at", "updated_at")  # `put` sets them
WRITTEN = datetime(2024, 5, 1, tzinfo=UTC)


@pytest.fixture
def database(mongodb_url):
    with pymongo.MongoClient(mongodb_url) as client:
        yield client.get_default_database()
        client.drop_database(client.get_default_database())


def filled(collection, rows=ROWS, **more):
    collection.insert_many(
        {"_id": ObjectId(row["id"][-12:] * 2), "created_at": WRITTEN, "embedding": list(embed(row["text"]))}
        | {name: value for name, value in row.items() if name != "id"}
        | more
        for row in rows
    )
    return collection


def test_a_collection_is_read_whole_however_it_is_reached(database, mongodb_url):
    written = memories(PAST_A_PAGE)
    notes, other = filled(database.notes, written), filled(database.other)
    assert_whole(*read(f"{mongodb_url}#notes"), written, lambda fields: fields["text"])
    in_async = pymongo.AsyncMongoClient(mongodb_url).get_default_database()
    assert fields_of(in_async.other) == fields_of(other)
    ways = [notes, (database, "notes"), (database.client, notes.full_name), f"{mongodb_url}#notes"]
    [identity] = set(map(identities, ways))
    assert not identity & identities(other)


def test_bsons_values_become_json(database):
    document = {
        "_id": ObjectId("a" * 24),
        "at": WRITTEN,
        "price": Decimal128("1.5"),
        "by": [{"n": Int64(7), "id": Binary.from_uuid(uuid.UUID(int=1))}],
        "version_vector": [1, 2],
        "embedding": Binary.from_vector([0.5, 2.0], BinaryVectorDtype.FLOAT32),
    }
    database.notes.insert_one(document)
    [row] = read(database)[1]
    assert row.fields == {
        "_id": "a" * 24,
        "at": "2024-05-01T00:00:00+00:00",
        "price": 1.5,
        "by": [{"n": 7, "id": str(uuid.UUID(int=1))}],
        "version_vector": [1, 2],
    }
    assert list(row.vector) == [0.5, 2.0]


def test_only_the_wanted_ids_are_read_whatever_their_type(database):
    ids = [ObjectId("a" * 24), ObjectId("b" * 24), 7, 8, "m1", "m2", 1.5]
    database.notes.insert_many({"_id": id} for id in ids)
    with opened(database) as source:
        source.wanted = {"_id": ["a" * 24, "7", "m1", "1.5", "\ud800"]}
        assert {row.fields["_id"] for row in source.rows()} == {"a" * 24, 7, "m1", 1.5}


def test_a_right_copy_passes_although_its_indexes_have_other_names(database):
    for name in "old", "new":
        filled(database[name]).create_index([("user_id", 1), ("text", -1)], unique=True, name=f"{name}1")
        database[name].create_index("created_at", expireAfterSeconds=3600, name=f"{name}2")
        database[name].create_index([("text", "text")], name=f"{name}3")
    assert_passes(database.old, database.new)


def test_faults_in_rows_are_the_first_cause(database):
    old = filled(database.old)
    assert "moved to another owner" in first_cause(
        old, filled(database.moved, [ROWS[0] | {"user_id": "bob"}, *ROWS[1:]])
    )
    assert "vector" in first_cause(old, filled(database.bare, embedding=None))


@pytest.mark.parametrize(
    ("was", "now", "objection"),
    [
        ({}, None, "the indexes on created_at went from 1 to 0"),
        ({"unique": True}, {}, "the unique indexes on created_at,text went from 1 to 0"),
        ({}, {"expireAfterSeconds": 90}, "expired never, and now expires 1.5 minutes after its created_at"),
        ({"expireAfterSeconds": 60}, {}, "expired 1 minutes after its created_at, and now expires never"),
    ],
)
def test_a_lost_index_and_another_expiry_fail(database, was, now, objection):
    keys = ["created_at", "text"] if was.get("unique") else ["created_at"]
    old, new = filled(database.old), filled(database.new)
    old.create_index(keys, **was)
    if now is not None:
        new.create_index(keys, **now)
    [found] = objections(old, new)
    assert objection in found
    assert parity(old, new, ignore=("mongodb:indexes", "default-expiry")).verdict == "passed"


def test_a_capped_collection_expires_rows(database):
    capped = filled(database.create_collection("new", capped=True, size=2**20, max=50))
    assert "past 1,048,576 bytes or 50 rows" in objections(filled(database.old), capped)[0]


def test_a_date_that_became_text_is_a_question_since_no_ttl_index_sees_it(database):
    asked = question(filled(database.old), filled(database.new, created_at=WRITTEN.isoformat()))
    assert "created_at: datetime" in asked.question


def test_a_collation_that_merges_owners_fails(database):
    rows = memories(12, users=("ann", "Ann", "bob"))
    folding = database.create_collection("new", collation={"locale": "en", "strength": 2})
    assert parity(filled(database.old, rows), filled(folding, rows)).verdict == "failed"


def test_a_wrong_collection_is_an_error_and_is_not_created(database, mongodb_url):
    filled(database.notes)
    for wrong in database.ntoes, f"{mongodb_url}#ntoes":
        with pytest.raises(InputError, match="has no collection ntoes; it has notes"):
            read(wrong)
    assert database.list_collection_names() == ["notes"]


def test_a_wrong_password_and_a_server_that_is_down_are_errors_without_the_password(mongodb_url, monkeypatch):
    with pytest.raises(InputError, match="Authentication failed") as refused:
        read(re.sub(r":\w+@", ":Hunter2Secret@", mongodb_url))
    for module in reader, connector:
        monkeypatch.setattr(module, "PATIENCE_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"mongodb://app:Hunter2Secret@127.0.0.1:{unused.getsockname()[1]}/app"
        with pytest.raises(InputError, match="cannot connect to mongodb://app:") as down:
            read(url)
        with pymongo.MongoClient(url) as client, pytest.raises(InputError, match="cannot connect to app"):
            read(client.app.notes)
    assert "Hunter2" not in f"{refused.value} {down.value}"


def mongodb_store(collection, rows=ROWS, **options):
    store = MongoDBStore(collection, **options)
    for row in rows:
        store.put(namespace_of(row), row["id"], {"text": row["text"], "topic": row["topic"]})
    return store


def in_memory(rows=ROWS):
    with langgraph_store("memory", embedder=None) as store:
        for row in rows:
            store.put(namespace_of(row), row["id"], {"text": row["text"], "topic": row["topic"]})
        return store


def test_langgraphs_store_is_the_same_as_an_object_by_url_and_through_its_calls(database, mongodb_url):
    old, new = in_memory(), mongodb_store(database.store)
    for way in new, mongodb_url, Forwarding(new):
        assert_passes(old, way, ignore=TIMES)
    assert identities(new) == identities(mongodb_url)
    database.store.update_one({"key": ROWS[0]["id"]}, {"$set": {"namespace_str": "bob"}})
    assert parity(mongodb_store(database.right), new, ignore=TIMES).verdict != "passed"
    assert parity(old, mongodb_store(database.short, ROWS[1:]), ignore=TIMES).verdict == "failed"


def test_reading_langgraphs_store_refreshes_no_expiry(database):
    store = mongodb_store(database.store, ttl_config={"default_ttl": 600, "refresh_on_read": True})
    before = list(database.store.find())
    assert all(fields["expires_at"] > fields["updated_at"] for fields in fields_of(store))
    assert len(fields_of(Forwarding(store))) == len(ROWS)
    assert list(database.store.find()) == before


def test_a_default_ttl_that_mongodb_takes_for_seconds_fails(database, tmp_path):
    ttl = {"default_ttl": 600, "refresh_on_read": True}
    with langgraph_store("sqlite", tmp_path / "old.db", embedder=None) as old:
        old.ttl_config = ttl
        for row in ROWS:
            old.put(namespace_of(row), row["id"], {"text": row["text"], "topic": row["topic"]})
        found = objections(old, mongodb_store(database.store, ttl_config=ttl))
    assert "expired 600 minutes after it is read or written, and now expires 10 minutes" in found[0]


@pytest.mark.parametrize(
    ("prefixes", "is_right"), [(["notes", "notes/ann"], True), (["notes", "notes/bob"], False), (None, False)]
)
def test_the_prefixes_that_a_search_filters_by_are_shown_where_they_are_wrong(database, prefixes, is_right):
    mongodb_store(database.store, []).put(("notes", "ann"), "m1", {"text": "likes tea"})
    indexed = {"embedding": [0.5, 1.0]} | ({"namespace_prefix": prefixes} if prefixes else {})
    database.store.update_one({}, {"$set": indexed})
    [fields] = fields_of(database.store)
    assert ("namespace_prefix" not in fields) == is_right
