import asyncio
from datetime import UTC, datetime, timedelta, timezone

import aiosqlite
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from langgraph.store.postgres import AsyncPostgresStore, PostgresStore
from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore

from memconform.base.errors import InputError
from memconform.stores.langgraph import tables as langgraph_tables
from tests.memconform.connectors.reading import (
    PAST_A_PAGE,
    assert_whole,
    files_of,
    identities,
    opened,
    parity,
    place_for,
    read,
    search,
)
from tests.support.real_stores import langgraph_index, langgraph_store, memories

STAMPS = ("created_at", "updated_at")
IN_POSTGRES = pytest.mark.needs("postgres")
IN_SQLITE = pytest.mark.needs("sqlite-extensions")
DATABASES = [pytest.param("sqlite", marks=IN_SQLITE), pytest.param("postgres", marks=IN_POSTGRES)]
BACKENDS = ["memory", *DATABASES]


def text_of(fields):
    return fields["value"]["text"]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_store_is_read_whole_and_searched(backend, request):
    written = memories(PAST_A_PAGE)
    with langgraph_store(backend, place_for(backend, request), written) as store, opened(store) as source:
        rows = list(source.rows())
        found = search(source, written[3]["text"], namespace=("memories", "ann"))
        of_topic = search(source, "any", {"value.topic": "topic3"}, namespace=("memories", "bob"))
        assert search(source, "any", namespace=("memories", "ann.coach")) == []
    assert_whole(source, rows, written, text_of)
    assert (source.layout.visibility, source.layout.text) == ("descendants", "value.text")
    [fields] = [row.fields for row in rows if row.fields["key"] == written[3]["id"]]
    assert fields["namespace"] == ["memories", "ann", "coach"]
    assert fields["value"] == {"text": written[3]["text"], "topic": "topic3"}
    assert abs(datetime.fromisoformat(fields["created_at"]) - datetime.now(UTC)) < timedelta(minutes=29)
    assert all(found[0][name] == fields[name] for name in ("namespace", "key", "value"))
    assert {each["namespace"][1] for each in found} == {"ann"}
    assert [each["value"]["topic"] for each in of_topic] == ["topic3"] * 5


@pytest.mark.parametrize("backend", DATABASES)
def test_expired_rows_are_listed_and_no_expiry_moves(backend, request):
    written = [memory | {"ttl": 60} for memory in memories(3)]
    with langgraph_store(backend, place_for(backend, request), written) as store:

        def table():
            return store.conn.execute("SELECT * FROM store ORDER BY key").fetchall()

        store.conn.execute(
            "UPDATE store SET expires_at = '2020-01-01 00:00:00+00:00' WHERE prefix LIKE '%bob'"
        )
        store.conn.execute(
            "UPDATE store SET expires_at = '2999-01-01 00:00:00+00:00' WHERE prefix LIKE '%ann'"
        )
        store.ttl_config = {"refresh_on_read": True}
        before = table()
        with opened(store) as source:
            rows = {row.fields["namespace"][1]: row for row in source.rows()}
            assert search(source, "note0", namespace=("memories", "ann"))
        assert table() == before
        store.search(("memories", "ann"), query="note0")
        assert table() != before
    assert len(rows) == 3
    assert datetime.fromisoformat(rows["ann"].fields[source.layout.expiry]) == datetime(
        2999, 1, 1, tzinfo=UTC
    )


@pytest.mark.parametrize("omits", [False, True])
@pytest.mark.parametrize("backend", DATABASES)
def test_an_expired_row_is_hidden_just_when_the_store_no_longer_serves_it(backend, omits, request):
    written = [memory | {"ttl": ttl} for memory, ttl in zip(memories(3), (-60, 60, None), strict=True)]
    with langgraph_store(backend, place_for(backend, request), written) as store:
        store.ttl_config = {"omit_expired": omits}
        hidden = {row.fields["key"]: row.hidden for row in read(store)[1]}
        served = {item.key for item in store.search((), refresh_ttl=False)}
    assert hidden == {row["id"]: None if row["id"] in served else "expired" for row in written}
    assert len(served) == (2 if omits and backend == "postgres" else 3)


@pytest.mark.parametrize("backend", DATABASES)
def test_a_database_is_recognised_and_is_the_same_store(backend, request):
    place = place_for(backend, request)
    with langgraph_store(backend, place, memories(5)) as store:
        source, rows = read(store)
        at_place, rows_at_place = read(str(place))
        assert identities(f"{place}#store") == source.identities == at_place.identities
        assert not identities(f"{place}#store_migrations") & source.identities
    assert (at_place.layout.name, at_place.searches_by) == (source.layout.name, None)
    assert [row.fields for row in rows_at_place] == [row.fields for row in rows]
    assert_whole(at_place, rows_at_place, memories(5), text_of)


