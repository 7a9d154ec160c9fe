"""`audit export`, and `audit certify --all`."""

import gzip
import tracemalloc
from hashlib import sha256

import pytest

from memconform.imports.earlier_export import sources_with_more
from memconform.source_audit import LegacyLimits
from tests.memconform.imports.material import LONG, RAWS
from tests.support.audit_material import assistant, chunk, raw, rows, seen, tool, user, write_list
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


def export_of(folder, material):
    """Exports one source, from a record of its own, always to the same file."""
    state, listed = folder / "state.json", write_list(folder, seen("s", **material))
    state.unlink(missing_ok=True)
    assert run("audit", "run", state, listed, 1, "--jobs", 1).code == 0
    return run("audit", "export", state, "--observations", listed, "--output", folder / "out.jsonl")


TALK = {"raw": raw(user("u", "delete the logs"), assistant("a", LONG, tool("Bash")))}
CUT_PREVIEW = [{"uuid": "u", "content": "delete the logs"}, {"uuid": "a", "content": LONG[:500]}]
CUT_TURN = f"User: delete the logs\nAssistant: {LONG[:500]}\nTools used: Bash\n"


@pytest.mark.parametrize(
    ("earlier", "now"),
    [
        (TALK, {"raw": raw(user("u", "[removed]"), assistant("a", LONG, tool("Bash")), "more")}),
        (TALK, {"raw": raw(user("u", "delete the logs"), assistant("a", LONG[:-1], tool("Bash")))}),
        (TALK, {"raw": raw(user("u", "delete the logs"), assistant("a", LONG))}),
        (TALK, {"raw": raw(user("other", "delete the logs"), assistant("a", LONG, tool("Bash")))}),
        ({"raw": raw("a", "b")}, {"raw": raw("b", "a")}),
        ({"raw": raw("a", "a", "b")}, {"raw": raw("a", "b", "c")}),
        ({"preview": rows("lost")}, TALK),
        ({"vectors": [chunk(0, "User: keep the logs\n")]}, TALK),
    ],
    ids=["blanked", "cut", "tool", "uuid", "order", "repeat", "preview", "vectors"],
)
def test_an_export_with_as_many_rows_does_not_replace_other_content(earlier, now, tmp_path):
    assert export_of(tmp_path, earlier).code == 0
    before = (tmp_path / "out.jsonl").read_bytes()
    ran = export_of(tmp_path, now)
    assert ran.code == 1 and "1 source (s) that this export lacks" in ran.err
    assert (tmp_path / "out.jsonl").read_bytes() == before and not list(tmp_path.glob(".out*"))


@pytest.mark.parametrize(
    "earlier",
    [
        {"raw": raw(assistant("a", LONG, tool("Bash")))},
        {"preview": CUT_PREVIEW},
        {"vectors": [chunk(0, CUT_TURN)]},
        {"vectors": [chunk(0, f"User: delete the logs\nAssistant: {LONG}"[:1000])]},
    ],
    ids=["fewer entries", "preview", "vectors of the preview", "vectors of the raw"],
)
def test_an_export_replaces_one_that_it_contains(earlier, tmp_path):
    assert export_of(tmp_path, earlier).code == export_of(tmp_path, TALK).code == 0
    assert LONG in (tmp_path / "out.jsonl").read_text()


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [('"text":', '"note":"mine","text":', 1), ('"version":1', '"version":2', 2), ('"}\n', '"\n', 2)],
    ids=["annotated", "newer", "damaged"],
)
def test_an_edited_export_stays(old, new, code, tmp_path):
    export_of(tmp_path, TALK)
    edited = (tmp_path / "out.jsonl").read_text().replace(old, new)
    (tmp_path / "out.jsonl").write_text(edited)
    assert export_of(tmp_path, TALK).code == code and (tmp_path / "out.jsonl").read_text() == edited


def test_two_exports_are_compared_a_row_at_a_time(tmp_path):
    entries = [user(str(number), "word " * 200) for number in range(3000)]
    export_of(tmp_path, {"raw": raw(*entries[:-1])})
    earlier = (tmp_path / "out.jsonl").rename(tmp_path / "earlier.jsonl")
    export_of(tmp_path, {"raw": raw(*entries)})
    tracemalloc.start()
    try:
        assert sources_with_more(earlier, tmp_path / "out.jsonl", LegacyLimits()) == []
        assert tracemalloc.get_traced_memory()[1] < earlier.stat().st_size / 5
    finally:
        tracemalloc.stop()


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
