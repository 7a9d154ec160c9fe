"""The real symfonic-core beside the reference, and beside the suite's model of legacy visibility."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from symfonic.core.scope import ScopeLevel, TenantScope
from symfonic.memory.models.entry import MemoryEntry
from symfonic.memory.scope_isolation import is_visible, stored_scope_path

from memconform.admission import admit_legacy_entries
from memconform.compat import legacy_entry_payload
from memconform.scope import MemoryScope
from memconform_suite.generators import edits
from memconform_suite.generators.entries import good_rows
from memconform_suite.generators.rows import LAYERS, PATH, USER, good_row
from memconform_suite.generators.scopes import confusable_scopes, related_scopes, relatives, scopes
from memconform_suite.legacy.visibility import legacy_scope, was_visible, wire_form


def real_query(scope):
    return TenantScope.from_path([ScopeLevel(kind=kind, id=id) for kind, id in scope])


def real_store_serves(row, scope):
    """As its backends do: pick the tenant's rows, then test the path."""
    query = real_query(scope)
    if row.get("tenant_id") != query.tenant_id:
        return False
    return is_visible(stored_scope_path(row.get("metadata"), query.tenant_id), query.ancestor_prefix_paths())


def assert_all_agree(row, queries):
    served = [real_store_serves(row, query) for query in queries]
    assert [was_visible(row, query) for query in queries] == served
    records, _ = admit_legacy_entries([row], strict=True)
    # The contract admits a path with no tenant beside it, which legacy served to nobody.
    if (row.get("tenant_id") or "").strip():
        seen = [any(MemoryScope(query).sees(each.scope_path) for each in records) for query in queries]
        assert seen == served
    return served


def variants(scope):
    """Every spelling and flaw of path and tenant that the suite knows, and paths that are no string."""
    no_strings = [{PATH: value} for value in (7, 0, True, ["tenant", "oak"], {})]
    paths = [*edits.NO_PATH, *no_strings, *edits.malformed_paths(scope), *edits.blank_paths()]
    tenants = [*edits.BAD_TENANTS, *edits.foreign_tenants(scope)]
    return [{}, *paths, *tenants, *({PATH: None, **tenant} for tenant in tenants)]


@st.composite
def rows_and_queries(draw):
    scope = draw(scopes())
    edit = draw(st.just({}) | st.sampled_from(variants(scope)))
    row = good_row("m1", scope, layer=draw(st.sampled_from(LAYERS))).edited(edit)
    importance = draw(st.floats(allow_nan=False, allow_infinity=False))
    queries = [scope, [["tenant", scope[0][1]]], *draw(st.lists(related_scopes(scope), max_size=4))]
    return {**row.entry, "importance": importance}, queries


@settings(max_examples=3 * settings().max_examples)
@given(rows_and_queries())
def test_a_row_is_visible_to_the_same_queries(case):
    assert_all_agree(*case)


def test_every_variant_is_visible_to_the_same_queries():
    answers = set()
    for scope in (USER, [["org", "acme"], ["team", "red"]]):
        queries = [*relatives(scope), [["tenant", "acme"]], [["tenant", "oak"]]]
        for edit in variants(scope):
            answers.update(assert_all_agree(good_row("m1", scope).edited(edit).entry, queries))
    assert answers == {True, False}


def test_confusable_scopes_are_told_apart():
    for one, other in confusable_scopes():
        assert assert_all_agree(good_row("m1", one).entry, [one, other]) == [True, False]
        assert assert_all_agree(good_row("m1", other).entry, [one, other]) == [False, True]


@given(scopes())
def test_the_wire_form_is_the_real_one(scope):
    assert wire_form(scope) == real_query(scope).scope_path


@given(good_rows().filter(lambda row: row.entry.get("tenant_id")))
def test_a_real_entry_is_admitted_like_its_mapping(row):
    records, excluded = admit_legacy_entries([MemoryEntry(**row.entry), row.entry], strict=True)
    assert (records[0], excluded) == (records[1], ())


@given(good_rows())
def test_a_payload_is_a_real_entry_that_the_real_store_serves_at_its_scope(row):
    (record,), _ = admit_legacy_entries([row.entry], strict=True)
    payload = MemoryEntry(**legacy_entry_payload(record)).model_dump()
    assert real_store_serves(payload, row.record.scope)
    assert len(row.record.scope) == 1 or not real_store_serves(payload, row.record.scope[:-1])


def test_junk_metadata_is_modelled_as_the_real_store_reads_it():
    for junk in ("", 0, [], "junk", 7, ["junk"]):
        row = {"tenant_id": "acme", "metadata": junk}
        try:
            served = real_store_serves(row, USER)
        except AttributeError:
            served = False
        assert was_visible(row, USER) is served is (not junk)
    assert legacy_scope(None) is None


def test_a_path_that_repeats_a_kind_was_visible_to_nobody():
    repeated = [["team", "a"], ["team", "b"]]
    with pytest.raises(ValueError, match="unique kinds"):
        real_query(repeated)
    assert legacy_scope(good_row("m1", repeated).entry) is None
