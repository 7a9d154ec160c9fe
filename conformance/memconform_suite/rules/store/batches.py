"""Pending batches: flushing and discarding."""

from collections.abc import Iterator
from itertools import permutations, product
from typing import Literal, get_args

from memconform_suite.answers import Scope
from memconform_suite.calling import Adapter
from memconform_suite.cases import Case
from memconform_suite.contract import CORE, STRICT
from memconform_suite.generators.records import (
    ACME,
    ANN,
    BOB,
    COUNTS,
    LAYERS,
    OAK,
    OTHER_TEXT,
    TEXT,
    THIRD_TEXT,
    Counted,
    copies,
    partial_matches,
    phrase,
    record,
)
from memconform_suite.rule import Enumerated, rule
from memconform_suite.store_model.checked import CheckedStore
from memconform_suite.store_model.mirrored import Batch


class Staged(Counted, frozen=True):
    count: int
    scopes: list[Scope]
    earlier_batches: int = 0


def _staged() -> Iterator[Staged]:
    for count, earlier in product((1, 2, 5), (0, 1)):
        yield from (Staged(count, scopes, earlier) for scopes in ([ANN], [ACME], [ANN, ACME, OAK]))
    yield from (Staged(count, [ANN], 1) for count in COUNTS[2:])
    yield Staged(1, [ANN], 35)


@rule("store.pending-until-flushed", level=CORE, cases=[Enumerated(_staged)], needs=["flush"])
def records_are_pending_until_flushed(adapter: Adapter, case: Staged) -> None:
    """No recall returns a batch's records until it is flushed, and then it returns all of them.

    Usual cause: writing through, spilling a full buffer, or a cached answer that the flush leaves stale.
    """
    store = CheckedStore(adapter)
    for number in range(case.earlier_batches):
        store.publish([record(f"was{number}", case.scopes[0])])
    batch = store.write(
        [
            record(f"r{n + 1}", case.scopes[n % len(case.scopes)], layer=LAYERS[n % len(LAYERS)])
            for n in range(case.count)
        ]
    )

    def look() -> None:
        store.check_all()
        store.check_recall(ANN, next(partial_matches(TEXT)), limit=5)
        store.check_recall(ANN, TEXT, limit=1)

    look()
    store.flush(batch)
    look()


class Several(Case, frozen=True):
    """One batch for each scope; `order` holds their places in the order that they are settled."""

    scopes: list[Scope]
    order: list[int]
    same_id: bool = False
    same_text: bool = False
    count: int = 1


def _several() -> Iterator[Several]:
    for scopes, order in product(([ANN, ANN], [ANN, BOB], [ACME, OAK], [ANN, ACME]), ([0, 1], [1, 0])):
        for same_id, same_text in product((False, True), repeat=2):
            yield Several(scopes, order, same_id, same_text)
    yield from (Several([ANN] * 3, list(order), count=2) for order in permutations(range(3)))
    # Batch 1 is a prefix of batch 10 and of batch 11.
    yield Several([ANN] * 13, [1, 0, *range(12, 1, -1)], same_text=True)
    yield Several([ANN] * 130, [129, 1, 0, 64], same_text=True)
    yield Several([ANN] * 2, [1, 0], count=COUNTS[-1] // 2)


def _write_several(store: CheckedStore, case: Several) -> list[Batch]:
    return [
        store.write(
            copies(
                case.count,
                scope,
                TEXT if case.same_text else phrase(place),
                name="r" if case.same_id else f"b{place}-",
            )
        )
        for place, scope in enumerate(case.scopes)
    ]


@rule("store.flush-one-batch", level=STRICT, cases=[Enumerated(_several)], needs=["flush"])
def flush_publishes_one_batch(adapter: Adapter, case: Several) -> None:
    """Flushing one batch publishes no other, and loses no other.

    Usual cause: one buffer or transaction for all writers, or one for each scope.
    """
    store = CheckedStore(adapter)
    batches = _write_several(store, case)
    store.check_all()
    for turn, place in enumerate(case.order):
        store.flush(batches[place])
        store.check_all()
        # A handle that counts the pending batches is now given out a second time.
        store.write([record(f"late{turn}", ANN, THIRD_TEXT)])


@rule("store.discard-is-final", level=STRICT, cases=[Enumerated(_several)], needs=["flush", "discard"])
def discard_is_final(adapter: Adapter, case: Several) -> None:
    """A discarded batch is never recalled, even if it is flushed later, and takes no other record with it.

    Usual cause: a discard that only marks the batch, or one that deletes its ids from the published rows.
    """
    store = CheckedStore(adapter)
    store.publish([record("r1", case.scopes[0], OTHER_TEXT), record("kept", case.scopes[0])])
    batches = _write_several(store, case)
    discarded = batches[case.order[0]]
    store.discard(discarded)
    store.check_all()
    later = store.write([record("later", ANN, THIRD_TEXT)])
    store.flush(discarded)
    store.check_all()
    for batch in [*(batches[place] for place in case.order[1:]), later]:
        store.flush(batch)
    store.check_all()
    store.publish(discarded.records)  # a retry is a new batch
    store.check_all()


Event = Literal["nothing", "write", "replace", "stage a replacement", "delete"]


class Meanwhile(Counted, frozen=True):
    """What happens between the two flushes. `count` is the size of the batch, or the number of writes."""

    event: Event
    count: int = 1


def _meanwhile() -> Iterator[Meanwhile]:
    for count, event in product((1, 3), get_args(Event)):
        yield Meanwhile(event, count)
    yield Meanwhile("write", COUNTS[-1])  # until a short counter of handles comes round again


@rule("store.flush-twice", level=STRICT, breadth=1, cases=[Enumerated(_meanwhile)], needs=["flush"])
def flushing_twice_changes_nothing(adapter: Adapter, case: Meanwhile) -> None:
    """Flushing a batch a second time changes nothing, whatever has happened since.

    Usual cause: keeping a flushed batch and applying it again, or reusing its handle.
    """
    store = CheckedStore(adapter)
    batch = store.publish(copies(1 if case.event == "write" else case.count, ANN))
    match case.event:
        case "write":
            for other in copies(case.count, ANN, OTHER_TEXT, name="other"):
                store.write([other])
        case "replace":
            store.publish([record("r1", ANN, OTHER_TEXT)])
        case "stage a replacement":
            store.write([record("r1", ANN, OTHER_TEXT)])
        case "delete":
            store.delete(ANN, ["r1"])
    store.flush(batch)
    store.check_all()
