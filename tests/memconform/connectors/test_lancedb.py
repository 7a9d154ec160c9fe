import json
from datetime import UTC, datetime

import lancedb
import pyarrow as pa
import pytest

from memconform.base.errors import InputError
from memconform.stores.source import Query
from tests.memconform.connectors.reading import (
    PAST_A_PAGE,
    assert_whole,
    files_of,
    identities,
    opened,
    read,
    search,
)
from tests.support.real_stores import lance_table, memories


def test_a_table_is_read_whole_and_searched_and_left_byte_for_byte(tmp_path):
    written = memories(PAST_A_PAGE, users=("ann", "o'neil", "bob"))
    table = lance_table(tmp_path, written)
    before = sorted(tmp_path.rglob("*")), files_of(tmp_path)
    for store in (table, str(tmp_path)):
        with opened(store) as source:
            assert_whole(source, list(source.rows()), written, lambda fields: fields["text"])
            found = search(source, written[4]["text"], {"user_id": "o'neil", "agent_id": "coach"})
            assert search(source, "any", {"user_id": "nobody"}) == []
        assert found[0] == written[4]
        assert [each["user_id"] for each in found] == ["o'neil"] * 5
    assert (sorted(tmp_path.rglob("*")), files_of(tmp_path)) == before
    assert source.layout.id == "id"


def test_a_table_is_the_same_however_it_is_reached_even_past_the_tenth(tmp_path):
    *others, table = [lance_table(tmp_path, memories(1), name=f"t{number:02}") for number in range(12)]
    ways = [table, (lancedb.connect(tmp_path), "t11"), f"{tmp_path}#t11", f"{tmp_path}/t11.lance"]
    [identity] = set(map(identities, ways))
    assert not identity & identities(others[0])
    with pytest.raises(InputError, match=r"several tables: t00, .*t11\. To choose one, add #NAME"):
        read(str(tmp_path))


def test_columns_become_json_and_a_copied_row_is_listed_twice(tmp_path):
    record = {
        "text": '{"is": "a memory"}',
        "Meta Data": json.dumps({"user": "ann"}),
        "by": {"agent": "coach"},
        "at": datetime(2024, 5, 1, tzinfo=UTC),
    }
    bobs = record | {"Meta Data": json.dumps({"user": "bob"})}
    vectors = pa.array([[1, 0], [1, 0], [0, 1], None], pa.list_(pa.float32(), 2))
    data = pa.Table.from_pylist([record, record, bobs, bobs]).append_column("dense", vectors)
    table = lancedb.connect(tmp_path).create_table("t", data)
    with opened(table) as source:
        rows = list(source.rows())
        [match] = source.search(Query((), {"Meta Data.user": "bob", "by.agent": "coach"}), [1.0, 0.0], 1)
    assert rows[0].fields == record | {"Meta Data": {"user": "ann"}, "at": "2024-05-01T00:00:00+00:00"}
    assert [None if row.vector is None else list(row.vector) for row in rows] == [
        [1, 0],
        [1, 0],
        [0, 1],
        None,
    ]
    assert match.fields == rows[2].fields


def test_a_write_is_reported_whether_or_not_the_handle_sees_it(tmp_path):
    table = lance_table(tmp_path, memories(3))
    with opened(table) as source:
        rows = source.rows()
        next(rows)
        table.update(values={"topic": "new"})
        with pytest.raises(InputError, match="changed while it was read"):
            list(rows)
    lancedb.connect(tmp_path).open_table("memories").delete("true")
    source, rows = read(table)
    assert len(rows) == 3
    assert source.doubts == ["the table was read at version 2, but has been written up to version 3"]


def test_a_blob_is_read_and_not_its_size(tmp_path):
    blob = pa.field("text", pa.large_binary(), metadata={"lance-encoding:blob": "true"})
    schema = pa.schema([blob, ("vector", pa.list_(pa.float32(), 1))])
    table = lancedb.connect(tmp_path).create_table("t", pa.table([[b"likes tea"], [[1]]], schema=schema))
    with opened(table) as source:
        found = [*source.rows(), *source.search(Query((), {}), [1.0], 1)]
    assert [each.fields for each in found] == [{"text": "likes tea"}] * 2


def test_an_async_table_or_connection_is_read_and_searched(tmp_path):
    async def table():
        return await (await lancedb.connect_async(tmp_path)).open_table("memories")

    lance_table(tmp_path, memories(6))
    for store in table(), lancedb.connect_async(tmp_path):
        with opened(store) as source:
            assert_whole(source, list(source.rows()), memories(6), lambda fields: fields["text"])
            assert search(source, memories(6)[4]["text"])[0]["id"] == memories(6)[4]["id"]
            assert source.identities & identities(str(tmp_path))
