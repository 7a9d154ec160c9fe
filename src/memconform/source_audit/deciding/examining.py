"""The work on one source: read its raw, then decide. This is what runs in a worker."""

import os
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from memconform.source_audit.deciding.classification import FULL_RAW, class_of
from memconform.source_audit.deciding.reruns import REPLAYED, decide
from memconform.source_audit.deciding.source_state import SourceState, basis_of
from memconform.source_audit.limits import LegacyLimits
from memconform.source_audit.reading.observation import (
    Observation,
    UncheckedObservation,
    check_claimed_hash,
    observed,
)
from memconform.source_audit.reading.raw_file import Raw, blocks_of, sha256_of
from memconform.source_audit.reading.set_aside import Copy, compared
from memconform.source_audit.reading.transcript import Transcript, read_transcript


class Examination(Struct, frozen=True, gc=False):
    """What a run saw of one source, and what came of it."""

    source: str
    outcome: str
    observed: str
    raw_sha256: str | None
    preview_sha256: str | None
    vectors_sha256: str | None
    collected_bytes: int | None
    to_hold: SourceState | None


def examine_all(
    batch: Sequence[tuple[UncheckedObservation, SourceState | None]], limits: LegacyLimits
) -> list[Examination]:
    """One step at a time over the whole batch, which keeps each step's code in the processor's caches."""
    sources = [(observed(item), held) for item, held in batch]
    readings = [_read(observation, held, limits) for observation, held in sources]
    return [_examination(*source, reading, limits) for source, reading in zip(sources, readings, strict=True)]


def _read(
    observation: Observation, held: SourceState | None, limits: LegacyLimits
) -> Transcript | SourceState | None:
    """The measured raw, if there is one; or `held`, if nothing has changed."""
    if held is not None and _is_unchanged(observation, held, limits):
        return held
    return transcript_of(observation, limits)


def _examination(
    observation: Observation,
    held: SourceState | None,
    reading: Transcript | SourceState | None,
    limits: LegacyLimits,
) -> Examination:
    if isinstance(reading, SourceState):
        outcome, to_hold, raw_sha256 = REPLAYED, None, reading.classification["raw_sha256"]
    else:
        outcome, to_hold = decide(held, observation, reading, limits)
        raw_sha256 = None if reading is None else reading.sha256
    return Examination(
        observation.source,
        outcome,
        class_of(observation),
        raw_sha256,
        observation.preview_sha256,
        observation.vectors_sha256,
        observation.collected_bytes,
        to_hold,
    )


def transcript_of(observation: Observation, limits: LegacyLimits) -> Transcript | None:
    if observation.raw is None:
        return None
    source = observation.source
    transcript = read_transcript(
        blocks_of(observation.raw, source), limits, observation.collected_bytes, source
    )
    check_claimed_hash(observation, transcript.sha256)
    if not observation.other_raws:
        return transcript
    others = [
        _copy(path, read_transcript(blocks_of(path, source), limits, None)) for path in observation.other_raws
    ]
    return replace(transcript, copies=compared(_copy(observation.raw, transcript), others))


def _copy(raw: Raw, transcript: Transcript) -> Copy:
    name = os.path.basename(raw) if isinstance(raw, str) else "the raw"  # noqa: PTH119
    return Copy(name, *transcript.ever_held)


def _is_unchanged(observation: Observation, held: SourceState, limits: LegacyLimits) -> bool:
    """Spares a rerun the parsing, but never the hashing: a modification time proves nothing."""
    if observation.raw is None or held.classification["class"] != FULL_RAW:
        return False
    if not held.has_rows_of(observation, basis_of(limits)):
        return False
    sha256 = sha256_of(observation.raw, observation.source)
    check_claimed_hash(observation, sha256)
    return held.has_raw(sha256)
