"""Saved failures of races, kills and upgrades."""

import json
from pathlib import Path

import pytest

from memconform_suite.cases import case_from_json, case_to_json
from memconform_suite.engine.check import replay
from memconform_suite.engine.saved import load_failure
from memconform_suite.rules import find_rule

FOLDER = Path(__file__).parent / "races-v1"
SAVED = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("saved", SAVED, ids=lambda saved: saved["rule"])
def test_a_case_opens_whole(saved):
    case = case_from_json(saved["case"], find_rule(saved["rule"]).case_type)
    assert json.loads(json.dumps(case_to_json(case))) == saved["case"]


def test_a_failure_keeps_its_history_and_its_old_version_and_replays():
    saved = load_failure(FOLDER / "failure.json")
    assert "kill" in [call["method"] for call in saved.history]
    spec = saved.adapter.spec({}, None)
    assert spec.written_by.factory == "tests.conformant.sharing:LockedFile"
    assert replay(saved, spec).rules[0].failure.kind == "wrong_answer"
