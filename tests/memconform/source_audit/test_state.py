"""The stored record, and the evidence folder beside it."""

import hashlib
import json
import shutil
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform.base.errors import InputError
from memconform.source_audit import SourceAudit, state_file
from memconform.source_audit.keeping.run_log import RunLog, read_evidence
from memconform.source_audit.limits import MAX_FILE_BYTES
from memconform.source_audit.state_file import open_state, run_on_state
from tests.support.audit_material import raw, refused, rows, seen
from tests.support.audit_strategies import mutated

FIRST = [seen("p", preview=rows("a")), seen("r", raw=raw("a", "b"))]
SECOND = [seen("p", raw=raw("a")), seen("r", raw=raw("a"))]


@pytest.fixture
def state(tmp_path):
    return tmp_path / "record" / "state.json"


def stored(observations=FIRST):
    audit = SourceAudit()
    audit.run(observations, 1)
    return audit.dumps()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("name", ["plain", "é 🙂\n\0", "\udcff"], ids=ascii)
def test_record_reopens_from_text_parsed_json_or_another_layout(name):
    text = stored([seen(name, raw=raw("a"))])
    for form in (text, json.loads(text), json.dumps(json.loads(text), indent=2, sort_keys=True)):
        assert SourceAudit(form).dumps() == text
        assert SourceAudit(form).certify(name)["source"] == name


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "is damaged: it is not JSON"),
        (lambda text: text[:-20], "is damaged: it is not JSON"),
        (lambda text: "[]", "does not have the format memconform-audit-state"),
        (lambda text: text.replace('"version":3,', ""), "has no valid version"),
        (lambda text: text.replace('"version":3,', '"version":true,'), "has no valid version"),
        (lambda text: text.replace('"version":3,', '"version":4,'), "newer release"),
        (lambda text: '{"format":"memconform-audit-state","version":4}', "newer release"),
        (lambda text: text.replace('"revision":1', '"revision":"1"'), "is damaged.*revision"),
        (lambda text: text.replace('"lossy"', '"lossless"'), "does not match its checksum"),
    ],
)
def test_unusable_state_is_refused_and_left_as_it_is(damage, message, tmp_path):
    state, damaged = tmp_path / "state.json", damage(stored())
    state.write_text(damaged)
    with pytest.raises(InputError, match=f"state.json.*{message}"):
        run_on_state(state, SECOND, evidence=tmp_path / "evidence")
    with refused("bad_state", message):
        SourceAudit.loads(damaged)
    assert state.read_text() == damaged and not (tmp_path / "evidence").exists()


@given(mutated(st.just(stored().encode())))
def test_mangled_state_is_refused_or_means_the_same(content):
    try:
        assert SourceAudit.loads(content).dumps() == stored()
    except InputError as error:
        assert "the state" in str(error)


