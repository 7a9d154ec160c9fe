import copy
import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memconform.source_audit import LegacyLimits, SourceAudit
from memconform.source_audit.deciding import source_state
from tests.support.audit_material import chunk, raw, refused, row, rows, seen, summary, user

AB, ABC = raw("a", "b"), raw("a", "b", "c")
PADDING = {"type": "progress", "data": "x" * 500}


def after(*materials):
    """The record after a run for each, reopened in between, and the outcomes."""
    audit, outcomes = SourceAudit(), []
    for material in materials:
        outcomes.append(audit.run([seen(**material)], audit.revision + 1)["s"]["outcome"])
        audit = SourceAudit.loads(audit.dumps())
    return audit, outcomes


def defects(audit):
    return audit.report()["sources"][0].get("defects", [])


def certified(audit, content):
    expected = {"source": "s", "label": "lossless", "raw_sha256": hashlib.sha256(content).hexdigest()}
    return audit.certify("s") == expected


def test_outcomes_follow_the_class():
    preview = {"preview": rows("a")}
    steps = [
        {},
        {},
        {"vectors": [chunk(0)]},
        preview,
        {"preview": rows("a", "b")},
        {},
        {"raw": AB},
        {"raw": AB},
    ]
    audit, outcomes = after(*steps, {"raw": ABC}, {"raw": ABC, **preview}, preview)
    assert (
        " ".join(outcomes)
        == "added replayed upgraded upgraded updated kept upgraded replayed updated updated kept"
    )
    assert audit.revision == 7 and certified(audit, ABC)


def test_only_a_change_needs_and_sets_a_higher_revision():
    audit = SourceAudit()
    with refused("stale_revision"):
        audit.run([seen(raw=AB)], 0)
    audit.run([seen(raw=AB)], 5)
    before = audit.dumps()
    for revision in (-1, 5, 9):
        audit.run([seen(raw=AB)], revision)
        audit.run([seen()], revision)
        audit.run([], revision)
    with refused("stale_revision", "source 's'.*above 5, not 5"):
        audit.run([seen(raw=ABC)], 5)
    assert audit.dumps() == before


@pytest.mark.parametrize(
    ("last", "error_class"),
    [
        (seen("new"), "duplicate_source"),
        (seen("bad", raw="text"), "bad_source"),
        (seen(raw=AB, raw_sha256="0" * 64), "raw_hash_mismatch"),
    ],
)
def test_refused_run_writes_nothing(last, error_class):
    audit, _ = after({"raw": AB})
    before = audit.dumps()
    with refused(error_class, f"'{last['source']}'"):
        audit.run([seen("new"), last], 2)
    assert audit.dumps() == before


def test_certificate_is_refused_with_the_reason():
    audit = SourceAudit()
    audit.run([seen("p", preview=rows("a")), seen("torn", raw=b"{secret")], 1)
    with refused("not_lossless", "'p'.*preview_only"):
        audit.certify("p")
    with refused("not_lossless", "'torn': line 1 is not JSON$"):
        audit.certify("torn")
    with refused("unknown_source", "'other'"):
        audit.certify("other")


def test_report_is_sorted_and_is_the_callers_to_change():
    audit = SourceAudit()
    audit.run([seen("b"), seen("c", raw=AB), seen("a")], 3)
    report = audit.report()
    expected = copy.deepcopy(report)
    assert [found["source"] for found in report.pop("sources")] == ["a", "b", "c"]
    assert report == {
        "revision": 3,
        "full_raw": ["c"],
        "preview_only": [],
        "vector_only": [],
        "missing": ["a", "b"],
        "source_fidelity_classes": {"full_raw": 1, "preview_only": 0, "vector_only": 0, "missing": 2},
    }
    audit.report()["sources"][2]["raw"]["entries"] = 99
    assert audit.report() == expected


LOSSES = [
    ({"preview": rows("c")}, "unaligned_preview_row"),
    ({"preview": [row("", "text c")]}, "unaligned_preview_row"),
    ({"vectors": [chunk(2)]}, "chunk_beyond_turns"),
    ({"collected_bytes": len(AB) + 1}, "shorter_than_collected"),
]
LOSSES_BEYOND_REPAIR = [
    ({"preview": [row("", "text a")] * 2}, "unaligned_preview_row"),
    ({"preview": [row("a", "other")]}, "diverged_preview_row"),
]


@pytest.mark.parametrize(("evidence", "defect"), LOSSES + LOSSES_BEYOND_REPAIR)
def test_evidence_outlives_its_store(evidence, defect):
    audit, _ = after(evidence, {"preview": rows("b")}, {"raw": AB}, {"raw": AB, "preview": rows("a")})
    assert defects(audit) == [defect]


@pytest.mark.parametrize(("evidence", "defect"), LOSSES + LOSSES_BEYOND_REPAIR)
def test_evidence_may_come_late(evidence, defect):
    audit, outcomes = after({"raw": AB}, evidence, evidence, {"raw": AB})
    assert outcomes == ["added", "updated", "kept", "replayed"]
    assert (audit.report()["full_raw"], defects(audit)) == (["s"], [defect])


@pytest.mark.parametrize("evidence", [evidence for evidence, _ in LOSSES] + [{"raw": raw("c")}])
def test_raw_that_bears_out_all_evidence_is_certified_again(evidence):
    assert certified(after({"raw": AB}, evidence, {"raw": ABC})[0], ABC)


def test_overlapping_previews_are_not_added_up():
    assert certified(after({"preview": rows("a", "b")}, {"preview": rows("b", "c")}, {"raw": ABC})[0], ABC)


def test_rows_out_of_order_go_on_counting_against_the_same_raw():
    assert defects(after({"raw": AB, "preview": rows("b", "a")}, {"raw": AB})[0]) == ["unaligned_preview_row"]


