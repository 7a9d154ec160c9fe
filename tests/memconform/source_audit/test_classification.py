import hashlib
import json

import pytest

from memconform.source_audit import LegacyLimits, audit_source
from tests.support.audit_material import assistant, chunk, ranges, raw, row, rows, seen, summary, user

GAP, HEAD, TAIL = "incremental_offset_gap", "trimmed_head", "uncollected_tail"
LINE = len(raw("a"))


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize(
    ("material", "fidelity", "confidence"),
    [
        ({"raw": b""}, "full_raw", "lossless"),
        ({"preview": rows("a"), "vectors": [chunk(0)]}, "preview_only", "lossy"),
        ({"raw": None, "preview": [], "vectors": [chunk(0)]}, "vector_only", "fragment"),
        ({"vectors": [], "class": "full_raw", "raw_sha256": "0" * 64}, "missing", "none"),
    ],
)
def test_class_follows_what_survives(material, fidelity, confidence):
    found = audit_source(seen(**material))
    assert (found["class"], found["confidence"]) == (fidelity, confidence)


def test_raw_alone_has_null_blocks():
    content = raw("a", assistant("b"))
    assert audit_source(seen(raw=content)) == {
        "source": "s",
        "class": "full_raw",
        "confidence": "lossless",
        "raw_sha256": sha256(content),
        "preview_sha256": None,
        "vectors_sha256": None,
        "raw": {"entries": 2, "turns": 1, "unparsed_lines": 0},
        "preview": None,
        "vectors": None,
    }


@pytest.mark.parametrize(("entry_cap", "trimmed"), [(2, True), (3, True), (4, False)])
def test_without_raw_losses_are_only_possible(entry_cap, trimmed):
    preview = [row("a", "12"), row("b", "123"), row("c", "1234")]
    found = audit_source(seen(preview=preview), LegacyLimits(3, entry_cap, 7))
    assert "raw" not in found and found["raw_sha256"] is None
    assert found["vectors"] == {"vector_rows": 0, "preview_chars": 7}
    assert found["preview"] == {
        "preview_entries": 3,
        "possibly_capped": 2,
        "possibly_trimmed": trimmed,
        "missing_ranges": "unknown",
    }


@pytest.mark.parametrize("content", ['é "\n\x01\x7f🙂', "half \ud83d"])
def test_row_hashes_are_of_the_documented_form(content):
    def documented(value):
        form = json.dumps(value, sort_keys=True, ensure_ascii=False, separators=(",", ":"))
        return sha256(form.encode(errors="backslashreplace"))

    preview, vectors = [row("a", content)], [chunk(0, content), chunk(1)]
    found = audit_source(seen(preview=[preview[0] | {"unknown": 1}], vectors=vectors[::-1]))
    assert (found["preview_sha256"], found["vectors_sha256"]) == (documented(preview), documented(vectors))


@pytest.mark.parametrize(
    ("kept", "entry_cap", "collected_bytes", "expected"),
    [
        ("abcdef", 6, None, []),
        ("ade", 9, None, [(1, 2, GAP), (5, 5, TAIL)]),
        ("cdef", 4, None, [(0, 1, HEAD)]),
        ("cdef", 3, None, [(0, 1, HEAD)]),
        ("cdef", 5, None, [(0, 1, GAP)]),
        ("ab", 9, 0, [(2, 5, TAIL)]),
        ("ab", 9, 4 * LINE, [(2, 3, GAP), (4, 5, TAIL)]),
        ("ab", 9, 4 * LINE - 1, [(2, 3, GAP), (4, 5, TAIL)]),
        ("ab", 9, 4 * LINE - 2, [(2, 2, GAP), (3, 5, TAIL)]),
        ("ab", 9, 6 * LINE, [(2, 5, GAP)]),
        ("xy", 2, None, [(0, 5, "unplaced")]),
    ],
)
def test_missing_ranges_name_their_cause(kept, entry_cap, collected_bytes, expected):
    observation = seen(raw=raw(*"abcdef"), preview=rows(*kept), collected_bytes=collected_bytes)
    assert ranges(audit_source(observation, LegacyLimits(preview_entries=entry_cap))) == expected


