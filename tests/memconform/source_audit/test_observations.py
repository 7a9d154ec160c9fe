"""Observations, in memory and in a list on disk."""

import hashlib
import json
import os
from types import MappingProxyType

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform.base.errors import InputError
from memconform.source_audit import Refused, SourceAudit, audit_source, observation_list
from memconform.source_audit.observation_list import read_observation_mappings, read_observations
from tests.support.audit_material import chunk, raw, refused, row, rows, seen, user, write_list
from tests.support.audit_strategies import json_values, mutated

MALFORMED = [
    None,
    ["s"],
    {},
    seen(""),
    seen(5),
    seen(raw=5),
    seen(raw=["secret"]),
    seen(preview="secret"),
    seen(preview={}),
    seen(preview=["secret"]),
    seen(preview=[None]),
    seen(preview=[{"content": "secret"}]),
    seen(preview=[row("a", "secret") | {"uuid": None}]),
    seen(preview=[row("a", ["secret"])]),
    seen(vectors=[{"text_preview": "secret"}]),
    seen(vectors=[chunk("0", "secret")]),
    seen(vectors=[chunk(True)]),
    seen(vectors=[chunk(0.5)]),
    seen(vectors=[chunk(0, None)]),
    seen(collected_bytes="5"),
    seen(collected_bytes=-1),
]
ORDINARY = seen(
    "é", raw=raw(user("a", "é 🙂")), preview=[row("a", "é 🙂")], vectors=[chunk(0)], collected_bytes=9
)


def report_of(observations):
    audit = SourceAudit()
    audit.run(observations, 1)
    return audit.report()


@pytest.mark.parametrize("on_disk", [False, True])
@pytest.mark.parametrize("observation", MALFORMED, ids=json.dumps)
def test_malformed_observation_is_refused_without_quoting_it(observation, on_disk, tmp_path):
    (tmp_path / "list.json").write_text(json.dumps([observation]))
    with refused("bad_source", "source 's'|observation 1") as caught:
        report_of(read_observations(tmp_path / "list.json") if on_disk else [observation])
    assert "secret" not in caught.value.detail


@pytest.mark.parametrize(
    "observation",
    [
        seen(raw="a/path"),
        seen("\ud83d\ude42"),
        seen(preview=[row("a", b"bytes")]),
        seen(preview=[row("a") | {"timestamp": object()}]),
    ],
    ids=["string raw", "surrogate pair", "bytes", "object"],
)
def test_what_only_python_can_say_is_refused_too(observation):
    with refused("bad_source"):
        audit_source(observation)


@pytest.mark.parametrize("observations", [None, 5, "s", seen()])
def test_observations_must_be_a_list(observations):
    with refused("bad_source", "not a list"):
        report_of(observations)


@pytest.mark.parametrize("revision", [None, "1", 1.5, True])
def test_revision_must_be_an_integer(revision):
    with refused("bad_revision"):
        SourceAudit().run([], revision)


def test_any_mapping_tuple_and_bytes_will_do():
    loose = ORDINARY | {
        "raw": bytearray(ORDINARY["raw"]),
        "preview": (MappingProxyType(ORDINARY["preview"][0] | {5: "odd key"}),),
        "raw_sha256": hashlib.sha256(ORDINARY["raw"]).hexdigest().upper(),
    }
    assert audit_source(MappingProxyType(loose)) == audit_source(ORDINARY)


@pytest.mark.parametrize("claimed", ["0" * 64, "", 5])
def test_wrong_hash_is_refused(claimed):
    with refused("raw_hash_mismatch", hashlib.sha256(b"").hexdigest()):
        audit_source(seen(raw=b"", raw_sha256=claimed))


@pytest.mark.parametrize(
    "save",
    [
        lambda listed: json.dumps(listed, ensure_ascii=False).encode(),
        lambda listed: json.dumps(listed, ensure_ascii=False).encode("utf-8-sig"),
        lambda listed: json.dumps(listed, ensure_ascii=False).encode("utf-16"),
        lambda listed: json.dumps(listed, indent="\t", sort_keys=True).replace("\n", "\r\n").encode(),
        lambda listed: json.dumps([listed[0] | {"raw_sha256": None, "note": float("nan")}]).encode(),
    ],
    ids=["utf-8", "bom", "utf-16", "windows", "nulls and extras"],
)
def test_list_gives_the_same_report_however_it_is_saved(save, tmp_path):
    path = write_list(tmp_path, ORDINARY)
    path.write_bytes(save(json.loads(path.read_text())))
    assert report_of(read_observations(path)) == report_of([ORDINARY])
    assert report_of(read_observation_mappings(path)) == report_of([ORDINARY])


