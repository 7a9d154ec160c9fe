"""Whole histories, played against the model."""

from collections.abc import Iterator
from dataclasses import replace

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
    publish,
    record,
)
from memconform_suite.generators.store_histories import serial_histories
from memconform_suite.generators.store_values import ODD_TEXTS, refusable_groups
from memconform_suite.generators.swarm.alphabets import long_foreign_texts
from memconform_suite.generators.swarm.settings import Swarm
from memconform_suite.generators.text import AWKWARD_TEXTS
from memconform_suite.rule import Drawn, Enumerated, rule
from memconform_suite.rules.store.swarms import PLAIN, drawn
from memconform_suite.store_model.checked import CheckedStore
from memconform_suite.store_model.history import (
    Delete,
    Discard,
    Flush,
    History,
    Look,
    Operation,
    Recall,
    Reopen,
    SerialHistory,
    Write,
)
from memconform_suite.store_model.playing import play


@rule("store.serial-history", level=CORE, cases=[Drawn(serial_histories(), examples=60)])
def serial_history_matches_the_model(adapter: Adapter, history: SerialHistory) -> None:
    """Through any run of writes, flushes and recalls, one batch at a time, each recall is right.

    Usual cause: state that one call leaves for the next, such as a cache keyed by the cue alone.
    """
    play(CheckedStore(adapter), history)


# Enough flushes to set off any compaction.
_CHURN = replace(PLAIN, steps=(450,), always=("add", "rewrite", "delete"))


@rule("store.any-history", level=STRICT, cases=[drawn(PLAIN, 70), drawn(_CHURN, 2)])
def any_history_matches_the_model(adapter: Adapter, history: History) -> None:
    """Through any run of the operations that the adapter has, each recall is right.

    Usual cause: two operations that are each right alone, such as a delete after a replacement.
    """
    play(CheckedStore(adapter), history)


@rule(
    "store.mixed-history",
    level=STRICT,
    breadth=4,
    since=3,
    cases=[
        drawn(Swarm(), 100),
        drawn(Swarm(steps=(3, 8), bulk=256), 6),
        drawn(
            Swarm(steps=(2,), changes=("add", "rewrite"), bulk=512, texts=(long_foreign_texts,)),
            1,
            then=[Look(), Reopen()],
        ),
        drawn(Swarm(steps=(2, 4), bulk=1024), 1),
        drawn(Swarm(steps=(120, 300, 600)), 6),
    ],
)
def mixed_history_matches_the_model(adapter: Adapter, history: History) -> None:
    """Each answer is right when any operations meet any values: long texts in any script, equal texts, one id
    in many scopes, large batches, long churn and reopening, in any combination.

    Usual cause: a path that only some values take, such as compression, chunks, pages, a cache's key or a
    compaction. What is left in the calls above is what the failure needs.
    """
    play(CheckedStore(adapter), history)


def _steps() -> Iterator[list[list[Operation]]]:
    """Histories, cut at each point where no batch is pending."""
    first: list[Operation] = [publish(record("r1", ANN))]
    second: list[Operation] = [publish(record("r2", ANN, OTHER_TEXT))]
    rewrite: list[Operation] = [publish(record("r1", ANN, THIRD_TEXT, layer="working", salience=0.1))]
    delete: list[Operation] = [Delete(ANN, ["r1"])]
    discard: list[Operation] = [Write([record("r1", ANN, THIRD_TEXT), record("r3", ANN)]), Discard()]
    yield [first]
    yield [first, second, [publish(record("r3", BOB, THIRD_TEXT))]]
    yield [first, rewrite, first]
    yield [first, second, delete]
    yield [first, rewrite, delete]
    yield [first, delete, first, second]
    yield [discard, second, first]
    yield [first, discard, second]
    yield [first, [Write([record("r2", ANN)]), Recall(ANN, TEXT, 5), Flush()]]
    yield [[Write([record("r1", ANN)]), *second, Flush(1)]]
    yield [[publish(*(record("r1", scope) for scope in (ACME, ANN, BOB, ANNS_SESSION)))], delete]
    layered = (
        record(layer, ANN, layer=layer, salience=n / 7, origin=layer) for n, layer in enumerate(LAYERS)
    )
    yield [[publish(*layered)]]
    weaker = record("r1", ANN, next(partial_matches(TEXT)), salience=1.0)
    yield [[publish(weaker, record("r2", ACME, salience=0.0))]]
    twelve: list[list[Operation]] = [[publish(record(f"r{number}", ANN))] for number in range(12)]
    yield [*twelve, rewrite]
    yield [[publish(record("r1", ANN, text))] for text in [TEXT, OTHER_TEXT] * 5 + [THIRD_TEXT]]


def _reopenings() -> Iterator[History]:
    for steps in _steps():
        yield History([*(operation for step in steps for operation in step), Reopen()])
        after_each = [operation for step in steps for operation in (*step, Reopen())]
        yield from (History([*after_each, Reopen()]), History(after_each, look_after_each=True))
    for start in range(0, len(AWKWARD_TEXTS), 6):
        names = AWKWARD_TEXTS[start : start + 6]
        odd = [record(name, [*ACME, ["user", name]], name, origin=name) for name in names]
        yield History([publish(*odd), Reopen()])
    yield History([publish(*(record(f"r{n}", ANN, text) for n, text in enumerate(ODD_TEXTS))), Reopen()])
    for group in refusable_groups():
        yield History([publish(record("r1", ACME), *group), publish(record("r2", ACME)), Reopen()])
    yield History([publish(*copies(COUNTS[-1], ANN)), Reopen()])


@rule(
    "store.survives-reopening",
    level=STRICT,
    cases=[Enumerated(_reopenings), drawn(_CHURN, 1, then=[Reopen()])],
    needs=["durable"],
)
def flushed_records_survive_reopening(adapter: Adapter, history: History) -> None:
    """Flushed records survive reopening unchanged. Replaced, deleted and discarded ones stay gone.

    Usual cause: a store that is emptied on opening; a field, an index or a deletion that lives in memory
    only; or counters that start again. A store that keeps nothing on purpose says `durable = False`.
    """
    play(CheckedStore(adapter), history)
