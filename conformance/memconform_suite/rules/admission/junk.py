"""Rows that no typed client wrote, but that real stores hold."""

from collections.abc import Iterator

from memconform_suite.calling import Adapter
from memconform_suite.contract import STRICT
from memconform_suite.expect import expect_that
from memconform_suite.generators import edits
from memconform_suite.generators.entries import large_batch
from memconform_suite.generators.rows import ROOT, USER, Batch, Comparison, Row, good_row
from memconform_suite.rule import Enumerated, rule
from memconform_suite.rules.admission.judging import ALL_FIELDS, expect_admitted
from memconform_suite.rules.admission.salience import expect_same_salience, saliences


def _batches_with_junk() -> Iterator[Batch]:
    junk = [row for scope in (USER, ROOT) for row in edits.junk_rows(good_row("m2", scope))]
    yield from (Batch([row]) for row in junk)
    yield from (Batch([good_row("m1", USER), row, good_row("m3")]) for row in junk)
    yield Batch([Row(None), Row(None), good_row("m1"), Row(None)])
    # Junk in one field must not switch off the checks of the other fields.
    for flaw in (*edits.core_flaws(USER)[:3], edits.blank_paths()[0], edits.foreign_tenants(USER)[0]):
        yield Batch([good_row("m1", USER).spoiled({**flaw, "importance": "high"})])
    yield Batch([*large_batch(300).rows, Row(None), junk[1], good_row("last")])


@rule("admission.junk-contained", level=STRICT, cases=[Enumerated(_batches_with_junk)])
def junk_is_contained(adapter: Adapter, batch: Batch) -> None:
    """A null row, or junk for metadata or importance, never raises and never widens a scope.

    Usual cause: catching only the contract's own error, or reading unusable metadata as empty.
    """
    expect_admitted(adapter, batch, *ALL_FIELDS)


def _junk_importances() -> Iterator[Comparison]:
    five = good_row("five", USER).edited({"importance": 5})
    for junk in (*edits.JUNK_IMPORTANCES, *edits.NON_FINITE):
        yield Comparison([five, good_row("junk", USER).doubted({"importance": junk})])


@rule("admission.junk-importance", level=STRICT, breadth=2, cases=[Enumerated(_junk_importances)])
def junk_importance_is_excluded_or_defaulted(adapter: Adapter, case: Comparison) -> None:
    """An entry whose importance is no finite number is excluded, or gets the default salience.

    Usual cause: clamping NaN or infinity, or `float()` on whatever comes.
    """
    junk = case.rows[-1].entry["importance"]
    if isinstance(junk, float) and not adapter.carries_nan:
        return
    expect_admitted(adapter, Batch(case.rows), "scope")
    five, *if_admitted = saliences(adapter, case.rows)
    for salience in if_admitted:
        expect_that(0 <= salience <= 1, about="the salience", expected="from 0 to 1", actual=salience)
        if junk not in ("7", True, False):  # to some languages these are numbers
            expect_same_salience(salience, five, about="the salience for junk, against that of importance 5")
