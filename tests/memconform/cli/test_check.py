"""`check`, `replay`, `rules`, `explain` and `init`, as a user runs them."""

import json
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from memconform_suite.rules import all_rules, find_rule
from tests.memconform_suite.engine.running import ADAPTERS, LAYER, ORDER, ROOT
from tests.support.commands import REPOSITORY, memconform


def test_the_reference_is_the_default_and_a_pass_leaves_nothing_behind(tmp_path):
    done = memconform("check", "--rule", LAYER, cwd=tmp_path)
    said = [line for line in done.stderr.splitlines() if not line.startswith("Rules checked")]
    assert (done.returncode, said) == (0, [])
    assert "PASSED at the strict level: 1 passed" in done.stdout
    assert not list(tmp_path.iterdir())


def test_json_on_stdout_is_alone_whatever_the_adapter_prints(tmp_path):
    arguments = [f"{ADAPTERS}:Noisy", "--rule", LAYER, "--rule", ROOT, "--profile", "quick", "--json", "-"]
    done = memconform("check", *arguments, "--jobs", 2, cwd=tmp_path, env={"GITHUB_ACTIONS": "true"})
    assert done.returncode == 0
    rules = [
        [rule[key] for key in ("id", "family", "level", "status")]
        for rule in json.loads(done.stdout)["rules"]
    ]
    assert rules == [[LAYER, "admission", "core", "passed"], [ROOT, "admission", "core", "passed"]]


def test_a_failure_explains_itself_and_its_commands_repeat_it(tmp_path):
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}
    reports = ["--json", "out/r.json", "--junit", "out/r.xml", "--html", "out/r.html"]
    done = memconform("check", f"{ADAPTERS}:Reverses", "--rule", ORDER, *reports, cwd=tmp_path, env=github)
    assert done.returncode == 1
    said, rule = " ".join(done.stdout.split()), find_rule(ORDER)
    for part in (rule.sentence, "Call admit([", "Expected [", "Actual [", rule.usual_cause, "::error title="):
        assert part in said
    assert ORDER in (tmp_path / "summary.md").read_text()
    assert ORDER in (tmp_path / "out/r.html").read_text()
    assert ElementTree.parse(tmp_path / "out/r.xml").getroot().get("failures") == "1"

    failure = json.loads((tmp_path / "out/r.json").read_text())["rules"][0]["failure"]
    assert len(failure["commands"]) == 2
    for command in failure["commands"]:
        assert command in done.stdout
        again = memconform(*shlex.split(command)[1:], "--json", "-", cwd=tmp_path)
        assert again.returncode == 1
        assert json.loads(again.stdout)["rules"][0]["failure"]["calls"] == failure["calls"]
    mended = memconform("replay", failure["saved"], "--adapter", f"{ADAPTERS}:Correct", cwd=tmp_path)
    assert mended.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", f"{ADAPTERS}:Empty", "--rule", ORDER], "at least one family"),
        (["check", f"{ADAPTERS}:HalfAnAudit", "--rule", ORDER], "only part of the audit family"),
        (["check", "a:b", "--exec", "c"], "but not both"),
        (["check", "--option", "novalue"], "KEY=VALUE"),
        (["check", "--json", "-", "--junit", "-"], "only one report"),
        (["replay", "absent.json"], "cannot read absent.json"),
        (["explain", "admission.layers"], f"did you mean {LAYER}?"),
    ],
)
def test_a_wrong_call_exits_2_with_its_cause(tmp_path, arguments, message):
    done = memconform(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_rules_and_explain(tmp_path):
    listed = json.loads(memconform("rules", "--json", "-", cwd=tmp_path).stdout)["rules"]
    assert [rule["id"] for rule in listed] == [rule.id for rule in all_rules()]
    text = memconform("rules", "--family", "admission", "--level", "core", cwd=tmp_path).stdout
    assert f"{ORDER} (core)" in text
    assert "(strict)" not in text
    explained = " ".join(memconform("explain", ORDER, cwd=tmp_path).stdout.split())
    assert find_rule(ORDER).usual_cause in explained
    assert not list(tmp_path.iterdir())


def test_init_writes_an_adapter_that_passes_and_a_test_file_that_runs(tmp_path, workdirs_in_memory):
    assert memconform("init", cwd=tmp_path).returncode == 0
    done = memconform("check", "adapter.py:Adapter", "--profile", "quick", "--jobs", 1, cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    assert "PASSED (partial)" in done.stdout
    command = [sys.executable, "-m", "pytest", "-k", LAYER]
    assert "1 passed" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout


def test_init_writes_a_store_adapter_that_passes(tmp_path):
    assert memconform("init", "--store", cwd=tmp_path).returncode == 0
    arguments = ["--family", "store", "--profile", "quick", "--jobs", 1]
    done = memconform("check", "adapter.py:Adapter", *arguments, cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    assert "not promised: chinese" in done.stdout


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "test_conformance.py").write_text("mine")
    done = memconform("init", tmp_path)
    assert done.returncode == 2
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"test_conformance.py": "mine"}


@pytest.mark.needs("node")
def test_init_writes_a_javascript_adapter_that_passes_its_workflow(tmp_path):
    assert memconform("init", "my store", "--javascript", "--ci", cwd=tmp_path).returncode == 0
    workflow = (tmp_path / ".github/workflows/memconform.yml").read_text()
    assert "setup-node" in workflow and "@CHECK@" not in workflow
    (command,) = [
        line.strip() for line in workflow.splitlines() if line.strip().startswith("memconform check")
    ]
    done = memconform(*shlex.split(command)[1:], "--profile", "quick", "--jobs", 1, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "memconform.html").exists()


def test_init_adds_a_workflow_to_an_adapter_that_is_there(tmp_path):
    (tmp_path / "adapter.py").write_text("mine")
    assert memconform("init", "--store", "--ci", cwd=tmp_path).returncode == 0
    assert (tmp_path / "adapter.py").read_text() == "mine"
    assert (
        "check adapter.py:Adapter --family store"
        in (tmp_path / ".github/workflows/memconform.yml").read_text()
    )


def test_the_first_tutorial_finds_its_bug_and_sees_the_fix(tmp_path):
    page = (REPOSITORY / "docs/tutorials/first-adapter.md").read_text()
    (buggy,) = [line.strip() for line in page.splitlines() if ".lower()," in line and "setdefault" in line]
    assert memconform("init", "--store", cwd=tmp_path).returncode == 0
    right = (adapter := tmp_path / "adapter.py").read_text()
    adapter.write_text(right.replace(right.splitlines()[-1].strip(), buggy))
    done = memconform("check", "adapter.py:Adapter", "--rule", "store.scopes-compared-exactly", cwd=tmp_path)
    assert done.returncode == memconform("replay", cwd=tmp_path).returncode == 1
    adapter.write_text(right)
    assert memconform("replay", cwd=tmp_path).returncode == 0
