import json
import os
import pty
import subprocess
import sys

import pytest

from memconform.cli import main
from memconform.source_audit import SourceAudit
from tests.support.audit_material import chain, chunk, raw, row, rows, seen, user, write_list

OBSERVATIONS = [
    seen(
        "whole", raw=raw(*"abcde"), preview=rows(*"ad"), vectors=[chunk(1, "User: text d\n"), chunk(0, "?")]
    ),
    seen("torn", raw=raw("a", b"{")),
    seen("preview", preview=[row("a", "x" * 500)]),
    seen("vectors", vectors=[chunk(0)]),
    seen("gone"),
]


@pytest.fixture
def audit(tmp_path, monkeypatch, capsys):
    """Calls `memconform audit` in a folder with a list of observations."""
    monkeypatch.chdir(tmp_path)
    write_list(tmp_path, *OBSERVATIONS, name="list.json")

    def audit(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(["audit", *arguments])
        return stopped.value.code, *capsys.readouterr()

    return audit


def test_run_sums_up_and_names_the_lossy_raws(audit):
    code, output, _ = audit("run", "state", "list.json", "1", "--evidence", "kept")
    assert code == 0
    assert output.splitlines()[:-1] == [
        "Audited 5 sources: 5 added.",
        "The record is at revision 1, with 5 sources:",
        "  full_raw            2  1 lossless, 1 lossy",
        "  preview_only        1  lossy",
        "  vector_only         1  fragments",
        "  missing             1",
        "Transcripts with evidence of loss:",
        "  torn: line 2 is not JSON",
    ]
    assert output.splitlines()[-1].startswith("Evidence: kept/")


def test_report_shows_what_each_store_lost(audit):
    audit("run", "state", "list.json", "1")
    assert audit("report", "state")[1].partition("\n\n")[0].splitlines() == [
        "gone: missing, none",
        "preview: preview_only, lossy",
        "  preview: 1 row, 1 possibly capped",
        "torn: full_raw, lossy",
        "  loss: line 2 is not JSON",
        "  raw: 1 entry, 1 turn, 1 unparsed line",
        "vectors: vector_only, fragment",
        "  vectors: 1 row",
        "whole: full_raw, lossless",
        "  raw: 5 entries, 5 turns",
        "  preview: 2 rows; lacks 3 entries, at 1-2 (incremental_offset_gap), 4 (uncollected_tail)",
        "  vectors: 2 rows, 1 renumbered, 1 orphaned, 4 turns without one",
    ]


def test_json_is_the_methods_result_and_has_stdout_to_itself(audit, tmp_path):
    expected = SourceAudit()
    assert json.loads(audit("run", "state", "list.json", "1", "--json", "-")[1]) == expected.run(
        OBSERVATIONS, 1
    )
    assert json.loads(audit("certify", "state", "whole", "--json", "-")[1]) == expected.certify("whole")
    assert "lossless" in audit("report", "state", "--json", "out.json")[1]
    assert json.loads((tmp_path / "out.json").read_text()) == expected.report()


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("certify state torn", 1, "not_lossless: source 'torn'"),
        ("certify state other", 1, "unknown_source: source 'other'"),
        ("run state list.json 1 --preview-chars 3", 1, "stale_revision: source 'whole'"),
        ("run state absent.json 2", 2, "error: cannot read absent.json"),
        ("run list.json list.json 2", 2, "error: bad_state: list.json does not have the format"),
        ("run state list.json 2 --json state", 2, "error: --json state would overwrite"),
        ("report state --json ./state", 2, "error: --json ./state would overwrite"),
        ("report absent", 2, "error: there is no audit state at absent"),
        ("run state list.json two", 2, "Usage"),
        ("run state list.json 2 --jobs 0", 2, "Usage"),
    ],
)
def test_refusals_exit_1_and_wrong_calls_exit_2(arguments, code, message, audit, tmp_path):
    audit("run", "state", "list.json", "1")
    before = (tmp_path / "state").read_bytes()
    returned, output, errors = audit(*arguments.split())
    assert (returned, output) == (code, "") and errors.startswith(message)
    assert (tmp_path / "state").read_bytes() == before


