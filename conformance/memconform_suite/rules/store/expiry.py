"""Records that expire, for stores that promise it."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from memconform_suite.calling import Adapter
from memconform_suite.cases import Case
from memconform_suite.contract import STRICT
from memconform_suite.generators.records import ANN, BOB, OTHER_TEXT, Counted, phrase, publish, record
from memconform_suite.generators.swarm.settings import LONG_TTLS, PAST_TTLS
from memconform_suite.rule import Enumerated, rule
from memconform_suite.rules.store.crowding import check_not_crowded_out
from memconform_suite.rules.store.swarms import drawn, with_change
from memconform_suite.store_model.checked import CheckedStore
from memconform_suite.store_model.conditions import condition
from memconform_suite.store_model.contents import SHORT_TTL
from memconform_suite.store_model.history import (
    Delete,
    Discard,
    Flush,
    History,
    Listing,
    Look,
    Operation,
    Paging,
    Recall,
    Reopen,
    Search,
    Sweep,
    Wait,
    Write,
    WrittenRecord,
)
from memconform_suite.store_model.playing import play

_rule = partial(rule, level=STRICT, since=3, promises=["expires"])

_PAST, _FAR, _UNDER_A_MINUTE = PAST_TTLS[0], LONG_TTLS[0], 25


def _note(number: int, ttl: int | None, text: str | None = None) -> WrittenRecord:
    return record(f"r{number}", ANN, text or phrase(number), ttl=ttl, metadata={"topic": "tea"})


def _every_read(*numbers: int) -> list[Operation]:
    reads: list[Operation] = [Look(), Listing(ANN)]
    for cue in map(phrase, numbers):
        reads += [Recall(ANN, cue, where=condition("topic", "eq", "tea")), Paging([Search(ANN, cue)], 5)]
    return reads


def _imports() -> Iterator[History]:
    """Records that had expired when they were written, or will not for a long time."""
    histories: list[list[Operation]] = [[publish(_note(1, ttl))] for ttl in (*PAST_TTLS, *LONG_TTLS)]
    histories += [[publish(_note(1, _PAST)), publish(_note(1, ttl))] for ttl in (None, _FAR)]
    histories += [
        [publish(_note(1, None), _note(2, _PAST), _note(3, _FAR))],
        [publish(_note(1, None)), Look(), publish(_note(1, _PAST, OTHER_TEXT + " again"))],
        [publish(_note(1, _FAR)), publish(_note(1, _PAST))],
        [publish(_note(1, None)), Write([_note(1, _PAST)]), Discard()],
        [publish(record("r1", BOB, phrase(1))), publish(_note(1, _PAST))],
    ]
    for operations in histories:
        yield History([*operations, Look(), Sweep(), *_every_read(1), Reopen(), Listing(ANN)])


@_rule(
    "store.expired-not-served",
    cases=[Enumerated(_imports), drawn(with_change("expire"), 10)],
)
def only_expired_records_are_hidden(adapter: Adapter, history: History) -> None:
    """No call serves an expired record, or an older version in its place. Every other record is served.

    Usual cause: one way of reading that does not look at the expiry, a rewrite that keeps the old expiry, or
    a time that overflows. A store that removes such records in a job gives that job as `sweep_expired()`.
    """
    play(CheckedStore(adapter), history)


class Lifetime(Case, frozen=True):
    """What happens to one record before a short `ttl` runs out."""

    number: int
    before: list[Operation]
    is_pending: bool = False  # its last batch is flushed only after the wait
    is_watched: bool = True  # if not, nobody reads it before the end, and the store is reopened meanwhile


def _lifetimes() -> Iterator[Lifetime]:
    soon = SHORT_TTL
    for number, ttl in enumerate((soon, 0, _UNDER_A_MINUTE), 1):
        yield Lifetime(number, [publish(_note(number, ttl))])
    for number, (old, new) in enumerate(((soon, None), (soon, _FAR), (None, soon), (_FAR, soon)), 4):
        yield Lifetime(number, [publish(_note(number, old)), publish(_note(number, new))])
    yield Lifetime(8, [publish(_note(8, soon)), Delete(ANN, ["r8"]), publish(_note(8, None))])
    yield Lifetime(9, [publish(_note(9, None)), Write([_note(9, soon)]), Discard()])
    yield Lifetime(10, [publish(record("r10", BOB, phrase(10))), publish(_note(10, soon))])
    yield Lifetime(11, [publish(_note(11, None, OTHER_TEXT + " again")), publish(_note(11, soon))])
    yield Lifetime(12, [Write([_note(12, soon)])], is_pending=True)


def _live_through(adapter: Adapter, cases: list[Lifetime]) -> None:
    """Each wait takes two seconds, so the records of several cases share it."""
    before = [operation for case in cases for operation in case.before]
    reads = _every_read(*(case.number for case in cases))
    late = [Flush()] * any(case.is_pending for case in cases)
    watched: list[Operation] = [*reads, Wait(), *late, *reads, Sweep(), *reads]
    middle: list[Operation] = watched if cases[0].is_watched else [Reopen(), Wait()]
    play(CheckedStore(adapter), History([*before, *middle, Reopen()]))


def _unwatched() -> Iterator[Lifetime]:
    return (replace(case, is_watched=False) for case in _lifetimes() if not case.is_pending)


@_rule(
    "store.expires-in-time",
    breadth=1,
    cases=[Enumerated(_lifetimes, together=_live_through), Enumerated(_unwatched, together=_live_through)],
)
def records_expire_in_time(adapter: Adapter, case: Lifetime) -> None:
    """A record whose `ttl` has run out is gone, and neither a read nor a reopening brings it back. One that
    was written again with a longer life stays.

    Usual cause: a cached answer, a read that renews a record which has already expired, a `ttl` that starts
    again on opening, a `ttl` of 0 taken for none, or a timer that outlives a rewrite.
    """
    _live_through(adapter, [case])


class Expired(Counted, frozen=True):
    """`count` expired matches are written before the live record, and as many after it."""

    count: int


@_rule("store.expired-use-no-limit", cases=[Enumerated(lambda: map(Expired, (1, 3, 35, 130, 550)))])
def expired_records_use_no_limit(adapter: Adapter, case: Expired) -> None:
    """Expired records use up none of the limit.

    Usual cause: fetching the nearest rows, and dropping the expired ones afterwards.
    """
    check_not_crowded_out(CheckedStore(adapter), case.count, record(scope=ANN), record(scope=ANN, ttl=_PAST))
