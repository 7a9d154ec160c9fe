"""What is checked, what is skipped, and what cannot be checked at all."""

from dataclasses import replace

import pytest

from memconform_suite import AdapterSpec, CheckSettings, UsageError, run_check
from memconform_suite.engine import selection
from memconform_suite.engine.selection import selected_rules, skip_reason
from memconform_suite.rules import find_rule, rules_of
from tests.memconform_suite.engine.running import LAYER, ORDER, check

AUDIT = "audit.raw-hash-exact"


@pytest.mark.parametrize(
    ("adapter", "asked", "message"),
    [
        ("Empty", {}, "needs the methods of at least one family"),
        ("HalfAnAudit", {}, r"part of the audit family: it has report\(\) but not audit_source"),
        ("Correct", {"rules": [], "families": ["admission", "store"]}, "store family was asked for"),
        ("Correct", {"rules": [AUDIT]}, "nothing was checked: the adapter has no audit_source"),
        ("Correct", {"rules": ["admission.order-preseved"]}, f"did you mean {ORDER}"),
        ("Correct", {"rules": ["order-preserved"]}, f"did you mean {ORDER}"),
        ("Correct", {"rules": ["admission.foreign-root-excluded"], "level": "core"}, "is a strict rule"),
        ("Correct", {"families": ["bridge"]}, "is not in the family bridge"),
        ("Correct", {"families": ["stores"]}, "there is no family 'stores'"),
        ("Correct", {"level": "lax"}, "choose from core, strict"),
        ("Correct", {"ruleset": 99}, "there is no ruleset 99"),
        ("Correct", {"jobs": 0}, "at least 1"),
        ("Correct", {"timeout": float("nan")}, "above 0"),
        ("Correct", {"options": {"colour": "red"}}, r"cannot be called as Correct\(workdir, colour=...\)"),
        ("Absent", {}, "has nothing named Absent"),
        ("ACTIVE_TEXT", {}, "is not callable"),
        ("failing_factory", {}, "the factory raised ConnectionError: the database is down"),
    ],
)
def test_a_check_that_cannot_be_made_is_refused(adapter, asked, message):
    with pytest.raises(UsageError, match=message):
        check(adapter, **asked)


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("mine.py", "", "write it as module:factory"),
        ("other.py:make", "", "there is no file other.py"),
        ("other.inner:make", "", "there is no module other.inner"),
        ("mine:make", "import absent_library", "No module named 'absent_library'"),
        ("mine.py:make", "def broken(:", "SyntaxError"),
        ("mine.py:make", "raise SystemExit(0)", "called sys.exit"),
        ("mine.py:make", "import os; print('last words'); os._exit(0)", "(?s)status 0.*last words"),
    ],
)
def test_an_adapter_that_does_not_load_is_explained(tmp_path, monkeypatch, name, source, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(UsageError, match=message):
        run_check(AdapterSpec(name), CheckSettings(rules=[ORDER]))


@pytest.mark.parametrize(
    ("file", "importing"),
    [("a folder/my-adapter.py", "helper"), ("lib/pickle.py", "helper"), ("package/mine.py", ".helper")],
)
def test_a_file_may_have_any_name_and_import_its_neighbours(tmp_path, file, importing):
    path = tmp_path / file
    path.parent.mkdir()
    path.write_text(f"from {importing} import AdmissionAdapter as make")
    path.with_name("helper.py").write_text("from memconform.reference.admission import AdmissionAdapter")
    if importing.startswith("."):
        path.with_name("__init__.py").touch()
    assert run_check(AdapterSpec(f"{path}:make"), CheckSettings(rules=[LAYER], profile="quick")).ok


def test_a_skip_makes_the_verdict_partial_and_fails_under_no_skips():
    result = check("Correct", rules=[LAYER, AUDIT])
    assert (result.ok, result.verdict) == (True, "partial")
    assert result.summary == "PASSED (partial) at the strict level: 1 passed, 1 skipped"
    assert "has no audit_source()" in result.rules[1].reason
    assert check("Correct", rules=[LAYER, AUDIT], no_skips=True).verdict == "failed"


def test_a_rule_is_skipped_for_what_it_needs():
    rule = replace(find_rule(ORDER), needs=("to_legacy", "durable"))
    assert skip_reason(rule, frozenset({"admit", "durable"})) == "the adapter has no to_legacy()"
    assert skip_reason(rule, frozenset({"admit", "to_legacy"})) == "the adapter sets durable = False"
    assert skip_reason(rule, frozenset({"admit", "to_legacy", "durable"})) is None


def test_the_core_level_leaves_out_strict_rules():
    rules, _ = selected_rules(CheckSettings(level="core", families=["admission"]))
    assert rules == [rule for rule in rules_of("admission") if rule.level == "core"]
    assert len(rules) < len(rules_of("admission"))


def test_a_pinned_ruleset_leaves_out_a_later_rule_without_skipping_it(monkeypatch):
    later = (find_rule(LAYER), replace(find_rule(ORDER), since=2))
    monkeypatch.setattr(selection, "rules_of", lambda family: later)
    asked = {"rules": [], "families": ["admission"], "no_skips": True}
    assert ORDER in [rule.id for rule in check("Reverses", ruleset=2, **asked).with_status("failed")]
    pinned = check("Correct", ruleset=1, **asked)
    assert ([rule.id for rule in pinned.rules], pinned.newer_rules) == ([LAYER], (ORDER,))
    assert pinned.verdict == "passed"
