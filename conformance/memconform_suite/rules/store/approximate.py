"""What an approximate index is held to where it may miss any one record."""

from memconform_suite.answers import Record, Scope
from memconform_suite.expect import expect, expect_that
from memconform_suite.generators.records import ANN, TEXT, WORDS, record
from memconform_suite.store_model.checked import CheckedStore

_PROBES, _LEAST_FOUND, _LIMIT = 20, 16, 10


def check_most_are_found(store: CheckedStore, records: list[Record], *, ranked: bool) -> None:
    cues = [records[number * (len(records) - 1) // (_PROBES - 1)]["text"] for number in range(_PROBES)]
    limit = _LIMIT if ranked else None
    found = sum(any(each["text"] == cue for each in store.check_recall(ANN, cue, limit)) for cue in cues)
    expect_that(
        found >= _LEAST_FOUND,
        about=f"the number of exact matches found, of {_PROBES} spread over {len(records)} records",
        expected=f"at least {_LEAST_FOUND}, even with an approximate index",
        actual=found,
    )


def check_some_are_left(store: CheckedStore, count: int, visible_at: Scope, hidden_at: Scope) -> None:
    """Hidden rows are nearer to the cue than the visible ones. A graph loses its way among equal texts, so
    these all differ, and several are visible: a store that finds none of them has filtered too late."""
    weaker = " ".join(TEXT.split()[:3])
    store.publish([record(f"m{n}", visible_at, f"{weaker} {word}") for n, word in enumerate(WORDS[1:9])])
    alone = len(store.check_recall(ANN, TEXT, limit=1))
    for name in "az":
        store.publish([record(f"{name}{n}", hidden_at, f"{TEXT} {name}{n}") for n in range(count)])
    expect(
        len(store.check_recall(ANN, TEXT, limit=1)),
        equals=alone,
        about="the number of records at limit 1, beside that before the hidden ones were written",
    )
