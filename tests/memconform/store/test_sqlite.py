"""What the reference store promises beyond the contract, whose rules run in tests/memconform_suite."""

import math
import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform.capability import MemoryContractError, MemoryScope, SqliteStore, StoreError
from memconform.store import encoding
from tests.support.records import ACME, ANN, BOB, ids, record


@pytest.fixture
def store(tmp_path):
    with SqliteStore(tmp_path / "memory.sqlite", fsync=False) as store:
        yield store


def publish(store, *records):
    return store.flush(store.write(records))


@pytest.mark.parametrize("metadata", [{"a": math.nan}, {"a": (1,)}, {1: "a"}, {"a": b""}, ["a"], None])
def test_metadata_that_would_not_come_back_is_refused(store, metadata):
    with pytest.raises(MemoryContractError, match="its metadata is not a JSON object"):
        store.write([record("r1", metadata=metadata)])


def test_weaker_matches_follow_the_exact_one_best_first(store):
    publish(store, *(record(f"filler{n}", f"note {n}") for n in range(10)))
    publish(
        store,
        record("one word", "tea with milk", salience=1.0),
        record("two words", "Green TEA, please", ACME),
        record("exact", "green tea", salience=0.0),
        record("sibling's", "green tea", BOB),
    )
    hits = store.recall(ANN, "green tea", 10)
    assert ids(hits) == ["exact", "two words", "one word"]
    assert 1 == hits[0].score > hits[1].score > hits[2].score > 0
    assert ids(store.recall(ANN, "green tea", 2)) == ["exact", "two words"]


def test_equal_texts_come_nearest_scope_first_and_then_oldest(store):
    publish(store, record("root", scope=ACME), record("z"), record("a"))
    assert ids(store.recall(ANN, "green tea")) == ["z", "a", "root"]


def test_index_forgets_replaced_and_deleted_words(store):
    publish(store, record("r1", "old words"), record("r2", "doomed words"))
    publish(store, record("r1", "new text"))
    assert store.delete(ANN, ["r2", "unknown"]) == 1
    publish(store, record("r3", "takes the free rowid"))
    assert store.recall(ANN, "old doomed words") == []
    assert ids(store.recall(ANN, "new")) == ["r1"]


def test_scopes_that_share_a_search_tag_stay_apart(store, monkeypatch):
    monkeypatch.setattr(encoding, "_tag", lambda scope: "00000000")
    publish(store, *(record(f"bob{n}", "tea", BOB) for n in range(5)), record("ann", "tea and more words"))
    assert ids(store.recall(ANN, "tea", 1)) == ["ann"]


@pytest.mark.parametrize(
    "cue",
    [
        'tea"',
        "tea*",
        "NOT tea",
        "tea AND",
        "NEAR(tea",
        "terms: tea",
        "-tea",
        "^tea",
        "tea'); DROP TABLE records;--",
    ],
)
def test_query_syntax_in_a_cue_is_only_words(store, cue):
    publish(store, record("tea"), record("prefix", "teapot"))
    assert ids(store.recall(ANN, cue)) == ["tea"]


_ANY_TEXT = st.text(st.characters() | st.sampled_from("\x00\ud83d\ude00\"'%"))


@given(text=_ANY_TEXT, name=_ANY_TEXT)
def test_any_string_is_kept_exactly(tmp_path_factory, text, name):
    scope = MemoryScope(tenant="t" + name.replace("\x1f", ""))
    written = record(name, text, scope, origin=text)
    with SqliteStore(tmp_path_factory.getbasetemp() / "strings.sqlite", fsync=False) as store:
        publish(store, written)
        assert [hit.record for hit in store.recall(scope, text)] == [written]
        assert store.delete(scope, [name]) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"text": None}, "text is not a string"),
        ({"record_id": 7}, "record_id is not a string"),
        ({"origin": "x" * 101}, "origin is longer than 100 characters"),
        ({"layer": "dream"}, "layer is unknown"),
        ({"salience": math.nan}, "salience is not a number from 0 to 1"),
        ({"salience": 1.5}, "salience is not a number from 0 to 1"),
        ({"scope_path": "acme"}, "scope_path is not a MemoryScope"),
    ],
)
def test_bad_record_is_refused_with_its_cause(store, monkeypatch, change, cause):
    monkeypatch.setattr(encoding, "MAX_CHARS", 100)
    with pytest.raises(MemoryContractError, match=cause):
        store.write([record("good"), replace(record("bad"), **change)])


