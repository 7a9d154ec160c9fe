"""What `audit verify` finds, and what it leaves alone."""

import gzip
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.memconform.imports.material import (
    LONG,
    NO_ROWS,
    RAWS,
    Audited,
    answers,
    dropping,
    edited,
    faults,
    without,
)
from tests.support.audit_material import raw, summary, user
from tests.support.rows import as_csv, run, saved


def accepting(folder, *sources):
    losses = "".join(f'[[loss]]\nsource = "{source}"\nreason = "no backup"\n' for source in sources)
    return saved(folder / "accepted.toml", losses)


def test_a_right_import_needs_only_the_record(audited):
    rows = audited.rows()
    shutil.rmtree(audited.projects)
    interleaved = [rows[at] for at in (5, 0, 1, 8, 6, 2, 3, 7, 4)] + rows[9:]
    for imported in (rows, interleaved):
        ran = audited.verify(imported)
        assert (ran.code, ran.json["verdict"], ran.json["verified"]) == (0, "passed", ["ann", "bob"])


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda rows: without(rows, "a4"), [("absent", "ann", 4)]),
        (lambda rows: without(rows, "a2"), [("absent", "ann", 2)]),
        (lambda rows: rows[1:], [("absent", "ann", 0)]),
        (lambda rows: rows[:5] + rows[8:], [("absent", "bob", 0)]),
        (lambda rows: without(rows, "t1", "t2"), [("absent", "torn", 0)]),
        (lambda rows: without(rows, "c2"), [("absent", "cleaned", 1)]),
        (lambda rows: rows[:10] + rows[11:], [("absent", "evicted", 0)]),
        (lambda rows: edited(rows, "c1", text="text"), [("cut_or_changed", "cleaned", 0)]),
        (lambda rows: [*rows[:8], rows[9], rows[8], *rows[10:]], [("out_of_order", "cleaned", 1)]),
        (lambda rows: [*rows, rows[10]], [("doubled", "evicted", 0)]),
        (lambda rows: edited(rows, "a1", type="assistant"), [("wrong_type", "ann", 1)]),
        (lambda rows: edited(rows, "c1", type=None), [("wrong_type", "cleaned", 0)]),
        (lambda rows: edited(rows, "a2", tools=[]), [("wrong_tools", "ann", 2)]),
        (lambda rows: edited(rows, "a2", tools=["Bash", "Bash"]), [("wrong_tools", "ann", 2)]),
        (lambda rows: edited(rows, "t1", timestamp="2026-01-05"), [("wrong_timestamp", "torn", 0)]),
        (lambda rows: edited(rows, "a1", uuid="minted"), [("wrong_uuid", "ann", 1)]),
        (lambda rows: edited(rows, "a1", label="lossy"), [("wrong_label", "ann", 1)]),
        (lambda rows: edited(rows, "c1", copy="raw"), [("wrong_copy", "cleaned", 0)]),
        (lambda rows: edited(rows, "a1", sha256=rows[5]["sha256"]), [("wrong_sha256", "ann", 1)]),
        (lambda rows: [*rows, rows[1] | {"uuid": "minted"}], [("doubled", "ann", 1)]),
        (lambda rows: [*rows, rows[1] | {"uuid": "new", "text": "made up"}], [("inserted", "ann", None)]),
        (lambda rows: [{"source": "cleaned", "text": "made up"}, *rows], [("inserted", "cleaned", None)]),
        (lambda rows: edited(rows, "a3", text=LONG[:500]), [("cut", "ann", 3)]),
        (lambda rows: edited(rows, "a1", text=None), [("cut", "ann", 1)]),
        (lambda rows: edited(rows, "a3", text=LONG[:-1]), [("cut_or_changed", "ann", 3)]),
        (lambda rows: edited(rows, "a3", text=LONG[:255]), [("cut_or_changed", "ann", 3)]),
        (lambda rows: edited(rows, "b2", text="Zoë ?"), [("cut_or_changed", "bob", 1)]),
        (lambda rows: edited(rows, "a3", text=LONG.upper()), [("changed", "ann", 3)]),
        (lambda rows: edited(rows, "a2", text="[Bash]"), [("changed", "ann", 2)]),
        (lambda rows: [rows[4], *rows[:4], *rows[5:]], [("out_of_order", "ann", 4)]),
        (lambda rows: [*rows, rows[1]], [("doubled", "ann", 1)]),
        (lambda rows: [*rows, rows[0] | {"uuid": "minted"}], [("doubled", "ann", 0)]),
        (lambda rows: [rows[1] | {"text": "other"}, *rows], [("doubled", "ann", 1)]),
        (lambda rows: edited(rows, "a4", source="bob"), [("in_another_session", "ann", 4)]),
        (lambda rows: [*rows, rows[4] | {"source": "bob"}], [("in_another_session", "ann", 4)]),
        (lambda rows: [*rows, rows[4] | {"source": "x", "label": None}], [("in_another_session", "ann", 4)]),
        (lambda rows: edited(rows, "t2", source="bob"), [("in_another_session", "torn", 1)]),
        (lambda rows: edited(rows, "c1", source="bob"), [("in_another_session", "cleaned", 0)]),
        (lambda rows: edited(rows, "t1", label="lossless"), [("false_label", "torn", None)]),
        (lambda rows: edited(rows, "c1", label="Lossless"), [("false_label", "cleaned", None)]),
        (
            lambda rows: [*rows, {"source": "x", "text": "", "label": "lossless"}],
            [("false_label", "x", None)],
        ),
    ],
)
def test_each_fault_is_named_once(audited, spoil, expected):
    ran = audited.verify(spoil(audited.rows()))
    assert faults(ran) == expected
    assert not any(text in (ran.out + ran.err).lower() for text in ("release", "text a", "plans", "zoë"))


