"""What the suite cannot see: the Python API, and the reference's side of each open point."""

import copy
import dataclasses
import math
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType, SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform.admission import (
    MemoryContractError,
    MemoryRecord,
    admit_legacy_entries,
    admit_legacy_pairs,
    record_from_legacy_entry,
)
from memconform.scope import MemoryScope
from memconform_suite.generators.entries import legacy_batches

ACME = MemoryScope(tenant="acme")


def entry(**fields):
    return {"id": "m1", "tenant_id": "acme", "content": "tea", **fields}


def test_a_bare_entry_gets_every_default():
    assert record_from_legacy_entry(entry()) == MemoryRecord("m1", "semantic", "tea", ACME)


def test_a_record_is_frozen_and_has_no_score():
    record = record_from_legacy_entry(entry(score=0.9))
    assert not hasattr(record, "score") and record == record_from_legacy_entry(entry())
    with pytest.raises(dataclasses.FrozenInstanceError):
        record.text = "coffee"


@given(legacy_batches())
def test_objects_and_mappings_are_admitted_alike_at_both_levels(batch):
    entries = [row.entry for row in batch.rows]
    untouched = copy.deepcopy(entries)
    answer = admit_legacy_entries(entries, strict=True)
    assert admit_legacy_entries(SimpleNamespace(**fields) for fields in entries) == answer
    assert admit_legacy_entries(map(MappingProxyType, entries)) == answer
    assert entries == untouched


def test_pairs_hold_the_very_entries_that_were_given():
    good, bad = entry(score=0.9), entry(id="m2", tenant_id=None)
    ((record, paired),), ((id, reason),) = admit_legacy_pairs(iter([bad, good]))
    assert (record.record_id, id) == ("m1", "m2")
    assert paired is good
    assert "tenant_id" in reason


def test_nothing_gives_two_empty_tuples():
    assert admit_legacy_entries([]) == admit_legacy_pairs([]) == ((), ())


def test_only_strict_compares_the_root_with_the_tenant():
    foreign = entry(metadata={"scope_path": "tenant\x1foak"})
    assert record_from_legacy_entry(foreign).scope_path == MemoryScope(tenant="oak")
    for admit in (admit_legacy_entries, admit_legacy_pairs):
        assert [len(admit([foreign], **level)[0]) for level in ({}, {"strict": True})] == [1, 0]
    with pytest.raises(MemoryContractError, match="differs from tenant_id"):
        record_from_legacy_entry(foreign, strict=True)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (None, "null"),
        (entry(metadata="secret"), "not a mapping"),
        (entry(metadata={"scope_path": "secret"}), "does not parse"),
        (entry(metadata={"scope_path": " "}), "does not parse"),
        (entry(tenant_id=7), "valid tenant_id"),
        (entry(layer="secret"), "layer is unknown"),
        (entry(content=["secret"]), "content is not a string"),
        (entry(id=None), "no id"),
        *(
            (entry(importance=junk), "not a finite number")
            for junk in ("secret", True, math.nan, -math.inf, Decimal("sNaN"), Decimal("Infinity"))
        ),
    ],
)
def test_a_refusal_names_its_cause_and_quotes_nothing(row, cause):
    with pytest.raises(MemoryContractError, match=cause) as refusal:
        record_from_legacy_entry(row)
    assert "secret" not in str(refusal.value)
    assert admit_legacy_entries([row])[1][0].reason == str(refusal.value)


@pytest.mark.parametrize("path", [7, ["tenant", "oak"], {}, False])
def test_a_path_that_is_no_string_means_the_tenant_root(path):
    assert record_from_legacy_entry(entry(metadata={"scope_path": path}), strict=True).scope_path == ACME


@pytest.mark.parametrize("importance", [5.5, Decimal("5.5"), Fraction(11, 2)])
def test_importance_may_be_any_kind_of_number(importance):
    salience = record_from_legacy_entry(entry(importance=importance)).salience
    assert (salience, type(salience)) == (0.5, float)


def test_an_id_that_is_no_string_is_spelled_as_one():
    records, excluded = admit_legacy_entries([entry(id=0), entry(id=0, layer="?"), entry(id="", layer="?")])
    assert [records[0].record_id, *(id for id, _ in excluded)] == ["0", "0", "<unidentified>"]


def test_an_attribute_that_raises_excludes_only_its_row():
    class Detached:
        def __getattr__(self, name):
            raise ConnectionError("secret")

    records, excluded = admit_legacy_entries([Detached(), entry()])
    assert len(records) == 1
    assert excluded == (("<unidentified>", "reading the row raised ConnectionError"),)


_JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "acme", "tenant\x1facme"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("scope_path"), inner),
    max_leaves=3,
)
_FIELDS = st.sampled_from(["id", "tenant_id", "content", "layer", "importance", "metadata"])


@given(_JUNK | st.dictionaries(_FIELDS, _JUNK, max_size=2).map(lambda junk: entry(**junk)), st.booleans())
def test_any_json_is_admitted_or_refused_on_purpose(row, strict):
    try:
        record = record_from_legacy_entry(row, strict=strict)
    except MemoryContractError as refusal:
        assert str(refusal)
    else:
        assert record.scope_path == ACME
        assert 0 <= record.salience <= 1
