"""Each format gives the right records, and says what it noticed."""

import pytest

from memconform.rows import RowReader
from tests.support.rows import ACME, ANN, BOB, entry, listed, node, record, run, saved, vector, wire

MEM0 = {
    "results": [
        {
            "id": "m1",
            "memory": "tea",
            "metadata": {"org": "o"},
            "user_id": "u",
            "agent_id": "a",
            "run_id": "r",
        },
        {"id": "m2", "memory": "milk", "metadata": None, "user_id": 7},
        {"id": "m3", "memory": "rum", "agent_id": "a"},
    ]
}
ITEM = {
    "namespace": ["acme", "ann", "notes"],
    "key": "k",
    "value": {"text": "tea", "body": "rum"},
    "score": 0.2,
}
EXPORTED_NODE = {"id": "n", "label": "tea", "layer": "working", "properties": {"scope_path": wire(ACME)}}
EXPORT = {
    "edges": [{"id": "e"}],
    "memories": {"working": [EXPORTED_NODE], "semantic": []},
    "tenant_id": "acme",
}


@pytest.fixture
def admit(tmp_path):
    return lambda content, *options: run(
        "admit", saved(tmp_path / "rows.json", content), "--json", "-", *options
    )


def fields(ran, *names):
    assert ran.code == 0, ran.err
    return [tuple(record[name] for name in names) for record in ran.json["admitted"]]


def test_both_tables_may_share_a_file(admit):
    ran = admit([node("n", ANN, layer="procedural"), vector("v", BOB), node("l", properties={})])
    assert fields(ran, "record_id", "layer", "text", "scope", "salience") == [
        ("n", "procedural", "text of n", listed(ANN), 0.5),
        ("v", "episodic", "text of v", listed(BOB), 1.0),
        ("l", "semantic", "a label", listed(ACME), 0.5),
    ]
    assert "warning" not in ran.out + ran.err and ran.json["disagreements"] == []


@pytest.mark.parametrize("row", [node, vector])
@pytest.mark.parametrize(
    ("copy", "column", "scope", "disagrees"),
    [(ANN, wire(BOB), BOB, True), (ANN, None, ACME, True), (ACME, None, ACME, False), (ACME, "", ACME, True)],
)
def test_the_column_decides(admit, row, copy, column, scope, disagrees):
    ran = admit([row("r", copy, scope_path=column)])
    assert fields(ran, "scope") == [(listed(scope),)]
    assert [item["line"] for item in ran.json["disagreements"]] == [1] * disagrees
    assert ("column disagrees" in ran.err) == disagrees


def test_an_entry_holds_no_null_for_what_the_row_lacks(tmp_path):
    rows = [vector("v", metadata={}), {"record_id": "r", "text": "x", "scope": listed(ACME)}]
    for row in RowReader(saved(tmp_path / "rows.jsonl", rows)):
        assert None not in [*row.entry.values(), *row.entry["metadata"].values()]


def test_entries_with_a_scope_path_column_keep_their_scope(admit):
    ran = admit([entry("a", metadata=None, scope_path=wire(ANN)), entry("b", scope_path=wire(BOB))])
    assert fields(ran, "scope") == [(listed(ANN),), (listed(BOB),)]
    assert [item["id"] for item in ran.json["disagreements"]] == ["b"]


@pytest.mark.parametrize("command", ["admit", "parity"])
def test_a_report_never_replaces_the_rows(tmp_path, command):
    rows = saved(tmp_path / "rows.json", [entry("a")])
    before = rows.read_bytes()
    assert run(command, rows, "--json", f"{tmp_path}/./rows.json").code == 2
    assert rows.read_bytes() == before


def test_a_json_column_may_be_dumped_as_a_string(admit):
    ran = admit([node("n", properties='{"content": "inside"}', importance="10")])
    assert fields(ran, "text", "salience") == [("inside", 1.0)]


def test_mem0_levels_are_the_ids_that_are_present(admit):
    ran = admit(MEM0)
    assert fields(ran, "record_id", "text", "scope") == [
        ("m1", "tea", [["user", "u"], ["agent", "a"], ["run", "r"]]),
        ("m2", "milk", [["user", "7"]]),
        ("m3", "rum", [["agent", "a"]]),
    ]
    assert "warning" not in ran.out + ran.err


