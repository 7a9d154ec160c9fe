"""docs/stores.md says what the kept results say, and a quick part of them is found again."""

import os
import subprocess
import sys
from importlib.metadata import version

import pytest
from msgspec.structs import replace

from memconform_suite import CheckSettings, run_check
from scripts.store_results.__main__ import check
from scripts.store_results.entries import FAULTS, explaining, mismatches
from scripts.store_results.measure import missing_rules, outcome_of
from scripts.store_results.measured import Outcome, load
from scripts.store_results.page import PAGE, render
from scripts.store_results.stores import REPOSITORY, STORES

RESULTS = {name: load(name) for name in STORES}
INSTALLED = [store for store in STORES.values() if not store.environment]


def test_the_page_is_written_from_the_kept_results():
    assert PAGE.read_text(encoding="utf-8") == render(RESULTS)
    assert mismatches(RESULTS) == []
    assert list(filter(missing_rules, STORES)) == []


def test_an_install_that_fails_is_reported_and_leaves_no_folder(tmp_path, monkeypatch):
    (tmp_path / "fake-npm").mkdir()
    npm = tmp_path / "fake-npm" / "npm"
    npm.write_text('#!/bin/sh\n/bin/mkdir "$3"\nexit 1\n')
    npm.chmod(0o755)
    monkeypatch.setenv("PATH", str(npm.parent))
    [problem] = check(STORES["mcp"], tmp_path, [("measure", [])])
    assert problem.startswith("mcp: Command '['npm', 'install'")
    assert not (tmp_path / "npm").exists()


def test_the_results_are_for_the_installed_versions():
    kept = [RESULTS[store.name].version for store in INSTALLED]
    assert kept == [version(store.package) for store in INSTALLED]


def with_outcome(store, rule, outcome):
    return RESULTS | {store: replace(RESULTS[store], rules=RESULTS[store].rules | {rule: outcome})}


def test_another_cause_in_a_known_rule_is_not_explained():
    results = with_outcome("mcp", "overlapping-calls", Outcome("failed", failure="crash: out of memory"))
    assert "mcp: no entry explains overlapping-calls" in mismatches(results)


def test_a_fault_that_no_rule_finds_is_named():
    [problem] = mismatches(with_outcome("mcp", "overlapping-calls", Outcome("passed")))
    assert problem.startswith("overlapping-calls does not find: The MCP server")


@pytest.mark.parametrize(
    ("store", "rule"),
    [("langgraph-memory", "equal-texts-all-recalled"), ("agno", "identity-includes-scope")],
)
def test_a_rule_finds_the_fault(store, rule):
    settings = CheckSettings(rules=[f"store.{rule}"], profile="quick", failures_folder=None, jobs=1)
    [result] = run_check(STORES[store].spec(REPOSITORY, None), settings).rules
    assert explaining(store, rule, outcome_of(result).failure).rules[0] == rule


@pytest.mark.needs("postgres", "redis-server", "sqlite-extensions")
def test_the_reproductions_show_their_faults(postgres_url, redis_url):
    names = [fault.reproduction for fault in FAULTS if STORES[fault.stores[0]] in INSTALLED]
    done = subprocess.run(
        [sys.executable, "-m", "scripts.store_results.reproduce", *names],
        cwd=REPOSITORY,
        env=os.environ | {"POSTGRES_URL": postgres_url, "REDIS_URL": redis_url},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("reproduced") == len(names)
