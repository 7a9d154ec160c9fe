"""Histories written by hand, with the verdict that each must get."""

import math

import pytest

from memconform_suite.calling import Refusal, Reply
from memconform_suite.failures import WrongAnswer
from memconform_suite.generators.records import ANN, BOB, record
from memconform_suite.races.history import TimedCall
from memconform_suite.races.store_judge import StoreJudge

OLD, NEW = record("r", ANN, "old"), record("r", ANN, "new")
REFUSED = Reply(refusal=Refusal("busy", "try later"))
ANSWERED = Reply()


def call(method, arguments, start, end, *, lane="a", reply=ANSWERED, answer=None):
    reply = None if end == math.inf else reply
    return TimedCall(method, arguments, reply, lane=lane, start=start, end=end, answer=answer)


def write(version, start, end, **more):
    return call("write", ([version],), start, end, **more)


def flush(start, end, **more):
    return call("flush", (None,), start, end, **more)


def delete(start, end, record_id="r", **more):
    return call("delete", (ANN, [record_id]), start, end, lane="d", **more)


def recall(cue, found, start, scope=ANN):
    return call("recall", (scope, cue, 10), start, start + 0.5, lane="r", answer=found)


def verdict(history, flushes=False):
    try:
        StoreJudge(history, flushes=flushes).judge()
    except WrongAnswer as failure:
        return failure.about
    return "passed"


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([recall("old", [OLD], 2)], "passed"),
        ([recall("old", [], 2)], "was lost"),
        ([recall("old", [], 2), recall("old", [OLD], 3)], "one recall missed"),
        ([recall("old", [], 2, BOB)], "passed"),
        ([recall("old", [OLD], 2, BOB)], "crossed to another scope"),
        ([recall("old", [OLD | {"record_id": "s"}], 2)], "in another record"),
        ([recall("old", [OLD, NEW], 2)], "a recalled record"),
        ([delete(2, 3), recall("old", [OLD], 4)], "deleted record that came back"),
        ([delete(2, 5), recall("old", [OLD], 3), recall("old", [], 4)], "passed"),
        ([delete(2, 3, reply=REFUSED), recall("old", [OLD], 4)], "passed"),
        ([write(NEW, 2, 3), recall("old", [OLD], 4)], "replaced version that came back"),
        ([write(NEW, 2, 6), recall("new", [NEW], 3), recall("old", [OLD], 4)], "fit no order"),
        ([write(NEW, 2, 6), recall("new", [NEW, OLD], 3)], "recalled twice"),
        ([write(NEW, 2, 3, reply=REFUSED)], "the result of write()"),
        # A call with no answer may or may not have counted, but it cannot lose the record.
        ([write(NEW, 2, math.inf), recall("old", [OLD], 3), recall("new", [], 4)], "passed"),
        ([write(NEW, 2, math.inf), recall("old", [], 3), recall("new", [NEW], 4)], "passed"),
        ([write(NEW, 2, math.inf), recall("old", [], 3), recall("new", [], 4)], "was lost"),
        ([delete(2, math.inf), recall("old", [], 3)], "passed"),
    ],
)
def test_after_an_acknowledged_write(later, expected):
    assert expected in verdict([write(OLD, 0, 1), *later])


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ([flush(2, 3)], "was lost"),
        ([], "passed"),
        ([flush(2, math.inf)], "passed"),
        ([flush(2, 3, lane="b")], "passed"),
        ([flush(2, 3, reply=REFUSED)], "the result of flush()"),
        # What a delete does to a pending batch is open.
        ([delete(1.5, 1.7, "other"), flush(2, 3, reply=REFUSED)], "passed"),
        ([flush(2, 3), delete(3.5, 4, "other")], "was lost"),
    ],
)
def test_a_write_must_count_only_once_it_is_flushed(between, expected):
    assert expected in verdict([write(OLD, 0, 1), *between, recall("old", [], 5)], flushes=True)


def test_only_the_calls_that_matter_are_shown():
    rival, lost, missing = (
        write(record("s", ANN, "s"), 2, 4, lane="b"),
        write(OLD, 3, 5),
        recall("old", [], 9),
    )
    history = [
        write(record("t", ANN, "t"), 0, 1),
        rival,
        lost,
        recall("x", [], 6),
        missing,
        recall("old", [], 10),
    ]
    assert "was lost" in verdict(history)
    assert [each for each in history if each.is_shown] == [rival, lost, missing]
