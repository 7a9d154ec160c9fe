"""A report replaces only an earlier report or an empty file, and never keeps an old verdict."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.commands import REPOSITORY, memconform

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


OTHERS_FILES = [
    '{"results": [{"id": "m1", "memory": "likes tea", "user_id": "ann"}]}',
    '{"passed": true, "student": "ann"}',
    '{"written": "2026-01-05", "text": "likes tea"}',
    '{"m1": {"outcome": "won", "text": "the match"}}',
    '{"revision": 3, "sources": ["a wiki"]}',
    '{"source": "s", "label": "lossless", "text": "an imported row"}',
    '<?xml version="1.0"?><testsuites name="pytest tests"/>',
    "<!doctype html><title>memconform: my notes</title>",
    "plain notes",
    "\n",
]


@pytest.mark.parametrize("option", ["--json", "--junit", "--html", "--write-mapping"])
def test_a_file_that_is_not_ours_is_spared_whatever_it_holds(option, project, run):
    for content in OTHERS_FILES:
        (project / "kept").write_text(content)
        code, said = run("parity rows.json --after after.json", option, "kept")
        assert (code, "would overwrite" in said, (project / "kept").read_text()) == (2, True, content)


@pytest.mark.parametrize(
    "command",
    ["parity rows.json --after after.json --write-mapping", "admit rows.json --json", "gate --json"],
)
def test_an_output_replaces_an_empty_file_or_its_own_kind_whatever_the_name(command, project, run):
    (project / "out.csv").touch()
    assert run(command, "out.csv")[0] == 0
    assert run(command, "out.csv")[0] == (2 if "mapping" in command else 0)  # people edit a mapping
    written = (project / "out.csv").read_text()
    assert "memconform-" in written
    other_kind = "admit rows.json --json" if command.startswith("gate") else "gate --json"
    assert run(other_kind, "out.csv")[0] == 2
    assert (project / "out.csv").read_text() == written


def test_an_empty_transcript_is_an_input(project, run):
    (project / "app").mkdir()
    shutil.copy("raw.txt", "app/s.jsonl")
    (project / "app/emptied.jsonl").touch()
    assert run("audit scan state --transcripts . --json app/emptied.jsonl")[0] == 2
    assert (project / "app/emptied.jsonl").read_bytes() == b""


APP = """
import json, os, sqlite3

def killed():
    os.kill(os.getpid(), 9)

def with_database():
    with sqlite3.connect("app.db") as database:
        database.execute("CREATE TABLE notes AS SELECT 'm1' AS id, 'likes tea' AS text, 'ann' AS user_id")
    return database
"""


def test_a_database_that_the_users_code_makes_is_spared(project):
    (project / "app.py").write_text(APP)
    ran = memconform(
        "parity", "app.py:with_database", "--after", "rows.json", "--json", "app.db", cwd=project
    )
    assert ran.returncode == 2 and "written while the command ran" in ran.stderr
    with closing(sqlite3.connect("app.db")) as database:
        assert database.execute("SELECT text FROM notes").fetchall() == [("likes tea",)]


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/dev/stderr"])
def test_a_stream_is_written_to_though_the_shell_led_it_to_a_log(name, project):
    (project / "log").write_text("earlier\n")
    with (project / "log").open("a") as log:
        stream = {"stderr" if name == "/dev/stderr" else "stdout": log}
        command = [sys.executable, "-m", "memconform", "parity", "rows.json", "--json", name]
        subprocess.run(command, check=True, **stream)
    earlier, _, report = (project / "log").read_text().partition("\n")
    assert earlier == "earlier" and json.loads(report)["passed"]


@pytest.mark.parametrize("option", ["--json", "--write-mapping"])
def test_a_pipe_is_written_to_and_stays(option, project, run):
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        assert run("parity rows.json --after after.json", option, "pipe")[0] == 0
        assert "memconform-" in pipe.read() and (project / "pipe").is_fifo()


@pytest.mark.parametrize("command", [["parity", "rows.json", "--after", "app.py:killed"], ["gate"]])
def test_a_killed_run_leaves_no_verdict(command, project, run):
    reports = ["--json", "r.json", "--junit", "r.xml", "--html", "r.html"]
    assert run("gate", *reports)[0] == 0
    (project / "app.py").write_text(APP)
    (project / "memconform.toml").write_text("[parity]\nrows = 'rows.json'\nafter = 'app.py:killed'")
    assert memconform(*command, *reports, cwd=project).returncode == -signal.SIGKILL
    assert [path.read_bytes() for path in project.glob("r.*")] == [b""] * 3


@pytest.mark.parametrize(
    "command", ["parity out", "parity out --misspelt", "gate reads.toml", "audit run state reads.json 1"]
)
def test_an_earlier_report_that_is_an_input_stays(command, project, run):
    assert run("gate --json out")[0] == 0
    (project / "reads.toml").write_text("[parity]\nrows = 'out'")
    (project / "reads.json").write_text('[{"source": "s", "raw": "out"}]')
    report = (project / "out").read_bytes()
    code, said = run(command, "--json", "out")
    assert (code, "would overwrite the input" in said, (project / "out").read_bytes()) == (2, True, report)


def test_a_refused_report_does_not_keep_the_old_verdict_of_another(project, run):
    assert run("gate --junit out")[0] == 0
    assert run("gate --json rows.json --junit out")[0] == 2
    assert not (project / "out").exists()


def test_help_leaves_the_report(project, run):
    assert run("gate --json out")[0] == run("gate --json out --help")[0] == 0
    assert json.loads((project / "out").read_text())["passed"]


def test_a_snapshot_is_not_recorded_over_another_stored_record(project, run):
    (project / "snapshots").mkdir()
    shutil.copy(STORED / "audit-state.json", "snapshots/rows.json.snapshot.json")
    code, said = run("snapshot record .")
    assert (code, "would overwrite a stored audit state" in said) == (2, True)


@pytest.mark.parametrize(
    "command",
    [
        "rules --json",
        "explain admission.order-preserved --json",
        "parity rows.json --html",
        "snapshot record . --json",
        "audit certify state --all --json",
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
