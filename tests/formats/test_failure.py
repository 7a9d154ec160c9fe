from pathlib import Path

from memconform_suite import AdapterSpec
from memconform_suite.engine.check import replay
from memconform_suite.engine.saved import load_failure
from tests.memconform_suite.engine.running import ADAPTERS, ORDER


def test_a_version_1_failure_replays():
    saved = load_failure(Path(__file__).parent / "v1" / "failure.json")
    assert (saved.rule, saved.level, saved.kind) == (ORDER, "core", "wrong_answer")
    assert replay(saved, saved.adapter.spec({}, None)).rules[0].failure.kind == "wrong_answer"
    assert replay(saved, AdapterSpec(f"{ADAPTERS}:Correct")).ok


def test_a_version_2_failure_replays_with_its_import_path(monkeypatch):
    monkeypatch.chdir(Path(__file__).parent / "failures-v2")
    saved = load_failure(Path("failure.json"))
    assert saved.adapter.pythonpath == ("../../memconform_suite/engine",) and saved.clue.symptom
    assert replay(saved, saved.adapter.spec({}, None)).rules[0].failure.kind == "wrong_answer"
