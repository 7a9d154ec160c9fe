"""Parity through an adapter's admission, and through its store."""

import shlex

import pytest

from memconform.base.errors import InputError
from memconform.parity import parity_through
from memconform.parity.probes import Probes
from memconform.reference import ReferenceAdapter
from memconform.rows import RowReader
from memconform_suite.calling import Adapter
from memconform_suite.transport.local import LocalConnection
from tests.memconform.parity import adapters
from tests.support.commands import REPOSITORY
from tests.support.rows import ACME, ANN, BOB, entry, run, saved

ANNA = (*ACME, ("user", "anna"))
ROWS = [
    entry("root"),
    entry("ann", ANN),
    entry("how", ANN, "a procedure that is longer than most", layer="procedural"),
    entry("anna", ANNA),
    entry("both", ANN, "Ann's"),
    entry("both", BOB, "Bob's"),
    entry("dead", tenant_id="other"),
]
SERVED = {1, 2, 3, 4, 5, 6}


@pytest.fixture
def through(tmp_path):
    def through(factory, rows=ROWS, **options):
        adapter = Adapter(LocalConnection(factory))
        with adapter.example():
            return parity_through(RowReader(saved(tmp_path / "rows.jsonl", rows)), adapter, **options)

    return through


def lines_by_kind(parity):
    assert parity.failure is None
    lines = {}
    for difference in parity.differences:
        lines.setdefault(difference.kind, set()).add(difference.line)
    return lines


@pytest.mark.parametrize(
    ("factory", "expected"),
    [
        (ReferenceAdapter, {}),
        (adapters.Store, {}),
        (adapters.StampsTheQuery, {}),
        (adapters.RejectsOddQueries, {}),
        (adapters.TenantOnly, {"widened": SERVED - {1}}),
        (adapters.GoodAdmissionLeakyStore, {"widened": SERVED - {1}}),
        (adapters.StringPrefix, {"widened": SERVED}),
        (adapters.Trims, {"widened": SERVED}),
        (adapters.Star, {"widened": SERVED}),
        (adapters.ExactScope, {"lost": SERVED}),
        (adapters.SharesProcedures, {"widened": {3}}),
        (adapters.KeyWithoutScope, {"lost": {5}}),
        (adapters.CutsText, {"changed": {3}}),
        (adapters.Invents, {"extra": {None}}),
    ],
)
def test_a_store_is_judged_by_what_it_serves(through, factory, expected):
    assert lines_by_kind(through(factory)) == expected


@pytest.mark.parametrize(
    "factory", [adapters.TenantOnly, adapters.StringPrefix, adapters.Trims, adapters.Star]
)
def test_each_witness_really_sees_the_row(through, factory):
    leaks = through(factory).differences
    assert leaks
    for leak in leaks:
        query, stored = (
            [list(level) for level in leak.query],
            {"scope": [list(level) for level in leak.after]},
        )
        assert factory(None).sees(query, stored) and not adapters.Store(None).sees(query, stored)


def test_a_refusal_costs_only_the_row_that_it_means(through):
    [lost] = through(adapters.RefusesNul, [*ROWS, entry("nul", text="a\0b"), entry("last")]).differences
    assert (lost.kind, lost.record_id, lost.detail) == ("lost", "nul", "the store refused it: bad_text")


def test_many_equal_texts_are_all_found_across_batches(through):
    rows = [entry(f"r{number}", (ACME, ANN, BOB)[number % 3], "continue") for number in range(1100)]
    parity = through(ReferenceAdapter, rows)
    assert (parity.rows, lines_by_kind(parity)) == (1100, {})


def test_a_row_that_a_later_one_replaces_is_lost(through):
    [lost] = through(adapters.Store, [entry("r", text="first"), entry("r", text="second")]).differences
    assert (lost.kind, lost.line) == ("lost", 1) and "replaced it" in lost.detail


def test_a_fallback_to_the_tenant_widens(through):
    parity = through(adapters.FallsToTheTenant)
    assert lines_by_kind(parity) == {"widened": {2, 3, 4, 5, 6, 7}, "ambiguous": {5, 6}}


@pytest.mark.parametrize(
    ("layer", "state"),
    [
        ("semantic", {"__symfonic_retracted__": True}),
        ("procedural", {"active": False}),
        ("prospective", {"resolved": True}),
    ],
)
def test_a_row_that_the_layers_hid_must_not_come_back(through, layer, state):
    hidden = entry("old", layer=layer)
    hidden["metadata"] |= state
    assert through(ReferenceAdapter, [entry("a"), hidden]).passed
    [back] = through(adapters.FallsToTheTenant, [entry("a"), hidden]).differences
    assert (back.kind, back.cause, back.record_id) == ("widened", "revived", "old")


def test_one_family_can_be_picked(through):
    assert through(adapters.GoodAdmissionLeakyStore, family="admission").passed


@pytest.mark.parametrize(
    ("factory", "family", "cause"),
    [
        (adapters.HalfAStore, None, "has no recall"),
        (adapters.Store, "admission", "has no admit"),
        (adapters.Store, "audit", "not audit"),
        (lambda workdir: object(), None, "parity needs an adapter with"),
    ],
)
def test_an_adapter_that_cannot_be_used_is_no_pass(through, factory, family, cause):
    with pytest.raises(InputError, match=cause):
        through(factory, family=family)


@pytest.mark.parametrize(
    ("factory", "cause"),
    [(adapters.CannotRecall, "the index is gone"), (adapters.AnswersNonsense, "wrong shape")],
)
def test_an_adapter_that_breaks_fails_parity(through, factory, cause):
    parity = through(factory)
    assert not parity.passed and cause in parity.summary


def test_a_hang_is_cut_short_and_located(tmp_path):
    rows = saved(tmp_path / "rows.jsonl", ROWS)
    ran = run("parity", rows, "--adapter", f"{adapters.__file__}:Hangs", "--timeout", "2")
    assert ran.code == 1 and "FAILED: the adapter failed on the 7 rows from" in ran.out


@pytest.mark.needs("node")
def test_exec_gets_rows_that_json_cannot_spell(tmp_path):
    rows = saved(tmp_path / "rows.jsonl", [*ROWS, entry("nan", importance=float("nan"))])
    command = shlex.join(["node", str(REPOSITORY / "examples/javascript/adapter.mjs")])
    ran = run("parity", rows, "--exec", command, "--json", "-")
    assert (ran.json["failure"], ran.json["rows"], ran.json["widened"]) == (None, 8, [])
    assert {item["record_id"] for item in ran.json["lost"]} <= {"nan"}  # it may be excluded or defaulted


@pytest.mark.parametrize(
    "options",
    [
        ["--adapter", "a:b", "--after", "x"],
        ["--family", "store"],
        ["--adapter", f"{adapters.__file__}:CannotClose"],
        ["--after-format", "mem0"],
        ["--adapter", "absent:x"],
    ],
)
def test_wrong_calls(tmp_path, options):
    ran = run("parity", saved(tmp_path / "rows.jsonl", ROWS), *options)
    assert ran.code == 2 and ran.err.startswith("error: ")


def test_deep_scopes_take_turns_so_that_every_level_is_probed():
    scopes = [(*((f"kind{depth}", "id") for depth in range(9)), ("user", f"u{n:02}")) for n in range(30)]
    probes = Probes(scopes)

    def starred(some):
        return {kind for scope in some for query in probes.thorough(scope) for kind, id in query if id == "*"}

    assert starred(scopes[:1]) == starred(scopes[20:]) == set(dict(scopes[0]))
    assert len(starred(scopes[-1:])) == 4
