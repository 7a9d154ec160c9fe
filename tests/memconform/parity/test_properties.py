"""Each fault gets its cause, and an audience agrees with asking every query."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform.parity import parity_between
from memconform.parity.audience import Audience, VisibilityModel
from memconform_suite.store_model.visibility import VISIBILITIES, sees
from tests.memconform.parity.stores import FAULTS, memories, store


def parity(route, before, after):
    old_layout, old_ids, new_layout, new_ids = route
    return parity_between(store(old_layout, before, old_ids), store(new_layout, after, new_ids))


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
    audience = Audience((VisibilityModel(old_model), VisibilityModel(new_model)), (before, after))
    for old, new in zip(before, after, strict=True):
        was = {query for query in queries if sees(old_model, query, old)}
        now = {query for query in queries if sees(new_model, query, new)}
        for found, due in (
            (set(audience.gaining(old, new)), now - was),
            (set(audience.losing(old, new)), was - now),
        ):
            assert found <= due and bool(found) == bool(due)
