"""A bridge admits its entries by the same rules as `admit`."""

from collections.abc import Iterator
from itertools import pairwise, product

from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, STRICT
from memconform_suite.expect import expect_that
from memconform_suite.generators import edits
from memconform_suite.generators.entries import large_batch
from memconform_suite.generators.lookalikes import lookalike_rows, neighbouring_rows
from memconform_suite.generators.recalls import Recall, Recalls, in_rank_order, recalls
from memconform_suite.generators.rows import ABSENT, LAYERS, PATH, ROOT, USER, Row, good_row
from memconform_suite.generators.text import AWKWARD_TEXTS, NEARLY_EQUAL, long_text
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.rules.admission.judging import ALL_FIELDS, Mismatch
from memconform_suite.rules.bridge.judging import expect_each_served, expect_served


def _beside_a_good_one(bad: Row) -> Recall:
    return in_rank_order(USER, [bad, good_row("good", USER)])


def _whole_records() -> Iterator[Recall]:
    rows = [good_row("m1"), good_row("m1").edited({PATH: ABSENT, "layer": ABSENT})]
    rows += [good_row("m1", USER, layer=layer, origin="chat", record_id="r1") for layer in LAYERS]
    rows += map(good_row("m1").edited, edits.DISTRACTIONS)
    rows += [good_row("m1", text=text) for text in ("", " ", "a\x00b", long_text(70_000))]
    yield from (in_rank_order(USER, [row]) for row in rows)
    yield in_rank_order(USER, [good_row(text, text=text, origin=text) for text in AWKWARD_TEXTS])
    yield from (in_rank_order(USER, order) for pair in neighbouring_rows() for order in (pair, pair[::-1]))


@rule(
    "bridge.records-intact",
    level=CORE,
    breadth=1,
    cases=[Enumerated(_whole_records), Drawn(recalls(ranked=False, limited=False), 30)],
)
def records_are_intact(adapter: Adapter, recall: Recall) -> None:
    """A served record has its entry's own scope, id, text, layer and origin; never the query's scope.

    Usual cause: stamping the query's scope on each record, which makes any isolation test pass.
    """
    expect_served(adapter, recall, *ALL_FIELDS, subject=Mismatch.CHANGED | Mismatch.LOST)


def _ladders() -> Iterator[Recall]:
    """Importances 1 to 10 and then none, under falling and under rising scores."""
    rows = [good_row(f"m{step}").edited({"importance": step}) for step in range(1, 11)] + [good_row("none")]
    yield in_rank_order(USER, rows)
    yield Recall(USER, [row.edited({"score": 3 * place - 9}) for place, row in enumerate(rows)], len(rows))


@rule("bridge.salience-kept", level=CORE, breadth=1, cases=[Enumerated(_ladders)])
def salience_is_kept(adapter: Adapter, recall: Recall) -> None:
    """A served record's salience follows its entry's importance, and not its score.

    Usual cause: writing the score into `salience`, since a record has no other place for it.
    """
    by_id = {record["record_id"]: record["salience"] for record in expect_served(adapter, recall)}
    steps = sorted((row.entry.get("importance", 5), by_id[row.entry["id"]]) for row in recall.rows)
    about = "the pairs of importance (5 where absent) and salience"
    for (low, lower), (high, higher) in pairwise(steps):
        agree = abs(lower - higher) <= 1e-9 if low == high else 0 <= lower < higher <= 1
        expect_that(agree, about=about, expected="rising together, within [0, 1]", actual=steps)


