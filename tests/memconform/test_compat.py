import enum

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform import compat
from memconform.admission import record_from_legacy_entry
from memconform.record import MemoryLayer, MemoryRecord
from memconform.scope import MemoryScope
from memconform_suite.generators.scopes import scopes
from memconform_suite.generators.text import texts


@given(scopes(storable=False).map(MemoryScope))
def test_a_scope_survives_the_wire_form(scope):
    assert compat.scope_from_legacy_path(compat.scope_to_legacy_path(scope)) == scope


def test_the_wire_form_is_kinds_and_ids_in_turn():
    assert compat.scope_to_legacy_path(MemoryScope(tenant="a/b", user="c")) == "tenant\x1fa/b\x1fuser\x1fc"


@pytest.mark.parametrize("path", ["", " ", "acme", "tenant\x1f", "tenant\x1f ", "a\x1fb\x1fc", None, 7])
def test_what_is_no_path_translates_to_none(path):
    assert compat.scope_from_legacy_path(path) is None


@pytest.mark.parametrize(
    ("importance", "salience"), [(1, 0), (5.5, 0.5), (10, 1), (0, 0), (-3, 0), (11, 1), (10**400, 1)]
)
def test_importance_is_scaled_and_clamped(importance, salience):
    assert compat.importance_to_salience(importance) == salience


@pytest.mark.parametrize(("salience", "importance"), [(0, 1), (0.5, 5.5), (1, 10), (-1, 1), (2, 10)])
def test_salience_is_scaled_back_without_rounding(salience, importance):
    assert compat.salience_to_importance(salience) == importance


class ForeignLayer(enum.Enum):
    PAST = "episodic"
    OTHER = 7


@pytest.mark.parametrize(
    ("layer", "resolved"),
    [
        ("working", MemoryLayer.WORKING),
        (ForeignLayer.PAST, MemoryLayer.EPISODIC),
        (None, MemoryLayer.SEMANTIC),
        ("", MemoryLayer.SEMANTIC),
        *((unknown, None) for unknown in ("Working", "archival", ForeignLayer.OTHER, 0, ["working"])),
    ],
)
def test_a_layer_is_resolved_from_a_name_or_any_enum(layer, resolved):
    assert compat.resolve_layer(layer) is resolved


@given(
    st.builds(
        MemoryRecord,
        record_id=texts(),
        layer=st.sampled_from(MemoryLayer),
        text=st.text(),
        scope_path=scopes().map(MemoryScope),
        salience=st.floats(0, 1),
        origin=st.text(),
    )
)
def test_the_payload_of_any_record_is_admitted_as_that_record(record):
    again = record_from_legacy_entry(compat.legacy_entry_payload(record), strict=True)
    assert again.to_json() == {**record.to_json(), "salience": pytest.approx(record.salience, abs=1e-9)}
    assert MemoryRecord.from_json(record.to_json()) == record
