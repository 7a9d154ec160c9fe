"""Races and kills through each way in, and what is then shown, saved and replayed."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from memconform_suite import AdapterSpec, CheckSettings, run_check
from memconform_suite.engine import judge
from memconform_suite.engine.check import replay
from memconform_suite.engine.saved import load_failure
from memconform_suite.failures import Undecided
from memconform_suite.races import store_judge
from memconform_suite.reports.html import check_page
from memconform_suite.rules import find_rule
from tests.conformant.sharing import LockedFile
from tests.memconform_suite.test_plugin import run_pytest
from tests.support.browser import opened_page
from tests.support.checking import connection_to, judge_of
from tests.support.commands import REPOSITORY

BROKEN = "tests.broken.store_sharing"
ODD = "tests.memconform_suite.races.adapters"
OVERLAP, PROCESSES = "store.overlapping-calls", "store.several-processes"
BETWEEN, DURING = "store.killed-between-calls", "store.killed-during-a-call"


@pytest.fixture(autouse=True)
def in_the_repository(monkeypatch):
    monkeypatch.chdir(REPOSITORY)


def served(name):
    return shlex.join([sys.executable, "-m", "memconform_suite.serve", name])


def check(spec, *rules, **settings):
    return run_check(spec, CheckSettings(rules=rules, jobs=1, **{"failures_folder": None} | settings))


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        (f"{BROKEN}:SavesWithoutALock", OVERLAP),
        (f"{BROKEN}:LoadsOnce", PROCESSES),
        (f"{BROKEN}:SavesOnlyOnClosing", BETWEEN),
        ("tests.broken.audit_sharing:RunsWithoutALock", "audit.overlapping-runs"),
    ],
)
def test_a_program_is_caught(name, rule):
    [result] = check(AdapterSpec(command=served(name)), rule).rules
    assert result.failure.kind == "wrong_answer" and result.failure.timeline


@pytest.mark.needs("node")
def test_the_javascript_store_keeps_its_promises_thanks_to_its_queue(tmp_path):
    example = REPOSITORY / "examples/javascript/store.mjs"
    result = check(AdapterSpec(command=f"node {example}"), OVERLAP, BETWEEN, DURING, profile="quick")
    assert result.counts["passed"] == 3

    source = example.read_text().replace("./protocol.mjs", example.with_name("protocol.mjs").as_uri())
    source = source.replace("this.queue.then(", "Promise.resolve().then(")
    (tmp_path / "racy.mjs").write_text(source)
    assert not check(AdapterSpec(command=f"node {tmp_path / 'racy.mjs'}"), OVERLAP).ok


@pytest.mark.parametrize("where", [(), ("--memconform-in-process",)])
def test_under_pytest(tmp_path, where):
    source = (
        f"from memconform_suite import conformance_tests\nfrom {BROKEN} import SavesOnlyOnClosing\n"
        "test_it = conformance_tests(SavesOnlyOnClosing, written_by='tests.conformant.sharing:LockedFile')"
    )
    outcomes = run_pytest(tmp_path, source, "-k", f"{BETWEEN} or store.upgrade", *where)
    assert outcomes.pop("test_it[store.upgrade]") == ("passed", "")
    [(tag, text)] = outcomes.values()
    assert tag == "failure" and "lost, after a kill" in text and "(kill -9)" in text


@pytest.fixture(scope="module")
def lost_write(tmp_path_factory):
    spec = AdapterSpec(f"{BROKEN}:AwaitsBetweenLoadAndSave")
    return check(spec, OVERLAP, failures_folder=tmp_path_factory.mktemp("failures"))


def test_the_whole_history_is_saved_and_a_few_calls_are_shown(lost_write):
    failure = lost_write.rules[0].failure
    history = json.loads(Path(failure.saved).read_text())["history"]
    assert len(failure.calls) <= 8 and len(history) > 50
    assert {call["lane"] for call in history} == {f"caller {number}" for number in (1, 2, 3, 4)}
    assert all(call["start_ms"] <= call["end_ms"] and "result" in call for call in history)


@pytest.mark.needs("chromium")
def test_the_timeline_draws_overlapping_calls_above_each_other(lost_write, tmp_path):
    (tmp_path / "page.html").write_text(check_page(lost_write))
    with opened_page(tmp_path / "page.html") as page:
        first, second, *_, last = [bar.bounding_box() for bar in page.locator(".timeline > span").all()]
        assert "lacks" in page.locator(".timeline > .failed").inner_text()
    assert first["x"] < second["x"] < first["x"] + first["width"] < last["x"]
    assert first["y"] != second["y"]


def test_replay_repeats_until_the_race_shows_or_the_budget_ends(lost_write, monkeypatch):
    saved = load_failure(Path(lost_write.rules[0].failure.saved))
    monkeypatch.setattr(judge, "_MOST_REPEATS", 3)
    monkeypatch.setattr(judge, "_REPEAT_SECONDS", 3600)
    [rare] = replay(saved, AdapterSpec(f"{ODD}:LosesOnTheThirdTry")).rules
    assert (rare.status, rare.cases) == ("failed", 3)
    monkeypatch.setattr(judge, "_MOST_REPEATS", 2)
    [unseen] = replay(saved, AdapterSpec(f"{ODD}:LosesOnTheThirdTry")).rules
    assert unseen.status == "passed" and "did not show in 2 tries" in unseen.reason


def test_a_known_race_stays_known(tmp_path):
    (tmp_path / "known.toml").write_text(f'"{OVERLAP}" = "no lock yet"')
    for _ in ("stores the case", "tries the stored case"):
        spec = AdapterSpec(f"{BROKEN}:AwaitsBetweenLoadAndSave")
        assert check(spec, OVERLAP, known_failures=tmp_path / "known.toml").counts["known"] == 1


def test_a_deadlock_is_a_timeout():
    [result] = check(AdapterSpec(f"{ODD}:Deadlocks", timeout=3), OVERLAP).rules
    assert result.failure.kind == "timeout"


def test_plain_methods_that_return_coroutines_are_no_false_alarm():
    assert check(AdapterSpec(f"{ODD}:ReturnsCoroutines"), OVERLAP, profile="quick").counts["passed"] == 1


def test_a_judge_that_cannot_decide_neither_passes_nor_blames(monkeypatch):
    def too_hard(accesses):
        raise Undecided("too many orders")

    monkeypatch.setattr(store_judge, "contradiction", too_hard)
    result = judge_of(connection_to(LockedFile), profile="quick").judge(find_rule(OVERLAP))
    assert (result.status, result.reason) == ("skipped", "unknown: too many orders")
