import copy
import pickle

import pytest

from memconform.base.errors import MemoryContractError
from memconform.scope import MemoryScope

ACME = MemoryScope(tenant="acme")
ANN = MemoryScope(tenant="acme", user="ann")


def test_keywords_pairs_and_child_spell_the_same_scope():
    assert ANN == MemoryScope([["tenant", "acme"], ("user", "ann")]) == ACME.child("user", "ann")
    assert MemoryScope(ACME, user="ann") == ANN
    assert {ANN: 1}[ACME.child("user", "ann")] == 1


def test_tenant_is_the_root_id_of_any_kind():
    assert MemoryScope(org="oak", tenant="acme").tenant == "oak"


def test_prefixes_are_scopes_root_first():
    assert ANN.prefixes() == (ACME, ANN)
    assert all(isinstance(prefix, MemoryScope) for prefix in ANN.prefixes())


@pytest.mark.parametrize(
    ("stored_at", "is_seen"),
    [
        (ANN, True),
        (ACME, True),
        (ANN.child("session", "1"), False),
        (ACME.child("user", "bob"), False),
        (ACME.child("user", "an"), False),
        (ACME.child("agent", "ann"), False),
        (MemoryScope(org="acme"), False),
        (MemoryScope(tenant="Acme"), False),
        (MemoryScope(tenant="acme "), False),
        (MemoryScope(user="ann"), False),
    ],
)
def test_a_query_sees_exactly_its_prefixes(stored_at, is_seen):
    assert ANN.sees(stored_at) is is_seen


@pytest.mark.parametrize(
    ("levels", "cause"),
    [
        ([], "at least one level"),
        ("acme", "pair"),
        (["ab"], "pair"),
        ([("tenant",)], "pair"),
        ([("tenant", "a", "b")], "pair"),
        *(([("tenant", id)], "non-blank") for id in ("", " ", "\t", "a\x1fb", None, 7)),
        ([("", "acme")], "non-blank"),
    ],
)
def test_a_bad_scope_is_refused_with_its_cause(levels, cause):
    with pytest.raises(MemoryContractError, match=cause):
        MemoryScope(levels)


@pytest.mark.parametrize(
    "trip", [copy.deepcopy, lambda scope: pickle.loads(pickle.dumps(scope)), lambda scope: eval(repr(scope))]
)
def test_a_scope_survives_copying(trip):
    assert (trip(ANN), type(trip(ANN))) == (ANN, MemoryScope)
