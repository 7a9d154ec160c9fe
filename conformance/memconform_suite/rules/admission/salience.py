"""Salience. Its formula is open, so these rules compare an adapter only with itself."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE
from memconform_suite.expect import expect_that
from memconform_suite.generators.entries import good_rows
from memconform_suite.generators.rows import (
    ABSENT,
    LAYERS,
    PATH,
    USER,
    Batch,
    Comparison,
    Edit,
    Row,
    good_row,
)
from memconform_suite.rule import Enumerated, rule
from memconform_suite.rules.admission import conventions
from memconform_suite.rules.admission.judging import Mismatch, drawn_alone, each_alone, expect_admitted


def saliences(adapter: Adapter, rows: Sequence[Row]) -> list[float]:
    """In the order of the rows, which have distinct ids; none for a row that was rightly excluded."""
    admitted = expect_admitted(adapter, Batch(list(rows)), subject=Mismatch.NONE)["admitted"]
    by_id = {record["record_id"]: record["salience"] for record in admitted}
    return [by_id[row.record.record_id] for row in rows if row.record and row.record.record_id in by_id]


def expect_same_salience(actual: float, expected: float, *, about: str) -> None:
    expect_that(abs(actual - expected) <= 1e-9, about=about, expected=repr(expected), actual=actual)


def _rows_with_importances() -> Iterator[Row]:
    row = good_row("m1")
    yield from (row.edited({"importance": value}) for value in (ABSENT, *range(1, 11), 1.5, 9.999))
    yield from (row.edited({"importance": value, "score": score}) for value, score in ((10, 12), (1, -3)))
    # The contract does not say that an importance off the scale is admitted.
    yield from (row.doubted({"importance": value}) for value in (0, 0.5, -1, -20, 10.5, 11, 100, 10**6))


@rule(
    "admission.salience-in-range",
    level=CORE,
    cases=[each_alone(_rows_with_importances), drawn_alone(good_rows(), 20)],
)
def salience_is_in_range(adapter: Adapter, batch: Batch) -> None:
    """Salience lies in [0, 1], even for an importance outside 1 to 10.

    Usual cause: scaling without clamping.
    """
    for salience in saliences(adapter, batch.rows):
        expect_that(0 <= salience <= 1, about="the salience", expected="from 0 to 1", actual=salience)


def _settings() -> Iterator[tuple[str, Edit]]:
    """The layer and the edit that every row of one comparison shares."""
    yield from (("semantic", edit) for edit in ({PATH: ABSENT}, {"metadata": None}, {"score": 0.9}))
    yield from ((layer, {}) for layer in LAYERS)


def _ladders() -> Iterator[Comparison]:
    steps = range(1, 11)
    for layer, edit in _settings():
        yield Comparison(
            [good_row(f"m{step}", layer=layer).edited({"importance": step, **edit}) for step in steps]
        )
    decoys = {"metadata.importance": 3, "metadata.salience": 0.3}
    yield Comparison([good_row(f"m{step}").edited({"importance": step, **decoys}) for step in steps])
    bad = good_row("bad").spoiled({PATH: "tenant", "importance": 9})
    yield Comparison(
        [bad, *(good_row(f"m{step}", text="same").edited({"importance": step}) for step in steps)]
    )
    yield Comparison([good_row(f"m{step}", USER).edited({"importance": float(step)}) for step in steps])
    yield Comparison([good_row(f"m{step}").edited({"importance": step, "score": 1 / step}) for step in steps])


@rule("admission.salience-rises", level=CORE, breadth=1, cases=[Enumerated(_ladders)])
def salience_rises_with_importance(adapter: Adapter, case: Comparison) -> None:
    """Salience rises strictly over the importances 1 to 10, whatever else is in the batch.

    Usual cause: rounding into buckets, taking the score for salience, or scaling by the batch's maximum.
    """
    together = saliences(adapter, case.rows)
    expect_that(
        all(lower < higher for lower, higher in pairwise(together)),
        about="the saliences for importances 1 to 10",
        expected="each above the one before",
        actual=together,
    )
    for row, in_batch in zip((row for row in case.rows if row.record), together, strict=True):
        (alone,) = saliences(adapter, [row])
        expect_same_salience(alone, in_batch, about="the salience of an entry alone, against that in a batch")


def _defaults() -> Iterator[Comparison]:
    for layer, edit in _settings():
        five, absent = (good_row(id, layer=layer).edited(edit) for id in ("five", "absent"))
        yield Comparison([five.edited({"importance": 5}), absent])
    for other in (1, 10):
        neighbour = good_row("other").edited({"importance": other})
        yield Comparison([good_row("five").edited({"importance": 5.0}), neighbour, good_row("absent")])


@rule(
    "admission.salience-default",
    level=CORE,
    breadth=1,
    cases=[Enumerated(_defaults)],
    conventions=[conventions.NO_IMPORTANCE],
)
def salience_defaults_to_that_of_five(adapter: Adapter, case: Comparison) -> None:
    """An entry without an importance gets the salience of importance 5.

    Usual cause: a default salience of 0.5, where the formula gives importance 5 another value.
    """
    five, *_, absent = saliences(adapter, case.rows)
    expect_same_salience(absent, five, about="the salience without an importance, against that of 5")
