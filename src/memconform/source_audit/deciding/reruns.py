"""What a new observation does to what the state holds."""

from msgspec.structs import replace

from memconform.source_audit.deciding.classification import (
    CLASSES,
    LOSSLESS,
    Classification,
    aligned,
    chunk_idx_against,
    class_of,
    classify,
    extent_defects,
    has_collected_size,
    highest_chunk_idx,
    preview_defects,
    row_items,
    with_defects,
)
from memconform.source_audit.deciding.doubling import repeats_a_uuid
from memconform.source_audit.deciding.evidence import (
    Evidence,
    defects_against,
    falls_short_of,
    has_doubled_rows,
    has_other_uuids,
    with_extent,
    with_observation,
)
from memconform.source_audit.deciding.source_state import Sessions, SourceState, basis_of
from memconform.source_audit.limits import LegacyLimits
from memconform.source_audit.reading.contents import contents_of_rows
from memconform.source_audit.reading.digests import ABSENT, column_of, digests_in
from memconform.source_audit.reading.entries import Entries
from memconform.source_audit.reading.observation import Observation
from memconform.source_audit.reading.transcript import Transcript

ADDED, UPGRADED, UPDATED, REPLAYED, KEPT = OUTCOMES = ("added", "upgraded", "updated", "replayed", "kept")

_KNOWS_DOUBLING = 2  # the first version of the measuring that told doubled rows from a loss


def decide(
    held: SourceState | None, observation: Observation, transcript: Transcript | None, limits: LegacyLimits
) -> tuple[str, SourceState | None]:
    """The outcome, and what to hold from now on; None where nothing changes.

    A source that an earlier release measured with the same result is `replayed`, but comes with a new state.
    """
    same_raw = held is not None and held.has_raw(None if transcript is None else transcript.sha256)
    if held is not None and same_raw and held.has_rows_of(observation, basis_of(limits)):
        return REPLAYED, None
    found = classify(observation, transcript, limits)
    chunk_idx = _chunk_idx(observation, transcript, found)
    if held is None:
        return ADDED, _taken(found, observation, transcript, limits, Evidence(), chunk_idx)
    evidence = held.all_evidence()
    if transcript and held.contents and held.contents.is_document and not transcript.contents.is_document:
        evidence = replace(evidence, intact_bytes=0)  # the same session is shorter as lines
    rise = CLASSES.index(held.classification["class"]) - CLASSES.index(class_of(observation))
    if rise < 0 or (transcript is not None and falls_short_of(held.entries, evidence, transcript)):
        return _lower(held, observation, transcript, limits)
    if chunk_idx < evidence.chunk_idx and _counted_doubled_chunks(held, observation):
        evidence = replace(evidence, chunk_idx=chunk_idx)
    defects = [] if transcript is None else defects_against(evidence, transcript)
    if same_raw and held.has_caps(limits):
        defects += _lasting_defects(held, found)
    taken = _taken(with_defects(found, defects), observation, transcript, limits, evidence, chunk_idx)
    taken = _after(held, taken)
    as_before = replace(taken, basis=held.basis, sessions=held.sessions, contents=held.contents)
    if held.has_caps(limits) and as_before == held:
        return REPLAYED, None if taken == held else taken
    return UPGRADED if rise else UPDATED, taken


def _after(held: SourceState, taken: SourceState) -> SourceState:
    """Rows that were exported earlier name the copy that was held then."""
    earlier, (_, sha256) = held.contents.earlier_copies if held.contents else b"", held.best_copy
    if sha256 and sha256 != taken.best_copy[1]:
        earlier += column_of([sha256])
    return replace(taken, contents=taken.contents and replace(taken.contents, earlier_copies=earlier))


def _chunk_idx(observation: Observation, transcript: Transcript | None, found: Classification) -> int:
    if transcript is not None:
        return chunk_idx_against(observation, transcript, found["preview"])
    return highest_chunk_idx(observation, doubled=repeats_a_uuid(row_items(observation.preview)))