@pytest.mark.parametrize(
    "lower",
    [
        b"",
        raw("a"),
        AB[:-1],
        raw("a", PADDING),
        raw("a", user("b", "text B"), PADDING),
        raw(summary("x")),
        b"{",
    ],
    ids=["empty", "head", "a byte short", "longer, lacking", "rewritten", "summary", "torn"],
)
def test_lower_raw_is_kept(lower):
    audit, outcomes = after({"raw": AB}, {"raw": lower})
    assert outcomes[1] == "kept" and certified(audit, AB)


def test_text_rewritten_beyond_the_cap_makes_a_lower_raw():
    first, second = (raw(user("a", "x" * 3000 + end)) for end in "12")
    assert after({"raw": first}, {"raw": second})[1] == ["added", "kept"]


@pytest.mark.parametrize("stub", [raw("x"), raw("x", "y", "z", PADDING)], ids=["shorter", "longer"])
def test_stub_with_another_uuid_makes_the_held_raw_lossy_and_never_replaces_it(stub):
    audit, outcomes = after({"raw": AB}, {"raw": stub}, {"raw": stub})
    assert (outcomes, defects(audit)) == (["added", "updated", "kept"], ["lacks_known_entry"])
    assert audit.report()["sources"][0]["raw_sha256"] == hashlib.sha256(AB).hexdigest()
    audit.run([seen(raw=ABC)], 9)
    assert defects(audit) == ["lacks_known_entry"]


def test_half_written_line_costs_the_certificate_until_it_is_finished():
    audit, outcomes = after({"raw": AB}, {"raw": ABC[:-5]})
    assert (outcomes[1], defects(audit)) == ("updated", ["unparsed_line"])
    audit.run([seen(raw=ABC)], 9)
    assert certified(audit, ABC)


def test_length_counts_only_of_raws_that_were_intact():
    assert certified(after({"raw": AB + b"{" * 500}, {"raw": AB})[0], AB)
    padded = raw("a", "b", PADDING)
    assert defects(after({"raw": padded}, {"raw": padded + b"{"}, {"raw": AB})[0])


def test_entries_of_every_raw_after_a_lossy_one_are_remembered():
    assert defects(after({"raw": AB + b"{"}, {"raw": raw("x")}, {"raw": ABC})[0]) == ["lacks_known_entry"]


def test_original_restored_after_a_blanked_copy_is_certified():
    blanked = {"raw": raw("a", user("b", "[removed]")), "preview": rows("a", "b")}
    assert certified(after(blanked, {"raw": AB})[0], AB)


def test_record_keeps_no_text():
    audit, _ = after(
        {"preview": [row("a", "secret")], "vectors": [chunk(0, "secret")]}, {"raw": raw("secret")}
    )
    assert "secret" not in audit.dumps()


def test_same_material_is_measured_again_under_other_caps():
    observation = seen(raw=raw(user("a", "12345")), preview=[row("a", "123")])
    wrong = SourceAudit()
    wrong.run([observation], 1)
    assert defects(wrong) == ["diverged_preview_row"]
    right = SourceAudit.loads(wrong.dumps(), LegacyLimits(preview_chars=3))
    assert right.run([observation], 2)["s"]["outcome"] == "updated" and not defects(right)
    assert SourceAudit.loads(right.dumps()).run([observation], 0)["s"]["outcome"] == "replayed"


def test_source_that_a_newer_measuring_finds_the_same_is_stored_anew_only_with_a_new_revision(monkeypatch):
    audit, _ = after({"raw": AB})
    before, newer = audit.dumps(), source_state.MEASURING_VERSION + 1
    monkeypatch.setattr(source_state, "MEASURING_VERSION", newer)
    assert audit.run([seen(raw=AB)], 2)["s"]["outcome"] == "replayed" and audit.dumps() == before
    assert audit.run([seen(raw=AB), seen("t")], 2)["s"]["outcome"] == "replayed"
    assert [held.basis.measuring for held in audit.record().sources] == [newer, newer]


@pytest.mark.parametrize(("late", "outcome"), [(row("a", "tex"), "kept"), (row("x", "tex"), "updated")])
def test_late_row_cut_at_another_cap_is_judged_by_its_uuid(late, outcome):
    audit = SourceAudit(after({"raw": AB})[0].dumps(), LegacyLimits(preview_chars=3))
    assert audit.run([seen(preview=[late])], 2)["s"]["outcome"] == outcome


pairs = st.lists(st.tuples(st.sampled_from(["", "a", "b"]), st.sampled_from("xy")), max_size=3)
raws = st.builds(
    lambda entries, tail: raw(*(user(*entry) for entry in entries)) + tail,
    pairs,
    st.sampled_from([b"", b"", b"{", raw(PADDING)]),
)
materials = st.fixed_dictionaries(
    {"raw": st.one_of(raws, raws, st.none())},
    optional={
        "preview": pairs.map(lambda found: [row(*pair) for pair in found]),
        "vectors": st.integers(0, 2).map(lambda index: [chunk(index)]),
        "collected_bytes": st.integers(0, 200),
    },
)


@settings(max_examples=max(300, settings.default.max_examples))
@given(st.lists(materials, max_size=5))
def test_repeating_any_run_at_once_is_a_no_op(history):
    audit = SourceAudit()
    for material in history:
        observations = [seen(**material)]
        untouched = copy.deepcopy(observations)
        audit.run(observations, audit.revision + 1)
        stored = audit.dumps()
        audit = SourceAudit.loads(stored)
        assert audit.run(observations, 0)["s"]["outcome"] in ("replayed", "kept")
        assert (audit.dumps(), observations) == (stored, untouched)
