"""How the entries of one batch come out: all of them, in order, each on its own merits."""

from collections.abc import Iterator
from itertools import permutations

from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, STRICT
from memconform_suite.expect import aside
from memconform_suite.generators import edits
from memconform_suite.generators.entries import large_batch, legacy_batches
from memconform_suite.generators.lookalikes import lookalike_rows, neighbouring_rows, rows_in_no_order
from memconform_suite.generators.rows import ABSENT, ROOT, USER, Batch, Row, good_row
from memconform_suite.generators.text import AWKWARD_TEXTS, long_text
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.rules.admission import conventions
from memconform_suite.rules.admission.judging import (
    ALL_FIELDS,
    Mismatch,
    each_alone,
    expect_admitted,
    expect_named,
)

_FLAWS = edits.core_flaws(USER)
_ONE_OF_EACH_FLAW = _FLAWS[:3]
_SMALLEST_PAGE = 10


def _is_single(batch: Batch) -> bool:
    return len(batch.rows) == 1


def _has_a_bad_entry(batch: Batch) -> bool:
    return any(row.record is None or row.optional for row in batch.rows)


def _unsorted_batches() -> Iterator[Batch]:
    yield from map(Batch, rows_in_no_order())
    for order in permutations([good_row("m1"), good_row("m2"), good_row("m3").spoiled(_FLAWS[0])]):
        yield Batch(list(order))
    yield from (large_batch(size, bad_every=10) for size in (12, 130))
    # At and just over the usual sizes of a page or a chunk.
    yield from (
        large_batch(size + over)
        for size in (_SMALLEST_PAGE, 32, 50, 64, 100, 128, 256, 500, 1000, 1024)
        for over in (0, 1)
    )
    yield large_batch(1200, bad_every=10)
    yield large_batch(10_100)


@rule(
    "admission.order-preserved",
    level=CORE,
    breadth=1,
    cases=[Enumerated(_unsorted_batches), Drawn(legacy_batches(), 40)],
)
def order_is_preserved(adapter: Adapter, batch: Batch) -> None:
    """Admitted records keep the order in which their entries were given, however many there are.

    Usual cause: sorting by salience or score, grouping by scope, or working in chunks or in parallel.
    """
    is_about_size = len(batch.rows) >= _SMALLEST_PAGE and not _has_a_bad_entry(batch)
    subject = Mismatch.REORDERED | (Mismatch.LOST if is_about_size else Mismatch.NONE)
    with aside(_is_single, batch):
        expect_admitted(adapter, batch, ordered=True, subject=subject)


def _batches_with_repeats() -> Iterator[Batch]:
    yield from map(Batch, lookalike_rows())
    yield Batch([good_row("m1")] * 130)
    many = large_batch(1100).rows
    yield Batch([*many, *many[:2], many[-1]])


@rule("admission.nothing-merged", level=CORE, breadth=1, cases=[Enumerated(_batches_with_repeats)])
def nothing_is_merged(adapter: Adapter, batch: Batch) -> None:
    """Entries with the same id, the same text or the same everything each yield a record of their own.

    Usual cause: collecting records in a set, or in a dict keyed by id or by text.
    """
    with aside(_is_single, batch):
        expect_admitted(adapter, batch, *ALL_FIELDS, ordered=True, subject=Mismatch.LOST)


def _batches_with_bad_entries() -> Iterator[Batch]:
    before, after = good_row("m1", USER), good_row("m3", USER)
    for flaw in _FLAWS:
        yield Batch([before, good_row("m2", USER).spoiled(flaw), after])
    for flaw in _ONE_OF_EACH_FLAW:
        bad = before.spoiled(flaw)
        yield from map(Batch, ([bad, before], [before, bad], [bad, bad, after], [*[bad] * 130, after]))
    yield Batch([before, Row({}), after])
    yield from (large_batch(size, bad_every=every) for size, every in ((300, 1), (1100, 3)))


