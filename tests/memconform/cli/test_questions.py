"""An undecided run keeps its reports, proposes a command, and asks in a terminal."""

import json
import os
import pty
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest

from memconform.cli.answering import Invocation
from memconform.parity.questions import Question
from memconform.parity.reports.answers import for_shell
from memconform.parity.reports.ci import parity_annotations, parity_suites, parity_summary
from memconform.parity.reports.html import parity_page
from memconform.parity.result import Parity
from memconform_suite.reports.junit import junit_xml
from tests.memconform.parity.dumps import mem0
from tests.support.browser import opened_page
from tests.support.commands import child_environment
from tests.support.rows import saved

PARITY = "parity a.jsonl --after b.jsonl"
ONE_PAGE = [mem0(f"m{n}", metadata={"topic": f"t{n}", "rank": n}) for n in range(20)]
ODD = "<b>it's</b> `x` $HOME\\\x1b[2J\n::error::x"


@pytest.fixture(autouse=True)
def dumps(project):
    saved(project / "a.jsonl", ONE_PAGE)
    saved(project / "b.jsonl", ONE_PAGE)


def proposed(said):
    return shlex.split(said.partition("is right, run:\n")[2].partition("\n")[0])[1:]


def test_an_undecided_run_writes_every_report_and_an_error_removes_them(project, run, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    command = f"{PARITY} --json r.json --junit r.xml --html r.html"
    code, said = run(command)
    assert code == 2 and "UNDECIDED: 20 rows" in said and "::error title=parity%3A question 1::" in said
    assert json.loads(Path("r.json").read_text())["verdict"] == "undecided"
    assert ElementTree.parse("r.xml").getroot().get("errors") == "1"
    for text in (said, *(Path(name).read_text() for name in ("r.xml", "r.html", "summary.md"))):
        assert "default page" in text and f"memconform {command} --expect-rows 20" in text
    assert run(command, "--expect-rows", "3")[0] == 2 and not list(project.glob("r.*"))


def test_a_failure_wins_and_still_shows_the_questions(project, run):
    saved(project / "b.jsonl", ONE_PAGE[1:])
    code, said = run(PARITY)
    assert code == 1 and "FAILED" in said and "To accept, add: --expect-rows 20" in said


@pytest.mark.parametrize(
    "more", ["", "--write-mapping m.toml", "--mapping old.toml --write-mapping m.toml", "--mapping=old.toml"]
)
def test_the_proposed_command_passes(more, project, run):
    (project / "old.toml").write_text("queries = ['user']")
    code, said = run(f"{PARITY} {more}")
    assert code == 2 and (project / "m.toml").exists() == ("m.toml" in more)
    assert run("", *proposed(said))[0] == 0


def test_the_command_has_each_answer_once_and_no_password():
    arguments = ["parity", "--after", "postgresql://ann:bees@127.0.0.1/db", "--", "a b.jsonl"]
    questions = [Question("?", ("--ignore", "x", "--allow-row-warnings")), Question("?", ("--ignore", "x"))]
    invocation = Invocation(arguments, (), (), None, None)
    assert invocation.answering_command(questions) == (
        "memconform parity --after 'postgresql://ann:***@127.0.0.1/db' "
        "--ignore x --allow-row-warnings -- 'a b.jsonl'"
    )
    assert invocation.answering_command([Question("?")]) == ""


def test_a_shell_reads_an_odd_name_back():
    line = for_shell(["printf", "%s|%s", ODD, "it's $HOME"])
    assert line.isprintable()
    assert subprocess.check_output(["bash", "-c", line], text=True) == f"{ODD}|it's $HOME"


def test_questions_are_inert_and_the_command_outlasts_the_limit_on_annotations():
    parity = Parity("after", 1, asked=(Question(ODD, ("--ignore", ODD)),) * 12)
    annotations = parity_annotations(parity, "memconform parity")
    assert [line.split()[0] for line in annotations] == ["::error"] * 10 + ["::notice"]
    assert all(line.isprintable() for line in annotations)
    for text in (parity_summary(parity), junit_xml(parity_suites(parity)), parity_page(parity)):
        assert "\x1b" not in text and "\n::error" not in text


@pytest.mark.needs("chromium")
def test_the_page_shows_the_verdict_and_the_questions(project):
    parity = Parity("after", 1, asked=(Question(ODD, ("--ignore", "<i>")), Question("And this?")))
    with opened_page(saved(project / "page.html", parity_page(parity, "memconform parity"))) as page:
        assert page.inner_text("h1").startswith("UNDECIDED")
        assert page.locator(".questions li").count() == 2 and not page.locator(".questions b").count()
        assert page.locator("#questions pre").all_inner_texts() == ["--ignore '<i>'", "memconform parity"]


BY_HAND = """# Agreed with the search team.
queries = ["user"]

[before]
ignore = ["metadata.rank"]  # only for debugging

[fields]
metadata.topic = "metadata.topic"  # stays
"""


def test_a_mapping_is_added_to_and_keeps_what_people_wrote(project, run):
    (mapping := project / "m.toml").write_text(BY_HAND)
    assert "also give it as --mapping" in run(f"{PARITY} --write-mapping m.toml")[1]
    assert mapping.read_text() == BY_HAND
    command = f"{PARITY} --mapping m.toml --write-mapping ./m.toml --expect-rows 20"
    assert run(command, "--after-ignore", "metadata.rank")[0] == 0
    written = mapping.read_text()
    assert set(BY_HAND.splitlines()) <= set(written.splitlines())
    assert tomllib.loads(written)["after"]["ignore"] == ["metadata.rank"]
    assert run(command)[0] == 0 and mapping.read_text() == written


def test_a_new_answer_replaces_the_old_one_in_a_mapping(project, run):
    (mapping := project / "m.toml").write_text(BY_HAND)
    saved(project / "b.jsonl", [row | {"metadata": {"about": row["metadata"]["topic"]}} for row in ONE_PAGE])
    command = f"{PARITY} --mapping m.toml --expect-rows 20"
    assert run(command, "--write-mapping", "m.toml", "--field", "metadata.topic=metadata.about")[0] in (0, 1)
    assert 'metadata.topic = "metadata.about"  # stays' in mapping.read_text()


def in_terminal(typed, **environment):
    """The exit code of PARITY, and all that it showed."""
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "memconform", *PARITY.split(), "--json", "r.json"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    try:
        os.write(ours, typed.encode())
        done = subprocess.run(
            command, env=child_environment() | {"CI": ""} | environment, timeout=120, **streams
        )
        os.write(theirs, b"<end>")
        shown = b""
        while not shown.endswith(b"<end>"):
            shown += os.read(ours, 1 << 16)
        return done.returncode, shown.decode()
    finally:
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize(
    ("typed", "code", "saves"),
    [("\n", 2, False), ("\x04", 2, False), ("y\n\n", 0, False), ("y\ny\n", 0, True)],
)
def test_a_terminal_offers_each_answer_and_then_to_save(typed, code, saves, project):
    (project / "mapping.toml").write_text("# another's")
    ended, shown = in_terminal(typed)
    assert ended == code and "--expect-rows 20? [y/N]" in shown
    assert json.loads(Path("r.json").read_text())["verdict"] == ("undecided" if code else "passed")
    assert (project / "mapping-2.toml").exists() == saves


def test_nothing_is_asked_in_ci():
    code, shown = in_terminal("y\ny\n", CI="true")
    assert code == 2 and "UNDECIDED" in shown and "[y/N]" not in shown


def test_the_help_has_every_option_under_a_task(run):
    said = run("parity --help")[1]
    assert "Write reports:\n  --json" in said
    assert [line.split()[0] for line in said.partition("Other options:\n")[2].splitlines()] == ["--help"]