def test_options_reach_the_run(audit, tmp_path):
    write_list(tmp_path, seen(raw=raw(user("a", "12345")), preview=[row("a", "123")]), name="cut.json")
    write_list(tmp_path / "lists", seen(raw="../cut.json.0.jsonl", preview=[row("a", "123")]))
    arguments = "run", "state", "lists/observations.json", "1", "--preview-chars", "3"
    assert audit(*arguments)[0] == 1
    assert audit(*arguments, "--allow-outside")[0] == 0
    assert audit("certify", "state", "s")[1].startswith("s is lossless")


@pytest.mark.parametrize("name", ["s", "\udcff"], ids=["fast reader", "plain reader"])
def test_misspelt_key_gets_a_warning(name, audit, tmp_path):
    write_list(tmp_path, seen(name, Previews=rows("a"), note="mine"), name="typo.json")
    code, _, errors = audit("run", "state", "typo.json", "1")
    assert (code, errors) == (
        0,
        "warning: typo.json: the key 'Previews' is ignored; did you mean 'preview'?\n",
    )


def test_empty_list_is_an_error_and_makes_no_record(audit, tmp_path):
    write_list(tmp_path, name="none.json")
    code, _, errors = audit("run", "new", "none.json", "1")
    assert (code, "nothing was audited" in errors, (tmp_path / "new").exists()) == (2, True, False)


def test_preview_entries_of_0_means_that_nothing_was_trimmed(audit, tmp_path):
    uuids = [str(n) for n in range(502)]
    write_list(tmp_path, seen(raw=raw(*uuids), preview=rows(*uuids[1:])), seen("p", preview=rows(*uuids)))
    assert audit("run", "new", "observations.json", "1", "--preview-entries", "0")[0] == 0
    output = audit("report", "new")[1]
    assert "at 0 (incremental_offset_gap)" in output and "trimmed" not in output


def test_files_without_entries_are_not_called_lossless_without_a_word(audit, tmp_path):
    write_list(tmp_path, seen("empty", raw=b""), seen("log", raw=raw({"level": "info"})), seen(raw=raw("a")))
    output = audit("run", "new", "observations.json", "1")[1]
    assert "3 lossless (2 with no entry)" in output
    assert "empty: the file is empty" in output and "log: the file has no entry" in output
    assert "note: the file is empty" in audit("certify", "new", "empty")[1]
    assert "note: the file is empty" in audit("report", "new")[1]


def test_run_names_a_source_that_it_cost_its_certificate_without_observing_it(audit, tmp_path):
    write_list(tmp_path, seen("one", raw=raw(*chain("a", session="one"))))
    audit("run", "new", "observations.json", "1")
    write_list(tmp_path, seen(raw=raw(*chain("x"), *chain("b", session="one", parent="a"))))
    output = audit("run", "new", "observations.json", "2")[1]
    assert "one: it lacks 1 entry, written to the file of session s" in output
    assert "s: it holds 1 entry of session one" in output


def test_source_names_stay_text(audit, tmp_path):
    name = "../[red]\x1b[2J\n::error::\udcff"
    write_list(tmp_path, seen(name, raw=b"{"), name="odd.json")
    commands = [
        ("run", "state", "odd.json", "1", "--evidence", "kept"),
        ("report", "state"),
        ("certify", "state", name),
    ]
    for command in commands:
        _, output, errors = audit(*command)
        assert r"../[red]\x1b[2J\n::error::\udcff" in output + errors
    assert len(list((tmp_path / "kept").iterdir())) == 1


def test_module_prints_only_json_and_loads_no_test_library(tmp_path):
    def module(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "memconform.source_audit", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert all(line.startswith("import time") for line in done.stderr.splitlines())
        assert not {line.split()[-1] for line in done.stderr.splitlines()} & {"hypothesis", "pytest", "rich"}
        return json.loads(done.stdout)

    expected = SourceAudit()
    assert module("run", "state", write_list(tmp_path, *OBSERVATIONS), "1") == expected.run(OBSERVATIONS, 1)
    assert module("certify", "state", "whole") == expected.certify("whole")
    assert module("report", "state") == expected.report()


def test_progress_is_shown_on_a_terminal(tmp_path):
    screen, terminal = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "memconform",
        "audit",
        "run",
        "state",
        write_list(tmp_path, *OBSERVATIONS),
        "1",
    ]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    subprocess.run(
        command, cwd=tmp_path, env=environment, stdout=subprocess.DEVNULL, stderr=terminal, check=True
    )
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        assert b"5 of 5" in shown.read(65536)
