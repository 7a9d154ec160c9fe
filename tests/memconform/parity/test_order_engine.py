"""The causes of a conversation's wrong order."""

import random
from collections import Counter
from itertools import combinations

import pytest

from memconform.parity.conversations.order import Message, disorder, tool_ids


def messages(keys):
    return [Message(key) for key in keys]


@pytest.mark.parametrize(
    ("before", "after", "phrase", "first"),
    [
        ("abcd", "dcba", "reversed", 3),
        ("abacd", "dcaba", "reversed", 4),
        ("abcde", "edba", "reversed", 4),
        ("abcd", "acbd", "in another order", 2),
        ("abab", "abba", "in another order", 3),
        ("abcde", "cde", "only the last 3 arrived", 0),
        ("abcde", "ab", "only the first 2 arrived", 2),
        ("abcde", "e", "only the last message arrived", 0),
    ],
)
def test_the_cause_and_the_first_wrong_message_are_named(before, after, phrase, first):
    found = disorder(messages(before), after)
    assert (found.cause.phrase, found.first) == (phrase, first)


@pytest.mark.parametrize("after", ["abaca", "baa", "bac", "aabaca", "abxaca", "bcca", ""])
def test_lost_doubled_and_new_messages_are_no_fault_of_order(after):
    assert disorder(messages("abaca"), after) is None


def test_only_the_message_that_moved_is_displaced():
    found = disorder(messages("abcde"), "bcdea")
    assert (found.served, found.displaced, found.first) == ([1, 2, 3, 4, 0], [0], 0)


def test_equal_times_are_blamed_only_if_no_other_message_moved():
    before = [Message(key, at // 2) for at, key in enumerate("abcd")]
    assert disorder(before, "badc").cause.code == "ties-reordered"
    assert disorder(before, "acbd").cause.code == "reordered"


@pytest.mark.parametrize(
    ("call", "result"),
    [
        ({"tool_calls": [{"id": "c1"}]}, {"role": "tool", "tool_call_id": "c1"}),
        ({"type": "function_call", "call_id": "c1"}, {"type": "function_call_output", "call_id": "c1"}),
        ({"content": [{"type": "tool_use", "id": "c1"}]}, {"content": [{"tool_use_id": "c1"}]}),
        ({"parts": [{"functionCall": {"id": "c1"}}]}, {"parts": [{"functionResponse": {"id": "c1"}}]}),
    ],
)
def test_a_result_before_its_call_is_named_in_each_spelling(call, result):
    rows = [{"id": "s"}, call, result, {"id": "s"}]
    before = [Message(at, tool_ids=tool_ids(row)) for at, row in enumerate(rows)]
    found = disorder(before, [0, 2, 1, 3])
    assert (found.cause.code, found.first) == ("result-before-call", 2)
    assert disorder(before, [3, 1, 2, 0]).cause.code == "reordered"


def test_it_agrees_with_trying_every_choice_among_equal_messages():
    draw = random.Random(1)
    for _ in range(3000):
        before, after = (draw.choices("abc", k=draw.randint(1, 7)) for _ in range(2))
        shared = (Counter(before) & Counter(after)).total()
        is_in_order = bool(set(combinations(before, shared)) & set(combinations(after, shared)))
        found = disorder(messages(before), after)
        assert is_in_order == (found is None or not found.displaced), (before, after)
