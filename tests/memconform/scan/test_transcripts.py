import os

import pytest

from memconform.base.errors import InputError
from memconform.scan import scan_stores
from tests.memconform.scan.helpers import by_source, lines, write


def test_sessions_are_the_files_of_each_project(tmp_path):
    first = write(tmp_path / "app" / "one.jsonl", lines("a"))
    second = write(tmp_path / "site" / "two.v2.jsonl", b"")
    write(tmp_path / "app" / "sessions-index.json", b"{}")
    scan = scan_stores(transcripts=tmp_path)
    assert scan.observations == [{"source": "one", "raw": first}, {"source": "two.v2", "raw": second}]
    assert scan.notes == ()


def test_subagent_files_are_counted_apart(tmp_path):
    write(tmp_path / "app" / "one.jsonl", lines("a"))
    write(tmp_path / "app" / "one" / "subagents" / "agent-1.jsonl", lines("b"))
    write(tmp_path / "app" / "one" / "subagents" / "deeper" / "one.jsonl", lines("c", "d"))
    scan = scan_stores(transcripts=tmp_path)
    assert scan.observations == [{"source": "one", "raw": tmp_path / "app" / "one.jsonl"}]
    assert scan.notes == ("2 subagent files are counted apart, and not audited",)


def test_a_folder_of_transcripts_is_one_project(tmp_path):
    write(tmp_path / "one.jsonl", lines("a"))
    write(tmp_path / "one" / "subagents" / "agent-1.jsonl", lines("b"))
    assert list(by_source(scan_stores(transcripts=tmp_path))) == ["one"]


def test_a_file_that_is_no_session_is_named(tmp_path):
    write(tmp_path / "app" / "one.jsonl", lines("a"))
    write(tmp_path / "stray.jsonl", lines("b"))
    os.mkfifo(tmp_path / "app" / "pipe.jsonl")
    (tmp_path / "app" / "dangling.jsonl").symlink_to(tmp_path / "gone")
    scan = scan_stores(transcripts=tmp_path)
    assert list(by_source(scan)) == ["one"]
    assert [note.rpartition("/")[2] for note in scan.notes] == ["dangling.jsonl", "pipe.jsonl", "stray.jsonl"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (None, "there is no such folder"),
        (["notes.txt"], "nothing to audit"),
        (["app/one/subagents/agent-1.jsonl"], "nothing to audit"),
        (["history.jsonl", "projects/app/one.jsonl"], "give .*/projects instead"),
        ([".claude/projects/app/one.jsonl"], "only in deeper folders"),
    ],
)
def test_the_wrong_folder_is_an_error(tmp_path, files, cause):
    for name in files or ():
        write(tmp_path / "given" / name, lines("a"))
    with pytest.raises(InputError, match=cause):
        scan_stores(transcripts=tmp_path / "given")


def test_a_project_that_cannot_be_listed_is_an_error(tmp_path, monkeypatch):
    write(tmp_path / "app" / "one.jsonl", lines("a"))
    write(tmp_path / "locked" / "two.jsonl", lines("b"))
    scandir = os.scandir

    def refusing(path):  # permissions would not stop root
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    with pytest.raises(InputError, match="locked: Permission denied"):
        scan_stores(transcripts=tmp_path)


@pytest.mark.parametrize("linked", ["app", "app/one.jsonl"])
def test_a_link_out_of_the_folder_needs_leave(tmp_path, linked):
    write(tmp_path / "elsewhere" / "app" / "one.jsonl", lines("a"))
    link = tmp_path / "projects" / linked
    link.parent.mkdir(parents=True)
    link.symlink_to(tmp_path / "elsewhere" / linked)
    with pytest.raises(InputError, match="--allow-outside"):
        scan_stores(transcripts=tmp_path / "projects")
    assert list(by_source(scan_stores(transcripts=tmp_path / "projects", allow_outside=True))) == ["one"]


def test_a_second_name_for_a_project_is_no_second_file(tmp_path):
    write(tmp_path / "app" / "one.jsonl", lines("a"))
    (tmp_path / "old-name").symlink_to(tmp_path / "app")
    (tmp_path / "app" / "loop").symlink_to(tmp_path)
    scan = scan_stores(transcripts=tmp_path)
    assert (list(by_source(scan)), scan.notes) == (["one"], ())


@pytest.mark.parametrize(("full", "stub"), [("a", "z"), ("z", "a")])
def test_with_no_rows_to_explain_the_fuller_of_two_files_wins(tmp_path, full, stub):
    winner = write(tmp_path / full / "one.jsonl", lines("a", "b"))
    loser = write(tmp_path / stub / "one.jsonl", b'{"type": "progress", "data": "%s"}\n' % (b"x" * 999))
    scan = scan_stores(transcripts=tmp_path)
    assert scan.observations == [{"source": "one", "raw": winner}]
    assert scan.notes == (f"session one has more than one file: audited {winner}, and not {loser}",)