def test_wrong_calls_name_their_cause(store):
    with pytest.raises(MemoryContractError, match="MemoryRecord values, not dict"):
        store.write([record("r").to_json()])
    with pytest.raises(TypeError, match="not one string"):
        store.delete(ANN, "r1")
    with pytest.raises(ValueError, match="limit must not be negative"):
        store.recall(ANN, "tea", -1)
    store.close()
    with pytest.raises(StoreError, match="closed"):
        store.recall(ANN, "tea")


def test_flush_counts_what_it_published(store):
    first, second = store.write([record("a"), record("b")]), store.write([record("c")])
    assert store.flush(first, second) == 3
    assert store.flush(first) == 0
    assert len(store.recall(ANN, "green tea", 10**30)) == 3


def test_records_at_lists_one_scope_oldest_first(store):
    publish(store, record("z"), record("root", scope=ACME), record("a"))
    assert [each.record_id for each in store.records_at(ANN)] == ["z", "a"]


def test_threads_may_share_a_store_and_connections_a_new_file(store, tmp_path):
    def work(number):
        publish(store, record(f"r{number}"))
        with SqliteStore(tmp_path / "raced.sqlite", fsync=False) as own:
            publish(own, record(f"r{number}"))

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(work, range(24)))
    with SqliteStore(tmp_path / "raced.sqlite") as raced:
        assert len(store.records_at(ANN)) == len(raced.records_at(ANN)) == 24


@pytest.mark.parametrize("name", [":memory:", "file:x?mode=memory", "with space é.db"])
def test_any_name_is_a_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with SqliteStore(name) as store:
        publish(store, record("r"))
    assert (tmp_path / name).stat().st_size


def test_metadata_keeps_two_halves_of_a_surrogate_pair_apart(store):
    written = record("r1", metadata={"a": "\ud83d" + "\ude00", "\x00": 2**70})
    publish(store, written)
    assert store.records(ANN) == [written]


def test_forgetting_erases_every_word_that_the_scope_ever_had(store):
    chance, below, lookalike = random.Random(0), ANN.child("run", "\ud83d"), ACME.child("user", "anna")
    for turn in range(150):
        for scope, word in ((ANN, "secret"), (below, "secret"), (lookalike, "plain"), (ACME, "plain")):
            text = f"{chance.random()}{word} " * chance.choice([1, 30, 900])
            publish(store, record(f"r{chance.randrange(9)}", text, scope, metadata={word: turn}))
        store.delete(ANN, [f"r{chance.randrange(9)}"])
    others, count = store.records(lookalike), len(store.records(below)) - len(store.records(ACME))
    assert b"secret" in store.path.read_bytes()
    assert store.forget(ANN, below) == count
    assert [b"secret" in file.read_bytes() for file in store.path.parent.iterdir()] == [False]
    assert (store.records(below), store.records(lookalike)) == (store.records(ACME), others)
    assert store.recall(lookalike, others[-1].text.split()[0])[0].record == others[-1]


def where(op, value, key="n"):
    return {"op": op, "key": key, "value": value}