@IN_SQLITE
def test_a_file_is_left_byte_for_byte(tmp_path):
    with langgraph_store("sqlite", tmp_path / "store.db", memories(3)) as store:
        store.conn.execute("PRAGMA journal_mode = WAL")
    before = files_of(tmp_path)
    read(str(tmp_path / "store.db"))
    assert files_of(tmp_path) == before


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_store_without_an_index_has_lost_its_vectors(backend, request):
    place = place_for(backend, request)
    with langgraph_store(backend, place, memories(2), embedder=None) as store:
        never_had_one = read(store)
    with langgraph_store(backend, place, memories(2)):
        pass
    with langgraph_store(backend, place, memories(2) if backend == "memory" else (), embedder=None) as store:
        opened_without = read(store)
    for source, rows in (never_had_one, opened_without):
        assert (source.layout.has_vectors, source.searches_by) == (True, None)
        assert [row.vector for row in rows] == [None, None]


@pytest.mark.parametrize("backend", BACKENDS)
def test_several_vectors_are_summed_and_a_nested_field_is_filtered_on(backend, request):
    with langgraph_store(backend, place_for(backend, request), memories(30)) as store:
        store.put(("x",), "two", {"a": "first", "b": "second", "by": {"agent": "coach"}}, index=["b", "a"])
        store.put(("x",), "none", {"text": "not indexed"}, index=False)
        with opened(store) as source:
            vectors = {row.fields["key"]: row.vector for row in source.rows()}
            found = search(source, "topic1", {"value.by.agent": "coach"}, limit=1)
    first, second = langgraph_index()["embed"](["first", "second"])
    assert list(vectors["two"]) == pytest.approx(np.add(first, second), abs=1e-6)
    assert vectors["none"] is None
    assert [each["key"] for each in found] == ["two"]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_rewrite_during_the_read_is_reported(backend, request):
    with langgraph_store(backend, place_for(backend, request), memories(3)) as store, opened(store) as source:
        rows = source.rows()
        first = next(rows).fields
        store.put(tuple(first["namespace"]), first["key"], {"text": "rewritten"})
        with pytest.raises(InputError, match="changed while it was read"):
            list(rows)


@pytest.mark.parametrize(
    ("backend", "kind", "options"),
    [
        pytest.param("sqlite", SqliteStore, {}, marks=IN_SQLITE),
        pytest.param("sqlite", AsyncSqliteStore, {}, marks=IN_SQLITE),
        pytest.param("postgres", AsyncPostgresStore, {}, marks=IN_POSTGRES),
        pytest.param("postgres", AsyncPostgresStore, {"pool_config": {"max_size": 1}}, marks=IN_POSTGRES),
        pytest.param("postgres", PostgresStore, {"pool_config": {"max_size": 1}}, marks=IN_POSTGRES),
        pytest.param("postgres", PostgresStore, {"pipeline": True}, marks=IN_POSTGRES),
    ],
)
def test_what_from_conn_string_gives_is_opened_and_closed(backend, kind, options, request):
    place = place_for(backend, request)
    with langgraph_store(backend, place, memories(4)):
        pass
    manager = kind.from_conn_string(str(place), index=langgraph_index(), **options)
    with opened(manager) as source:
        assert_whole(source, list(source.rows()), memories(4), text_of)
        assert text_of(search(source, "note2", namespace=("memories", "bob"))[0]) == memories(4)[2]["text"]
    assert source.identities == identities(str(place))
    with pytest.raises(InputError, match="failed"):
        search(source, "note2")


@IN_SQLITE
def test_an_async_store_is_read_from_a_thread_beside_its_own_loop(tmp_path):
    async def application():
        async with AsyncSqliteStore.from_conn_string(str(tmp_path / "db"), index=langgraph_index()) as store:
            await store.aput(("ann",), "k", {"text": "likes tea"})
            with pytest.raises(InputError, match="its own event loop"):
                read(store)
            return await asyncio.to_thread(read, store)

    assert asyncio.run(application())[0].counted == 1


@IN_SQLITE
def test_an_async_store_whose_loop_has_ended_says_what_to_do(tmp_path):
    async def application():
        store = AsyncSqliteStore(await aiosqlite.connect(tmp_path / "db"), index=langgraph_index())
        await store.setup()
        return store

    store = asyncio.run(application())
    try:
        with opened(store) as source, pytest.raises(InputError, match="`async def`"):
            search(source, "tea")
    finally:
        asyncio.run(store.conn.close())


