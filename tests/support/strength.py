"""The tests that every family of rules gets."""

import json

import pytest
from hypothesis import given, settings

from memconform_suite.cases import case_from_json, case_to_json
from memconform_suite.rule import Drawn
from memconform_suite.rules import rules_of
from tests.broken import defects
from tests.support.checking import counterexample


def family_tests(family, reference):
    """A test class for the family; assign it to a name that begins with `Test`."""
    each_rule = pytest.mark.parametrize("rule", rules_of(family), ids=lambda rule: rule.id)

    class FamilyTests:
        @each_rule
        def test_reference_passes(self, rule):
            assert counterexample(reference, rule.id) is None

        @pytest.mark.parametrize("defect", defects(family), ids=lambda defect: defect.name)
        def test_defect_is_caught(self, defect):
            assert counterexample(defect.factory, defect.caught_by, level=defect.level) is not None

        @each_rule
        def test_rule_has_a_broken_adapter_and_explains_itself(self, rule):
            assert rule.id in {defect.caught_by for defect in defects(family)}
            assert rule.sentence and rule.usual_cause

        @each_rule
        def test_cases_survive_json(self, rule):
            def survives(case):
                text = json.dumps(case_to_json(case), allow_nan=False)
                assert json.dumps(case_to_json(case_from_json(json.loads(text), rule.case_type))) == text

            for source in rule.sources:
                if isinstance(source, Drawn):
                    settings(max_examples=5)(given(source.strategy)(survives))()
                else:
                    survives(next(iter(source.cases())))

    return FamilyTests
