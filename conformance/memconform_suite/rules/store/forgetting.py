"""Forgetting a scope, for stores that promise to."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from random import Random

from memconform_suite.answers import Scope
from memconform_suite.calling import Adapter
from memconform_suite.contract import STRICT
from memconform_suite.generators.records import (
    ACME,
    ANN,
    ANNS_SESSION,
    BOB,
    COUNTS,
    LAYERS,
    OAK,
    OTHER_TEXT,
    TEXT,
    THIRD_TEXT,
    copies,
    publish,
    record,
)
from memconform_suite.generators.scopes import deep_scope, relatives
from memconform_suite.generators.store_scopes import confusable_pairs
from memconform_suite.generators.swarm.alphabets import secret_texts
from memconform_suite.rule import Enumerated, rule
from memconform_suite.rules.store.swarms import drawn, with_change
from memconform_suite.store_model.checked import CheckedStore
from memconform_suite.store_model.history import (
    Delete,
    Discard,
    Forget,
    History,
    Listing,
    Look,
    Operation,
    Recall,
    Reopen,
    Write,
)
from memconform_suite.store_model.latitude import MAX_DEPTH, may_refuse
from memconform_suite.store_model.playing import play

_rule = partial(rule, level=STRICT, since=3)


def _forgettings() -> Iterator[History]:
    first, forget = publish(record("r1", ANN)), Forget(ANN)
    deepest = deep_scope(MAX_DEPTH)
    asked = [Recall(scope, TEXT, 5) for scope in (ANN, ANNS_SESSION, ACME)]
    histories: list[list[Operation]] = [
        [first, forget],
        [first, *asked, Listing(ANN), forget, *asked],
        [publish(record("r1", ANNS_SESSION)), *asked, forget, *asked],
        [publish(record("r1", ANN), record("r2", ANNS_SESSION), record("r3", BOB)), Forget(ACME)],
        [
            publish(record("r1", ANN), record("r2", ANNS_SESSION), record("r3", BOB)),
            Forget(ANN, by_last_tag=True),
        ],
        [publish(record("r1", deepest)), Forget(deepest[:2])],
        [
            publish(*(record(layer, ANN, layer=layer, salience=n / 4) for n, layer in enumerate(LAYERS))),
            forget,
        ],
        [first, publish(record("r1", ANN, OTHER_TEXT)), forget],
        [first, Reopen(), forget],
        [first, forget, forget, publish(record("r2", ANN, OTHER_TEXT))],
        [first, forget, publish(record("r1", ANN, OTHER_TEXT)), Look(), Delete(ANN, ["r1"])],
        [first, forget, first, Look(), forget],
        [publish(record("r1", ANNS_SESSION)), forget, publish(record("r2", ANNS_SESSION))],
        [first, publish(record("r2", BOB)), forget, Recall(ACME, TEXT, 1)],
        [publish(*(record(f"r{n}", [*ANN, ["session", f"s{n}"]]) for n in range(COUNTS[-2]))), forget],
    ]
    histories += [[publish(*copies(count, ANN)), forget] for count in COUNTS[3:]]
    for operations in histories:
        yield History([*operations, Listing(ANN), Look(), Reopen(), Listing(ANN)])


@_rule(
    "store.forgotten-stays-gone",
    cases=[Enumerated(_forgettings), drawn(with_change("forget"), 15)],
    needs=["forget"],
    promises=["forgets"],
)
def forgotten_records_stay_gone(adapter: Adapter, history: History) -> None:
    """After `forget`, no call serves a record at or under that scope again: not after reopening, and not when
    its id or its scope is used again. What is written there later is served.

    Usual cause: removing one page of the records, or only those at exactly that scope; a cache, an index or a
    log that still has them; or a mark on the scope that also hides later records.
    """
    play(CheckedStore(adapter), history)


def _neighbours() -> Iterator[tuple[Scope, Scope]]:
    yield from ((ANN, other) for other in (BOB, ACME, [*ACME, ["user", "ann-b"]], OAK, *relatives(ANN)))
    # A range of keys from one scope to the next also takes in ids that go on with a low or a high character.
    yield from (
        (ANN, [*ACME, ["user", f"ann{mark}b"]]) for mark in ("", *" !-./0:_|~", "\uffff", "\U0001f9e0")
    )
    for patterns in (True, False):
        for pair in confusable_pairs(patterns=patterns):
            if not any(may_refuse(record(scope=scope)) for scope in (pair.stored_at, pair.asked_at)):
                yield pair.asked_at, pair.stored_at


def _apart(one: Scope, other: Scope, *, reopens: bool) -> list[Operation]:
    """With one id and one text, since a store may keep each of these once for both.

    Only one of the two has a record at each recall, so a leak between them is left to the rules about leaks.
    """
    own, foreign = publish(record("r1", one)), publish(record("r1", other))
    first: list[Operation] = [own, foreign, Forget(one), *[Reopen()] * reopens, Recall(other, TEXT)]
    return [*first, own, Forget(other), Recall(one, TEXT), Forget(one)]


def _neighbourhoods() -> Iterator[History]:
    """Several to a case, as a real store is dear to open."""
    pairs = _neighbours()
    yield from (History(_apart(*pair, reopens=True)) for pair in islice(pairs, 4))
    while steps := [step for pair in islice(pairs, 12) for step in _apart(*pair, reopens=False)]:
        yield History(steps)


@_rule(
    "store.forget-spares-others",
    cases=[Enumerated(_neighbourhoods)],
    needs=["forget"],
    promises=["forgets", "scopes"],
)
def forgetting_spares_everybody_else(adapter: Adapter, history: History) -> None:
    """`forget` removes no record of any other scope, however alike its name, its ids or its texts are.

    Usual cause: matching the scope as a string prefix or as a pattern, reusing the filter of recall, or
    deleting by id or by the hash of a text.
    """
    play(CheckedStore(adapter), history)


def _secrets() -> Iterator[History]:
    secret = secret_texts(Random(0))
    bystander, first = publish(record("kept", OAK, THIRD_TEXT)), publish(record("r1", ANN, secret(1)))
    many = [record(f"r{number}", (ANN, BOB)[number % 2], secret(number)) for number in range(COUNTS[-2])]
    histories: list[list[Operation]] = [
        [first],
        [first, Recall(ANN, secret(1)), Reopen()],
        [publish(record("r1", ANNS_SESSION, secret(1)))],
        [first, publish(record("r1", ANN, secret(2)))],
        [first, publish(record("r2", ANN, secret(2))), Delete(ANN, ["r1"])],
        [first, Delete(ANN, ["r1"])],
        [first, Write([record("r2", ANN, secret(2))]), Discard()],
        [publish(record("r1", ANN, secret(1).split()[0]))],  # an index of words holds all of this text
        [*map(publish, many), Reopen()],
    ]
    for operations in histories:
        yield History([bystander, *operations, Forget(ANN)])


@_rule(
    "store.forgotten-text-erased",
    cases=[
        Enumerated(_secrets),
        drawn(replace(with_change("forget"), steps=(10, 25, 120), readings=(), texts=(secret_texts,)), 12),
    ],
    needs=["forget", "durable"],
    promises=["erases"],
)
def forgotten_texts_are_erased(adapter: Adapter, history: History) -> None:
    """After `forget` and `close()`, no file in the folder holds a text that was ever written at or under that
    scope.

    Usual cause: free pages of a database, a log or a queue of writes, a table of history, or an old segment.
    A store that only stops serving such texts says `"forgets": "served"`.
    """
    store = CheckedStore(adapter)
    play(store, history, looks=False)  # a recall for a forgotten text would hand that text to the store again
    store.check_erased(record("witness", ACME, "a note that nobody forgets"))
