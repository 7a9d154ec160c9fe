"""`audit export`, and `audit certify --all`."""

import gzip
from hashlib import sha256

import pytest

from tests.memconform.imports.material import LONG, RAWS
from tests.support.audit_material import raw, rows, seen, write_list
from tests.support.commands import memconform
from tests.support.rows import run, saved


def sources(exported):
    return {row["source"] for row in exported}


def test_each_source_comes_from_its_best_copy_with_its_label_and_hash(audited):
    ran = audited.export()
    assert ran.code == 0 and "nothing survives of 1 source (vanished)" in ran.out
    exported = audited.exported()
    assert [(row["source"], row["position"], row["uuid"], row["text"]) for row in exported] == [
        ("ann", 0, "", "Plans"),
        ("ann", 1, "a1", "text a1"),
        ("ann", 2, "a2", ""),
        ("ann", 3, "a3", LONG),
        ("ann", 4, "a4", "text a4"),
        ("bob", 0, "b1", "continue"),
        ("bob", 1, "b2", "Zoë \ud83d"),
        ("bob", 2, "b3", "continue"),
        ("cleaned", 0, "c1", "text c1"),
        ("cleaned", 1, "c2", "text c2"),
        ("evicted", 0, "", "User: first\n"),
        ("evicted", 1, "", "User: second\n"),
        ("torn", 0, "t1", "text t1"),
        ("torn", 1, "t2", "text t2"),
    ]
    assert (exported[2]["type"], exported[2]["tools"]) == ("assistant", ["Bash"])
    report = {
        found["source"]: found
        for found in run("audit", "report", audited.state, "--json", "-").json["sources"]
    }
    assert {(row["source"], row["label"], row["copy"], row["sha256"]) for row in exported} == {
        ("ann", "lossless", "raw", sha256(RAWS["ann"]).hexdigest()),
        ("bob", "lossless", "raw", sha256(RAWS["bob"]).hexdigest()),
        ("torn", "lossy", "raw", sha256(RAWS["torn"]).hexdigest()),
        ("cleaned", "lossy", "preview", report["cleaned"]["preview_sha256"]),
        ("evicted", "fragment", "vectors", report["evicted"]["vectors_sha256"]),
    }


def test_stdout_gets_the_rows_and_nothing_else(audited):
    audited.export()
    ran = memconform("audit", "export", audited.state, "--observations", audited.listed)
    assert ran.stdout == (audited.folder / "export.jsonl").read_text() and "Exported 14 rows" in ran.stderr


@pytest.mark.parametrize("now", [RAWS["bob"][:-20], b"", RAWS["bob"].replace(b"b3", b"b9"), None])
def test_no_row_comes_from_a_changed_raw_or_from_a_lesser_copy(audited, now):
    listed = write_list(
        audited.folder, seen("ann", raw=RAWS["ann"]), seen("bob", raw=now, preview=rows("b1"))
    )
    ran = audited.export("--observations", listed)
    assert ran.code == 1 and "left out: bob: its raw" in ran.out
    assert sources(audited.exported()) == {"ann"}


def test_changed_rows_are_left_out(audited):
    listed = write_list(audited.folder, seen("cleaned", preview=rows("c1")))
    ran = audited.export("--observations", listed)
    assert "cleaned: the rows of its preview changed" in ran.out
    assert "evicted: the rows of its vectors were not found" in ran.out and not audited.exported()


def test_only_what_was_audited_is_exported_and_the_rest_is_named(audited):
    saved(audited.file("bob"), RAWS["bob"] + raw("b4"))
    saved(audited.file("new"), raw("n1"))
    (audited.projects / "a-worktree").mkdir()
    saved(audited.projects / "a-worktree/bob.jsonl", raw("other"))
    ran = audited.export("--transcripts", audited.projects)
    assert [row["uuid"] for row in audited.exported() if row["source"] == "bob"] == ["b1", "b2", "b3"]
    assert "(bob) grew after the audit" in ran.out and "the record lacks 1 source (new)" in ran.out


def test_the_audited_bytes_are_found_in_a_compressed_or_set_aside_copy(audited):
    audited.export()
    saved(audited.file("ann").with_suffix(".jsonl.gz"), gzip.compress(RAWS["ann"]))
    audited.file("ann").unlink()
    audited.file("bob").rename(audited.file("bob").with_suffix(".jsonl.superseded-1"))
    saved(audited.file("bob"), raw("b1"))
    assert "lacks" not in audited.export("--transcripts", audited.projects, output="again.jsonl").out
    assert audited.exported("again.jsonl") == [row for row in audited.exported() if row["copy"] == "raw"]


def test_an_incomplete_export_never_replaces_an_earlier_one(audited):
    assert audited.export().code == audited.export().code == 0
    before = audited.exported()
    saved(audited.file("bob"), b"")
    ran = audited.export()
    assert ran.code == 1 and "left as it is" in ran.err and "Exported" not in ran.out
    assert audited.exported() == before


@pytest.mark.parametrize("bob", [{}, {"raw": raw("b1")}, {"preview": rows("b1", "b2", "b3")}])
def test_the_export_of_a_new_record_does_not_replace_the_only_copy(tmp_path, bob):
    export, codes = tmp_path / "history.jsonl", []
    for number, material in enumerate([{"raw": RAWS["bob"]}, bob, {"raw": RAWS["bob"] + raw("b4")}]):
        state, listed = tmp_path / f"{number}.json", write_list(tmp_path, seen("bob", **material))
        run("audit", "run", state, listed, 1, "--jobs", 1)
        codes.append(run("audit", "export", state, "--observations", listed, "--output", export).code)
        assert export.read_text().count("continue") == 2
    assert codes == [0, 1, 0]


def test_a_preview_that_has_more_than_the_raw_is_named(audited):
    listed = write_list(audited.folder, seen("emptied", raw=b"", preview=rows("e1")))
    run("audit", "run", audited.state, listed, 2, "--jobs", 1)
    assert "not exported, for 1 source (emptied)" in audited.export().out


@pytest.mark.parametrize(
    "output",
    ["state.json", "observations.json", "projects/app/ann.jsonl", "projects/app/new.jsonl", "projects"],
)
def test_the_output_replaces_no_input(audited, output):
    def files():
        return {path: path.read_bytes() for path in audited.folder.rglob("*") if path.is_file()}

    before = files()
    assert audited.export("--transcripts", audited.projects, output=output).code == 2
    assert files() == before


@pytest.mark.parametrize("stores", [(), ("--transcripts", ""), ("--transcripts", "no-such-folder")])
def test_an_export_needs_its_stores(audited, stores):
    assert run("audit", "export", audited.state, *stores).code == 2


def test_all_certificates_come_in_one_call(audited, tmp_path):
    ran = run("audit", "certify", audited.state, "--all", "--json", "-")
    one_by_one = [run("audit", "certify", audited.state, name, "--json", "-").json for name in ("ann", "bob")]
    assert ran.code == 1 and ran.json["certificates"] == one_by_one
    assert [refusal["source"] for refusal in ran.json["refused"]] == [
        "cleaned",
        "evicted",
        "torn",
        "vanished",
    ]
    run("audit", "run", tmp_path / "whole.json", write_list(tmp_path, seen(raw=raw("a"))), 1, "--jobs", 1)
    assert run("audit", "certify", tmp_path / "whole.json", "--all").code == 0
    assert (
        run("audit", "certify", audited.state).code
        == run("audit", "certify", audited.state, "ann", "--all").code
        == 2
    )
