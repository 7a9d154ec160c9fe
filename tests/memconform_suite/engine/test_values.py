"""Large values are abbreviated, and the difference stays in view."""

import ast
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform_suite.engine.values import first_difference, show, show_call, show_place

values = st.recursive(
    st.none() | st.integers(0, 3) | st.sampled_from(["", "a", "a" * 500, "a" * 499 + "b", b"a" * 900]),
    lambda inner: (
        st.lists(inner, max_size=30) | st.dictionaries(st.sampled_from("abcdefghijklmnopqrst"), inner)
    ),
)


@given(values, values, st.integers(0, 50), st.integers(0, 12))
def test_values_that_differ_never_look_alike(one, other, padding, depth):
    def buried(value):
        for _ in range(depth):
            value = {"before": ["x" * 200] * padding, "value": [*range(padding), value, *range(padding)]}
        return value

    place = first_difference(buried(one), buried(other))
    assert (place is None) == (one == other)
    assert (show(buried(one), place) == show(buried(other), place)) == (one == other)


@pytest.mark.parametrize(
    ("expected", "actual", "where", "visible"),
    [
        (["a" * 10**6 + "b"], ["a" * 10**6 + "c"], "[0], character 1,000,000", 'aac" <1,000,001 characters>'),
        (list(range(5000)), [*range(4000), -1, *range(4001, 5000)], "[4000]", "3999, -1, 4001"),
        (list(range(5000)), list(range(4999)), "[4999]", "4997, 4998]"),
        ({"id": "caf\u00e9"}, {"id": "cafe\u0301"}, '["id"]', r"cafe\u0301"),
        ({"a": 1}, {"a": 1, "b": 2}, '["b"]', '"b": 2'),
    ],
    ids=["long text", "long list", "short list", "lookalike", "extra key"],
)
def test_the_difference_is_named_and_shown(expected, actual, where, visible):
    place = first_difference(expected, actual)
    assert show_place(place, expected) == where
    assert visible in show(actual, place)
    assert len(show(actual, place)) < 200


def test_a_small_value_is_shown_whole_as_json():
    value = [{"id": f"m{n}", "scope": [["tenant", "a\x1fb"]], "score": None, "ok": True} for n in range(4)]
    assert json.loads(show(value)) == value


def test_long_ids_that_differ_at_their_end_look_different_in_a_call():
    assert show_call("certify", ("s" * 130 + "1",)) != show_call("certify", ("s" * 130 + "2",))


def test_a_transcript_is_shown_a_line_to_a_row():
    lines = [b'{"type": "user", "uuid": "u%d", "message": {"content": "hello"}}\n' % n for n in range(500)]
    shown = show({"raw": b"".join(lines[:3])})
    assert [row.strip() for row in shown.split("\n")[1:-1]] == [repr(line) for line in lines[:3]]
    assert ast.literal_eval(shown) == {"raw": b"".join(lines[:3])}
    assert "<488 more lines>" in show(b"".join(lines))


def test_a_huge_call_stays_short():
    entries = [{"id": str(n), "content": "x" * 5000, "importance": 10**5000} for n in range(2000)]
    shown = show_call("admit", (entries,))
    assert shown.startswith("admit([")
    assert "more>" in shown
    assert len(shown) < 2000