def test_a_wrong_path_is_no_empty_store(tmp_path):
    with pytest.raises(InputError, match="no table store"):
        read(SqliteStore.from_conn_string(str(tmp_path / "typo.db")))


def test_two_stores_in_memory_differ():
    with langgraph_store("memory") as first, langgraph_store("memory") as second:
        assert identities(first) == identities(first) != identities(second)


@IN_POSTGRES
def test_the_search_path_of_the_applications_connection_counts(postgres_url):
    with langgraph_store("postgres", postgres_url, memories(2)) as store:
        store.conn.execute("CREATE SCHEMA next; SET search_path = next, public", prepare=False)
        store.setup()
        store.put(("ann",), "k", {"text": "likes tea"})
        source, rows = read(store)
    assert [text_of(row.fields) for row in rows] == ["likes tea"]
    assert rows[0].vector is not None
    assert (
        source.identities == identities(f"{postgres_url}#next.store") != identities(f"{postgres_url}#store")
    )
    with pytest.raises(InputError, match=r"several tables: next\.store, store\."):
        read(postgres_url)


@IN_SQLITE
def test_vectors_across_two_pages_are_one_items_and_a_broken_value_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr("memconform.stores.sql.sqlite._PAGE_ROWS", 3)
    with langgraph_store("sqlite", tmp_path / "db") as store:
        for key in "xyz":
            store.put(("ann",), key, {"a": key, "b": "second"}, index=["b", "a"])
        rows = read(store)[1]
        store.conn.execute("UPDATE store SET value = '{cut'")
        with pytest.raises(InputError, match="not a JSON object"):
            read(store)
    for row, key in zip(rows, "xyz", strict=True):
        first, second = langgraph_index()["embed"]([key, "second"])
        assert list(row.vector) == pytest.approx(np.add(first, second), abs=1e-6)


@given(st.datetimes(timezones=st.none() | st.just(timezone(timedelta(hours=2)))))
def test_a_time_of_sqlite_is_spelled_as_isoformat_does(time):
    assert langgraph_tables.iso_time(str(time)) == time.replace(tzinfo=time.tzinfo or UTC).isoformat()


@pytest.mark.parametrize("kind", [SqliteStore, AsyncSqliteStore])
@IN_SQLITE
def test_an_older_sqlite_store_is_searched_without_being_migrated(kind, tmp_path):
    with langgraph_store("sqlite", tmp_path / "db", memories(4)) as store:
        store.conn.executescript(
            "DROP INDEX idx_store_expires_at; ALTER TABLE store DROP expires_at; "
            "ALTER TABLE store DROP ttl_minutes; DELETE FROM store_migrations WHERE v > 1"
        )
    before = files_of(tmp_path)
    with opened(kind.from_conn_string(str(tmp_path / "db"), index=langgraph_index())) as source:
        assert text_of(search(source, "note2", namespace=("memories", "bob"))[0]) == memories(4)[2]["text"]
    assert files_of(tmp_path) == before


@IN_SQLITE
def test_a_search_commits_no_open_transaction(tmp_path):
    with langgraph_store("sqlite", tmp_path / "db", memories(4)):
        pass
    with SqliteStore.from_conn_string(str(tmp_path / "db"), index=langgraph_index()) as store:
        store.conn.executescript("BEGIN; DELETE FROM store")
        with opened(store) as source, pytest.raises(InputError, match="in a transaction"):
            search(source, "note2")
    assert read(str(tmp_path / "db"))[0].counted == 4


@IN_POSTGRES
def test_a_postgres_store_that_needs_a_migration_says_so(postgres_url):
    with langgraph_store("postgres", postgres_url, memories(2), embedder=None):
        pass
    manager = PostgresStore.from_conn_string(postgres_url, index=langgraph_index())
    with opened(manager) as source, pytest.raises(InputError, match=r"until `setup\(\)` migrates its tables"):
        search(source, "note1")


@pytest.mark.parametrize("backend", BACKENDS)
def test_items_may_each_have_their_own_number_of_vectors(backend, request):
    def fill(store, index):
        for at in range(6):
            value = {"text": f"fact{at}", "tags": [f"tag{at}x{each}" for each in range(at % 3)]}
            store.put(("memories", "ann"), str(at), value, index=index)
        return store

    with (
        langgraph_store("memory") as old,
        langgraph_store(backend, place_for(backend, request)) as new,
        langgraph_store("memory") as without_tags,
    ):
        assert {len(row.vector) for row in read(fill(old, ["text", "tags[*]"]))[1]} == {64}
        assert parity(old, fill(new, ["text", "tags[*]"]), ignore=STAMPS).passed
        assert "langgraph:vectors" in parity(new, fill(without_tags, ["text"])).objections[0]
