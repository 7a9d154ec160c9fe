"""Parity against migrated rows, by example and against asking every query."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform.parity import compare as comparing
from memconform.parity.comparison import Options
from memconform.parity.scopes import format_scope
from memconform.parity.through_adapter import CONTRACT_MAPPING
from memconform.stores.records.format import LAYOUT
from memconform.stores.source import Source, StoredRow
from tests.support.rows import ACME, ANN, BOB, entry, listed, node, record, run, saved, wire

SESSION = (*ANN, ("session", "s"))


def side(scope, text="a", id="r", layer="semantic", line=None):
    levels = None if scope is None else list(map(list, scope))
    return StoredRow("rows", line, {"id": id, "scope": levels, "text": text, "layer": layer})


class Records(Source):
    name, layout = "rows", LAYOUT

    def __init__(self, rows):
        self._rows = rows

    def rows(self):
        return iter(self._rows)


def compare(before, after):
    # Parity refuses a side without rows, so both get one that stays.
    kept = side(None, "kept", "kept")
    sides = Records([*before, kept]), Records([*after, kept])
    return list(comparing.compare_sources(*sides, CONTRACT_MAPPING, (), Options()).parity.differences)


def found(before, after):
    return sorted((d.kind, d.query) for d in compare(before, after))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (ANN, ANN, []),
        (ANN, ACME, [("widened", ACME)]),
        (ANN, SESSION, [("lost", ANN)]),
        (ANN, BOB, [("lost", ANN), ("widened", BOB)]),
        (ACME, (("org", "acme"),), [("lost", ACME), ("widened", (("org", "acme"),))]),
        (ACME, (("tenant", "acme "),), [("lost", ACME), ("widened", (("tenant", "acme "),))]),
        (None, ANN, [("widened", ANN)]),
        (ANN, None, [("lost", ANN)]),
        (None, None, []),
        (ACME, (), [("widened", (("tenant", "anyone"),))]),
    ],
)
def test_a_move(before, after, expected):
    assert found([side(before)], [side(after)]) == expected


NAMESAKES = [side(ANN, "a"), side(BOB, "b")]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([side(ANN)], [], [("lost", ANN)]),
        ([side(None)], [], []),
        ([side(ANN)], [side(ANN, "b")], [("changed", None)]),
        ([side(ANN)], [side(ANN, layer="working")], [("changed", None)]),
        ([side(ANN)], [side(ANN, id="new")], [("extra", None), ("lost", ANN)]),
        ([side(ANN)], [side(ANN), side(ANN)], [("extra", None)]),
        ([side(ANN)], [side(ANN), side(BOB, "b")], [("extra", None)]),
        ([side(ANN)], [side(ANN), side(ACME)], [("extra", None), ("widened", ACME)]),
        ([side(ANN), side(ANN)], [side(ANN)], [("lost", ANN)]),
        ([side(ANN, "a"), side(ANN, "b")], [side(ANN, "b"), side(ANN, "a")], []),
        (NAMESAKES, NAMESAKES[::-1], []),
        (NAMESAKES, [side(BOB, "b")], [("lost", ANN)]),
        (NAMESAKES, [side(BOB, "b"), side(ACME, "a")], [("widened", ACME)]),
        (NAMESAKES, [side(ACME, "b")], [("ambiguous", None), ("lost", ANN), ("widened", ACME)]),
        # A key without the scope: Bob's write lands on Ann's row.
        (NAMESAKES, [side(ANN, "b")], [("changed", None), ("lost", BOB), ("widened", ANN)]),
    ],
)
def test_pairing(before, after, expected):
    assert found(before, after) == expected


LEVELS = [("tenant", "a"), ("tenant", "b"), ("user", "a")]
QUERIES = [path for depth in (1, 2, 3) for path in product(LEVELS, repeat=depth)]
scopes = st.none() | st.lists(st.sampled_from(LEVELS), min_size=1, max_size=2).map(tuple)


def viewers(sides, text):
    stored = [row.fields["scope"] for row in sides if row.fields["text"] == text and row.fields["scope"]]
    return {
        query for query in QUERIES if any(list(map(list, query))[: len(scope)] == scope for scope in stored)
    }


@given(
    st.lists(st.tuples(st.sampled_from("rs"), scopes, st.lists(scopes, max_size=3)), max_size=4), st.randoms()
)
def test_widened_and_lost_are_exact_and_each_witness_is_true(rows, random):
    before = [side(scope, str(line), id, line=line) for line, (id, scope, _) in enumerate(rows)]
    after = [side(new, str(line), id) for line, (id, _, copies) in enumerate(rows) for new in copies]
    random.shuffle(after)
    differences = compare(before, after)
    # A row that was paired with another's text is reported as changed, and its verdict follows that pair.
    changed = {difference.line for difference in differences if difference.kind == "changed"}
    for row in (row for row in before if row.line not in changed):
        was, now = viewers(before, row.fields["text"]), viewers(after, row.fields["text"])
        for kind, queries in (("widened", now - was), ("lost", was - now)):
            sampled_ids = {d.query for d in differences if (d.kind, d.line) == (kind, row.line)}
            assert bool(sampled_ids) == bool(queries) and sampled_ids <= queries


@given(*[st.lists(st.builds(side, scopes, st.sampled_from("ab")), max_size=4)] * 2)
def test_no_leak_passes_as_another_kind_of_difference(before, after):
    kinds = {difference.kind for difference in compare(before, after)}
    if any(viewers(after, row.fields["text"]) - viewers(before, row.fields["text"]) for row in before):
        assert "widened" in kinds


def test_the_report_locates_each_difference(tmp_path):
    rows = saved(
        tmp_path / "rows.jsonl", [entry("same"), entry("leak", ANN), entry("gone", BOB), entry("edit")]
    )
    after = [record("new"), record("edit", text="secret"), record("leak"), record("same")]
    ran = run("parity", rows, "--after", saved(tmp_path / "after.jsonl", after), "--json", "-")
    shown = {
        kind: [(item["record_id"], item["line"], item["before"], item["after"]) for item in ran.json[kind]]
        for kind in ("widened", "lost", "changed", "extra")
    }
    assert ran.code == 1 and shown == {
        "widened": [("leak", 2, listed(ANN), listed(ACME))],
        "lost": [("gone", 3, listed(BOB), None)],
        "changed": [("edit", 4, listed(ACME), listed(ACME))],
        "extra": [("new", 1, None, listed(ACME))],
    }
    assert "a query at tenant=acme now sees it" in ran.err
    assert "secret" not in ran.out + ran.err and "text of" not in ran.out + ran.err


def test_migrated_rows_in_a_legacy_format_are_judged_as_that_store_would(tmp_path):
    rows = saved(tmp_path / "rows.jsonl", [entry("a", ANN), entry("b", ANN), entry("c", ANN)])
    after = saved(
        tmp_path / "after.jsonl",
        [node("a", ANN), node("b", ANN, scope_path=None), node("c", ANN, tenant_id="x")],
    )
    report = run("parity", rows, "--after", after, "--json", "-").json
    assert [[item["record_id"] for item in report[kind]] for kind in ("widened", "lost")] == [["b"], ["c"]]


def test_before_is_not_the_reference(tmp_path):
    rows = [
        entry("no-tenant", ANN, tenant_id=None),
        entry("junk", importance="high"),
        entry("dead", tenant_id="x"),
    ]
    report = run("parity", saved(tmp_path / "rows.jsonl", rows), "--json", "-").json
    assert [(item["record_id"], item["before"]) for item in report["widened"]] == [("no-tenant", None)]
    assert [(item["record_id"], item["detail"]) for item in report["lost"]] == [
        ("junk", "excluded: importance is not a finite number")
    ]
    assert [item["id"] for item in report["left_behind"]] == ["junk", "dead"]


def test_a_mapping_is_declared(tmp_path):
    rows = saved(tmp_path / "rows.json", {"results": [{"id": "m", "memory": "tea", "user_id": "acme"}]})
    after = saved(tmp_path / "after.jsonl", [{"namespace": ["acme"], "key": "m", "value": {"body": "tea"}}])
    ran = run("parity", rows, "--after", after, "--after-text-field", "value.body")
    assert ran.code == 0 and "memory -> value.body" in ran.out
    assert "user_id=user" in run("parity", rows).out


def test_the_record_id_in_the_metadata_is_the_one_that_pairs(tmp_path):
    rows = saved(tmp_path / "rows.jsonl", [entry("a", metadata={"scope_path": wire(ACME), "record_id": "b"})])
    assert run("admit", rows, "--json", tmp_path / "after.json").code == 0
    assert run("parity", rows, "--after", tmp_path / "after.json").code == 0


def test_no_legacy_rows_is_nothing_checked_but_no_migrated_rows_is_a_loss(tmp_path):
    rows, empty = saved(tmp_path / "rows.jsonl", [entry("a")]), saved(tmp_path / "empty.json", "[]")
    assert (run("parity", empty, "--after", rows).code, run("parity", rows, "--after", empty).code) == (2, 1)


def test_lookalike_scopes_are_spelled_apart():
    ids = ["ann", "ann ", "аnn", "ann/session=s", "ann\x1b"]
    spellings = {format_scope((*ACME, ("user", id))) for id in ids} | {format_scope(SESSION)}
    assert len(spellings) == 6 and all(text.isascii() and text.isprintable() for text in spellings)
