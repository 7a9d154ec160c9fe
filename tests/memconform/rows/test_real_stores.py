"""Rows from the real packages: symfonic's tables, live and dumped by psql, and LangGraph's items."""

import subprocess
from urllib.parse import urlsplit

import pytest

from memconform.base.errors import InputError
from memconform.rows import RowMapping, RowReader
from memconform.rows.dumps import stored_row
from memconform_suite.store_model.visibility import sees
from tests.support.rows import ACME, ANN, BOB, dumped, listed, run, saved, wire

DUMPS = {
    "lines": ["-At", "-c", "SELECT row_to_json(t) FROM {} t"],
    "array": ["-At", "-c", "SELECT json_agg(t) FROM {} t"],
    "csv": ["-c", "\\copy {} TO STDOUT CSV HEADER"],
}
TABLES = ("memory_nodes", "memory_vectors")


@pytest.fixture
def memory(postgres_url):
    from tests.support.legacy_memory import legacy_memory

    with legacy_memory(postgres_url) as memory:
        memory.add_node(ANN, "awkward", 'a "quote", a \\ and\na second line: thé')
        memory.add_vector(BOB, "moved", "the copy says Ann", scope_path=wire(ANN))
        for id, path in {"null": None, "empty": "", "torn": "tenant", "foreign": "tenant\x1fother"}.items():
            memory.add_node(ANN, id, id)
            memory.sql("UPDATE memory_nodes SET scope_path = %s WHERE id = %s", path, id)
        yield memory


def psql_dumps(url, folder, arguments):
    for table in TABLES:
        command = ["psql", "-X", url, *(argument.format(table) for argument in arguments)]
        yield saved(folder / table, subprocess.run(command, capture_output=True, check=True).stdout)


def seen_from(query, rows):
    served = (row.fields for row in rows if row.fields["scope"] and not row.hidden)
    return {fields["id"] for fields in served if sees("ancestors", listed(query), fields["scope"])}


def read(*sources):
    return {row.entry["id"]: (row.entry, row.place, row.disagreement) for row in RowReader(*sources)}


@pytest.mark.needs("postgres")
def test_before_is_what_the_package_serves(memory, postgres_url):
    sides = [stored_row(row) for row in RowReader(postgres_url)]
    assert len(sides) == 6 and memory.seen_from(BOB) == {"moved", "null"}
    for query in (ACME, ANN, BOB, (*ANN, ("session", "s")), (("tenant", "other"),), (("org", "acme"),)):
        assert seen_from(query, sides) == memory.seen_from(query)
    assert [row.source for row in RowReader(postgres_url, mapping=RowMapping("vectors"))] == [
        "memory_vectors"
    ]


@pytest.mark.needs("postgres", "psql")
def test_psql_dumps_equal_the_live_tables(memory, postgres_url, tmp_path):
    live = read(postgres_url)
    for arguments in DUMPS.values():
        assert read(*psql_dumps(postgres_url, tmp_path, arguments)) == live
    # This form alone spells '' and NULL alike.
    from_csv = read(*psql_dumps(postgres_url, tmp_path, ["--csv", "-c", "TABLE {}"]))
    assert from_csv | {"empty": live["empty"]} == live
    for command, cause in {
        "\\copy (SELECT row_to_json(t) FROM {} t WHERE id <> 'awkward') TO STDOUT": "doubles every backslash",
        "\\copy (SELECT * FROM {} WHERE id <> 'awkward') TO STDOUT HEADER": "doubles every backslash",
        "TABLE {}": "aligned table",
    }.items():
        with pytest.raises(InputError, match=cause):
            read(*psql_dumps(postgres_url, tmp_path, ["-c", command]))


@pytest.mark.needs("postgres")
def test_the_model_hides_what_the_layers_hide(postgres_url):
    from tests.support.legacy_memory import legacy_memory

    flags = ["__symfonic_retracted__", "active", "resolved"]
    marks = [{}, {"status": "draft"}, {"status": "rejected", "active": False}]
    marks += [{flag: value} for flag in flags for value in (True, False, None, "false", 0)]
    with legacy_memory(postgres_url) as memory:
        for at, mark in enumerate(marks):
            for layer in ("semantic", "procedural", "prospective"):
                id, scope = f"{layer}-{at}", (ACME, ANN)[at % 2]
                memory.add_node(scope, id, f"note {id}", layer=layer, properties=mark)
                memory.add_vector(scope, f"vector-{id}", f"note {id}", layer=layer, **mark)
        _, stored = dumped(postgres_url)
        for query in (ACME, ANN, BOB):
            served = memory.served_by_layers(query, "note")
            assert (
                seen_from(query, stored)
                == seen_from(query, map(stored_row, RowReader(postgres_url)))
                == served
            )
        admitted = run("admit", postgres_url, "--json", "-").json["admitted"]
        assert {record["record_id"] for record in admitted} == memory.served_by_layers(ANN, "note")
    assert {row.hidden for row in stored} == {None, "retracted", "a draft", "rejected", "resolved"}


@pytest.mark.needs("postgres", "psql")
def test_live_tables_give_their_vectors_and_their_count(memory, postgres_url, tmp_path):
    source, rows = dumped(postgres_url)
    assert (source.counted, source.layout.has_vectors, rows[-1].vector) == (6, True, [1, 0, 0])
    assert "memory_edges" in source.companions[0].what and urlsplit(postgres_url).password not in source.name
    _, from_files = dumped(*psql_dumps(postgres_url, tmp_path, DUMPS["lines"]))
    by_id = [{row.fields["id"]: (row.fields, row.vector) for row in side} for side in (rows, from_files)]
    assert by_id[0] == by_id[1]
    assert dumped(f"{postgres_url}?application_name=x", format="nodes")[0].identities < source.identities


@pytest.mark.needs("postgres")
def test_a_table_that_is_partly_out_of_sight_is_refused(memory, postgres_url):
    memory.sql("ALTER TABLE memory_nodes ENABLE ROW LEVEL SECURITY")
    with pytest.raises(InputError, match="row-level security"):
        dumped(f"{postgres_url}?options=-crole%3Dpg_read_all_data")
    memory.sql("CREATE SCHEMA aside")
    memory.sql("ALTER TABLE memory_vectors SET SCHEMA aside")
    ran = run("admit", postgres_url)
    assert ran.code == 2 and "memory_vectors in the schema aside" in ran.err
    assert len(read(f"{postgres_url}?options=-csearch_path%3Daside,public")) == 6


@pytest.mark.needs("postgres")
def test_a_database_without_the_tables_is_no_empty_store(postgres_url):
    ran = run("admit", postgres_url)
    assert ran.code == 2 and "has no table memory_nodes or memory_vectors" in ran.err
    assert urlsplit(postgres_url).password not in ran.err


def test_an_address_is_never_shown_as_a_file_name():
    ran = run("admit", "postgress://ann:hunter2@/db")
    assert ran.code == 2 and "hunter2" not in ran.err


def test_langgraph_items(tmp_path):
    from langgraph.store.memory import InMemoryStore

    store = InMemoryStore()
    store.put(("acme", "ann"), "k", {"text": "tea"})
    path = saved(tmp_path / "items.jsonl", [item.dict() for item in store.search(())])
    [record] = run("admit", path, "--levels", "tenant,user", "--json", "-").json["admitted"]
    assert (record["record_id"], record["text"], record["scope"]) == ("k", "tea", listed(ANN))
