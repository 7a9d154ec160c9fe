"""No false alarms on one seed; `python -m scripts.strength.seeds` tries twenty."""

import pytest

from memconform_suite.rules import all_rules
from tests.conformant import CoreOnly, StrictOtherwise
from tests.support.checking import counterexample

CORE_RULES = [rule.id for rule in all_rules() if rule.level == "core"]


@pytest.mark.parametrize("rule_id", CORE_RULES)
def test_core_only_passes_core(rule_id):
    assert counterexample(CoreOnly, rule_id, level="core") is None


@pytest.mark.parametrize(
    "rule_id",
    [
        "admission.blank-path-excluded",
        "admission.foreign-root-excluded",
        "admission.junk-contained",
        "bridge.unserved-stay-hidden",
        "audit.damaged-raw-is-lossy",
        "audit.no-lossy-certification",
        "store.flush-one-batch",
        "conversation.messages-unchanged",
        "conversation.lookalike-scopes",
    ],
)
def test_core_only_fails_strict(rule_id):
    assert counterexample(CoreOnly, rule_id, level="strict") is not None


@pytest.mark.parametrize("rule_id", [rule.id for rule in all_rules()])
def test_strict_otherwise_passes_strict(rule_id):
    assert counterexample(StrictOtherwise, rule_id) is None