def test_the_audited_raw_tells_a_cut_from_a_change_and_names_what_is_absent(audited):
    rows = edited(edited(without(audited.rows(), "b2", "b3"), "a3", text=LONG[:4096]), "a4", text="text a5")
    ran = audited.verify(rows, "--transcripts", audited.projects)
    assert faults(ran) == [("cut", "ann", 3), ("changed", "ann", 4), ("absent", "bob", 1)]
    assert "ann: entry 3 (uuid a3, row 4): only the first 4,096 of its 4,890 characters" in ran.err
    assert "bob: entries 1 to 2 (from uuid b2)" in ran.err
    saved(audited.file("ann"), RAWS["ann"].replace(b"text a4", b"text a5"))
    assert faults(audited.verify(rows, "--transcripts", audited.projects))[0] == ("cut_or_changed", "ann", 3)


def test_rows_that_are_no_entries_are_a_question_and_a_summary_may_get_a_uuid(audited):
    first, *rest = audited.rows()
    others = [{"source": "ann", "uuid": "r1", "text": "ok"}, {"source": "ann"}, {"theme": "dark"}]
    rows = [first | {"uuid": "minted"}, *others, *rest]
    ran = audited.verify(rows)
    assert answers(ran) == ["--ignore other-lines", "--ignore other-sources"]
    assert "2 rows (the first: ann, uuid r1, row 2)" in ran.err and ran.json["verified"] == ["bob"]
    ran = audited.verify(rows, "--ignore", "other-lines", "--ignore", "other-sources")
    assert faults(ran) == [] and ran.json["not_checked"] == ["other-lines", "other-sources"]


def test_more_than_was_audited_fails_unless_the_session_has_grown_at_its_end(audited):
    saved(audited.file("bob"), RAWS["bob"] + raw("new"))
    assert faults(audited.verify(audited.projects, *NO_ROWS)) == [("inserted", "bob", None)]
    ran = audited.verify(audited.projects, *NO_ROWS, "--transcripts", audited.projects)
    assert answers(ran) == [""] and "scan again" in ran.err
    assert faults(audited.verify(audited.projects, *NO_ROWS, "--ignore", "newer")) == []
    saved(audited.file("bob"), raw("new") + RAWS["bob"])
    ran = audited.verify(audited.projects, *NO_ROWS, "--ignore", "newer")
    assert faults(ran) == [("inserted", "bob", None)] and "uuid new" in ran.err


@pytest.mark.parametrize("option", ["--source-field", "--uuid-field"])
def test_a_wrong_field_puts_no_text_in_the_report(audited, option):
    ran = audited.verify(audited.rows(), option, "text")
    assert ran.code == 2 and "Plans" not in ran.out + ran.err


