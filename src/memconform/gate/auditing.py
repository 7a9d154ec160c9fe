"""The table [audit], and running the audit that it describes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from msgspec.structs import replace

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
from memconform.imports.gone import certified_raws_gone
from memconform.imports.raws import Raws
from memconform.scan import scan_stores
from memconform.scan.stores import Scan
from memconform.source_audit import LegacyLimits, SourceAudit
from memconform.source_audit.observation_list import read_observations
from memconform.source_audit.reading.observation import submitted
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
    had_record: bool


def run_audit(settings: Settings, progress: Progress) -> Audited:
    state = expanded_path(settings.state) if settings.state else None
    before = open_state(state).record() if state and state.exists() else SourceAudit().record()
    scan, raws = _observed(settings, progress, allow_empty=bool(before.sources))  # all may have been deleted
    if not (scan.observations or before.sources):
        raise InputError(f"there is no audited session in {state}, so nothing was checked")
    observed = [submitted(each, at) for at, each in enumerate(scan.observations, 1)]
    gone, rewritten = certified_raws_gone(before, raws, {each.source: each for each in observed})
    audit = _audited([each for each in observed if each.source not in rewritten], state, settings, progress)
    if rewritten:  # they count in this run only: once recorded, they would pass the next gate unseen
        revision = audit.revision
        audit.run([each for each in observed if each.source in rewritten], revision + 1)
        audit = SourceAudit(replace(audit.record(), revision=revision))
    return Audited(audit, scan, raws, gone, bool(before.sources))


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
        limits=LegacyLimits(**settings.caps),
        allow_outside=allow_outside,
        allow_empty=allow_empty,
        progress=progress,
    )
    return scan, raws_in_folder(folder, no_progress, allow_outside=allow_outside) if folder else {}


def _audited(
    observations: Sequence[Any], state: Path | None, settings: Settings, progress: Progress
) -> SourceAudit:
    if state and not observations:
        return open_state(state)
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        progress("sources", done, len(observations))

    with open_executor(jobs=settings.jobs) as executor:
        if state:
            return run_on_state(
                state, observations, caps=settings.caps, executor=executor, progress=advance
            ).audit
        audit = SourceAudit(limits=LegacyLimits(**settings.caps))
        audit.run(observations, 1, executor=executor, progress=advance)
        return audit
