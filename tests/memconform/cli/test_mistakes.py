"""Slips that must not pass for a clean result, or for a failed check."""

import os
import subprocess
import sys

import pytest

from tests.support.commands import REPOSITORY, memconform

ROWS = REPOSITORY / "corpora" / "demo" / "rows.jsonl"


def test_an_empty_dump_beside_a_good_one_is_named_and_stops_the_gate(tmp_path):
    (tmp_path / "vectors.jsonl").touch()
    assert (
        "vectors.jsonl: this file holds no rows"
        in memconform("admit", ROWS, "vectors.jsonl", cwd=tmp_path).stderr
    )
    config = tmp_path / "memconform.toml"
    config.write_text(f"[parity]\nrows = ['{ROWS}']")
    assert memconform("gate", config).returncode == 0
    config.write_text(f"[parity]\nrows = ['{ROWS}', 'vectors.jsonl']")
    done = memconform("gate", config)
    assert done.returncode == 2 and "Gate UNDECIDED" in done.stdout and "vectors.jsonl" in done.stdout


def test_a_folder_of_other_json_lines_fails_the_gate(tmp_path):
    (tmp_path / "dumps").mkdir()
    (tmp_path / "dumps" / "rows.jsonl").write_bytes(ROWS.read_bytes())
    (tmp_path / "memconform.toml").write_text("[audit]\ntranscripts = 'dumps'")
    done = memconform("gate", cwd=tmp_path)
    assert done.returncode == 1
    assert "no session in the transcripts folder" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["parity", "-", "--after", "-"], "stdin can be read only once"),
        (["check", "--json", "same", "--junit", "./same"], "two reports cannot go to one file"),
        (["admit", ""], "is empty"),
        (["admit", ROWS, "--json", "."], "it is a folder"),
    ],
)
def test_a_wrong_call_names_its_cause(arguments, cause, tmp_path):
    done = memconform(*arguments, cwd=tmp_path)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_a_closed_pipe_is_no_failed_check():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as closed:
        done = subprocess.run([sys.executable, "-m", "memconform", "parity", ROWS], stdout=closed)
    assert done.returncode == 141
