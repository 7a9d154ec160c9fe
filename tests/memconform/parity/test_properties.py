"""Both directions, on drawn stores and layouts: no right migration fails, and no fault passes."""

from collections import Counter
from dataclasses import replace
from itertools import product

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from memconform.base.errors import InputError
from memconform.parity import parity_between
from memconform.parity.audience import Audience, Model
from memconform.parity.reports.text import paragraphs
from memconform_suite.store_model.visibility import VISIBILITIES, sees
from tests.memconform.parity.stores import FAULTS, LAYOUTS, ONLY_AFTER, memories, memory, store

IDS = ("kept", "minted", "counted", "in a field")
USERS = ("ann", "Ann", "anna", "bob", "7", "zoë", "a.b", "*")
TEXTS = (None, None, None, "continue", "2026-01-05", "12", "half a pair \ud83d", "\0", "ann")

owners = st.tuples(st.sampled_from(USERS), st.sampled_from([None, None, "coach", "shop"]))
stores = st.lists(st.tuples(owners, st.sampled_from(TEXTS)), min_size=1, max_size=14).map(
    lambda rows: [memory(number, *owner, text) for number, (owner, text) in enumerate(rows)]
)
routes = st.tuples(
    st.sampled_from(sorted(LAYOUTS)),
    st.sampled_from(["kept", "counted"]),
    st.sampled_from(sorted(LAYOUTS | ONLY_AFTER)),
    st.sampled_from(IDS),
)


def parity(route, before, after):
    old_layout, old_ids, new_layout, new_ids = route
    return parity_between(store(old_layout, before, old_ids), store(new_layout, after, new_ids))


@given(stores, routes, st.randoms(use_true_random=True))
def test_no_right_migration_fails(rows, route, random):
    result = parity(route, rows, random.sample(rows, len(rows)))
    assert result.passed, paragraphs(result)


def content(rows):
    return Counter(repr(replace(row, id="")) for row in rows)


@settings(max_examples=2 * settings.default.max_examples)
@given(stores, routes, st.sampled_from(sorted(FAULTS)), st.data())
def test_no_fault_passes(rows, route, fault, data):
    after = FAULTS[fault][1](rows, data.draw(st.integers(0, len(rows) - 1)))
    assume(content(after) != content(rows))
    try:
        result = parity(route, rows, after)
    except InputError as question:
        assert "cannot tell" in str(question)
    else:
        assert not result.passed, paragraphs(result)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(
    "route", [("mem0", "kept", "labelled", "minted"), ("chroma", "kept", "table", "kept")], ids=lambda r: r[0]
)
def test_each_fault_is_named_and_nothing_else(route, fault):
    cause, plant = FAULTS[fault]
    rows = memories(33)
    causes = {group.cause for group in parity(route, rows, plant(rows, 4)).standing.groups}
    assert causes == {cause}


KINDS = ("user", "agent", "run")
scopes = st.tuples(st.sampled_from("ab"), st.sampled_from("ab-"), st.sampled_from("a-")).map(
    lambda ids: tuple((kind, id) for kind, id in zip(KINDS, ids, strict=True) if id != "-")
)


@given(st.lists(scopes, min_size=1, max_size=5), st.data(), *[st.sampled_from(VISIBILITIES)] * 2)
def test_gains_and_losses_are_those_that_asking_every_query_finds(before, data, old_model, new_model):
    after = [data.draw(st.sampled_from([scope, scope, *before])) for scope in before]
    shapes = {tuple(kind for kind, _ in scope) for scope in before}
    filled = ((shape, dict(scope)) for shape, scope in product(shapes, before))
    queries = {
        tuple((kind, ids[kind]) for kind in shape) for shape, ids in filled if ids.keys() >= set(shape)
    }
    audience = Audience((Model(old_model), Model(new_model)), (before, after))
    for old, new in zip(before, after, strict=True):
        was = {query for query in queries if sees(old_model, query, old)}
        now = {query for query in queries if sees(new_model, query, new)}
        for found, due in (
            (set(audience.gaining(old, new)), now - was),
            (set(audience.losing(old, new)), was - now),
        ):
            assert found <= due and bool(found) == bool(due)
