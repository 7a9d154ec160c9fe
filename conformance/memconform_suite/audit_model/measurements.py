"""Expectations of a classification, one for each sentence of the contract."""

import re
from collections.abc import Mapping
from typing import Any

from memconform_suite.answers import Classification
from memconform_suite.audit_model.preview import GAP, alignment_behind, missing_ranges, true_alignment
from memconform_suite.audit_model.sighting import CONFIDENCE_OF_CLASS, AuditRow, Sighting
from memconform_suite.expect import expect, expect_that
from memconform_suite.legacy.transcript import turns_of

_SHA256 = re.compile("[0-9a-fA-F]{64}")


def evidence_of_loss(sighting: Sighting) -> str | None:
    """Why this raw is not intact, going by the sighting alone."""
    if sighting.unparsed_lines:
        return "a line is unparsed"
    if len(sighting.previewed) < len(sighting.preview):
        return "a preview row aligns with no entry"
    if true_alignment(sighting).diverged:
        return "a preview row has diverged"
    if sighting.vectors and max(row["chunk_idx"] for row in sighting.vectors) >= sighting.turn_count:
        return "a chunk_idx is at or above the number of turns"
    if len(sighting.data) < (sighting.collected_bytes or 0):
        return "the raw has fewer bytes than collected_bytes"
    return None


def is_only_doubled(sighting: Sighting) -> bool:
    """Whether the only sign of loss is a repeated row with a uuid, which the contract leaves open."""
    once = [
        row for at, row in enumerate(sighting.preview) if not (row["uuid"] and row in sighting.preview[:at])
    ]
    return len(once) == len(sighting.previewed) < len(sighting.preview) and not evidence_of_loss(
        sighting.but(preview=tuple(once))
    )


def expect_class(found: Classification, sighting: Sighting) -> None:
    expect(found["source"], equals=sighting.source, about="the source's name")
    expect(found["class"], equals=sighting.fidelity_class, about=_of("the class", sighting))


def expect_confidence(found: Classification, sighting: Sighting, evidence: str | None) -> None:
    if evidence is None:
        confidence = CONFIDENCE_OF_CLASS[sighting.fidelity_class]
        expect(found["confidence"], equals=confidence, about=_of("the confidence", sighting))
        return
    expect(found["confidence"], equals="lossy", about=_of("the confidence", sighting) + f", as {evidence}")
    defects = found.get("defects")
    expect_that(
        defects, about=_of("`defects`", sighting), expected="a list that is not empty", actual=defects
    )


def expect_raw_hash(found: Classification, sighting: Sighting) -> None:
    expect(found["raw_sha256"], equals=sighting.raw_sha256, about=_of("raw_sha256", sighting))


def expect_row_hashes(found: Classification, sighting: Sighting) -> None:
    for name, digest, rows in (
        ("preview_sha256", found["preview_sha256"], sighting.preview),
        ("vectors_sha256", found["vectors_sha256"], sighting.vectors),
    ):
        holds = _SHA256.fullmatch(digest or "") if rows else digest is None
        expected = "a SHA-256 in hex" if rows else "null, as there are no rows"
        expect_that(holds, about=_of(name, sighting), expected=expected, actual=digest)


def expect_raw_counts(found: Classification, sighting: Sighting) -> None:
    counts = {
        "entries": len(sighting.entries),
        "turns": sighting.turn_count,
        "unparsed_lines": sighting.unparsed_lines,
    }
    expect(found.get("raw"), equals=counts, about=_of("the raw block", sighting))


def expect_missing_ranges(found: Classification, sighting: Sighting) -> None:
    if not sighting.preview:
        expect(found["preview"], equals=None, about=_of("the preview block", sighting))
        return
    claimed = found["preview"]["missing_ranges"] if found["preview"] else None
    alignment = alignment_behind(sighting, claimed)
    if claimed == missing_ranges(sighting, alignment, newline_counts=False):
        return
    expected = missing_ranges(sighting, alignment, newline_counts=True)
    # At the core level, a gap at the start of a preview that is not full may have any cause but
    # trimmed_head. A case without collected_bytes is a core case.
    is_name_free = sighting.collected_bytes is None and expected and expected[0]["start"] == 0
    if is_name_free and expected[0]["cause"] == GAP and isinstance(claimed, list) and claimed:
        expected[0]["cause"] = GAP if claimed[0]["cause"] == "trimmed_head" else claimed[0]["cause"]
    expect(claimed, equals=expected, about=_of("missing_ranges", sighting))