@pytest.mark.parametrize(
    ("condition", "meeting"),
    [
        (where("eq", 1), "one"),
        (where("eq", True), "true"),
        (where("eq", 2**63 - 2), ""),
        (where("ne", 1), "absent true text list large"),
        (where("in", ["1", 2**63 - 1]), "text large"),
        (where("not_in", [1, True]), "absent text list large"),
        (where("gt", 1), "large"),
        (where("lte", 1), "one"),
        (where("contains", "1"), "list"),
        ({"op": "and", "of": [where("gte", 1), where("lt", 2)]}, "one"),
        ({"op": "or", "of": [where("eq", "1"), where("eq", 1.0)]}, "one text"),
    ],
)
def test_a_filter_keeps_json_types_apart_and_comes_before_the_limit(store, condition, meeting):
    values = {"one": 1, "true": True, "text": "1", "list": ["1"], "large": 2**63 - 1}
    publish(store, record("absent"), *(record(id, metadata={"n": value}) for id, value in values.items()))
    for cue in ("green tea", "tea"):
        assert ids(store.recall(ANN, cue, 9, where=condition)) == meeting.split()
        assert ids(store.recall(ANN, cue, 1, where=condition)) == meeting.split()[:1]


@pytest.mark.parametrize(
    "condition",
    [
        {},
        {"topic": "tea"},
        where("like", "a"),
        where("gt", "3"),
        where("in", "tea"),
        where("eq", None),
        where("eq", 1) | {"not": True},
        {"op": "or", "of": []},
        {"op": "or", "of": [where("eq", 1), "tea"]},
    ],
)
def test_a_malformed_condition_is_refused_even_by_an_empty_store(store, condition):
    with pytest.raises(MemoryContractError):
        store.recall(ANN, "tea", where=condition)


def test_a_search_that_stops_early_leaves_the_file_unlocked(store):
    publish(store, *(record(f"r{n}", metadata={"n": 1}) for n in range(9)))
    assert len(store.recall(ANN, "green tea", 1, where=where("eq", 1))) == 1
    with closing(sqlite3.connect(store.path, timeout=0)) as other:
        other.execute("BEGIN EXCLUSIVE")


@pytest.mark.parametrize("size", [1, 2, 7, 24, 25])
def test_pages_give_the_order_of_a_recall_while_earlier_hits_expire(store, size, monkeypatch):
    texts = ("green tea", "tea", "black tea please")
    publish(store, *(record(f"r{n}", texts[n % 3], (ACME, ANN)[n % 2]) for n in range(24)))
    publish(store, record("r3", expires_at=time.time() + 1000))
    whole, page = store.recall(ANN, "green tea", 99), store.recall_page(ANN, "green tea", size)
    paged = page.hits
    assert ids(paged)[0] == "r3"
    monkeypatch.setattr(time, "time", lambda: math.inf)
    while page.next is not None:
        page = store.recall_page(ANN, "green tea", size, page.next)
        assert 0 < len(page.hits) <= size
        paged += page.hits
    assert paged == whole


@pytest.mark.parametrize("cursor", [3, "", "1 2 x"])
def test_a_foreign_cursor_is_refused(store, cursor):
    with pytest.raises(ValueError, match="cursor must be"):
        store.recall_page(ANN, "tea", 5, cursor)


def test_an_expired_record_is_hidden_at_once_and_removed_by_the_next_write(store, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 100)
    publish(store, record("brief", expires_at=200), record("renewed", expires_at=200))
    publish(store, record("renewed"))
    assert [each.expires_at for each in store.records(ANN)] == [200, None]
    monkeypatch.setattr(time, "time", lambda: 200)
    assert [ids(store.recall(ANN, cue, 1)) for cue in ("green tea", "tea")] == [["renewed"]] * 2
    assert store.delete(ANN, ["brief"]) == 0
    monkeypatch.setattr(time, "time", lambda: 100)
    assert store.records(ANN) == [record("renewed")]


@pytest.mark.parametrize("expiry", [math.nan, math.inf, 10**400, "2030-01-01"])
def test_an_expiry_that_is_no_time_is_refused(store, expiry):
    with pytest.raises(MemoryContractError, match="its expires_at"):
        store.write([record("r1", expires_at=expiry)])
