import asyncio
from dataclasses import replace
from types import SimpleNamespace

import pytest

import memconform.admission
import memconform.source_audit
from memconform_suite import UsageError, wrap
from tests.support.checking import counterexample

ENTRY = {"id": "m1", "content": "x", "metadata": {"scope_path": "tenant\x1facme\x1fuser\x1fann"}}
LEVELS = [["tenant", "acme"], ["user", "ann"]]


@pytest.mark.parametrize(
    "rule",
    [
        "admission.path-is-scope",
        "admission.salience-default",
        "admission.junk-contained",
        "audit.unknown-without-raw",
        "audit.stale-revision-refused",
    ],
)
def test_the_wrapped_reference_passes(rule):
    assert counterexample(wrap(memconform.admission, "memconform.source_audit", strict=True), rule) is None


def test_keywords_reach_the_function():
    rule = "admission.foreign-root-excluded"
    assert counterexample(wrap(memconform.admission), rule) is not None
    assert counterexample(wrap(memconform.admission, strict=True), rule) is None


def module_with_scopes_as(convert):
    def admit_legacy_entries(entries):
        assert [(entry.id, entry.score) for entry in entries] == [("m1", None)]
        records, excluded = memconform.admission.admit_legacy_entries(entries)
        return [replace(record, scope_path=convert(record.scope_path)) for record in records], excluded

    return SimpleNamespace(admit_legacy_entries=admit_legacy_entries)


@pytest.mark.parametrize(
    ("convert", "scope"),
    [
        (lambda path: "\x1f".join(part for level in path for part in level), None),
        (lambda path: [SimpleNamespace(kind=kind, id=id) for kind, id in path], None),
        (lambda path: SimpleNamespace(steps=path), lambda path: path.steps),
    ],
)
def test_scopes_are_read_in_each_form(tmp_path, convert, scope):
    adapter = wrap(module_with_scopes_as(convert), scope=scope)(tmp_path)
    assert adapter.admit([ENTRY])["admitted"][0]["scope"] == LEVELS


def test_an_unreadable_scope_says_what_to_do(tmp_path):
    with pytest.raises(TypeError, match="give wrap"):
        wrap(module_with_scopes_as(lambda path: object()))(tmp_path).admit([ENTRY])


def test_an_async_function_and_an_entry_class_of_its_own(tmp_path):
    async def admit_legacy_entries(entries):
        return memconform.admission.admit_legacy_entries(row for (row,) in entries)

    adapter = wrap(SimpleNamespace(admit_legacy_entries=admit_legacy_entries), entry=lambda row: (row,))(
        tmp_path
    )
    assert asyncio.run(adapter.admit([ENTRY]))["admitted"][0]["scope"] == LEVELS


def test_the_audit_record_survives_reopening(tmp_path):
    factory = wrap(memconform.source_audit)
    first = factory(tmp_path)
    first.run([{"source": "s", "raw": b""}], 1)
    first.close()
    assert factory(tmp_path).report()["full_raw"] == ["s"]
    assert not hasattr(first, "admit")


def test_a_module_with_nothing_to_wrap_is_refused():
    with pytest.raises(UsageError, match="needs a module with"):
        wrap("json")
    with pytest.raises(UsageError, match="passes strict to admit_legacy_entries"):
        wrap(memconform.source_audit, strict=True)
