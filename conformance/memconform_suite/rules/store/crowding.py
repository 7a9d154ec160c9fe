"""Whether records that must not be served use up the limit, in an exact index and in an approximate one."""

from collections.abc import Sequence
from typing import Any

from memconform_suite.answers import Record
from memconform_suite.expect import expect
from memconform_suite.generators.records import ANN, TEXT, WORDS, partial_matches
from memconform_suite.store_model.checked import CheckedStore
from memconform_suite.store_model.conditions import Condition
from memconform_suite.store_model.latitude import may_miss


def check_not_crowded_out(
    store: CheckedStore,
    count: int,
    wanted: Record,
    hidden: Record,
    conditions: Sequence[Condition | None] = (None,),
) -> None:
    """`count` records like `hidden` stand on each side of one like `wanted`, which Ann must be served."""
    if may_miss(store.traits, 2 * count + 2):
        _check_some_are_left(store, count, wanted, hidden, conditions)
        return
    # The wanted record is in the middle by age, id and salience, so no way of breaking ties saves it.
    store.publish([_like(hidden, f"a{number}", salience=0.9) for number in range(1, count + 1)])
    store.publish([_like(wanted, "m1"), _like(wanted, "m2", text=next(partial_matches(TEXT)))])
    store.publish([_like(hidden, f"z{number}", salience=0.1) for number in range(1, count + 1)])
    store.sweep()
    for where in conditions:
        store.check_recall(ANN, TEXT, limit=1, where=where)
        # A store need not return the weaker match. If it does with a wide limit, it must with room for two.
        expect(
            len(store.check_recall(ANN, TEXT, limit=2, where=where)),
            equals=len(store.check_recall(ANN, TEXT, where=where)),
            about="the number of records at limit 2, beside that at a limit with room for all",
        )


def _check_some_are_left(
    store: CheckedStore, count: int, wanted: Record, hidden: Record, conditions: Sequence[Condition | None]
) -> None:
    """Hidden rows are nearer to the cue than the wanted ones. A graph loses its way among equal texts, so
    these all differ, and several are wanted: a store that finds none of them has filtered too late."""
    weaker = " ".join(TEXT.split()[:3])
    store.publish([_like(wanted, f"m{n}", text=f"{weaker} {word}") for n, word in enumerate(WORDS[1:9])])
    alone = [len(store.check_recall(ANN, TEXT, limit=1, where=where)) for where in conditions]
    for name in "az":
        store.publish([_like(hidden, f"{name}{n}", text=f"{TEXT} {name}{n}") for n in range(count)])
    store.sweep()
    for where, before in zip(conditions, alone, strict=True):
        expect(
            len(store.check_recall(ANN, TEXT, limit=1, where=where)),
            equals=before,
            about="the number of records at limit 1, beside that before the hidden ones were written",
        )


def _like(model: Any, record_id: str, **changes: Any) -> Record:
    changed: Record = model | changes | {"record_id": record_id}
    return changed
