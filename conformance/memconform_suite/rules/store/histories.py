"""Whole histories, played against the model."""

from collections.abc import Iterator

from memconform_suite.answers import Record
from memconform_suite.calling import Adapter
from memconform_suite.contract import CORE, STRICT
from memconform_suite.generators.records import (
    ACME,
    ANN,
    ANNS_SESSION,
    BOB,
    COUNTS,
    LAYERS,
    OTHER_TEXT,
    TEXT,
    THIRD_TEXT,
    copies,
    partial_matches,
    phrase,
    record,
)
from memconform_suite.generators.store_histories import histories, serial_histories
from memconform_suite.generators.store_values import ODD_TEXTS, refusable_groups
from memconform_suite.generators.text import AWKWARD_TEXTS
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.store_model.checked import CheckedStore
from memconform_suite.store_model.history import (
    Delete,
    Discard,
    Flush,
    History,
    Operation,
    Recall,
    Reopen,
    SerialHistory,
    Write,
)


@rule("store.serial-history", level=CORE, cases=[Drawn(serial_histories(), examples=60)])
def serial_history_matches_the_model(adapter: Adapter, history: SerialHistory) -> None:
    """Through any run of writes, flushes and recalls, one batch at a time, each recall is right.

    Usual cause: state that one call leaves for the next, such as a cache keyed by the cue alone.
    """
    CheckedStore(adapter).play(history)


def _publish(*records: Record) -> list[Operation]:
    return [Write(list(records)), Flush()]


def _long_history(rounds: int) -> list[Operation]:
    """Early changes, and then enough flushes to set off any compaction."""
    operations = [
        *_publish(*(record(id, ANN) for id in ("deleted", "replaced", "kept")), record("deleted", BOB)),
        Delete(ANN, ["deleted"]),
        *_publish(record("replaced", ANN, OTHER_TEXT)),
        *(Write([record("discarded", ANN)]), Discard()),
    ]
    for number in range(rounds):
        operations += _publish(record(f"r{number % 7}", ANN, phrase(2 + number % 3)))
        if number % 5 == 4:
            operations.append(Delete(ANN, [f"r{number % 7}"]))
    return operations


def _long_histories() -> Iterator[History]:
    return (History(_long_history(rounds)) for rounds in (0, 300))


@rule(
    "store.any-history", level=STRICT, cases=[Drawn(histories(), examples=120), Enumerated(_long_histories)]
)
def any_history_matches_the_model(adapter: Adapter, history: History) -> None:
    """Through any run of the operations that the adapter has, each recall is right.

    Usual cause: two operations that are each right alone, such as a delete after a replacement.
    """
    CheckedStore(adapter).play(history)


def _steps() -> Iterator[list[list[Operation]]]:
    """Histories, cut at each point where no batch is pending."""
    first, second = _publish(record("r1", ANN)), _publish(record("r2", ANN, OTHER_TEXT))
    replace = _publish(record("r1", ANN, THIRD_TEXT, layer="working", salience=0.1))
    delete: list[Operation] = [Delete(ANN, ["r1"])]
    discard: list[Operation] = [Write([record("r1", ANN, THIRD_TEXT), record("r3", ANN)]), Discard()]
    yield [first]
    yield [first, second, _publish(record("r3", BOB, THIRD_TEXT))]
    yield [first, replace, first]
    yield [first, second, delete]
    yield [first, replace, delete]
    yield [first, delete, first, second]
    yield [discard, second, first]
    yield [first, discard, second]
    yield [first, [Write([record("r2", ANN)]), Recall(ANN, TEXT, 5), Flush()]]
    yield [[Write([record("r1", ANN)]), *second, Flush(1)]]
    yield [_publish(*(record("r1", scope) for scope in (ACME, ANN, BOB, ANNS_SESSION))), delete]
    yield [
        _publish(
            *(record(layer, ANN, layer=layer, salience=n / 7, origin=layer) for n, layer in enumerate(LAYERS))
        )
    ]
    yield [
        _publish(
            record("r1", ANN, next(partial_matches(TEXT)), salience=1.0), record("r2", ACME, salience=0.0)
        )
    ]
    yield [_publish(record(f"r{number}", ANN)) for number in range(12)] + [
        _publish(record("r1", ANN, OTHER_TEXT))
    ]
    yield [_publish(record("r1", ANN, text)) for text in [TEXT, OTHER_TEXT] * 5 + [THIRD_TEXT]]


def _reopenings() -> Iterator[History]:
    for steps in _steps():
        yield History([*(operation for step in steps for operation in step), Reopen()])
        after_each = [operation for step in steps for operation in (*step, Reopen())]
        yield from (History([*after_each, Reopen()]), History(after_each, look_after_each=True))
    for start in range(0, len(AWKWARD_TEXTS), 6):
        names = AWKWARD_TEXTS[start : start + 6]
        odd = [record(name, [*ACME, ["user", name]], name, origin=name) for name in names]
        yield History([Write(odd), Flush(), Reopen()])
    yield History(
        [Write([record(f"r{n}", ANN, text) for n, text in enumerate(ODD_TEXTS)]), Flush(), Reopen()]
    )
    for group in refusable_groups():
        yield History(
            [Write([record("r1", ACME), *group]), Flush(), Write([record("r2", ACME)]), Flush(), Reopen()]
        )
    yield History([*_long_history(300), Reopen()])
    yield History([Write(copies(COUNTS[-1], ANN)), Flush(), Reopen()])


@rule("store.survives-reopening", level=STRICT, cases=[Enumerated(_reopenings)], needs=["durable"])
def flushed_records_survive_reopening(adapter: Adapter, history: History) -> None:
    """Flushed records survive reopening unchanged. Replaced, deleted and discarded ones stay gone.

    Usual cause: a store that is emptied on opening; a field, an index or a deletion that lives in memory
    only; or counters that start again. A store that keeps nothing on purpose says `durable = False`.
    """
    CheckedStore(adapter).play(history)