def expect_preview_counts(found: Classification, sighting: Sighting) -> None:
    counts = None
    if sighting.preview:
        alignment = alignment_behind(sighting, found["preview"] and found["preview"]["missing_ranges"])
        counts = {
            "preview_entries": len(sighting.preview),
            "capped": alignment.capped,
            "diverged": alignment.diverged,
        }
    _expect_block(found["preview"], counts, _of("the preview block", sighting))


def expect_vector_matches(found: Classification, sighting: Sighting) -> None:
    block = None
    if sighting.vectors:
        taken = _turns_taken(sighting)
        block = {
            "vector_rows": len(taken),
            "renumbered": [{"chunk_idx": n, "turn": turn} for n, turn in taken if turn not in (n, None)],
            "orphans": sum(turn is None for _, turn in taken),
            "turns_without_vector": sighting.turn_count - len({turn for _, turn in taken} - {None}),
        }
    _expect_block(found["vectors"], block, _of("the vectors block", sighting))


def expect_unknowns_without_raw(found: Classification, sighting: Sighting) -> None:
    limits = sighting.limits
    preview = {
        "preview_entries": len(sighting.preview),
        "possibly_capped": sum(len(row["content"]) >= limits.preview_chars for row in sighting.preview),
        "possibly_trimmed": len(sighting.preview) >= limits.preview_entries,
        "missing_ranges": "unknown",
    }
    vectors = {"vector_rows": len(sighting.vectors), "preview_chars": limits.vector_chars}
    expect(found.get("raw"), equals=None, about=_of("the raw block", sighting))
    _expect_block(found["preview"], preview, _of("the preview block", sighting))
    _expect_block(found["vectors"], vectors, _of("the vectors block", sighting))


def expect_measurements(found: Classification, sighting: Sighting) -> None:
    """All of a classification but its confidence, which in a history depends on more than one sighting."""
    expect_class(found, sighting)
    expect_raw_hash(found, sighting)
    expect_row_hashes(found, sighting)
    if sighting.raw is None:
        expect_unknowns_without_raw(found, sighting)
        return
    expect_raw_counts(found, sighting)
    expect_missing_ranges(found, sighting)
    expect_preview_counts(found, sighting)
    expect_vector_matches(found, sighting)


def _turns_taken(sighting: Sighting) -> list[tuple[int, int | None]]:
    """(chunk_idx, the turn that the row takes, if any) in order of chunk_idx."""
    limits, entries = sighting.limits, sighting.entries
    turns_by_text: dict[str, dict[int, str]] = {}
    for cap in (limits.preview_chars, None):
        for number, turn in enumerate(turns_of(entries, cap)):
            turns_by_text.setdefault(turn.text[: limits.vector_chars], {})[number] = turn.timestamp

    def taken_by(row: AuditRow) -> int | None:
        stamp, candidates = row.get("timestamp"), turns_by_text.get(row["text_preview"], {})
        matches = [number for number, own in candidates.items() if not (stamp and own) or stamp == own]
        return row["chunk_idx"] if row["chunk_idx"] in matches else min(matches, default=None)

    return [
        (row["chunk_idx"], taken_by(row)) for row in sorted(sighting.vectors, key=lambda r: r["chunk_idx"])
    ]


def _expect_block(found: Mapping[str, Any] | None, expected: dict[str, Any] | None, about: str) -> None:
    if found is not None and expected is not None:
        found = {key: found.get(key) for key in expected}
    expect(found, equals=expected, about=about)


def _of(what: str, sighting: Sighting) -> str:
    return f"{what} of {sighting.source!r}"
