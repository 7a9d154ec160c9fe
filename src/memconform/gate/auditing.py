"""The table [audit], and running the audit that it describes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from memconform.base.errors import InputError
from memconform.base.handwritten import Section
from memconform.base.progress import Progress, no_progress
from memconform.gate.values import (
    Count,
    Name,
    Positive,
    Seconds,
    expanded,
    expanded_path,
)
from memconform.imports.copies import raws_in_folder, raws_in_list
from memconform.imports.raws import Raws, certified_raws_gone
from memconform.scan import Scan, scan_stores
from memconform.source_audit import LegacyLimits, SourceAudit
from memconform.source_audit.observation_list import read_observations
from memconform.source_audit.state_file import open_state, run_on_state
from memconform.source_audit.workers import open_executor


class Settings(Section, frozen=True):
    observations: Name | None = None
    transcripts: Name | None = None
    redis: Name | None = None
    postgres: Name | None = None
    prefix: Name = "agentibridge"
    timeout: Seconds = 30.0
    state: Name | None = None
    accepted: Name | None = None
    allow_outside: bool = False
    preview_chars: Positive | None = None
    preview_entries: Count | None = None
    vector_chars: Positive | None = None
    jobs: Positive | None = None

    def __post_init__(self) -> None:
        if bool(self.observations) == self.scans and (self.scans or not self.state):
            raise ValueError("give either observations, or any of transcripts, redis and postgres")

    @property
    def scans(self) -> bool:
        return bool(self.transcripts or self.redis or self.postgres)

    @property
    def caps(self) -> dict[str, int]:
        names = ("preview_chars", "preview_entries", "vector_chars")
        return {name: cap for name in names if (cap := getattr(self, name)) is not None}


class Audited(NamedTuple):
    audit: SourceAudit
    scan: Scan
    raws: Raws
    gone: dict[str, str]  # what became of each certified raw that is no longer there


def run_audit(settings: Settings, progress: Progress) -> Audited:
    state = expanded_path(settings.state) if settings.state else None
    before = open_state(state).record().sources if state and state.exists() else []
    scan, raws = _observed(settings, progress, allow_empty=bool(before))  # all may have been deleted
    audit, outcomes = _audited(scan.observations, state, settings, progress)
    return Audited(audit, scan, raws, certified_raws_gone(before, audit.record().sources, outcomes, raws))


def _observed(settings: Settings, progress: Progress, *, allow_empty: bool) -> tuple[Scan, Raws]:
    allow_outside = settings.allow_outside
    if settings.observations:
        path = expanded_path(settings.observations)
        listed = read_observations(path, allow_outside=allow_outside, refuse_misspelt=True)
        if not listed:
            raise InputError("there is no session to audit, so nothing was checked")
        return Scan(cast(list[Any], listed), (), ()), raws_in_list(listed)
    if not settings.scans:
        return Scan([], (), ()), {}
    folder = expanded_path(settings.transcripts) if settings.transcripts else None
    scan = scan_stores(
        transcripts=folder,
        redis=expanded(settings.redis) if settings.redis else None,
        postgres=expanded(settings.postgres) if settings.postgres else None,
        prefix=settings.prefix,
        timeout=settings.timeout,
        allow_outside=allow_outside,
        allow_empty=allow_empty,
        progress=progress,
    )
    return scan, raws_in_folder(folder, no_progress, allow_outside=allow_outside) if folder else {}


def _audited(
    observations: Sequence[Any], state: Path | None, settings: Settings, progress: Progress
) -> tuple[SourceAudit, Mapping[str, Mapping[str, str]]]:
    """The record after the run, and the outcome for each source that was observed."""
    if state and not observations:
        audit = open_state(state)
        if not audit.record().sources:
            raise InputError(f"{state} holds no session, so nothing was checked")
        return audit, {}
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        progress("sources", done, len(observations))

    with open_executor(jobs=settings.jobs) as executor:
        if state:
            result = run_on_state(
                state, observations, caps=settings.caps, executor=executor, progress=advance
            )
            return result.audit, result.outcomes
        audit = SourceAudit(limits=LegacyLimits(**settings.caps))
        return audit, audit.run(observations, 1, executor=executor, progress=advance)
