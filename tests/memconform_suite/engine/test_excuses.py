"""A known failure excuses only what it explains, and `memconform known` keeps the file."""

import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from memconform_suite import AdapterSpec, CheckSettings, run_check
from memconform_suite.engine.excuses import Excuses
from memconform_suite.engine.known import KnownFailure, load_known_failures
from memconform_suite.engine.patterns import Pattern, pattern_of, wording
from memconform_suite.engine.recording import update_known_failures
from memconform_suite.engine.search import try_case
from memconform_suite.generators.records import ANN, record
from memconform_suite.rules import find_rule
from memconform_suite.store_model.history import Delete, Flush, History, Reopen, Write
from memconform_suite.transport.local import LocalConnection
from tests.memconform_suite.engine.stores import Buggy
from tests.support.commands import child_environment, memconform

RULES = ["store.records-unchanged", "store.any-text", "store.survives-reopening"]


def spec(bugs):
    return AdapterSpec("tests.memconform_suite.engine.stores:Buggy", options={"bugs": bugs})


def settings(path, rules=RULES, **others):
    return CheckSettings(
        rules=rules, jobs=1, known_failures=path, failures_folder=None, profile="quick", **others
    )


def update(path, bugs, rules=RULES, **arguments):
    return update_known_failures(spec(bugs), settings(path, rules), lambda *_: None, **arguments)


def statuses(path, bugs, rules=RULES, **others):
    return {rule.id: rule.status for rule in run_check(spec(bugs), settings(path, rules, **others)).rules}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    path = tmp_path_factory.mktemp("recorded") / "known.toml"
    update(path, "tab", reason="Tabs become spaces.")
    return path


@pytest.fixture
def listed(recorded, tmp_path):
    return Path(shutil.copytree(recorded.parent, tmp_path / "copy")) / recorded.name


def test_one_line_excuses_one_bug_in_every_rule_on_another_seed(recorded):
    assert [line.reason for line in load_known_failures(recorded).values()] == ["Tabs become spaces."]
    assert set(statuses(recorded, "tab", seed=5).values()) == {"known"}


def test_deleted_records_that_come_back_fail_a_rule_that_the_line_covers(recorded):
    (rule,) = run_check(spec("tab undelete"), settings(recorded, RULES[2:])).rules
    assert (rule.status, rule.failure.message) == ("failed", "a record that was deleted")
    assert f"memconform known {recorded}" in rule.failure.notes[-1]


def test_a_second_bug_with_the_same_symptom_fails_too(recorded):
    assert statuses(recorded, "tab quote", RULES[:1]) == {RULES[0]: "failed"}


@pytest.mark.parametrize(("bugs", "status"), [("undelete", "known"), ("undelete tab", "failed")])
def test_a_line_written_by_hand_excuses_what_its_first_case_explains(tmp_path, bugs, status):
    (path := tmp_path / "known.toml").write_text(f'"{RULES[2]}" = "Deletes are not saved."')
    assert statuses(path, bugs, RULES[2:]) == {RULES[2]: status}


def test_a_drawn_case_is_reduced_before_it_is_compared():
    rule = find_rule("store.survives-reopening")

    connection = LocalConnection(lambda workdir: Buggy(workdir, "tab quote"))

    def trial(case):
        return try_case(rule, case, connection)

    def history(*texts):
        writes = [Write([record(f"r{at}", ANN, text)]) for at, text in enumerate(texts)]
        return History(
            [Delete(ANN, ["x"]), *(step for write in writes for step in (write, Flush())), Reopen()]
        )

    known = pattern_of(trial(History([Write([record("r", ANN, "a\tb")]), Flush()])))
    line = KnownFailure(rule.id, "tabs", Path(), Path(), None)
    excuses = Excuses(rule, [line], trial, connection, lambda _: [known])
    assert excuses.unexplained(trial(history("plain", "amber\theron")), False) is None
    # It holds a tab too, but in a record that a later one replaces.
    both = History([Write([record("r0", ANN, "a\tb"), record("r0", ANN, 'a "b"')]), Flush()])
    assert "U+0022" in pattern_of(excuses.unexplained(trial(both), False)).needs


