"""What a new observation does to what the state holds."""

from msgspec.structs import replace

from memconform.source_audit.deciding.alignment import align
from memconform.source_audit.deciding.classification import (
    CLASSES,
    LOSSLESS,
    class_of,
    classify,
    extent_defects,
    highest_chunk_idx,
    preview_defects,
    row_items,
    with_defects,
)
from memconform.source_audit.deciding.evidence import (
    Evidence,
    defects_against,
    falls_short_of,
    has_other_uuids,
    with_extent,
    with_observation,
)
from memconform.source_audit.deciding.source_state import SourceState, basis_of
from memconform.source_audit.limits import LegacyLimits
from memconform.source_audit.reading.digests import ABSENT, digests_in
from memconform.source_audit.reading.observation import Observation
from memconform.source_audit.reading.transcript import Entries, Transcript

ADDED, UPGRADED, UPDATED, REPLAYED, KEPT = OUTCOMES = ("added", "upgraded", "updated", "replayed", "kept")


def decide(
    held: SourceState | None, observation: Observation, transcript: Transcript | None, limits: LegacyLimits
) -> tuple[str, SourceState | None]:
    """The outcome, and what to hold from now on; None where nothing changes."""
    if held is None:
        return ADDED, _taken(observation, transcript, limits, Evidence(), [])
    same_raw = held.has_raw(None if transcript is None else transcript.sha256)
    if same_raw and held.has_rows_of(observation, basis_of(limits)):
        return REPLAYED, None
    evidence = held.all_evidence()
    rise = CLASSES.index(held.classification["class"]) - CLASSES.index(class_of(observation))
    if rise < 0 or (transcript is not None and falls_short_of(held.entries, evidence, transcript)):
        return _lower(held, observation, transcript, limits)
    defects = [] if transcript is None else defects_against(evidence, transcript)
    if same_raw and held.basis == basis_of(limits):
        # The evidence does not keep the order of rows, so it cannot show that an earlier preview was out
        # of order. The raw is the same, so what was found against it then still holds.
        defects += held.classification.get("defects", [])
    return UPGRADED if rise else UPDATED, _taken(observation, transcript, limits, evidence, defects)


def _taken(
    observation: Observation,
    transcript: Transcript | None,
    limits: LegacyLimits,
    evidence: Evidence,
    defects: list[str],
) -> SourceState:
    classification = with_defects(classify(observation, transcript, limits), defects)
    size, entries = (0, Entries()) if transcript is None else (transcript.size, transcript.entries)
    if classification["confidence"] == LOSSLESS:
        evidence = with_extent(Evidence(evidence.chunk_idx, evidence.collected_bytes, size), observation)
    else:
        evidence = with_observation(evidence, observation, transcript)
    return SourceState(classification, basis_of(limits), observation.collected_bytes, size, entries, evidence)


def _lower(
    held: SourceState, observation: Observation, transcript: Transcript | None, limits: LegacyLimits
) -> tuple[str, SourceState | None]:
    """An observation of a lower class, or of a raw that lacks something, never replaces the held one.

    It may still show that the held raw is incomplete. If the outcome is `kept`, nothing of it is
    remembered, so that the state never changes without a new revision.
    """
    if not held.is_intact and transcript is None:
        return KEPT, None
    defects = _late_defects(held, observation, transcript, limits)
    if held.is_intact and not defects:
        return KEPT, None
    evidence = with_observation(held.all_evidence(), observation, transcript)
    if not held.is_intact and evidence == held.evidence:
        return KEPT, None
    return UPDATED, replace(
        held, classification=with_defects(held.classification, defects), evidence=evidence
    )


def _late_defects(
    held: SourceState, observation: Observation, transcript: Transcript | None, limits: LegacyLimits
) -> list[str]:
    """What an observation that arrived after the held raw shows to be missing from it."""
    defects = extent_defects(
        turns=held.classification["raw"]["turns"],
        size=held.raw_bytes,
        chunk_idx=highest_chunk_idx(observation),
        collected_bytes=observation.collected_bytes,
    )
    if transcript is not None and has_other_uuids(transcript.entries, than=held.entries):
        defects.append("lacks_known_entry")
    rows = observation.preview
    if held.basis.preview_chars != limits.preview_chars:
        # The held texts were cut at another length. A row that either cap would cut cannot be compared
        # by its text, so only its uuid is checked.
        cap = min(held.basis.preview_chars, limits.preview_chars)
        cut_uuids = {uuid for uuid, _ in row_items([row for row in rows if len(row.content) >= cap])}
        if cut_uuids - set(digests_in(held.entries.uuids)) - {ABSENT}:
            defects.append("unaligned_preview_row")
        rows = [row for row in rows if len(row.content) < cap]
    alignment = align(row_items(rows), digests_in(held.entries.uuids), digests_in(held.entries.cut_texts))
    return defects + preview_defects(len(rows), alignment)
