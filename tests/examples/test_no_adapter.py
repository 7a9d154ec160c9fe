"""A factory that returns a library's own object."""

import json
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from examples.stores import chroma_store, lancedb_store, langgraph_stores, mem0_store, qdrant_store
from memconform.base.errors import InputError
from memconform.cli import build_app
from memconform.connectors.adapters import adapter_for
from memconform_suite.engine import selection
from memconform_suite.engine.search import try_case
from memconform_suite.generators.records import TEXT, record
from memconform_suite.rules import find_rule, rules_of
from memconform_suite.transport.local import LocalConnection
from tests.support.commands import memconform

ANN = [["user", "ann"]]
FACTORIES = [
    chroma_store.collection,
    lancedb_store.table,
    qdrant_store.client,
    mem0_store.on_qdrant,
    mem0_store.on_chroma,
    mem0_store.on_faiss,
    pytest.param(langgraph_stores.in_sqlite, marks=pytest.mark.needs("sqlite-extensions")),
]
RULES = ("records-unchanged", "scopes-isolated", "survives-reopening", "listing-complete", "limit-respected")


def write_one(adapter):
    adapter.write([record("r1", ANN)])


@pytest.mark.parametrize("factory", FACTORIES)
def test_the_adapter_writes_recalls_lists_and_reopens(factory):
    connection = LocalConnection(factory)
    for name in RULES:
        rule = find_rule(f"store.{name}")
        assert try_case(rule, next(iter(rule.sources[0].cases())), connection) is None, name
    assert connection.methods >= {"write", "recall", "records", "delete", "forget"}
    assert connection.durable
    assert connection.traits.crashes


def holds(name, factory):
    rule = find_rule(f"store.{name}")
    return try_case(rule, next(iter(rule.sources[0].cases())), LocalConnection(factory)) is None


@pytest.mark.parametrize("factory", FACTORIES)
def test_the_adapter_forgets(factory):
    assert holds("forgotten-stays-gone", factory)


@pytest.mark.parametrize(
    ("factory", "rules"),
    [
        (chroma_store.collection, "filter-operators filter-combinations"),
        (lancedb_store.table, "pages-hold-each-match-once"),
        (qdrant_store.client, "filter-operators filter-combinations pages-hold-each-match-once"),
        (mem0_store.on_chroma, "filter-operators filter-never-ignored expired-not-served"),
        pytest.param(
            langgraph_stores.in_sqlite,
            "filter-operators filter-never-ignored pages-hold-each-match-once expired-use-no-limit",
            marks=pytest.mark.needs("sqlite-extensions"),
        ),
    ],
)
def test_the_adapter_filters_pages_and_expires_where_its_library_does(factory, rules):
    assert [name for name in rules.split() if not holds(name, factory)] == []


def test_a_rewrite_in_chroma_leaves_no_old_metadata_to_filter_by(tmp_path):
    tea = {"op": "eq", "key": "topic", "value": "tea"}
    with closing(adapter_for(chroma_store.collection(tmp_path), tmp_path)) as adapter:
        adapter.write([record("r1", ANN, metadata={"topic": "tea", "tags": [], "user": "bob"})])
        assert len(adapter.recall_where(ANN, TEXT, 5, tea)) == 1
        write_one(adapter)
        assert adapter.recall_where(ANN, TEXT, 5, tea) == []


def test_mem0_promises_erasure_only_where_its_history_can_be_searched(tmp_path):
    memory = mem0_store.on_faiss(tmp_path)
    assert adapter_for(memory, tmp_path).traits["forgets"] == "erased"
    memory.config.history_db_path = str(tmp_path.parent / "history.db")
    assert adapter_for(memory, tmp_path).traits["forgets"] == "served"
    memory.close()


def in_qdrant(*collections, location=":memory:"):
    client = qdrant_store.QdrantClient(location)
    for name in collections:
        client.create_collection(name, {"dense": qdrant_store.models.VectorParams(size=16, distance="Dot")})
    return client


@pytest.mark.parametrize("factory", FACTORIES)
def test_a_store_with_records_outside_the_workdir_is_refused_and_kept(factory, tmp_path):
    real, workdir = tmp_path / "real", tmp_path / "workdir"
    real.mkdir()
    workdir.mkdir()
    owner = LocalConnection(lambda _: factory(real))
    owner.open(real)
    owner.call("write", ([record("r1", ANN)],))
    store = next(
        getattr(owner._instance, name)
        for name in ("_memory", "_store", "_table", "_client", "_collection")
        if hasattr(owner._instance, name)
    )
    with pytest.raises(InputError, match="already holds records"):
        adapter_for(store, workdir)
    assert [each["text"] for each in owner.call("records", (ANN,)).answer] == [TEXT]
    owner.close()


