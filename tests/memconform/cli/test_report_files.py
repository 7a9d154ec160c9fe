"""A report replaces no input and no stored record, and never keeps an old verdict."""

import os
import shutil
import signal

import pytest

from tests.support.commands import REPOSITORY

STORED = REPOSITORY / "tests" / "formats" / "v1"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "admit rows.json --json ./rows.json",
        "parity rows.json --json=link",
        "gate --junit hard",
        "gate --html memconform.toml",
        "gate audit.toml --json raw.txt",
        "gate audit.toml --json new-state",
        "audit run state list.json 1 --json raw.txt",
        "audit run state list.json 1 --json list.json",
        "audit run state list.json 1 --json state",
        "audit scan state --transcripts . --json raw.txt",
        "snapshot record . --json link",
        "snapshot record . --json snapshots/rows.json.snapshot.json",
        "check store:Adapter --json store.py",
        "check --exec raw.txt --json raw.txt",
        "check --known-failures list.json --json list.json",
    ],
)
def test_a_report_over_an_input_is_refused_and_nothing_changes(command, project, run):
    (project / "link").symlink_to("rows.json")
    (project / "hard").hardlink_to("rows.json")
    (project / "store.py").write_text("class Adapter: ...")
    (project / "audit.toml").write_text("[audit]\nobservations = 'list.json'\nstate = 'new-state'")
    before = contents(project)
    code, said = run(command)
    assert (code, "would overwrite" in said) == (2, True), said
    assert contents(project) == before


@pytest.mark.parametrize(
    "name",
    [
        "audit-state.json",
        "audit-evidence.jsonl",
        "snapshot/snapshots/rows.jsonl.snapshot.json",
        "store.sqlite",
        "waivers.toml",
        "memconform.toml",
        "known-failures.toml",
        "failure.json",
    ],
)
def test_a_stored_record_is_spared_though_the_command_does_not_read_it(name, project, run, monkeypatch):
    shutil.copy(STORED / name, "kept")
    assert run("gate --json kept")[0] == 2
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "kept")
    assert run("gate")[0] == 2
    assert (project / "kept").read_bytes() == (STORED / name).read_bytes()


def test_a_snapshot_is_not_recorded_over_another_stored_record(project, run):
    (project / "snapshots").mkdir()
    shutil.copy(STORED / "audit-state.json", "snapshots/rows.json.snapshot.json")
    code, said = run("snapshot record .")
    assert (code, "would overwrite a stored audit state" in said) == (2, True)


@pytest.mark.parametrize(
    "command",
    [
        "gate --json",
        "gate --junit",
        "gate --html",
        "parity rows.json --json",
        "snapshot compare . --json",
        "audit run state list.json 1 --json",
        "audit certify state s --json",
        "audit report state --json",
    ],
)
def test_an_earlier_report_is_replaced_and_does_not_outlast_a_wrong_call(command, project, run):
    assert run("snapshot record .")[0] == run("audit run state list.json 1")[0] == 0
    assert run(command, "report")[0] == run(command, "report")[0] == 0
    assert (project / "report").exists()
    assert run(command, "report", "--misspelt")[0] == 2
    assert not (project / "report").exists()


def test_a_refusal_removes_the_earlier_certificate(project, run):
    run("audit run state list.json 1")
    assert run("audit certify state s --json out")[0] == 0
    assert run("audit certify state unknown --json out")[0] == 1
    assert not (project / "out").exists()


def test_a_report_goes_if_a_later_one_cannot_be_written(project, run):
    assert run("gate --json out --html rows.json/page")[0] == 2
    assert not (project / "out").exists()


@pytest.mark.parametrize(
    ("stop", "code"), [(lambda: os.kill(os.getpid(), signal.SIGTERM), 130), (lambda: 1 / 0, 2)]
)
def test_a_signal_or_a_bug_of_ours_leaves_no_verdict(stop, code, project, run, monkeypatch):
    assert run("gate --json out")[0] == 0
    monkeypatch.setattr("memconform.cli.gate.declare_configured_inputs", lambda _: stop())
    assert run("gate --json out")[0] == code
    assert not (project / "out").exists()


def test_an_input_that_the_command_never_reached_is_not_removed(project, run):
    (project / "memconform.toml").write_text("[parity\nrows = 'rows.json'")
    assert run("gate --json rows.json")[0] == 2
    assert (project / "rows.json").exists()


@pytest.mark.parametrize(
    ("command", "huge"),
    [
        ("gate", "memconform.toml"),
        ("parity rows.json --waivers w.toml", "w.toml"),
        ("replay failure.json", "failure.json"),
        ("snapshot record list.json", "raw.txt"),
    ],
)
def test_a_file_past_its_limit_is_refused(command, huge, project, run):
    (project / "snapshots").mkdir()
    with (project / huge).open("wb") as file:
        file.truncate(5 << 30)
    code, said = run(command)
    assert (code, f"{huge} is larger than the limit" in said) == (2, True), said