def test_a_pattern_explains_only_the_same_methods_and_all_of_its_needs():
    known = Pattern("lost", ("recall", "write"), ("not ASCII",))
    assert known.explains(Pattern("lost", known.methods, ("not ASCII", "zero")))
    assert not known.explains(Pattern("lost", known.methods))
    assert not known.explains(Pattern("leaked", known.methods, known.needs))
    assert not known.explains(Pattern("lost", ("delete", *known.methods), known.needs))
    assert wording("wrong_answer", "the record 'a' of 3") == wording(
        "wrong_answer", 'the record "b\'" of 1,200'
    )
    assert wording("crash", "write() raised KeyError: 1") != wording("crash", "write() raised OSError: 1")


def test_pruning_removes_what_is_fixed_accepts_nothing_and_keeps_comments(listed):
    listed.write_bytes(("# ours\n" + listed.read_text()).replace("\n", "\r\n").encode("utf-16"))
    pruned = update(listed, "undelete", prune=True)
    assert pruned.after == load_known_failures(listed) == {}
    assert [rule.id for rule in pruned.unexplained] == [RULES[2]]
    assert listed.read_bytes().startswith(b"# ours\r\n") and list(contents(listed.parent)) == [listed]


def test_a_second_bug_gets_its_own_line_and_the_first_keeps_what_was_not_run(listed):
    (first,) = load_known_failures(listed).values()
    lines = update(listed, "tab undelete", RULES[2:]).after
    assert len(lines) == 2 and lines[first.rule] == first == load_known_failures(listed)[first.rule]
    assert statuses(listed, "tab undelete", RULES[2:]) == {RULES[2]: "known"}


RULE = RULES[0]
COMMAND = ["known", "known.toml", spec("").factory, "--rule", RULE, "--option", "bugs=quote"]


def test_the_command_turns_a_failed_check_green_and_a_line_in_a_table_is_pruned(tmp_path):
    check = ["check", *COMMAND[2:], "--profile", "quick"]
    assert memconform(*check, cwd=tmp_path).returncode == 1
    done = memconform(*COMMAND, cwd=tmp_path)
    assert f"Added {RULE}" in done.stdout and "now excuses" in done.stdout
    assert memconform(*check, "--known-failures", "known.toml", cwd=tmp_path).returncode == 0
    (tmp_path / "known.toml").write_text('[store]\nrecords-unchanged = "why"\n')
    done = memconform(*COMMAND[:-2], "--prune", cwd=tmp_path)
    assert f"Removed {RULE}" in done.stdout and load_known_failures(tmp_path / "known.toml") == {}


def test_a_full_disk_gives_a_clear_error_and_changes_nothing(tmp_path):
    (tmp_path / "known.toml").write_text(f"# {'long ' * 40_000}\n")  # so that only the last file is too large
    before = contents(tmp_path)
    done = subprocess.run(
        [sys.executable, "-B", "-m", "memconform", *COMMAND],
        cwd=tmp_path,
        env=child_environment(),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert done.returncode == 2 and "cannot write known.toml: File too large" in done.stderr
    assert contents(tmp_path) == before


KILLED = """
import os, sys
from pathlib import Path
from memconform.cli import main
replace = Path.replace
Path.replace = lambda self, to: os.kill(os.getpid(), 9) if to.name == "known.toml" else replace(self, to)
main(sys.argv[1:])
"""


def test_a_kill_between_its_files_leaves_the_old_list(tmp_path):
    (path := tmp_path / "known.toml").write_text("# none yet\n")
    done = subprocess.run([sys.executable, "-c", KILLED, *COMMAND], cwd=tmp_path, env=child_environment())
    assert done.returncode == -signal.SIGKILL and (tmp_path / f"known.cases/{RULE}.json").exists()
    assert path.read_text() == "# none yet\n" and load_known_failures(path) == {}
