"""Classifying one observation on its own, with no regard to what was seen before."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from memconform.source_audit.deciding.alignment import Alignment, Item, align, missing_ranges
from memconform.source_audit.deciding.doubling import align_doubled, doubled_chunks, doubled_rows, vouches_for
from memconform.source_audit.deciding.notes import notes_on
from memconform.source_audit.deciding.vectors import measure_vectors
from memconform.source_audit.limits import LegacyLimits
from memconform.source_audit.reading.digests import column_of, digests_in, pairs_in
from memconform.source_audit.reading.entries import Entries
from memconform.source_audit.reading.legacy_rows import PreviewRow
from memconform.source_audit.reading.observation import Observation
from memconform.source_audit.reading.transcript import Transcript

Classification: TypeAlias = dict[str, Any]

# Raise this when the same material would be measured differently; held sources are then measured again.
MEASURING_VERSION = 3

FULL_RAW, PREVIEW_ONLY, VECTOR_ONLY, MISSING = CLASSES = (
    "full_raw",
    "preview_only",
    "vector_only",
    "missing",
)
LOSSLESS, LOSSY = "lossless", "lossy"
_CONFIDENCE = {FULL_RAW: LOSSLESS, PREVIEW_ONLY: LOSSY, VECTOR_ONLY: "fragment", MISSING: "none"}

DEFECTS = {
    "unparsed_line": "a line of the raw cannot be parsed",
    "unaligned_preview_row": "a preview row aligns with no entry",
    "diverged_preview_row": "a preview row has another text than its entry",
    "chunk_beyond_turns": "a vector row is numbered beyond the last turn",
    "shorter_than_collected": "the raw is shorter than the file that the collector saw",
    "lacks_known_entry": "the raw lacks an entry that another raw had",
    "absent_parent": "a line's parent is not in the raw",
    "result_without_call": "a tool result has no call in the raw",
    "entries_in_another_file": "entries of this session are only in another session's file",
    "copies_differ": "the session's file and a copy of it do not hold the same entries",
}


def measuring_version() -> int:
    """A function, so that a remote worker can be asked for its own."""
    return MEASURING_VERSION


def class_of(observation: Observation) -> str:
    if observation.raw is not None:
        return FULL_RAW
    if observation.preview:
        return PREVIEW_ONLY
    return VECTOR_ONLY if observation.vectors else MISSING


def classify(observation: Observation, transcript: Transcript | None, limits: LegacyLimits) -> Classification:
    fidelity = class_of(observation)
    heading = {
        "source": observation.source,
        "class": fidelity,
        "confidence": _CONFIDENCE[fidelity],
        "raw_sha256": None if transcript is None else transcript.sha256,
        "preview_sha256": observation.preview_sha256,
        "vectors_sha256": observation.vectors_sha256,
    }
    if transcript is None:
        return heading | _estimated(observation, limits)
    return _measured(heading, observation, transcript, limits)


def with_defects(classification: Classification, defects: Iterable[str]) -> Classification:
    found = {*defects, *classification.get("defects", ())}
    if not found:
        return classification
    return classification | {"confidence": LOSSY, "defects": [code for code in DEFECTS if code in found]}


def row_items(rows: Sequence[PreviewRow]) -> list[Item]:
    return list(pairs_in(column_of([row.uuid for row in rows]), column_of([row.content for row in rows])))


def highest_chunk_idx(observation: Observation, *, doubled: bool = False) -> int:
    """For rows that were chunked from a doubled preview, what it would have been otherwise."""
    vectors = observation.vectors
    return vectors[-1].chunk_idx - (doubled_chunks(vectors) if doubled else 0) if vectors else -1


def chunk_idx_against(
    observation: Observation, transcript: Transcript, preview: dict[str, Any] | None
) -> int:
    """The highest chunk_idx that counts against this raw. Doubled rows outlive the preview that had them."""
    highest = highest_chunk_idx(observation)
    if highest < len(transcript.turns):
        return highest
    doubled = "doubled" in (preview or ()) or vouches_for(transcript, observation.vectors)
    return highest_chunk_idx(observation, doubled=doubled)


def aligned(
    rows: list[Item], entries: Entries, *, has_collected_size: bool, newest_of: int | None = None
) -> Alignment:
    """The best alignment in order, unless it leaves out rows that were only stored again."""
    alignment = align(rows, digests_in(entries.uuids), digests_in(entries.cut_texts), newest_of=newest_of)
    if not preview_defects(len(rows), alignment):
        return alignment
    counts, cut = Counter(rows), (entries.uuids, entries.cut_texts)
    doubled = doubled_rows(counts, pairs_in(*cut), has_collected_size=has_collected_size)
    return align_doubled(counts, list(pairs_in(*cut)), doubled) if doubled else alignment


def has_collected_size(size: int, collected_bytes: int | None) -> bool:
    return 0 < (collected_bytes or 0) <= size


def preview_defects(rows: int, alignment: Alignment) -> list[str]:
    defects = ["unaligned_preview_row"] if len(alignment.entries) + alignment.doubled < rows else []
    return [*defects, "diverged_preview_row"] if alignment.diverged else defects


def extent_defects(*, turns: int, size: int, chunk_idx: int, collected_bytes: int | None) -> list[str]:
    """Signs that the legacy service once saw more of the session than this raw holds."""
    defects = ["chunk_beyond_turns"] if chunk_idx >= turns else []
    return [*defects, "shorter_than_collected"] if size < (collected_bytes or 0) else defects


def _estimated(observation: Observation, limits: LegacyLimits) -> dict[str, Any]:
    """Without the raw nothing can be measured, so every loss is only possible."""
    rows = observation.preview
    return {
        "preview": {
            "preview_entries": len(rows),
            "possibly_capped": sum(len(row.content) >= limits.preview_chars for row in rows),
            "possibly_trimmed": limits.may_have_trimmed(len(rows)),
            "missing_ranges": "unknown",
        },
        "vectors": {"vector_rows": len(observation.vectors), "preview_chars": limits.vector_chars},
    }


def _measured(
    heading: Classification, observation: Observation, transcript: Transcript, limits: LegacyLimits
) -> Classification:
    turns = len(transcript.turns)
    preview, defects = (
        _measure_preview(observation, transcript, limits) if observation.preview else (None, [])
    )
    defects += extent_defects(
        turns=turns,
        size=transcript.size,
        chunk_idx=chunk_idx_against(observation, transcript, preview),
        collected_bytes=observation.collected_bytes,
    )
    classification = heading | {
        "raw": {
            "entries": len(transcript.entries),
            "turns": turns,
            "unparsed_lines": transcript.unparsed_lines,
        },
        "preview": preview,
        "vectors": measure_vectors(observation.vectors, transcript.turns) if observation.vectors else None,
    }
    if transcript.first_unparsed:
        line, reason = transcript.first_unparsed
        classification["first_unparsed"] = {"line": line, "reason": reason}
        defects.append("unparsed_line")
    links = transcript.links
    for code, broken in (
        ("absent_parent", links.absent_parents),
        ("result_without_call", links.results_without_call),
    ):
        if broken:
            classification[code] = {"count": broken.count, "line": broken.line}
            defects.append(code)
    if differences := transcript.copies.differences:
        classification["copies_differ"] = differences
        defects += ["copies_differ", "lacks_known_entry"] if transcript.copies.uuids else ["copies_differ"]
    if notes := list(notes_on(transcript, preview.get("doubled", 0) if preview else 0)):
        classification["notes"] = notes
    return with_defects(classification, defects)


def _measure_preview(
    observation: Observation, transcript: Transcript, limits: LegacyLimits
) -> tuple[dict[str, Any], list[str]]:
    """The `preview` block, and the defects that the rows show."""
    rows, entries, collected = observation.preview, transcript.entries, transcript.collected_entries
    at_cap = limits.may_have_trimmed(len(rows))
    read_by_collector = len(entries) if collected is None else collected
    texts, cut_texts = digests_in(entries.texts), digests_in(entries.cut_texts)
    alignment = aligned(
        row_items(rows),
        entries,
        has_collected_size=has_collected_size(transcript.size, observation.collected_bytes),
        newest_of=read_by_collector if at_cap else None,
    )
    capped = {at for at in alignment.entries if texts[at] != cut_texts[at]}.difference(alignment.diverged)
    block = {
        "preview_entries": len(rows),
        "capped": len(capped),
        "diverged": len(alignment.diverged),
        "missing_ranges": missing_ranges(
            alignment.entries, len(entries), at_cap=at_cap, collected_entries=collected
        ),
    }
    doubled = {"doubled": alignment.doubled} if alignment.doubled else {}
    return block | doubled, preview_defects(len(rows), alignment)