def test_half_an_emoji_in_a_row_or_a_name_is_read(tmp_path):
    observation = seen("\udcff", raw=raw(user("a", "\ud83d")), preview=[row("a", "\ud83d")])
    report = report_of(read_observations(write_list(tmp_path, observation)))
    assert report == report_of([observation]) and report["sources"][0]["confidence"] == "lossless"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "line 1, column 1: not JSON"),
        (b'[{"source": "s"},\n]', r"(line 2, column 1|line 1, column 17): not JSON"),
        (b'{"source": "s"}', "must hold a JSON array"),
        (b'[{"source": "caf\xe9"}]', "save the file as UTF-8"),
        (b'[{"source": "s", "preview": [{"\xe9": 1}]}]', "save the file as UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=["empty", "trailing comma", "object", "latin-1", "latin-1 in a skipped key", "deep"],
)
def test_unreadable_list_is_an_error_that_names_the_cause(content, message, tmp_path):
    (tmp_path / "list.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_observations(tmp_path / "list.json")


@pytest.fixture
def folder(tmp_path):
    """A list's folder, with links to a transcript inside it and to one outside."""
    inside, outside = tmp_path / "corpus", tmp_path / "corpus-2"
    for place in (inside / "raw", outside):
        place.mkdir(parents=True)
        (place / "s.jsonl").write_bytes(raw("a"))
    (inside / "to-inside.jsonl").symlink_to("raw/s.jsonl")
    (inside / "to-file.jsonl").symlink_to(outside / "s.jsonl")
    (inside / "to-folder").symlink_to(outside)
    (tmp_path / "alias").symlink_to(inside)
    return inside


@pytest.mark.parametrize(
    "path",
    [
        "../corpus-2/s.jsonl",
        "raw/../../corpus-2/s.jsonl",
        "{}-2/s.jsonl",
        "to-file.jsonl",
        "to-folder/s.jsonl",
    ],
)
def test_raw_outside_the_folder_is_refused_unless_allowed(path, folder):
    listing = write_list(folder, seen(raw=path.format(folder)))
    with refused("bad_source", "--allow-outside"):
        read_observations(listing)
    assert report_of(read_observations(listing, allow_outside=True))["full_raw"] == ["s"]


@pytest.mark.parametrize("path", ["./raw/s.jsonl", "raw/../raw/s.jsonl", "{}/raw/s.jsonl", "to-inside.jsonl"])
def test_raw_that_stays_inside_is_read(path, folder):
    listing = write_list(folder.with_name("alias"), seen(raw=path.format(folder)))
    assert report_of(read_observations(listing))["full_raw"] == ["s"]


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("gone", "No such file"),
        ("raw", "not a regular"),
        ("pipe", "not a regular"),
        ('{"secret"}', "be a path"),
    ],
)
def test_unreadable_raw_is_an_error_and_never_an_absent_one(path, reason, folder):
    os.mkfifo(folder / "pipe")
    with pytest.raises(InputError, match=f"source 's'.*{reason}") as caught:
        report_of(read_observations(write_list(folder, seen(raw=path, preview=rows("a")))))
    assert "secret" not in str(caught.value)


def test_rows_over_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(observation_list, "MAX_ROWS_BYTES", 1 << 20)
    with refused("bad_source", "'s'.*more than 1 MiB"):
        read_observations(write_list(tmp_path, seen(preview=[row("a", "x" * (1 << 20))])))


@given(st.sampled_from([*ORDINARY, "raw_sha256", "uuid", "content", "chunk_idx", "timestamp"]), json_values)
def test_any_value_in_any_field_is_classified_or_refused(field, value):
    odd = {field: value}
    observation = ORDINARY | {"preview": [row("a") | odd], "vectors": [chunk(0) | odd]} | odd
    audit = SourceAudit()
    try:
        audit.run([observation], 1)
    except Refused as refusal:
        assert refusal.error_class in ("bad_source", "raw_hash_mismatch")
    else:
        assert SourceAudit.loads(audit.dumps()).report()["sources"] == [audit_source(observation)]


@pytest.fixture(scope="module")
def listing(tmp_path_factory):
    return write_list(tmp_path_factory.mktemp("fuzz"), ORDINARY)


@given(data=st.data())
def test_only_our_errors_come_out_of_a_mangled_list(listing, data):
    mangled = listing.with_name("mangled.json")
    mangled.write_bytes(data.draw(mutated(st.just(listing.read_bytes()))))
    try:
        report = report_of(read_observations(mangled))
    except (Refused, InputError) as error:
        assert str(error)
    else:
        assert report == report_of(read_observation_mappings(mangled))


@pytest.mark.parametrize("key", ["previews", "preview_rows", "Vectors", "collected_size", "sha256"])
def test_caller_can_have_a_misspelt_key_refused(key, tmp_path):
    listed = write_list(tmp_path, seen(raw=raw("a")) | {key: rows("a")})
    assert len(read_observations(listed)) == 1
    with pytest.raises(InputError, match=f"the key '{key}' is unknown; did you mean"):
        read_observations(listed, refuse_misspelt=True)


def test_keys_of_the_users_own_are_not_misspelt(tmp_path):
    listed = write_list(tmp_path, seen(preview=rows("a"), preview_sha256="", note="", project="", owner=""))
    assert len(read_observations(listed, refuse_misspelt=True)) == 1
