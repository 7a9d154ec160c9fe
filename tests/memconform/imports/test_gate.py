"""The gate, from a certificate to the end of the migration."""

import gzip
import shutil
import tomllib

import pytest

from tests.memconform.imports.material import RAWS, dropping, without
from tests.support.audit_material import raw
from tests.support.browser import opened_page
from tests.support.rows import run, saved

SCAN = '[audit]\ntranscripts = "projects"\nstate = "state.json"\njobs = 1\naccepted = "accepted.toml"\n'
VERIFY = '[verify]\nimported = "imported.jsonl"\n'
LOST = ("cleaned", "evicted", "torn", "vanished")


def gate(audited, config=SCAN, accepted=LOST):
    """The run, and its broken demands."""
    losses = "".join(
        f'[[loss]]\nsource = "{source}"\nreason = "no backup of {source}"\n' for source in accepted
    )
    saved(audited.folder / "accepted.toml", losses)
    page = audited.folder / "gate.html"
    ran = run("gate", saved(audited.folder / "memconform.toml", config), "--json", "-", "--html", page)
    if ran.code == 2:
        return ran, None
    parts = ran.json["parts"].items()
    broken = [
        f"{name}.{each['name']}" for name, part in parts for each in part["demands"] if not each["held"]
    ]
    assert ran.code == bool(broken)
    return ran, broken


@pytest.mark.parametrize("now", [RAWS["bob"][:200], b"", RAWS["bob"].replace(b"b3", b"b9")[:-1], None])
def test_the_gate_fails_for_as_long_as_certified_bytes_are_gone(audited, now):
    assert gate(audited)[1] == []
    audited.file("bob").unlink() if now is None else saved(audited.file("bob"), now)
    for _ in range(2):
        ran, broken = gate(audited)
        assert broken and "bob" in ran.err
    if now is None or b"b9" not in now:  # another uuid also costs the certificate
        assert broken == ["audit.certified_raws"] and "30 days" in ran.err
        assert ran.json["audit"]["raws_gone"] == ["bob"] and "bob" in ran.json["audit"]["full_raw"]
        saved(audited.file("bob"), RAWS["bob"])
        assert gate(audited)[1] == []


def test_a_continuation_is_no_loss(audited):
    saved(audited.file("bob"), RAWS["bob"] + raw("b4"))
    assert gate(audited)[1] == []


def test_a_rewritten_raw_fails_until_somebody_audits_it(audited):
    saved(audited.file("ann"), RAWS["ann"].replace(b'"ok"', b'"[removed]"'))
    for _ in range(2):
        ran, broken = gate(audited)
        assert broken == ["audit.certified_raws"] and "ann: its file was rewritten" in ran.err
    assert run("audit", "scan", audited.state, "--transcripts", audited.projects, "--jobs", 1).code == 0
    assert gate(audited)[1] == []


def test_the_import_must_have_the_new_entries_of_a_rewritten_raw(audited):
    saved(audited.folder / "imported.jsonl", audited.rows())
    rewritten = RAWS["ann"].replace(b'"ok"', b'"[removed]"')
    saved(audited.file("ann"), rewritten)
    assert gate(audited, SCAN + VERIFY)[1] == []
    saved(audited.file("ann"), rewritten + raw("a5"))
    assert gate(audited, SCAN + VERIFY)[1] == ["audit.certified_raws", "verify.absent"]


@pytest.mark.parametrize("now", [raw("other"), b"{\n" + RAWS["bob"]])
def test_an_allowance_for_lossy_sources_does_not_cover_certified_bytes(audited, now):
    saved(audited.file("bob"), now)
    for _ in range(2):
        assert gate(audited, SCAN + "[policy]\nmax_not_lossless = 9")[1] == ["audit.certified_raws"]


def test_a_raw_that_was_recorded_as_damaged_may_be_restored(audited):
    saved(audited.file("bob"), RAWS["bob"] + b'{"type": "us')
    assert gate(audited)[1] == ["audit.max_not_lossless"]
    saved(audited.file("bob"), RAWS["bob"])
    assert gate(audited)[1] == []


def test_nothing_is_lost_with_a_file_that_was_empty(audited):
    saved(audited.file("hollow"), b"")
    gate(audited)
    audited.file("hollow").unlink()
    assert gate(audited)[1] == []


def test_a_gate_without_a_record_says_what_it_cannot_see(audited):
    assert "go unnoticed" not in gate(audited)[0].err
    for state in ("", 'state = "misspelt.json"'):
        ran, _ = gate(audited, SCAN.replace('state = "state.json"', state))
        assert "go unnoticed" in ran.json["audit"]["notes"][0]


def test_an_emptied_folder_is_a_loss_and_not_a_mistake_in_the_config(audited):
    shutil.rmtree(audited.projects / "app")
    assert gate(audited)[1] == ["audit.certified_raws", "audit.stores"]


