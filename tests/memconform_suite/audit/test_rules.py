import pytest

from memconform.reference.audit import AuditAdapter
from memconform_suite.rules import rules_of
from tests.broken.audit_structure import Structure
from tests.support.checking import counterexample
from tests.support.strength import family_tests

TestAudit = family_tests("audit", AuditAdapter)


@pytest.mark.parametrize("rule", [rule.id for rule in rules_of("audit") if "structure" in rule.promises])
def test_plain_adapter_that_promises_structure_passes(rule):
    assert counterexample(Structure, rule) is None
