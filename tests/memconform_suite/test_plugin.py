"""The pytest plugin, in a user's project."""

import os
import re
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import memconform_suite
from memconform.cli.adapter_options import REFERENCE
from memconform_suite.rules import find_rule, rules_of
from memconform_suite.transport.local import LocalConnection
from tests.memconform_suite.engine.adapters import Logs
from tests.memconform_suite.engine.running import ADAPTERS, LAYER, ORDER
from tests.support.checking import judge_of
from tests.support.commands import REPOSITORY, child_environment, memconform


def run_pytest(folder, source, *arguments):
    """The outcome of each test by name, as (tag, text); a pass has the tag "passed"."""
    (folder / "test_mine.py").write_text(source)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    environment |= {"PYTHONPATH": str(REPOSITORY), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    # `-p memconform` names the entry point; the other plugins of this environment would only cost time.
    command = [sys.executable, "-m", "pytest", "-p", "memconform", "--junitxml=out.xml", *arguments]
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=300)
    return {
        case.get("name"): (case[0].tag, f"{case[0].get('message')} {case[0].text}")
        if len(case)
        else ("passed", "")
        for case in ElementTree.parse(folder / "out.xml").iter("testcase")
    }


HEAD = f"from memconform_suite import conformance_tests, wrap\nfrom {ADAPTERS} import *\n"


def test_one_test_for_each_rule_under_xdist(tmp_path):
    source = HEAD + f"test_it = conformance_tests({REFERENCE!r}, families=['capability'], profile='quick')"
    outcomes = run_pytest(tmp_path, source, "-p", "xdist", "-n", "2")
    assert outcomes == {f"test_it[{rule.id}]": ("passed", "") for rule in rules_of("capability")}
    assert not (tmp_path / ".hypothesis").exists()


def test_a_rule_that_does_not_apply_is_neither_a_pass_nor_a_skip(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        HEAD + "test_it = conformance_tests('tests.broken.store_base:SoundJournal', no_skips=True)"
    )
    command = [sys.executable, "-m", "pytest", "-p", "memconform", "-k", "chinese or flush-twice"]
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert "1 passed" in printed and "1 not applicable" in printed and "not promised: chinese" in printed


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "known.toml").write_text(f'"{ORDER}" = "not yet"')
    source = (
        HEAD
        + f"""
test_async = conformance_tests(Asynchronous)
test_named = conformance_tests("{ADAPTERS}:Logs", options={{"log": "log"}})
test_wrapped = conformance_tests(wrap("memconform.admission", scope=lambda path: path))
test_broken = conformance_tests(Reverses)
test_exits = conformance_tests(Misbehaves, options={{"how": "ends_process"}})
test_known = conformance_tests(Reverses, known_failures="known.toml")
test_no_skips = conformance_tests(Correct, no_skips=True)
test_empty = conformance_tests(Empty)
"""
    )
    options = ["--memconform-seed=3", "--memconform-profile=quick"]
    return folder, run_pytest(folder, source, "-k", f"{ORDER} or audit.raw-hash-exact", *options)


@pytest.mark.parametrize(
    ("test", "tag", "text"),
    [
        (f"test_async[{ORDER}]", "passed", ""),
        (f"test_wrapped[{ORDER}]", "passed", ""),
        (
            f"test_broken[{ORDER}]",
            "failure",
            f"memconform check test_mine.py:Reverses --rule {ORDER} --seed 3",
        ),
        (f"test_exits[{ORDER}]", "failure", "exited with status 0"),
        (f"test_known[{ORDER}]", "skipped", "not yet"),
        ("test_async[audit.raw-hash-exact]", "skipped", "the adapter has no audit_source()"),
        ("test_no_skips[audit.raw-hash-exact]", "failure", "skips are not allowed"),
        (f"test_empty[{ORDER}]", "error", "at least one family"),
    ],
)
def test_outcomes(project, test, tag, text):
    _, outcomes = project
    assert len(outcomes) == 16
    assert outcomes[test][0] == tag
    assert text in outcomes[test][1]


def test_the_cases_are_those_of_the_command(project, tmp_path):
    connection = LocalConnection(lambda workdir: Logs(workdir, tmp_path / "log"))
    judge_of(connection, seed=3, profile="quick").judge(find_rule(ORDER))
    assert (project[0] / "log").read_text() == (tmp_path / "log").read_text()


def test_in_process_shares_the_test_modules_state(tmp_path):
    source = (
        HEAD
        + """
made = []
test_it = conformance_tests(lambda workdir: made.append(1) or Correct(workdir), families="admission")
def test_was_made(): assert made
"""
    )
    outcomes = run_pytest(tmp_path, source, "--memconform-in-process", "-k", f"{LAYER} or was_made")
    assert [tag for tag, _ in outcomes.values()] == ["passed", "passed"]


def test_other_projects_load_almost_nothing(tmp_path):
    source = """
import sys
def test_theirs():
    ours = {name for name in sys.modules if name.startswith(("memconform", "hypothesis", "msgspec", "rich"))}
    errors = {"memconform", "memconform.base", "memconform.base.errors"}
    assert ours == {"memconform_suite", "memconform_suite.plugin", *errors}
"""
    assert run_pytest(tmp_path, source) == {"test_theirs": ("passed", "")}


def test_every_public_name_loads():
    assert all(callable(getattr(memconform_suite, name)) for name in memconform_suite.__all__)
    assert not hasattr(memconform_suite, "Judge")


@pytest.mark.parametrize("workers", [(), ("-p", "xdist", "-n", "1")])
def test_the_finding_leads_and_its_commands_work_outside_pytest(tmp_path, workers):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/mine.py").write_text(f"from {ADAPTERS} import Reverses")
    (tmp_path / "pytest.ini").write_text("[pytest]\npythonpath = lib")
    (tmp_path / "test_mine.py").write_text(
        "from mine import Reverses\n" + HEAD + "test_it = conformance_tests(Reverses, profile='quick')"
    )
    rules = ["admission.nothing-merged", ORDER]
    command = [sys.executable, "-m", "pytest", "-p", "memconform", "-k", " or ".join(rules), *workers]
    environment = child_environment() | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    printed = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout
    first, *others = re.findall(r"_ test_it\[(\S+)\] _", printed)
    assert first == ORDER and others
    assert "Also fails" in printed and f"Probably for the same reason as {ORDER}" in printed
    for line in [] if workers else re.findall(r"memconform ((?:replay|check) .*)", printed)[:2]:
        assert memconform(*shlex.split(line), cwd=tmp_path).returncode == 1, line
    assert "--pythonpath lib" in printed
