from hypothesis import given
from hypothesis import strategies as st

from memconform.scope import MemoryScope
from memconform_suite.generators import text
from memconform_suite.generators.scopes import (
    confusable_scopes,
    deep_scope,
    related_scopes,
    relatives,
    scopes,
    sees,
)


def is_valid(scope):
    return len(MemoryScope(scope)) == len(dict(scope))


@given(scopes(max_depth=14, storable=False), st.data())
def test_scopes_and_their_relatives_are_valid_and_repeat_no_kind(scope, data):
    assert all(map(is_valid, [*relatives(scope), data.draw(related_scopes(scope))]))


@given(scopes())
def test_relatives_lie_on_both_sides(scope):
    assert {sees(scope, other) for other in relatives(scope)} == {True, False}


@given(scopes(), text.texts())
def test_storable_values_are_utf8_without_nul(scope, value):
    assert b"\x00" not in "".join([value, *(part for level in scope for part in level)]).encode()


def test_confusable_scopes_are_valid_and_blind_to_each_other():
    for one, other in confusable_scopes():
        assert is_valid(one) and is_valid(other)
        assert not sees(one, other) and not sees(other, one)


def test_sizes_are_exact():
    assert len(dict(deep_scope(300))) == 300
    assert [len(text.long_text(length, "end")) for length in (3, 16, 1000)] == [3, 16, 1000]


def test_awkward_texts_are_valid_ids_and_blank_ones_are_whitespace():
    assert all(is_valid([["tenant", id]]) for id in text.AWKWARD_TEXTS)
    assert all(blank.isspace() for blank in text.BLANK_TEXTS)