@rule(
    "admission.bad-entry-isolated",
    level=CORE,
    breadth=2,
    cases=[
        Enumerated(_batches_with_bad_entries),
        Drawn(legacy_batches(), 30),
        Drawn(legacy_batches(strict=True), 30, STRICT),
        Enumerated(lambda: [large_batch(1100, bad_every=3, strict=True)], STRICT),
    ],
    conventions=[conventions.NO_ENTRIES],
)
def bad_entry_is_isolated(adapter: Adapter, batch: Batch) -> None:
    """A bad entry never raises and never affects another. Every entry ends admitted or excluded.

    Usual cause: one `try` around the whole loop, or `continue` without recording the exclusion.
    """
    with aside(lambda: batch.rows and not _has_a_bad_entry(batch)):
        expect_admitted(adapter, batch, *ALL_FIELDS)


def _bad_rows() -> Iterator[Row]:
    yield from map(good_row("m1", USER).spoiled, _FLAWS)
    yield Row({})
    for flaw in _ONE_OF_EACH_FLAW:
        for row in (good_row("m1", USER), good_row("m1", USER, record_id="r1")):
            yield from (row.spoiled({**flaw, "id": id, "node_id": "node-7"}) for id in ("m1", ABSENT, None))
    yield from (good_row(id).spoiled(_FLAWS[0]) for id in (*AWKWARD_TEXTS, long_text(300)))
    yield good_row("m1").spoiled({**_FLAWS[0], **_FLAWS[2]})
    yield good_row("m1").spoiled({**_FLAWS[1], **_FLAWS[2]})


def _batches_of_exclusions() -> Iterator[Batch]:
    named, nameless = (good_row("m1").spoiled({**_FLAWS[0], "id": id}) for id in ("m1", ABSENT))
    for rows in ([named, named], [nameless, nameless], [named, nameless], [good_row("m2"), nameless, named]):
        yield Batch(rows)
    yield from (large_batch(size, bad_every=every) for size, every in ((12, 2), (130, 3), (1100, 1)))


def _strictly_bad_rows() -> Iterator[Row]:
    row = good_row("m1", USER)
    yield from map(row.spoiled, edits.blank_paths()[:2] + edits.foreign_tenants(USER)[:2])
    yield from edits.junk_rows(row)


@rule(
    "admission.exclusions-explained",
    level=CORE,
    breadth=1,
    cases=[
        each_alone(_bad_rows),
        Enumerated(_batches_of_exclusions),
        Drawn(legacy_batches(), 20),
        each_alone(_strictly_bad_rows, STRICT),
    ],
)
def exclusions_are_explained(adapter: Adapter, batch: Batch) -> None:
    """Each excluded entry is listed once, by its id (`<unidentified>` if it has none), with a reason.

    Usual cause: reporting a position instead of an id, keying exclusions by id, or capping the list.
    """
    expect_named(batch.rows, expect_admitted(adapter, batch, subject=Mismatch.NONE))


def _batches_of_neighbours() -> Iterator[Batch]:
    for one, other in neighbouring_rows():
        yield Batch([one, other])
        yield Batch([other, one])
    yield Batch([*(good_row(f"m{number}", ROOT) for number in range(5)), good_row("m5").spoiled(_FLAWS[1])])


def _batches_of_strict_neighbours() -> Iterator[Batch]:
    return (Batch(list(order)) for pair in neighbouring_rows(strict=True) for order in (pair, pair[::-1]))


@rule(
    "admission.neighbours-independent",
    level=CORE,
    breadth=1,
    cases=[
        Enumerated(_batches_of_neighbours),
        Drawn(legacy_batches(), 30),
        Enumerated(_batches_of_strict_neighbours, STRICT),
    ],
)
def neighbours_are_independent(adapter: Adapter, batch: Batch) -> None:
    """A record's scope, like its other fields, comes from its own entry and never from a neighbour.

    Usual cause: a variable that outlives one turn of the loop, or a cache with too short a key.
    """
    with aside(_is_single, batch):
        expect_admitted(adapter, batch, *ALL_FIELDS, subject=Mismatch.CHANGED | Mismatch.EXTRA)