def test_a_raw_may_go_once_its_import_is_verified_or_its_loss_accepted(audited):
    rows = audited.rows()
    audited.file("bob").unlink()
    assert gate(audited, accepted=[*LOST, "bob"])[1] == []
    saved(audited.folder / "imported.jsonl", without(rows, "b3"))
    ran, broken = gate(audited, SCAN + VERIFY)
    assert broken == ["audit.certified_raws", "verify.absent"] and "bob: entry 2" in ran.err
    saved(audited.folder / "imported.jsonl", without(rows, "a4"))
    assert gate(audited, SCAN + VERIFY)[1] == ["verify.absent"]
    saved(audited.folder / "imported.jsonl", rows)
    only_the_record = SCAN.replace('transcripts = "projects"\n', "")
    assert gate(audited, SCAN + VERIFY)[1] == gate(audited, only_the_record + VERIFY)[1] == []
    assert gate(audited, only_the_record)[1] == ["audit.certified_raws"]


def test_a_question_leaves_the_gate_undecided_until_its_answer_is_in_the_config(audited):
    saved(audited.folder / "imported.jsonl", dropping(audited.rows(), "tools"))
    audited.file("bob").unlink()
    config = SCAN + VERIFY + "unordered = true\n"
    ran, _ = gate(audited, config)
    assert (ran.code, ran.json["verdict"]) == (2, "undecided") and "with tools_field" in ran.err
    answers = [tomllib.loads(question["config"]) for question in ran.json["questions"]]
    assert answers == [{"verify": {"ignore": [name]}} for name in ("tools", "order")]
    config += 'ignore = ["tools", "order"]\n'
    ran, broken = gate(audited, config)
    assert (broken, ran.json["verdict"]) == ([], "passed")
    assert gate(audited, config + "[policy]\nforbid_skips = true")[1] == ["verify.forbid_skips"]
    assert "'body'" in gate(audited, config + 'text_field = "body"')[0].err


def test_the_gate_holds_the_import_to_what_survives_of_an_accepted_loss(audited):
    saved(audited.folder / "imported.jsonl", without(audited.rows(), "c1", "c2"))
    assert gate(audited, SCAN + VERIFY)[1] == ["verify.absent"]


def test_a_new_loss_cannot_take_the_place_of_an_accepted_one(audited):
    saved(audited.file("torn"), raw("t1", "t2", "t3"))
    saved(audited.file("new"), raw("n1", b"{"))
    assert gate(audited, SCAN + "[policy]\nmax_not_lossless = 4", accepted=())[1] == []
    ran, broken = gate(audited)
    assert broken == ["audit.max_not_lossless"] and "accepted: no backup of cleaned" in ran.err
    config = SCAN + "[policy]\nmax_not_lossless = 1\n"
    ran, broken = gate(audited, config)
    assert broken == [] and "accepted, but not lost: 1 source (torn)" in ran.err
    assert gate(audited, config + "forbid_unused_acceptances = true")[1] == [
        "audit.forbid_unused_acceptances"
    ]


def test_a_misspelt_key_of_an_observation_fails_the_gate(audited):
    saved(audited.listed, audited.listed.read_text().replace('"preview"', '"previews"'))
    ran, _ = gate(audited, '[audit]\nobservations = "observations.json"\n[policy]\nmax_not_lossless = 9')
    assert ran.code == 2 and "did you mean 'preview'" in ran.err


@pytest.mark.needs("chromium")
def test_the_top_bar_counts_sessions_by_what_can_be_imported(audited):
    audited.file("bob").unlink()
    saved(audited.file("long"), raw(*map(str, range(900))))
    gate(audited)
    with opened_page(audited.folder / "gate.html") as page:
        drawn = page.locator(".totals .strip i").evaluate_all(
            "all => all.map(c => [c.className, c.offsetWidth / c.parentNode.offsetWidth, "
            "getComputedStyle(c).background])"
        )
        assert "2 of 7 sessions whole" in page.locator(".totals").inner_text()
        assert page.locator(".session").first.inner_text().split()[:2] == ["bob", "gone"]
    sessions = {"whole": 2, "damaged": 1, "preview": 1, "vectors": 1, "gone": 1, "nothing": 1}
    assert {kind: round(share * 7) for kind, share, _ in drawn} == sessions
    assert len({background for _, _, background in drawn}) == len(sessions)


def test_the_gate_says_which_lossless_sessions_have_no_entry(audited):
    saved(audited.file("hollow"), b"")
    ran, broken = gate(audited)
    assert not broken and "1 lossless with no entry" in ran.err
    assert "hollow: the file is empty" in ran.json["audit"]["notes"]


def test_a_compressed_copy_is_evidence_about_the_file_beside_it(audited):
    packed = audited.file("new").with_suffix(".jsonl.gz")
    saved(packed, gzip.compress(raw("n1", "n2")))
    saved(audited.file("new"), raw("n1", "n2", "n3"))
    assert gate(audited)[1] == []
    saved(packed, gzip.compress(raw("n1", "other")))
    ran, broken = gate(audited)
    assert broken == ["audit.max_not_lossless"] and "new.jsonl lacks 1 entry of new.jsonl.gz" in ran.err
