"""Where the copies of the audited sources are now. The record holds their hashes, and no address."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from memconform.base.progress import Progress
from memconform.imports.raws import Raws
from memconform.scan.transcripts import find_transcripts
from memconform.source_audit.deciding.classification import PREVIEW_ONLY, VECTOR_ONLY
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.observation_list import read_observations
from memconform.source_audit.reading.observation import UncheckedObservation


@dataclass(frozen=True)
class Copies:
    """Each by source. Rows are as an observation has them, and are yet to be checked."""

    raws: Raws = field(default_factory=dict)
    previews: Mapping[str, object] = field(default_factory=dict)
    vectors: Mapping[str, object] = field(default_factory=dict)


def copies_in_list(path: Path, *, allow_outside: bool) -> Copies:
    listed = read_observations(path, allow_outside=allow_outside, refuse_misspelt=True)
    return Copies(
        raws_in_list(listed),
        {item.source: item.preview for item in listed},
        {item.source: item.vectors for item in listed},
    )


def raws_in_list(listed: Sequence[UncheckedObservation]) -> Raws:
    return {item.source: [item.raw, *item.other_raws] for item in listed if item.raw is not None}


def raws_in_folder(folder: Path, progress: Progress, *, allow_outside: bool) -> Raws:
    found = find_transcripts(folder, progress, allow_outside=allow_outside)
    return {source: [str(file.path) for file in files] for source, files in found.by_source().items()}


def copies_in_stores(
    record: Sequence[SourceState],
    transcripts: Path | None,
    redis: str | None,
    postgres: str | None,
    prefix: str,
    timeout: float,
    progress: Progress,
    *,
    allow_outside: bool,
) -> Copies:
    """Rows are kept only where they are a source's best copy, since all of them would fill the memory."""

    def sources_of(fidelity: str) -> set[str]:
        return {held.classification["source"] for held in record if held.classification["class"] == fidelity}

    raws = raws_in_folder(transcripts, progress, allow_outside=allow_outside) if transcripts else {}
    previews: dict[str, object] = {}
    vectors: dict[str, object] = {}
    if redis:
        from memconform.scan.previews import read_previews  # loads the driver

        found, _ = read_previews(redis, prefix, timeout, progress, only=sources_of(PREVIEW_ONLY))
        previews |= {source: collected.rows for source, collected in found.items()}
    if postgres:
        from memconform.scan.vectors import read_vectors

        vectors |= read_vectors(postgres, timeout, progress, only=sources_of(VECTOR_ONLY))
    return Copies(raws, previews, vectors)