@pytest.mark.parametrize(
    ("collected_lines", "expected"), [(6, [(0, 3, HEAD)]), (4, [(0, 1, HEAD), (4, 5, TAIL)])]
)
def test_trimmed_preview_takes_the_newest_repeats_that_were_collected(collected_lines, expected):
    observation = seen(raw=raw(*"ababab"), preview=rows(*"ab"), collected_bytes=collected_lines * LINE)
    assert ranges(audit_source(observation, LegacyLimits(preview_entries=2))) == expected


def test_row_without_uuid_aligns_by_its_cut_content():
    content = raw(summary("123456"), user("a", "abc"), summary("123"))
    found = audit_source(seen(raw=content, preview=[row("", "123"), row("", "abc")]), LegacyLimits(3))
    assert (found["confidence"], found["preview"]["capped"], ranges(found)) == ("lossless", 1, [(2, 2, TAIL)])


def test_capped_counts_code_points_and_leaves_out_diverged_rows():
    content = raw(user("a", "🙂" * 3), user("b", "🙂" * 4), user("c", "1234"))
    preview = [row("a", "🙂" * 3), row("b", "🙂" * 3), row("c", "1234")]
    found = audit_source(seen(raw=content, preview=preview), LegacyLimits(3))
    assert (found["preview"]["capped"], found["preview"]["diverged"]) == (1, 1)


@pytest.mark.parametrize(
    ("row_", "renumbered_to", "orphans"),
    [
        (chunk(2, "User: go\n", "3"), None, 0),
        (chunk(2, "User: go\n", ""), None, 0),
        (chunk(2, "User: go\n", None), None, 0),
        (chunk(0, "User: go\n", "3"), 2, 0),
        (chunk(1, "User: go\n", ""), 0, 0),
        (chunk(-1, "User: go\n", "9"), 3, 0),
        (chunk(0, "User: go\n", "9"), 3, 0),
        (chunk(3, "User: go\n", "9"), None, 0),
        (chunk(1, "User: stop\n", "9"), None, 1),
        (chunk(1, "User: stop", "2"), None, 1),
    ],
)
def test_vector_row_takes_its_own_turn_or_else_the_first_match(row_, renumbered_to, orphans):
    prompts = [("go", "1"), ("stop", "2"), ("go", "3"), ("go", "")]
    content = raw(*(user("u", prompt, timestamp=time) for prompt, time in prompts))
    found = audit_source(seen(raw=content, vectors=[row_]))
    assert found["confidence"] == "lossless"
    assert found["vectors"] == {
        "vector_rows": 1,
        "renumbered": []
        if renumbered_to is None
        else [{"chunk_idx": row_["chunk_idx"], "turn": renumbered_to}],
        "orphans": orphans,
        "turns_without_vector": 3 + orphans,
    }


def test_stale_rows_may_share_a_turn_and_are_listed_by_chunk_idx():
    vectors = [chunk(index, "User: text c\n") for index in (2, 1, 0)]
    found = audit_source(seen(raw=raw(*"abc"), vectors=vectors))["vectors"]
    assert found["renumbered"] == [{"chunk_idx": 0, "turn": 2}, {"chunk_idx": 1, "turn": 2}]
    assert found["turns_without_vector"] == 2


@pytest.mark.parametrize(
    ("material", "defects"),
    [
        ({"raw": raw("a", "b", b"{")}, ["unparsed_line"]),
        ({"preview": rows("a", "x")}, ["unaligned_preview_row"]),
        ({"preview": rows("b", "a")}, ["unaligned_preview_row"]),
        ({"preview": rows("a", "x", "a", "x")}, ["unaligned_preview_row"]),
        ({"preview": [row("a", "other")]}, ["diverged_preview_row"]),
        ({"vectors": [chunk(2), chunk(0)]}, ["chunk_beyond_turns"]),
        ({"collected_bytes": 2 * LINE + 1}, ["shorter_than_collected"]),
        ({"preview": rows("b"), "vectors": [chunk(1, "orphan")], "collected_bytes": 2 * LINE}, None),
    ],
)
def test_evidence_of_loss_makes_a_raw_lossy(material, defects):
    found = audit_source(seen(raw=raw("a", "b")) | material)
    assert (found["class"], found["confidence"]) == ("full_raw", "lossy" if defects else "lossless")
    assert found.get("defects") == defects


@pytest.mark.parametrize("cap", [0, -1, True, 1.5, "5", None])
def test_cap_must_be_a_positive_integer(cap):
    with pytest.raises(ValueError, match="vector_chars"):
        LegacyLimits(vector_chars=cap)