def test_absent_state_is_an_error_to_read_and_a_folder_is_none(tmp_path, state):
    with pytest.raises(InputError, match="there is no audit state"):
        open_state(state)
    with pytest.raises(InputError, match="not a regular file"):
        open_state(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_state_saved_with_a_byte_order_mark_opens(encoding, tmp_path):
    (tmp_path / "saved").write_text(stored(), encoding=encoding)
    assert open_state(tmp_path / "saved").dumps() == stored()


@pytest.mark.parametrize("read", [open_state, lambda path: run_on_state(path, FIRST), read_evidence])
def test_state_or_evidence_past_the_limit_is_refused(read, tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="huge is larger than the limit of 4,096 MiB"):
        read(tmp_path / "huge")


def test_state_never_grows_too_large_to_open(state, tmp_path, monkeypatch):
    run_on_state(state, FIRST)
    before = state.read_bytes()
    monkeypatch.setattr(state_file, "MAX_FILE_BYTES", len(before))
    with pytest.raises(InputError, match="would grow past the limit"):
        run_on_state(state, [seen("more")], evidence=tmp_path / "evidence")
    assert open_state(state).dumps().encode() == before and not (tmp_path / "evidence").exists()


def test_run_without_a_revision_takes_the_next_only_if_something_changes(state):
    revisions = [run_on_state(state, run).audit.revision for run in ([], FIRST, FIRST, SECOND)]
    assert revisions == [0, 1, 1, 2] and open_state(state).revision == 2


def test_caps_stay_with_the_record(state):
    run_on_state(state, FIRST, caps={"preview_chars": 9})
    limits = run_on_state(state, FIRST, caps={"vector_chars": 7}).audit.limits
    assert (limits.preview_chars, limits.preview_entries, limits.vector_chars) == (9, 500, 7)


def test_observations_that_fail_halfway_write_nothing(state):
    def failing():
        yield from SECOND
        raise InputError("the store went away")

    run_on_state(state, FIRST, evidence=state.parent)
    before = contents(state.parent)
    with pytest.raises(InputError, match="went away"):
        run_on_state(state, failing(), evidence=state.parent)
    with refused("stale_revision"):
        run_on_state(state, SECOND, 1, evidence=state.parent)
    assert contents(state.parent) == before


def test_evidence_names_what_was_seen_beside_what_is_held(state, tmp_path):
    run_on_state(state, FIRST)
    result = run_on_state(state, SECOND, 7, evidence=tmp_path / "evidence")
    heading, lines = read_evidence(result.evidence_file)
    assert (heading["revision"], heading["state_after"]) == (7, json.loads(state.read_text())["checksum"])
    assert [(line["source"], line["outcome"]) for line in lines] == [("p", "upgraded"), ("r", "kept")]
    assert {line["raw_sha256"] for line in lines} == {hashlib.sha256(raw("a")).hexdigest()}
    assert [line["held"] for line in lines] == result.audit.report()["sources"]


def test_rollback_deletes_the_record_and_keeps_every_runs_evidence(state, tmp_path):
    evidence, runs = tmp_path / "evidence", [FIRST, SECOND, SECOND]
    for run in runs:
        run_on_state(state, run, evidence=evidence)
    record, kept = state.read_bytes(), contents(evidence)
    shutil.rmtree(state.parent)
    for run in runs:
        run_on_state(state, run, evidence=evidence)
    assert state.read_bytes() == record
    assert len(kept) == 3 and kept.items() <= contents(evidence).items()
    in_order = [read_evidence(path)[1] for path in sorted(evidence.iterdir())]
    assert in_order[:3] == in_order[3:]


def test_evidence_of_a_crashed_run_is_marked_when_nothing_tells_whether_it_took_effect(state, tmp_path):
    evidence = tmp_path / "evidence"
    with (
        mock.patch.object(RunLog, "publish", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        run_on_state(state, FIRST, evidence=evidence)
    run_on_state(state, SECOND)
    run_on_state(state, SECOND, evidence=evidence)
    names = [path.name.partition("-revision-")[2] for path in sorted(evidence.iterdir())]
    assert names == ["1-unconfirmed.jsonl", "2.jsonl"]


def test_evidence_folder_that_cannot_be_written_leaves_the_record(state, tmp_path):
    (tmp_path / "a file").touch()
    with pytest.raises(InputError, match="a file"):
        run_on_state(state, FIRST, evidence=tmp_path / "a file")
    assert not state.exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-9], "not JSON"),
        (lambda text: text.partition("\n")[0], "a line for each source"),
        (lambda text: text.replace('"version":1', '"version":2'), "newer release"),
        (lambda text: text.replace('"version":1,', ""), "no valid version"),
        (lambda text: "5", "does not have the format memconform-audit-evidence"),
    ],
)
def test_unusable_evidence_is_refused(damage, message, state, tmp_path):
    text = run_on_state(state, FIRST, evidence=tmp_path).evidence_file.read_text()
    (tmp_path / "damaged").write_text(damage(text))
    with pytest.raises(InputError, match=message):
        read_evidence(tmp_path / "damaged")
