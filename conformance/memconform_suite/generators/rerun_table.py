"""The contract's table of outcomes, in full: it is small enough that nothing is left to a draw."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, product

from memconform_suite.audit_model.history import History
from memconform_suite.audit_model.sighting import AuditRow, Sighting
from memconform_suite.generators import lines
from memconform_suite.generators.histories import seen
from memconform_suite.generators.history_scenarios import one_of_each_class, runs


def _in_turn(palette: Sequence[Sighting], length: int) -> Iterator[History]:
    """Every sequence in which no raw shrinks, which only strict may try. Half of them reopen."""
    for places in product(range(len(palette)), repeat=length):
        sightings = [palette[place] for place in places]
        sizes = [len(sighting.data) for sighting in sightings if sighting.raw is not None]
        if sizes == sorted(sizes):
            yield runs(*sightings, reopening=bool(sum(places) % 2))


@cache
def three_runs() -> list[History]:
    """Every three in turn of the four classes, each class with two sets of material."""
    others = (seen(vectors=2, plain=True), seen(preview=2, plain=True), seen(2, plain=True))
    return list(_in_turn([*one_of_each_class(), *others], 3))


@cache
def four_runs() -> list[History]:
    return list(_in_turn(one_of_each_class(), 4))


def _with_last_changed(rows: tuple[AuditRow, ...], change: AuditRow) -> tuple[AuditRow, ...]:
    return (*rows[:-1], rows[-1] | change)


def _raw_changes(base: Sighting) -> Iterator[tuple[Sighting, Sighting]]:
    if base.raw:
        respelled = (*base.raw[:-1], lines.ENTRIES["user indented"](2, "2."))  # the same entries
        yield from ((base, base.but(raw=raw)) for raw in (seen(3, plain=True).raw, respelled))


def _row_changes(base: Sighting) -> Iterator[tuple[Sighting, Sighting]]:
    whole = seen(preview=2, vectors=2, plain=True)
    later: AuditRow = {"timestamp": "2026-02-02T00:00:00Z"}
    # Beside a raw, another text or uuid in the preview would be evidence of loss.
    edits: list[AuditRow] = [later] if base.raw else [later, {"content": "2!"}, {"uuid": "v"}]
    previews = [
        base.but(preview=rows, previewed=tuple(range(len(rows))) if base.raw else ())
        for rows in (
            whole.preview,
            (),
            whole.preview[:2],
            *(_with_last_changed(whole.preview, e) for e in edits),
        )
    ]
    edits = [later, {"text_preview": "User: 2!\n"}]
    vectors = [
        base.but(vectors=rows)
        for rows in (
            whole.vectors,
            (),
            whole.vectors[:1],
            *(_with_last_changed(whole.vectors, e) for e in edits),
        )
    ]
    for variants in (previews, vectors):
        yield from combinations(variants[:3], 2)
        yield from ((variants[0], edited) for edited in variants[3:])


@cache
def one_kind_changed() -> list[History]:
    """Each kind of material changes alone, beside each choice of the others. Rows then change back."""
    sequences: list[tuple[Sighting, ...]] = []
    for raw, preview, vectors in product((None, 2), (0, 2), (0, 2)):
        base = seen(raw, preview=preview, vectors=vectors, plain=True)
        sequences += _raw_changes(base)
        sequences += [(old, new, old) for old, new in _row_changes(base)]
    distinct = {repr(sequence): sequence for sequence in sequences}.values()
    return [runs(*sequence, reopening=bool(n % 2)) for n, sequence in enumerate(distinct)]