def _counted_doubled_chunks(held: SourceState, observation: Observation) -> bool:
    """Whether the held chunk_idx came from these same doubled rows, before anything showed them to be."""
    remembered, highest = held.evidence.chunk_idx, highest_chunk_idx(observation)
    is_old = held.basis.measuring < _KNOWS_DOUBLING
    if is_old and has_doubled_rows(held.evidence):
        return remembered <= highest
    had_no_raw = held.has_raw(None)
    return (is_old or had_no_raw) and remembered == highest and _has_vectors_of(held, observation)


def _has_vectors_of(held: SourceState, observation: Observation) -> bool:
    return bool(held.classification["vectors_sha256"] == observation.vectors_sha256)


def _lasting_defects(held: SourceState, found: Classification) -> list[str]:
    """What was found against this same raw before, and the evidence might not show again.

    The evidence does not keep the order of rows, so it cannot show that an earlier preview was out of order.
    An earlier release took doubled rows for that.
    """
    settled = {"chunk_beyond_turns", "copies_differ", "unparsed_line"}
    if held.basis.measuring < _KNOWS_DOUBLING and (
        has_doubled_rows(held.evidence) or "doubled" in (found["preview"] or ())
    ):
        settled |= {"unaligned_preview_row", "diverged_preview_row"}
    return [code for code in held.classification.get("defects", ()) if code not in settled]


def _taken(
    found: Classification,
    observation: Observation,
    transcript: Transcript | None,
    limits: LegacyLimits,
    evidence: Evidence,
    chunk_idx: int,
) -> SourceState:
    size, entries, sessions = 0, Entries(), None
    if transcript is not None:
        size, entries, links = transcript.size, transcript.entries, transcript.links
        sessions = Sessions(links.names_itself, links.guests) if links.has_sessions else None
        contents = transcript.contents
    else:
        contents = contents_of_rows(observation.preview, observation.vectors, limits.preview_chars)
    if found["confidence"] == LOSSLESS:
        evidence = Evidence(evidence.chunk_idx, evidence.collected_bytes, size)
        evidence = with_extent(evidence, observation, chunk_idx)
    else:
        evidence = with_observation(evidence, observation, transcript, chunk_idx)
    return SourceState(
        found, basis_of(limits), observation.collected_bytes, size, entries, evidence, sessions, 0, contents
    )


def _lower(
    held: SourceState, observation: Observation, transcript: Transcript | None, limits: LegacyLimits
) -> tuple[str, SourceState | None]:
    """An observation of a lower class, or of a raw that lacks something, never replaces the held one.

    It may still show that the held raw is incomplete. If the outcome is `kept`, nothing of it is
    remembered, so that the state never changes without a new revision.
    """
    if not held.is_intact and transcript is None:
        return KEPT, None
    defects, chunk_idx = _late_defects(held, observation, transcript, limits)
    if held.is_intact and not defects:
        return KEPT, None
    evidence = with_observation(held.all_evidence(), observation, transcript, chunk_idx)
    if not held.is_intact and evidence == held.evidence:
        return KEPT, None
    return UPDATED, replace(
        held, classification=with_defects(held.classification, defects), evidence=evidence
    )


def _late_defects(
    held: SourceState, observation: Observation, transcript: Transcript | None, limits: LegacyLimits
) -> tuple[list[str], int]:
    """What a later observation shows to be missing from the held raw, and the chunk_idx that it shows."""
    defects = []
    if transcript is not None and has_other_uuids(transcript, than=held.entries):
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
    size, collected_bytes = held.raw_bytes, observation.collected_bytes
    alignment = aligned(
        row_items(rows), held.entries, has_collected_size=has_collected_size(size, collected_bytes)
    )
    chunk_idx = highest_chunk_idx(observation, doubled=alignment.doubled > 0)
    if _has_vectors_of(held, observation):  # these rows were judged with the held raw
        chunk_idx = min(chunk_idx, held.evidence.chunk_idx)
    turns = held.classification["raw"]["turns"]
    defects += extent_defects(turns=turns, size=size, chunk_idx=chunk_idx, collected_bytes=collected_bytes)
    return defects + preview_defects(len(rows), alignment), chunk_idx
