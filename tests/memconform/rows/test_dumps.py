"""Each store's export gives all its fields, in that store's one spelling."""

import json
import os
from datetime import UTC, datetime, timedelta

import duckdb
import pytest

from memconform.base.errors import InputError
from memconform.rows import RowReader
from memconform.rows.dumps import DumpSource, stored_row
from tests.support.rows import (
    ACME,
    ANN,
    BOB,
    as_csv,
    dumped,
    entry,
    listed,
    node,
    record,
    saved,
    vector,
    wire,
)

MEMORY = {"id": "m", "memory": "tea", "user_id": "ann", "run_id": "r", "metadata": {"topic": "food"}}
PAYLOAD = {"data": "tea", "user_id": "ann", "run_id": "r", "topic": "food"}
ITEM = {"namespace": ["acme", "ann"], "key": "k", "value": {"body": "thé"}, "created_at": "2026-01-01"}
ENTITY = {"name": "Ann", "entityType": "person", "observations": ["likes tea", "cycles"]}
RELATION = {"from": "Ann", "to": "Bob", "relationType": "knows"}


@pytest.fixture
def read(tmp_path):
    return lambda content, **mapping: dumped(saved(tmp_path / "rows", content), **mapping)


def compared(source, row):
    """Without the store's bookkeeping."""
    fields = {name: value for name, value in row.fields.items() if name not in source.layout.bookkeeping}
    metadata = fields["metadata"].items()
    return fields | {
        "metadata": {k: v for k, v in metadata if f"metadata.{k}" not in source.layout.bookkeeping}
    }


def test_symfonic_has_one_spelling_for_its_entries_and_both_tables(read):
    bag = {"record_id": "r", "origin": "chat", "topic": "food", "scope_path": wire(ANN)}
    source, rows = read(
        [
            entry("e", ANN, "tea", metadata=bag, layer="episodic", importance=7),
            node("n", ANN, label="tea", properties=bag | {"content": "tea"}, layer="episodic", importance=7),
            vector("v", ANN, document="tea", metadata=bag | {"importance": 7}),
        ]
    )
    expected = {"id": "r", "text": "tea", "layer": "episodic", "scope": listed(ANN), "importance": 7}
    expected |= {"origin": "chat", "metadata": {"topic": "food"}}
    assert [compared(source, row) for row in rows] == [expected] * 3
    assert (source.layout.name, source.layout.visibility) == ("symfonic", "ancestors")


def test_no_column_of_symfonic_rows_is_lost(read):
    _, [row] = read([node("n", text="tea", colour="red") | {"text": "ours"}])
    assert (row.fields["label"], row.fields["colour"]) == ("a label", "red")
    assert (row.fields["text"], row.fields["columns"]) == ("tea", {"text": "ours"})


def test_both_readings_agree_on_who_sees_a_symfonic_row(tmp_path):
    rows = [None, node("moved", ANN, scope_path=wire(BOB)), node("null", ANN, scope_path=None)]
    rows += [
        node("empty", scope_path=""),
        entry("junk", metadata=1),
        {"id": "bare"},
        entry("flat", scope_path="x"),
    ]
    path = saved(tmp_path / "rows", rows)
    source, stored = dumped(path)
    scopes = [None, listed(BOB), listed(ACME), None, None, None, None]
    assert [row.fields["scope"] for row in stored] == scopes
    assert [stored_row(row).fields["scope"] for row in RowReader(path)] == scopes
    assert [item.id for item in source.disagreements] == ["moved", "null", "empty", "flat"]


def test_records(read):
    source, [row] = read([record("r", ANN, "tea")])
    assert row.fields == {
        "id": "r",
        "text": "tea",
        "layer": "semantic",
        "scope": listed(ANN),
        "salience": 0.5,
    }
    assert set(row.fields) < set(source.layout.holds_only)


@pytest.mark.parametrize(
    "export",
    [
        {"results": [MEMORY]},
        [{"id": "m", "memory": "tea", "user_id": "ann", "session_id": "r", "metadata": {"topic": "food"}}],
        [{"id": "m", "memory": "tea", "userId": "ann", "runId": "r", "metadata": '{"topic": "food"}'}],
        [{"id": "m"} | PAYLOAD],
        [{"id": "m", "payload": {"data": "tea", "userId": "ann", "runId": "r", "topic": "food"}}],
        {
            "result": {
                "points": [{"id": "m", "payload": PAYLOAD, "shard_key": None}],
                "next_page_offset": None,
            }
        },
        {"ids": ["m"], "documents": [None], "metadatas": [PAYLOAD], "embeddings": None, "data": None},
        as_csv([{"id": "m", "vector": "[1,2]", "payload": PAYLOAD}]),
        as_csv([{"id": "m", "memory": "tea", "userId": "ann", "runId": "r", "metadata": {"topic": "food"}}]),
    ],
)
def test_mem0_has_one_spelling(read, export):
    source, [row] = read(export)
    assert (source.layout.name, row.fields) == ("mem0", MEMORY)