@pytest.mark.parametrize("suffix", [".jsonl.superseded-1", ".jsonl.gz"])
def test_no_report_replaces_a_copy_of_a_transcript(audited, suffix):
    copy = saved(audited.file("ann").with_suffix(suffix), RAWS["ann"])
    assert run("audit", "certify", audited.state, "--all", "--json", copy).code == 2
    assert copy.read_bytes() == RAWS["ann"]


def test_forks_and_repeats_are_no_faults_unless_the_import_drops_them(tmp_path):
    audited = Audited(tmp_path, {"first": raw("a", "b", "a", "b"), "fork": raw("a", "b", "c1")})
    rows = audited.rows()
    assert faults(audited.verify(rows)) == []
    ran = audited.verify(rows[:6] + rows[7:])
    assert faults(ran) == [("absent", "first", 2)] and "keyed by uuid" in ran.err
    assert faults(audited.verify(rows[:-2] + rows[-1:])) == [("absent", "fork", 1)]


LINES = [user("a"), user("b"), user("a", "again"), user("", "yes"), summary("yes"), summary(LONG)]


@settings(max_examples=40, deadline=None)
@given(st.lists(st.sampled_from(LINES), min_size=1, max_size=6), st.data())
def test_an_import_passes_exactly_when_it_is_the_transcript(lines, data):
    with tempfile.TemporaryDirectory() as folder:
        audited = Audited(Path(folder), {"s": raw(*lines)})
        right = [row for row in audited.rows() if row["source"] == "s"]
        rows = data.draw(st.permutations(right) | st.lists(st.sampled_from(right), min_size=1, max_size=7))
        assert audited.verify(rows, *NO_ROWS).code == (rows != right)
        numbered = [row | {"position": at} for at, row in enumerate(rows)]
        assert audited.verify(data.draw(st.permutations(numbered)), *NO_ROWS).code == (rows != right)


def test_a_folder_of_transcripts_is_an_import(audited):
    new = shutil.copytree(audited.projects / "app", audited.folder / "new")
    assert faults(audited.verify(audited.projects, *NO_ROWS)) == faults(audited.verify(new, *NO_ROWS)) == []
    assert faults(audited.verify(new)) == [("absent", "cleaned", 0), ("absent", "evicted", 0)]
    saved(new / "ann.jsonl", RAWS["ann"][:-9])
    saved(new / "bob.jsonl", b"".join(RAWS["bob"].splitlines(keepends=True)[at] for at in (1, 2, 0)))
    assert faults(audited.verify(new, *NO_ROWS)) == [("out_of_order", "bob", 0), ("absent", "ann", 4)]


def test_copies_beside_a_transcript_are_not_doubles(audited):
    saved(audited.file("ann").with_suffix(".jsonl.superseded-1"), RAWS["ann"])
    for source in ("ann", "bob"):
        saved(audited.file(source).with_suffix(".jsonl.gz"), gzip.compress(RAWS[source]))
    audited.file("bob").unlink()
    assert faults(audited.verify(audited.projects, *NO_ROWS)) == []
    saved(audited.file("ann"), b"")
    ran = audited.verify(audited.projects, *NO_ROWS)
    assert faults(ran) == [("absent", "ann", 0)] and "2 set-aside or compressed copies" in ran.err


def test_queued_prompts_are_not_left_behind_without_a_word(tmp_path):
    queued = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "and the docs"}}
    audited = Audited(tmp_path, {"busy": raw("a", queued)})
    assert "queued prompts" in audited.export().out and "queued prompts" in audited.verify(audited.rows()).err


def test_an_empty_file_is_not_counted_as_lossless_without_a_word(tmp_path):
    audited = Audited(tmp_path, {"hollow": b"", "bob": RAWS["bob"]})
    assert "no entry in the raw of 1 source (hollow)" in audited.export().out
    assert "no entry to compare: 1 source (hollow)" in audited.verify(audited.rows()).err
    assert "hollow: the file is empty" in run("audit", "certify", audited.state, "--all").out


def test_an_empty_import_fails(audited):
    (folder := audited.folder / "new").mkdir()
    everything = [("absent", source, 0) for source in ("ann", "bob", "cleaned", "evicted", "torn")]
    assert faults(audited.verify([])) == faults(audited.verify(folder)) == everything
    saved(folder / "ann.jsonl", b"")
    assert faults(audited.verify(folder)) == everything


