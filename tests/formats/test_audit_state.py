"""Version 1 of the audit's record and of its evidence files."""

from pathlib import Path

import pytest

from memconform.source_audit import SourceAudit
from memconform.source_audit.keeping.run_log import read_evidence
from memconform.source_audit.state_file import open_state
from tests.support.audit_material import chunk, raw, refused, row, rows, seen, summary, user

STATE = Path(__file__).parent / "v1" / "audit-state.json"
EVIDENCE = STATE.with_name("audit-evidence.jsonl")

# The run that made both files, at revision 3.
WHOLE = raw(summary("é"), user("a", "x" * 600, timestamp="t"), "b", "c")
OBSERVATIONS = [
    seen("fragment", vectors=[chunk(1)]),
    seen("gone", collected_bytes=9000),
    seen("preview", preview=rows("a", "b")),
    seen("torn", raw=raw("a", b"{")),
    seen("whole", raw=WHOLE, preview=[row("a", "x" * 500), row("c")], vectors=[chunk(0, "User: text c\n")]),
]


def test_state_opens_whole():
    audit, fresh = open_state(STATE), SourceAudit()
    fresh.run(OBSERVATIONS, 3)
    assert audit.report() == fresh.report()
    assert audit.dumps() == STATE.read_text(encoding="utf-8")
    assert {found["outcome"] for found in audit.run(OBSERVATIONS, 0).values()} == {"replayed"}


@pytest.mark.parametrize(
    ("source", "lacking", "complete"),
    [
        ("fragment", raw("a"), raw("a", "b")),
        ("gone", raw("a"), raw("a", b" " * 9000)),
        ("preview", raw("a", "x"), raw("a", "b")),
        ("torn", raw("b"), raw("a")),
    ],
    ids=["chunk_idx", "collected_bytes", "rows", "entries"],
)
def test_stored_evidence_still_judges_a_new_raw(source, lacking, complete):
    accused, cleared = open_state(STATE), open_state(STATE)
    accused.run([seen(source, raw=lacking)], 4)
    cleared.run([seen(source, raw=complete)], 4)
    assert cleared.certify(source)["label"] == "lossless"
    with refused("not_lossless"):
        accused.certify(source)


@pytest.mark.parametrize(("late", "outcome"), [(row("a", "x" * 500), "kept"), (row("a", "x"), "updated")])
def test_stored_digests_still_judge_a_late_row(late, outcome):
    assert open_state(STATE).run([seen("whole", preview=[late])], 4)["whole"]["outcome"] == outcome


def test_evidence_opens_whole():
    heading, lines = read_evidence(EVIDENCE)
    assert (heading["revision"], heading["state_before"]) == (3, None)
    assert heading["state_after"] in STATE.read_text(encoding="utf-8")
    assert heading["limits"] == {"preview_chars": 500, "preview_entries": 500, "vector_chars": 1000}
    assert [line.pop("held") for line in lines] == (held := open_state(STATE).report()["sources"])
    assert lines == [
        {name: found[name] for name in ("source", "raw_sha256", "preview_sha256", "vectors_sha256")}
        | {"outcome": "added", "observed": found["class"], "collected_bytes": given.get("collected_bytes")}
        for found, given in zip(held, OBSERVATIONS, strict=True)
    ]