def test_mem0_levels_can_be_named(admit):
    ran = admit({"results": MEM0["results"][:1]}, "--levels", "metadata.org=tenant, user_id=user")
    assert fields(ran, "scope") == [([["tenant", "o"], ["user", "u"]],)]


@pytest.mark.parametrize("item", [ITEM, {"prefix": "acme.ann.notes", "key": "k", "value": '{"text": "tea"}'}])
def test_a_langgraph_namespace_is_the_scope(admit, item):
    ran = admit([item])
    scope = [["tenant", "acme"], ["level2", "ann"], ["level3", "notes"]]
    assert fields(ran, "record_id", "text", "scope") == [("k", "tea", scope)]
    assert "warning" not in ran.out + ran.err


def test_langgraph_options_override_the_mapping(admit):
    ran = admit([ITEM], "--levels", "tenant,user,-", "--text-field", "value.body", "--id-field", "value.text")
    assert fields(ran, "record_id", "text", "scope") == [("tea", "rum", listed(ANN))]


@pytest.mark.parametrize("id", ["acme\x1fuser\x1fann", " ", "", ["acme"], True])
def test_an_odd_id_never_becomes_a_scope(admit, id):
    ran = admit([{"id": "m", "memory": "x", "user_id": "acme", "agent_id": id}, ITEM | {"namespace": [id]}])
    assert (ran.json["admitted"], len(ran.json["excluded"])) == ([], 2)


def test_records_are_read_back(admit):
    assert admit([record("r", ANN, layer="working")]).json["admitted"] == [record("r", ANN, layer="working")]


def test_the_export_is_read_with_a_warning(admit):
    ran = admit(EXPORT)
    assert fields(ran, "record_id", "layer", "text", "scope") == [("n", "working", "tea", listed(ACME))]
    assert "warning:" in ran.err and "HTTP export" in ran.json["warnings"][0]


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ([entry("a", ANN), entry("b", metadata={}, node_id="n")], "retrieval output"),
        ([entry("a", metadata={}, score=0.3)], "retrieval output"),
        ([{"id": "n", "tenant_id": "acme", "label": "x"}], "no scope_path column"),
        ([entry("a", ANN, score=0.9), entry("old", metadata={}, score=0.3)], None),
        ([entry("old", metadata={}, score=None, node_id=None)], None),
    ],
)
def test_warnings(admit, rows, warning):
    found = admit(rows).json.get("warnings", [])
    assert [warning in text for text in found] == ([True] if warning else [])


def test_every_row_is_accounted_for_by_reason_and_line(admit):
    ran = admit([None, entry("ok"), entry("x", layer="?"), [1, 2], entry("y", layer="!"), {"id": "bare"}])
    assert [(item["id"], item["line"]) for item in ran.json["excluded"]] == [
        ("<unidentified>", 1),
        ("x", 3),
        ("<unidentified>", 4),
        ("y", 5),
        ("bare", 6),
    ]
    assert ran.code == 0 and "6 read = 1 admitted + 5 excluded" in ran.err
    assert "2  the layer is unknown" in ran.err and "line 5: y" in ran.err


def test_a_named_format_beats_detection(admit):
    row = {"id": "m", "memory": "tea", "content": "other", "user_id": "acme"}
    assert fields(admit([row]), "text") == []
    assert fields(admit([row], "--format", "mem0"), "text") == [("tea",)]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ([], [], "nothing was checked"),
        ([{"name": "x"}], [], "known format"),
        ([entry("a")], ["--format", "xml"], "unknown format"),
        ([entry("a")], ["--levels", "tenant"], "these are neither"),
        (MEM0, ["--levels", "tenant"], "FIELD=KIND"),
        (MEM0, ["--levels", "user_id="], "neither KIND nor"),
        ([ITEM], ["--levels", "user_id=tenant"], "levels are kinds"),
        (EXPORT | {"schema_version": "2.0"}, [], "schema_version 2.0"),
        ([record("r") | {"scope": "acme"}], [], "line 1: a record's scope"),
        ([vector("v", scope_path="tenant\\u001facme")], [], "doubles every backslash"),
    ],
)
def test_refusals_name_the_cause(admit, content, options, cause):
    ran = admit(content, *options)
    assert (ran.code, ran.out) == (2, "") and cause in ran.err


def test_ids_stay_text(admit):
    ran = admit([entry("\x1b[2J\n::error::x\ud800", layer="?")])
    assert r"\x1b[2J\n::error::x\ud800" in ran.err and "\x1b" not in ran.err
