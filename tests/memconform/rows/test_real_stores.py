"""Rows from the real packages: symfonic's tables, live and dumped by psql, and LangGraph's items."""

import subprocess
from urllib.parse import urlsplit

import pytest

from memconform.base.errors import InputError
from memconform.parity.sides import sees, side_of_row
from memconform.rows import RowMapping, RowReader
from tests.support.rows import ACME, ANN, BOB, listed, run, saved, wire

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


def dumped(url, folder, arguments):
    for table in TABLES:
        command = ["psql", "-X", url, *(argument.format(table) for argument in arguments)]
        yield saved(folder / table, subprocess.run(command, capture_output=True, check=True).stdout)


def read(*sources):
    return {row.entry["id"]: (row.entry, row.place, row.disagreement) for row in RowReader(*sources)}


@pytest.mark.needs("postgres")
def test_before_is_what_the_package_serves(memory, postgres_url):
    sides = [side_of_row(row) for row in RowReader(postgres_url)]
    assert len(sides) == 6 and memory.seen_from(BOB) == {"moved", "null"}
    for query in (ACME, ANN, BOB, (*ANN, ("session", "s")), (("tenant", "other"),), (("org", "acme"),)):
        assert {side.record_id for side in sides if sees(query, side.scope)} == memory.seen_from(query)
    assert [row.source for row in RowReader(postgres_url, mapping=RowMapping("vectors"))] == [
        "memory_vectors"
    ]


@pytest.mark.needs("postgres", "psql")
def test_psql_dumps_equal_the_live_tables(memory, postgres_url, tmp_path):
    live = read(postgres_url)
    for arguments in DUMPS.values():
        assert read(*dumped(postgres_url, tmp_path, arguments)) == live
    # This form alone spells '' and NULL alike.
    from_csv = read(*dumped(postgres_url, tmp_path, ["--csv", "-c", "TABLE {}"]))
    assert from_csv | {"empty": live["empty"]} == live
    for command, cause in {
        "\\copy (SELECT row_to_json(t) FROM {} t WHERE id <> 'awkward') TO STDOUT": "doubles every backslash",
        "\\copy (SELECT * FROM {} WHERE id <> 'awkward') TO STDOUT HEADER": "doubles every backslash",
        "TABLE {}": "aligned table",
    }.items():
        with pytest.raises(InputError, match=cause):
            read(*dumped(postgres_url, tmp_path, ["-c", command]))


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