def test_a_folder_of_rows_is_not_taken_for_transcripts(audited):
    (folder := audited.folder / "new").mkdir()
    rows = audited.rows()
    saved(folder / "ann.jsonl", rows[:5])
    saved(folder / "others.jsonl", rows[5:])
    assert faults(audited.verify(folder)) == []


def test_fields_are_found_at_any_depth_or_named(audited):
    rows = edited(audited.rows(), "b2", text="Zoë")
    expected = [("cut_or_changed", "bob", 1)]
    assert (
        faults(audited.verify([{"id": at, "data": {"entry": row}} for at, row in enumerate(rows)]))
        == expected
    )
    assert faults(audited.verify(saved(audited.folder / "rows.csv", as_csv(rows)))) == expected
    renamed = [
        rest | {"path": ["history", row["source"]], "body": row["text"], "grade": "lossless"}
        for row, rest in zip(rows, dropping(rows, "source", "text", "label"), strict=True)
    ]
    options = ["--source-field", "path.1", "--text-field", "body"]
    assert faults(audited.verify(renamed, *options)) == expected
    assert ("false_label", "torn", None) in faults(
        audited.verify(renamed, *options, "--label-field", "grade")
    )
    for lacking in (0, 2):
        ran = audited.verify(renamed, *options[:lacking], *options[lacking + 2 :])
        assert ran.code == 2 and options[lacking] in ran.err and "path, body, grade" in ran.err


@pytest.mark.parametrize(
    "option", ["--label-field", "--order-field", "--ignore", "--ignore-field", "--ignore-source"]
)
def test_a_misspelt_field_switches_no_check_off(audited, option):
    ran = audited.verify(audited.rows(), option, "lable")
    assert ran.code == 2 and "'lable'" in ran.err


def test_an_accepted_loss_excuses_no_label_and_no_other_fault(audited):
    rows, accepted = without(audited.rows(), "b3"), accepting(audited.folder, "bob", "torn", "ann")
    assert faults(audited.verify(rows, "--accepted", accepted)) == [("false_label", "bob", None)]
    rows = [row | {"label": "lossy"} if row["source"] == "bob" else row for row in rows]
    ran = audited.verify(rows, "--accepted", accepted)
    assert (ran.code, ran.json["verified"]) == (0, ["ann"])
    assert "accepted: bob: no backup" in ran.err and "not lost: 1 source (ann)" in ran.err
    assert faults(audited.verify([*rows, rows[5]], "--accepted", accepted)) == [("doubled", "bob", 0)]
    assert audited.verify([], "--accepted", accepted, *NO_ROWS, "--ignore-source", "torn").code == 2


def test_accepting_what_the_audit_found_lost_does_not_excuse_what_survives(audited):
    rows, accepted = without(audited.rows(), "t2"), accepting(audited.folder, "torn")
    ran = audited.verify(rows, "--accepted", accepted)
    assert faults(ran) == [("absent", "torn", 1)]
    assert faults(audited.verify(rows, "--ignore-source", "torn")) == []


def test_a_record_with_no_entry_verifies_nothing(tmp_path):
    ran = Audited(tmp_path, {"hollow": b""}).verify([], *NO_ROWS)
    assert ran.code == 2 and "nothing in" in ran.err


def test_no_report_outlives_a_run_without_a_verdict_or_replaces_the_import(audited):
    imported, report = saved(audited.folder / "rows.json", audited.rows()), audited.folder / "report.json"
    assert run("audit", "verify", audited.state, imported, "--json", imported).code == 2
    assert run("audit", "verify", audited.state, imported, "--json", report).code == 0 and report.exists()
    assert run("audit", "verify", audited.state, "absent.jsonl", "--json", report).code == 2
    assert not report.exists()


def test_only_a_session_that_is_left_out_whole_gets_the_advice_to_ignore_it(audited):
    rows, advice = audited.rows(), "give --ignore preview-only"
    assert advice not in audited.verify([row for row in rows if row["uuid"] != "c2"]).err
    assert advice in audited.verify([row for row in rows if row["source"] != "cleaned"]).err