def _excluded_entries() -> Iterator[Recall]:
    for scope in (USER, ROOT):
        yield from (_beside_a_good_one(good_row("bad", scope).spoiled(f)) for f in edits.core_flaws(scope))
    for path, tenant in product(edits.NO_PATH[1:], edits.NO_TENANT[:4]):
        yield _beside_a_good_one(good_row("bad").spoiled({**path, **tenant}))
    # A missing tenant must not become a name, such as "None", under which somebody can query.
    for name, missing in (("None", None), ("default", ABSENT), ("undefined", ABSENT), ("null", None)):
        yield in_rank_order(
            [["tenant", name]], [good_row("bad").spoiled({PATH: ABSENT, "tenant_id": missing})]
        )
    yield from (
        _beside_a_good_one(good_row("bad").spoiled({PATH: None, "tenant_id": None, **edit}))
        for edit in edits.DISTRACTIONS
    )
    yield in_rank_order(USER, [])
    yield in_rank_order([["tenant", "t0"]], large_batch(1100, bad_every=3).rows)


@rule("bridge.excluded-not-served", level=CORE, cases=[Enumerated(_excluded_entries)])
def excluded_entries_are_not_served(adapter: Adapter, recall: Recall) -> None:
    """An entry that admission excludes is served to nobody, and does not fail the recall.

    Usual cause: giving an entry without a scope of its own the scope of the query.
    """
    expect_served(adapter, recall)


def _repeats() -> Iterator[Recall]:
    for rows in lookalike_rows():
        yield in_rank_order(USER, rows)
        yield Recall(USER, [row.edited({"score": 0.5}) for row in rows], len(rows))
        yield Recall(USER, [row.edited({"score": place}) for place, row in enumerate(rows)], len(rows))


@rule("bridge.nothing-merged", level=CORE, breadth=1, cases=[Enumerated(_repeats)])
def nothing_is_merged(adapter: Adapter, recall: Recall) -> None:
    """Entries with the same id or text are each served, and each is ranked by its own score.

    Usual cause: looking scores up by id or by text, instead of keeping each record beside its entry.
    """
    expect_served(adapter, recall, *ALL_FIELDS, ordered=True)


def _unserved_entries() -> Iterator[Recalls]:
    for scope in (USER, ROOT, [["org", "acme"], ["user", "ann"]]):
        for flaw in edits.blank_paths() + edits.foreign_tenants(scope):
            rows = [good_row("bad", scope).spoiled(flaw), good_row("good", scope)]
            yield Recalls([in_rank_order(scope, rows)])
    for root, tenant in (*NEARLY_EQUAL, *(pair[::-1] for pair in NEARLY_EQUAL)):
        rows = [good_row("bad", [["tenant", root]]).spoiled({"tenant_id": tenant})]
        yield Recalls([in_rank_order([["tenant", asking]], rows) for asking in (root, tenant)])
    yield Recalls([in_rank_order([["tenant", "t0"]], large_batch(1100, bad_every=3, strict=True).rows)])


@rule("bridge.unserved-stay-hidden", level=STRICT, cases=[Enumerated(_unserved_entries)])
def unserved_rows_stay_hidden(adapter: Adapter, history: Recalls) -> None:
    """An entry with a blank path, or whose root id differs from its `tenant_id`, is served to nobody.

    Usual cause: a bridge that calls admission without its strict checks.
    """
    expect_each_served(adapter, history)


def _junk() -> Iterator[Recall]:
    for scope in (USER, ROOT):
        junk = edits.junk_rows(good_row("junk", scope))
        junk += [good_row("junk", scope).doubted({"importance": value}) for value in edits.NON_FINITE]
        for row in junk:
            yield _beside_a_good_one(row)
            yield in_rank_order(ROOT, [good_row("m1"), row, good_row("m2"), good_row("m3")], limit=2)


@rule(
    "bridge.junk-contained",
    level=STRICT,
    breadth=1,
    cases=[Enumerated(_junk), Drawn(recalls(strict=True), 30)],
)
def junk_is_contained(adapter: Adapter, recall: Recall) -> None:
    """A null row, or junk for metadata or importance, never fails a recall and never widens a scope.

    Usual cause: reading the scores of all entries before admitting them.
    """
    importances = (row.entry.get("importance") for row in recall.rows if row.entry)
    if adapter.carries_nan or not any(repr(value) in ("nan", "inf", "-inf") for value in importances):
        expect_served(adapter, recall, "scope", ordered=True)
