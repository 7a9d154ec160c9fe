import os

import pytest

from memconform.base.errors import InputError
from memconform.base.files import MIB, read_json, read_text, read_toml, remove_drafts, write_atomically


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_text_is_read_in_the_encoding_that_it_announces(encoding, tmp_path):
    (tmp_path / "file").write_bytes("é 🙂".encode(encoding))
    assert read_text(tmp_path / "file", MIB) == "é 🙂"


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_text, b"fine\ncaf\xe9", "line 2: not valid utf-8"),
        (read_json, b"[1,\n 2 3]", "line 2, column 4: not JSON"),
        (read_json, b"9" * 5000, "too many digits"),
        (read_toml, b"a = ", "not TOML"),
        (read_toml, b"a = " + b"[" * 5000, "nested too deeply|not TOML"),
    ],
    ids=["encoding", "json", "number", "toml", "deep toml"],
)
def test_unreadable_file_is_named_with_the_cause(read, content, message, tmp_path):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=f"file.*({message})"):
        read(tmp_path / "file", MIB)


def test_replacing_keeps_the_mode_and_the_link(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(mode=0o600)
    link.symlink_to(target)
    write_atomically(link, [b"n", b"ew"])
    assert link.is_symlink() and target.read_bytes() == b"new" and target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("private", "old_mode"), [(True, None), (True, 0o644), (False, 0o600)])
def test_a_draft_is_closed_to_others_from_its_creation(private, old_mode, tmp_path, monkeypatch, usual_umask):
    modes, real_open = [], os.open

    def watching(*arguments, **options):
        descriptor = real_open(*arguments, **options)
        modes.extend(draft.stat().st_mode & 0o777 for draft in tmp_path.glob(".*.tmp"))
        return descriptor

    if old_mode:
        (tmp_path / "file").touch(old_mode)
    monkeypatch.setattr(os, "open", watching)
    write_atomically(tmp_path / "file", b"text", private=private)
    assert set(modes) == {0o600} and (tmp_path / "file").stat().st_mode & 0o777 == 0o600


def test_content_that_fails_halfway_leaves_the_old_file_and_no_draft(tmp_path):
    def failing():
        yield b"half"
        raise KeyboardInterrupt

    write_atomically(tmp_path / "file", b"old")
    with pytest.raises(KeyboardInterrupt):
        write_atomically(tmp_path / "file", failing())
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"old"}


def test_only_the_files_own_drafts_are_removed(tmp_path):
    others = {"a.json", ".a.json.notes.tmp", ".b.json.0123456789ab.tmp", ".a-json.0123456789ab.tmp"}
    for name in {*others, ".a.json.0123456789ab.tmp"}:
        (tmp_path / name).touch()
    remove_drafts(tmp_path / "a.json")
    assert {path.name for path in tmp_path.iterdir()} == others


def test_writing_clears_an_abandoned_draft_but_not_one_in_use(tmp_path):
    abandoned, in_use = (tmp_path / f".a.{digit * 12}.tmp" for digit in "01")
    abandoned.touch()
    os.utime(abandoned, (0, 0))
    in_use.touch()
    write_atomically(tmp_path / "a", b"")
    assert (abandoned.exists(), in_use.exists()) == (False, True)