def test_a_point_that_lost_its_text_is_still_mem0s(read):
    _, rows = read([{"id": 1, "payload": PAYLOAD}, {"id": 2, "payload": {"user_id": "bob"}}])
    assert [(row.fields["memory"], row.fields["user_id"]) for row in rows] == [("tea", "ann"), (None, "bob")]


@pytest.mark.parametrize(
    ("row", "level"),
    [
        (MEMORY | {"run_id": None, "session_id": "s"}, "session_id"),
        ({"id": 1, "payload": PAYLOAD}, "payload"),
    ],
)
def test_an_option_may_name_a_field_as_the_file_has_it(read, row, level):
    _, [stored] = read([row], format="mem0", levels=(f"{level}=run",))
    assert stored.fields == row


def test_a_row_of_mem0_is_hidden_when_mem0_hides_it(read):
    from mem0.memory.main import _payload_is_expired

    today = datetime.now(UTC).date()
    dates = [
        str(today - timedelta(days=2)),
        str(today + timedelta(days=2)),
        "2001-01-01T00:00:00",
        "",
        20010101,
    ]
    rows = [MEMORY | {"expiration_date": date} for date in dates]
    hidden = [row.hidden for row in read(rows)[1]]
    assert hidden == ["expired" if _payload_is_expired(row) else None for row in rows]
    assert hidden[:3] == ["expired", None, None]


@pytest.mark.parametrize(
    "row", [ITEM, {"prefix": "acme.ann", "key": "k", "value": '{"body": "thé"}', "created_at": "2026-01-01"}]
)
def test_langgraph_has_one_spelling(read, row):
    source, [stored] = read([row])
    assert (source.layout.visibility, source.layout.text, stored.fields) == ("descendants", None, ITEM)


@pytest.mark.parametrize("mangled", ["Zo\xc3\xab", "Zo\uffffffc3\uffffffab"])
def test_a_blob_that_sqlite_escaped_byte_by_byte_is_refused(read, mangled):
    with pytest.raises(InputError, match=r"line 1: .*sqlite3 -json"):
        read([{"prefix": "ann", "key": "k", "value": f'{{"text": "{mangled}"}}'}])


def test_qdrant(read):
    sparse = {"indices": [3], "values": [1.0]}
    point = {"id": 1, "payload": {"body": "tea"}, "vector": {"b": [3], "a": [1, 2], "words": sparse}}
    source, [row] = read({"result": {"points": [point], "next_page_offset": None}, "status": "ok"})
    assert (source.layout.name, row.vector) == ("qdrant", pytest.approx([1, 2, 5**0.5]))
    assert row.fields == {"id": 1, "payload": {"body": "tea"}, "sparse_vectors": {"words": sparse}}


def test_chroma(read):
    columns = {"ids": ["a", "b"], "documents": ["tea", "rum"], "metadatas": [{"owner": "ann"}, None]}
    source, rows = read(columns | {"embeddings": [[1], [2]], "uris": None, "included": ["documents"]})
    assert [(row.line, row.fields, row.vector) for row in rows] == [
        (1, {"id": "a", "document": "tea", "metadata": {"owner": "ann"}}, [1]),
        (2, {"id": "b", "document": "rum", "metadata": None}, [2]),
    ]
    assert (source.layout.name, source.layout.has_vectors) == ("chroma", True)
    assert not read(columns | {"embeddings": None})[0].layout.has_vectors


def test_the_mcp_servers_file_equals_its_answer(read):
    source, rows = read([{"type": "entity"} | ENTITY, {"type": "relation"} | RELATION])
    assert [(row.fields["id"], row.fields["text"]) for row in rows] == [
        ("Ann", "likes tea\ncycles"),
        ('["Ann", "knows", "Bob"]', "Ann knows Bob"),
    ]
    assert (source.layout.visibility, source.layout.levels) == ("exact", ())
    _, answered = read({"entities": [ENTITY], "relations": [RELATION]})
    assert [row.fields for row in answered] == [row.fields for row in rows]
    assert read({"entities": [], "relations": []})[1] == []


@pytest.mark.parametrize("write", [list, as_csv, lambda rows: "Notes\n\n" + as_csv(rows, delimiter=";")])
@pytest.mark.parametrize(
    "row",
    [
        {"Note ID": "n", "Body": "memory", "#member": "ann"},
        {"id": "n", "content": "tea", "user_id": "ann", "metadata": {"k": 1}},
        {"id": "n", "content": "tea", "tenant_id": "acme", "user_id": "ann"},
        {"id": "n", "label": "tea", "value": "high", "scope": "ann"},
        {"memory_id": "n", "memory": "tea", "user_id": "ann"},
    ],
)
def test_rows_of_no_known_format_keep_their_fields(read, write, row):
    source, rows = read(write([row, row]))
    assert [found.fields for found in rows] == [row, row]
    assert (source.layout.name, source.layout.text, source.layout.levels) == ("table", None, None)
    assert source.layout.is_untyped == (write is not list)


