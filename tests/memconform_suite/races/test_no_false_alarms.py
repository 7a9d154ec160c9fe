"""One seed; `python -m scripts.strength.races` tries twenty."""

import pytest

from memconform_suite.rules import rules_of
from tests.conformant.sharing import SHARING
from tests.support.checking import connection_to, judge_of

CORRECT = [
    pytest.param(factory, rule, id=f"{factory.__name__}-{rule.id}")
    for family, factories in SHARING.items()
    for factory in factories
    for rule in rules_of(family)
    if rule.is_timed or rule.is_upgrade
]


@pytest.mark.parametrize(("factory", "rule"), CORRECT)
def test_correct_adapter_passes(factory, rule):
    result = judge_of(connection_to(factory), profile="quick").judge(rule)
    assert (result.status, result.failure) == ("passed", None)
