"""Set-aside copies, compressed files, and files that are not read."""

import gzip
from hashlib import sha256

import pytest

from memconform.base.errors import InputError
from memconform.scan import scan_stores
from memconform.source_audit import SourceAudit
from memconform.source_audit.observation_list import read_observations
from tests.memconform.scan.helpers import by_source, classified, lines, write
from tests.support.audit_material import refused, seen, write_list

each_name = pytest.mark.parametrize(
    "name", ["one.jsonl.superseded-1766000000000", "one.orphaned-17660-f3.jsonl"]
)


def scanned(folder, audit=None):
    audit = audit or SourceAudit()
    observations = scan_stores(transcripts=folder).observations
    audit.run(observations, audit.revision + 1)
    assert {each["outcome"] for each in audit.run(observations, 0).values()} <= {"replayed", "kept"}
    return audit


@each_name
def test_earlier_copy_that_the_file_continues_changes_nothing(tmp_path, name):
    write(tmp_path / "app" / name, lines("a"))
    write(tmp_path / "app" / "one.jsonl", lines("a", "b"))
    audit = scanned(tmp_path)
    assert audit.report()["full_raw"] == ["one"]
    assert audit.certify("one")["raw_sha256"] == sha256(lines("a", "b")).hexdigest()


@each_name
def test_longer_copy_is_held_and_is_certified_once_it_is_put_back(tmp_path, name):
    copy = write(tmp_path / "app" / name, lines("a", "b", "c"))
    file = write(tmp_path / "app" / "one.jsonl", lines("a"))
    audit = scanned(tmp_path)
    assert audit.report()["sources"][0]["raw_sha256"] == sha256(copy.read_bytes()).hexdigest()
    with refused("not_lossless", f"one.jsonl lacks 2 entries of {name}"):
        audit.certify("one")
    copy.replace(file)
    assert scanned(tmp_path, audit).certify("one")


@each_name
def test_entry_that_only_a_copy_had_is_owed_after_the_copy_is_deleted(tmp_path, name):
    file = write(tmp_path / "app" / "one.jsonl", lines("a", "c", "d"))
    audit = scanned(tmp_path)
    copy = write(tmp_path / "app" / name, lines("a", "b"))
    with refused("not_lossless", f"one.jsonl lacks 1 entry of {name}"):
        scanned(tmp_path, audit).certify("one")
    copy.unlink()
    write(file, lines("a", "c", "d", "e"))
    with refused("not_lossless", "another raw had"):
        scanned(tmp_path, audit).certify("one")
    write(file, lines(*"abcde"))
    assert scanned(tmp_path, audit).certify("one")


@each_name
def test_copy_that_outlives_the_file_is_the_raw(tmp_path, name):
    copy = write(tmp_path / "app" / name, lines("a"))
    scan = scan_stores(transcripts=tmp_path)
    assert scan.observations == [{"source": "one", "raw": copy}] and "set-aside copy" in scan.notes[0]


def test_list_can_name_a_sessions_other_files(tmp_path):
    write(tmp_path / "old.jsonl", lines("a", "b"))
    audit = SourceAudit()
    audit.run(read_observations(write_list(tmp_path, seen(raw=lines("a"), other_raws=["old.jsonl"]))), 1)
    with refused("not_lossless", "lacks 1 entry of old.jsonl"):
        audit.certify("s")
    for others in ("old.jsonl", ["../old.jsonl"], [5]):
        with refused("bad_source"):
            read_observations(write_list(tmp_path, seen(raw=lines("a"), other_raws=others)))


@pytest.mark.needs("redis-server")
def test_orphaned_copy_that_the_collector_took_for_a_session_keeps_its_raw(service, redis_url):
    service.append("one", lines("a", "b"))
    service.append("one.orphaned-1-x", lines("a"))
    service.collect()
    scan = scan_stores(transcripts=service.projects, redis=redis_url)
    assert [classified(scan, name)["confidence"] for name in by_source(scan)] == ["lossless"] * 2
    assert by_source(scan)["one"]["collected_bytes"] == len(lines("a", "b"))


def test_compressing_a_transcript_changes_nothing(tmp_path):
    file = write(tmp_path / "app" / "one.jsonl", lines("a", "b"))
    audit = scanned(tmp_path)
    write(file.with_name("one.jsonl.gz"), gzip.compress(file.read_bytes()))
    file.unlink()
    scan = scan_stores(transcripts=tmp_path)
    assert (scan.notes, audit.run(scan.observations, 0)["one"]["outcome"]) == ((), "replayed")


@pytest.mark.parametrize("content", [gzip.compress(lines("a"))[:-4], lines("a")], ids=["cut", "plain"])
def test_damaged_gzip_file_is_an_error(tmp_path, content):
    write(tmp_path / "app" / "one.jsonl.gz", content)
    with pytest.raises(InputError, match=r"one\.jsonl\.gz: it is not a whole gzip file"):
        scanned(tmp_path)


def test_other_copies_are_named_as_left_out(tmp_path):
    write(tmp_path / "app" / "one.jsonl", lines("a"))
    packed = write(tmp_path / "app" / "two.jsonl.xz", b"")
    [note] = scan_stores(transcripts=tmp_path).notes
    assert note.startswith("not audited") and note.endswith(str(packed))
