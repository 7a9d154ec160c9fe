"""A saved failure holds a case, so the case of every released rule is a stored format too."""

import json
from pathlib import Path

import pytest

from memconform.reference import ReferenceAdapter
from memconform_suite.cases import case_from_json, case_to_json
from memconform_suite.engine.search import try_case
from memconform_suite.rules import find_rule
from memconform_suite.transport.local import LocalConnection

SAVED = [json.loads(line) for line in (Path(__file__).parent / "v1" / "cases.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("saved", SAVED, ids=lambda saved: saved["rule"])
def test_a_version_1_case_opens_whole_and_runs(saved):
    rule = find_rule(saved["rule"])
    case = case_from_json(saved["case"], rule.case_type)
    assert case_to_json(case) == saved["case"]
    assert try_case(rule, case, LocalConnection(ReferenceAdapter)) is None