@pytest.mark.parametrize(
    ("cell", "expected"), [([1, 0.5], [1, 0.5]), ("[1,0.5]", [1, 0.5]), ("{1,0.5}", [1, 0.5]), (None, None)]
)
def test_a_vector_is_no_field(read, cell, expected):
    source, [row] = read([{"id": "a", "embedding": cell}])
    assert (row.fields, row.vector, source.layout.has_vectors) == ({"id": "a"}, expected, True)


@pytest.mark.parametrize("cell", ["small-v3", [1, None], {"model": "x"}, 7, [True]])
def test_what_is_no_vector_stays_a_field(read, cell):
    source, [row] = read([{"id": "a", "vector": cell}])
    assert (row.fields["vector"], row.vector, source.layout.has_vectors) == (cell, None, False)


def test_values_stay_exact(read):
    odd = ["\ud800", "a\0b", 10**30, -0.0, 0.1 + 0.2, float("inf"), float("nan"), 7, "7"]
    rows = [{"id": value, "body": "x"} for value in odd]
    _, found = read(rows)
    assert [(row.line, repr(row.fields)) for row in found] == list(enumerate(map(repr, rows), 1))


def test_parquet_gives_the_values_of_json(tmp_path):
    query = """
        SELECT 9007199254740993 AS id, 'thé' AS memory, 'ann' AS user_id, [0.5, 1]::FLOAT[] AS embedding,
        {'k': [1], 'f': 0.1::DOUBLE} AS metadata, '2026-01-05 02:00:00-08'::TIMESTAMPTZ AS created_at,
        DATE '2099-01-01' AS day, '2026-01-05 02:00:00.123456789'::TIMESTAMP_NS AS fine,
        1.5::DECIMAL AS price, encode('é') AS "a ""blob", 1.00000000000000000001::DECIMAL(30, 20) AS long,
        '{"a": 1}'::JSON AS bag, NULL::INT AS nothing
    """
    path = tmp_path / "rows[1].data"
    duckdb.sql(query).write_parquet(str(path))
    duckdb.sql("SELECT 1 AS id").write_parquet(str(tmp_path / "rows1.data"))
    source, [row] = dumped(path)
    assert (source.layout.name, row.vector) == ("mem0", [0.5, 1])
    assert json.loads(json.dumps(row.fields)) == {
        "id": 9007199254740993,
        "memory": "thé",
        "user_id": "ann",
        "metadata": {"k": [1], "f": 0.1},
        "created_at": "2026-01-05T10:00:00+00:00",
        "day": "2099-01-01",
        "fine": "2026-01-05T02:00:00.123456789",
        "price": 1.5,
        'a "blob': "é",
        "long": "1.00000000000000000001",
        "bag": {"a": 1},
        "nothing": None,
    }
    with pytest.raises(InputError, match="as Parquet"):
        dumped(saved(tmp_path / "cut", path.read_bytes()[:-9]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([MEMORY, ITEM], "line 1 is a mem0 row, but .* line 2 is a langgraph row"),
        ([node("n"), {"id": "x", "body": "tea", "owner": "ann"}], "line 2 is a table row"),
        ([{"id": "x", "body": "tea"}, node("n")], "line 1 is a table row"),
        ([MEMORY, None], "line 2: this row is not an object"),
        ({"ids": ["a", "b"], "documents": ["tea"]}, "2 ids, but 1 in documents"),
        ({"ids": [["a"]], "documents": [["tea"]]}, r"query\(\)"),
        ({"ids": ["a"], "documents": ["tea"], "embeddings": "[[1. 2.]]"}, "tolist"),
        ({"ann": [MEMORY], "bob": [MEMORY]}, "rows under ann"),
        ({"ann": {"results": [MEMORY]}}, "rows under ann"),
        ("body,2024\ntea,ann\nrum,bob\n", "a header that names its columns"),
        ("1,tea\n2,rum\n", "a header that names its columns"),
    ],
)
def test_refusals_name_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_a_file_has_one_identity_under_any_name(tmp_path):
    path, copy = saved(tmp_path / "rows", [MEMORY]), saved(tmp_path / "copy", [MEMORY])
    os.link(path, tmp_path / "link")
    first, linked, other = (
        DumpSource(RowReader(name)).identities for name in (path, tmp_path / "link", copy)
    )
    assert first == linked and first.isdisjoint(other)


def test_what_else_an_export_says(read):
    source, _ = read({"count": 1, "results": [MEMORY], "relations": [{"id": 1, "source": "a"}]})
    assert (source.counted, source.doubts) == (1, [])
    assert [(each.what, each.count) for each in source.companions] == [("the links in relations", 1)]
    source, _ = read("")
    assert source.counted is None and "holds no rows" in source.doubts[0]
