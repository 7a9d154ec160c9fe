"""The promises of the generators: core sends no strict input, and nothing sends open input."""

import math

import pytest

from memconform_suite.generators.recalls import Recall, Recalls
from memconform_suite.generators.rows import Calls
from memconform_suite.rules import rules_of
from scripts.strength.replay import cases_of

RULES = rules_of("admission") + rules_of("bridge")


def calls_of(case):
    if isinstance(case, Calls):
        return case.batches
    return case.recalls if isinstance(case, Recalls) else [case]


def is_strict_input(entry):
    if entry is None or not isinstance(entry.get("metadata", {}), dict | None):
        return True
    importance = entry.get("importance", 5)
    if type(importance) not in (int, float) or not math.isfinite(importance):
        return True
    path, tenant = (entry.get("metadata") or {}).get("scope_path"), entry.get("tenant_id") or ""
    if not path:
        return False
    parts = path.split("\x1f")
    parses = len(parts) % 2 == 0 and all(part.strip() for part in parts)
    return path.isspace() or bool(parses and tenant.strip() and tenant != parts[1])


def open_points(row, call):
    entry = row.entry or {}
    metadata = entry.get("metadata") if isinstance(entry.get("metadata"), dict) else {}
    scopes = [row.record.scope] if row.record else []
    scopes += [call.scope] if isinstance(call, Recall) else []
    points = {
        "path": not isinstance(metadata.get("scope_path"), str | None),
        "tenant": not isinstance(entry.get("tenant_id"), str | None),
        "content": entry and not isinstance(entry.get("content"), str),
        "layer": entry.get("layer") == "",
        "id": row.record and not (entry.get("id") or metadata.get("record_id")),
        "score": isinstance(call, Recall) and entry and entry.get("score") is None,
        "kinds": any(len(dict(scope)) < len(scope) for scope in scopes),
    }
    return [name for name, is_there in points.items() if is_there]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_no_case_holds_open_input(rule):
    calls = [call for case in cases_of(rule) for call in calls_of(case)]
    assert calls
    assert [(row, points) for call in calls for row in call.rows if (points := open_points(row, call))] == []


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule.level == "core"], ids=lambda rule: rule.id)
def test_no_core_case_holds_strict_input(rule):
    rows = [row for case in cases_of(rule, level="core") for call in calls_of(case) for row in call.rows]
    assert [row for row in rows if is_strict_input(row.entry)] == []


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule.level != "core"], ids=lambda rule: rule.id)
def test_each_strict_rule_sends_strict_input(rule):
    rows = [row for case in cases_of(rule) for call in calls_of(case) for row in call.rows]
    assert any(is_strict_input(row.entry) for row in rows)