def test_a_store_elsewhere_may_be_reopened_but_not_used_for_a_second_case(tmp_path):
    with closing(in_qdrant("notes")) as client:
        adapter = adapter_for(client, tmp_path)
        write_one(adapter)
        adapter.close()
        assert len(adapter_for(client, tmp_path).recall(ANN, TEXT, 5)) == 1
        with pytest.raises(InputError, match=r"workdir\.name"):
            adapter_for(client, tmp_path / "next")


def test_a_qdrant_client_with_several_collections_needs_a_name(tmp_path):
    with closing(in_qdrant("notes", "others")) as client:
        with pytest.raises(InputError, match="2 collections"):
            adapter_for(client, tmp_path)
        adapter = adapter_for((client, "others"), tmp_path)
        write_one(adapter)
        assert (client.count("notes").count, client.count("others").count) == (0, 1)
        assert not adapter.durable
        assert not adapter.traits["crashes"]


def test_a_lance_table_gives_its_own_kinds_and_promises(tmp_path):
    database = lancedb_store.lancedb.connect(tmp_path)
    schema = lancedb_store.SCHEMA
    traits = adapter_for(database.create_table("a", schema=schema.remove(2)), tmp_path).traits
    assert (traits["kinds"], traits["processes"]) == (["agent"], False)
    with pytest.raises(InputError, match="needs the text columns id and text"):
        adapter_for(database.create_table("b", schema=schema.remove(1)), tmp_path)
    with pytest.raises(InputError, match="cannot be checked; return one of"):
        adapter_for(database, tmp_path)


@pytest.mark.parametrize(
    ("fields", "value"), [(["note"], {"note": TEXT}), (["note.body"], {"note": {"body": TEXT}})]
)
def test_langgraph_gets_the_text_in_the_field_that_it_indexes(fields, value, tmp_path):
    store = langgraph_stores.InMemoryStore(index=langgraph_stores.INDEX | {"fields": fields})
    adapter = adapter_for(store, tmp_path)
    write_one(adapter)
    assert store.get(("user", "ann"), "r1").value.items() >= value.items()
    assert adapter.recall(ANN, TEXT, 1)[0]["text"] == TEXT
    assert adapter.traits["ranked"]


def test_langgraph_with_no_index_promises_no_order(tmp_path):
    assert not adapter_for(langgraph_stores.InMemoryStore(), tmp_path).traits["ranked"]


def test_any_other_value_is_left_alone():
    assert adapter_for(object(), Path()) is None


def test_the_command_takes_a_context_manager_and_an_older_version(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from langgraph.store.sqlite import SqliteStore\n"
        "def store(workdir): return SqliteStore.from_conn_string(str(workdir / 'a.db'))\n"
        "def moved(workdir): return SqliteStore.from_conn_string(str(workdir / 'b.db'))\n"
    )

    def status(new):
        arguments = ("--written-by", "mine.py:store", "--rule", "store.upgrade", "--profile", "quick")
        done = memconform("check", new, *arguments, "--json", "out.json", cwd=tmp_path)
        assert done.returncode in (0, 1), done.stderr
        return json.loads((tmp_path / "out.json").read_text())["rules"][0]["status"]

    assert (status("mine.py:store"), status("mine.py:moved")) == ("passed", "failed")


MINE = (
    "from langgraph.store.memory import InMemoryStore\n"
    "from memconform_suite.testing import conformance_tests\n"
    "def store(workdir): return InMemoryStore()\n"
    "test_store = conformance_tests(store, no_skips=True)\n"
)
SOME = ("listing-complete", "flush-twice", "survives-reopening", "order-preserved")


def test_pytest_takes_a_library_object_and_skips_nothing(tmp_path):
    (tmp_path / "test_mine.py").write_text(MINE)
    command = [sys.executable, "-m", "pytest", "-q", "-k", " or ".join(SOME)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout
    assert re.search(r"\n1 passed, \d+ deselected, 4 not applicable", done.stdout)


def test_the_gate_takes_a_library_object_and_is_not_partial(tmp_path, monkeypatch):
    def some_of(family):
        return [rule for rule in rules_of(family) if rule.id.endswith(SOME)]

    monkeypatch.setattr(selection, "rules_of", some_of)
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "memconform.toml").write_text(
        '[adapter]\nfactory = "mine.py:store"\n[conformance]\njobs = 1\n[policy]\nforbid_skips = true\n'
    )
    done = CliRunner().invoke(
        build_app("gate"), ["gate", str(tmp_path), "--json", str(tmp_path / "out.json")]
    )
    assert done.exit_code == 0, done.output
    assert "1 passed; not promised: flush, admission, conversation, durable" in done.output
    assert json.loads((tmp_path / "out.json").read_text())["verdict"] == "passed"
