"""Histories that every check plays, so that no sentence about reruns hangs on a lucky draw."""

from collections.abc import Iterable
from functools import cache
from itertools import product

from memconform_suite.audit_model.history import Certify, History, Reopen, Run
from memconform_suite.audit_model.sighting import Sighting
from memconform_suite.generators.histories import seen
from memconform_suite.generators.lines import assistant, user
from memconform_suite.generators.transcript_boundaries import dialogue, untidy_sightings
from memconform_suite.generators.transcripts import collected, numbered_text, without_raw

# Distinct names that a careless key, file name or sort would merge, drop or misplace.
_NEAR_NAMES = (
    *("s", "S", "s ", " s", "s2", "s10", "s_1", "s-1", "s/1", "s.jsonl", "s%", "*", "10", "9", "010"),
    *("\u00e9", "e\u0301", "revision", "sources", "missing", "__proto__", "x" * 150 + "a", "x" * 150 + "b"),
)


def runs(*sightings: Sighting, reopening: bool = False) -> History:
    return History(tuple(Run((sighting,), then_reopen=reopening) for sighting in sightings))


def with_and_without_reopening(sequences: Iterable[tuple[Sighting, ...]]) -> list[History]:
    return [runs(*sequence, reopening=reopening) for sequence in sequences for reopening in (False, True)]


def one_of_each_class() -> list[Sighting]:
    return [seen(plain=True), seen(vectors=1, plain=True), seen(preview=1, plain=True), seen(3, plain=True)]


@cache
def class_pairs() -> list[History]:
    """Every class after every class, then the first again, and each kind of material changing alone."""
    pairs = [(first, second, first) for first, second in product(one_of_each_class(), repeat=2)]
    whole = seen(3, preview=2, vectors=1, plain=True)
    edited = seen(preview=1, plain=True)
    other_material = [
        (seen(0, plain=True), seen(1, plain=True)),
        (seen(2, preview=2, vectors=1, plain=True), whole),
        (whole, seen(3, preview=3, vectors=1, plain=True), whole),
        (whole, seen(3, preview=2, vectors=3, plain=True), seen(3, plain=True)),
        (edited, seen(preview=3, plain=True), edited),
        (edited, edited.but(preview=(edited.preview[0], edited.preview[1] | {"content": "1!"}))),
        (edited, seen(preview=1, vectors=1, plain=True), seen(vectors=3, plain=True)),
        (seen(vectors=1, plain=True), seen(vectors=3, plain=True), seen(vectors=1, plain=True)),
    ]
    neighbours = [(whole, edited.but(source="t"), whole.but(source="t"), edited)]
    return with_and_without_reopening([*pairs, *other_material, *neighbours])


@cache
def revisions() -> list[History]:
    """Each outcome at a lower, the same and a higher revision, alone and beside an unchanged source."""
    low, middle, high = one_of_each_class()[1:]
    bystander = high.but(source="a")
    found = [
        History((Run((middle,), advance=0), Reopen(), Run((middle,)))),
    ]
    outcomes = (seen(plain=True).but(source="t"), high, seen(preview=3, plain=True), middle, low)
    for new, advance, others in product(outcomes, (0, -1, -9, 1), ((), (bystander,))):
        start = Run((middle, bystander), advance=9, then_reopen=advance == -1)
        found.append(History((start, Run((*others, new), advance), Reopen(), Run((new,)))))
    for new in outcomes[:3]:  # one change, first or in the middle, among sources that do not change
        start = Run((middle, bystander, bystander.but(source="z")))
        for order in ((new, bystander), (start.sightings[2], new, bystander)):
            found.append(History((start, Run(order, 0), Run(order))))
    for first in (99, 2**31, 2**53 - 3):
        found.append(History((Run((low,), first, then_reopen=True), Run((middle,)), Run((high,), -1))))
    return found


def empty_runs() -> list[History]:
    held = Run((seen(preview=1, plain=True),), advance=9)
    return [History((*start, Run((), 0), Run((), 5), Run((), -1))) for start in ((), (held,))]


@cache
def flawed_runs() -> list[History]:
    """A refused run between good ones, with changes before and after its bad observation."""
    low, middle, high = one_of_each_class()[1:]
    start, other = Run((low,)), middle.but(source="t")
    refused = [
        *(Run((high, other), flaw=flaw) for flaw in ("bad_source", "raw_hash_mismatch")),
        *(Run((low,), 0, flaw) for flaw in ("bad_source", "raw_hash_mismatch")),
        *(
            Run(sightings)
            for sightings in ((high, high), (low, low), (middle, other, high), (other, high, other))
        ),
        Run((*_many(300), _many(1)[0])),
        Run(_many(300), flaw="bad_source"),
    ]
    after = (Run((low.but(source="u"),), then_reopen=True), Run((high, other)))
    return [History((start, run, *reopen, *after)) for run in refused for reopen in ((), (Reopen(),))]


def _many(count: int) -> tuple[Sighting, ...]:
    classes = one_of_each_class()
    return tuple(classes[n % 4].but(source=f"s{(n * 7) % count}") for n in range(count))


@cache
def untidy_arguments() -> list[History]:
    """Runs with something that an audit might sort, cut, trim or drop in place. Some are refused."""
    found = [History((Run(_many(5)[::-1]),)), History((Run(_many(5), 0), Run(_many(5), flaw="bad_source")))]
    found.append(History((Run(_many(2) * 2), Run(_many(2), flaw="raw_hash_mismatch"))))
    return found + [runs(sighting, sighting) for sighting in untidy_sightings()]


@cache
def unaudited_names() -> list[History]:
    names = ("S", "s ", "", "s%", "*", "s2", "s.jsonl", "p/s", "toString")
    return [
        History((Reopen(), Certify("s"))),
        History((Run((seen(3, plain=True),)), *(Certify(name) for name in names))),
    ]


@cache
def many_sources() -> list[History]:
    classes = one_of_each_class()
    near = tuple(classes[n % 4].but(source=name) for n, name in enumerate(_NEAR_NAMES))
    return [
        History((Reopen(),)),
        History((*(Run((one,)) for one in near), Reopen(), *(Certify(name) for name in _NEAR_NAMES))),
        History(
            (Run(near[::-1], then_reopen=True), Run(tuple(classes[3].but(source=n) for n in _NEAR_NAMES)))
        ),
        History((Run(_many(1030), then_reopen=True), Run((classes[3].but(source="a"),)))),
    ]


@cache
def default_caps() -> list[History]:
    """`run` takes no limits, so these sessions reach the real ones."""
    wide = collected([user(0, numbered_text(0, 500)), assistant(1, numbered_text(1, 500))])
    capped = collected([user(0, numbered_text(0, 500)), assistant(1, numbered_text(1, 501))]).but(vectors=())
    long, under = (collected(dialogue(count)).but(vectors=()) for count in (501, 499))
    return [runs(without_raw(one), one) for one in (wide, capped, under, long)]
