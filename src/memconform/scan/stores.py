"""A scan of the three legacy stores, in any combination."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.base.progress import Progress, no_progress
from memconform.base.text import counted
from memconform.scan.contents import JsonRow, RedisSession, Transcripts
from memconform.scan.joining import observation_of
from memconform.scan.transcripts import find_transcripts, holds_a_transcript
from memconform.source_audit import LegacyLimits

LONGEST_TIMEOUT = 86_400
_MOST_KINDS = 20
_SHARED_PREVIEW = " (any preview row that came from the latter counts as evidence of loss)"


@dataclass(frozen=True)
class Scan:
    """`observations` are ready for the audit. `notes` are sentences for people, and may quote file names."""

    observations: list[dict[str, Any]]
    notes: tuple[str, ...]
    empty_stores: tuple[str, ...]  # stores that were given and answered, but hold no session


def scan_stores(
    *,
    transcripts: Path | None = None,
    redis: str | None = None,
    postgres: str | None = None,
    prefix: str = "agentibridge",
    timeout: float = 30.0,
    limits: LegacyLimits | None = None,
    skip_malformed: bool = False,
    allow_outside: bool = False,
    allow_empty: bool = False,
    progress: Progress | None = None,
) -> Scan:
    """Read the stores that are given, or raise `InputError`. A scan is never partial.

    The stores are read against the flow of the data: Postgres, which the collector fills from Redis; then
    Redis, which it fills from the files; then the files. Whatever a running collector adds meanwhile, each
    store is then at least as new as those derived from it, so a new row never looks like a lost line.
    """
    if transcripts is None and redis is None and postgres is None:
        raise InputError("nothing to scan: give a transcripts folder, a Redis URL or a Postgres URL")
    if not (math.isfinite(timeout) and 0 < timeout <= LONGEST_TIMEOUT):
        raise InputError(f"the timeout must be above 0 and at most {LONGEST_TIMEOUT} seconds")
    if transcripts is not None and not transcripts.is_dir():  # before the slow part
        raise InputError(f"cannot read {transcripts}: there is no such folder")
    progress = progress or no_progress

    vectors: dict[str, list[JsonRow]] = {}
    previews: dict[str, RedisSession] = {}
    files, unread_keys = Transcripts(), Counter[str]()
    if postgres is not None:
        from memconform.scan.vectors import read_vectors

        vectors = read_vectors(postgres, timeout, progress)
    if redis is not None:
        from memconform.scan.previews import read_previews

        previews, unread_keys = read_previews(redis, prefix, timeout, progress)
    malformed = [f"session {name}: {flaw}" for name, found in previews.items() for flaw in found.malformed]
    if malformed and not skip_malformed:
        raise InputError(
            f"Redis holds malformed data ({len(malformed)} in all), first in {malformed[0]}. "
            "--skip-malformed audits without it"
        )
    if transcripts is not None:
        files = find_transcripts(transcripts, progress, allow_outside=allow_outside)

    stores = {
        "the transcripts folder": (transcripts, holds_a_transcript(files)),
        "Redis": (redis, previews),
        "Postgres": (postgres, vectors),
    }
    empty = tuple(name for name, (given, found) in stores.items() if given is not None and not found)
    observations = _joined(files, previews, vectors, limits or LegacyLimits())
    if not (observations or allow_empty):
        raise InputError(f"nothing to audit: no session is in {' or '.join(empty)}")
    notes = (
        *(f"no session is in {store}; check that it is the right one" for store in empty),
        *_notes_on_files(files, observations),
        *_notes_on_keys(unread_keys),
        *(f"left out of Redis's {flaw}" for flaw in malformed),
    )
    return Scan(observations, notes, empty)


def _joined(
    files: Transcripts,
    previews: Mapping[str, RedisSession],
    vectors: Mapping[str, Sequence[JsonRow]],
    limits: LegacyLimits,
) -> list[dict[str, Any]]:
    sessions = sorted({*files.sessions, *previews, *vectors})
    raws = files.by_source()
    if "" in sessions:
        raise InputError(f"{'Redis' if '' in previews else 'Postgres'} holds a session whose id is empty")
    return [
        observation_of(
            name, raws.get(name, ()), previews.get(name, RedisSession()), vectors.get(name, ()), limits
        )
        for name in sessions
    ]


def _notes_on_files(files: Transcripts, observations: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for observation in observations:
        session, audited = observation["source"], observation.get("raw")
        for other in files.sessions.get(session, ()):
            if other.path == audited:
                if other.is_set_aside:
                    yield f"session {session}: audited the set-aside copy {audited}, the best that is left"
            elif other.path not in observation.get("other_raws", ()):
                yield (
                    f"session {session} has more than one file: audited {audited}, and not {other.path}"
                    + (_SHARED_PREVIEW if "preview" in observation else "")
                )
    if count := files.subagent_files:
        yield f"{count} subagent {'file is' if count == 1 else 'files are'} counted apart, and not audited"
    for path in files.passed_over:
        yield f"not audited, as it is not a regular file in a project's folder: {path}"
    for path in files.unread:
        yield f"not audited, as only .jsonl, .jsonl.gz, .jsonl.zst and set-aside copies are read: {path}"


def _notes_on_keys(unread: Counter[str]) -> Iterator[str]:
    if unread:
        kinds = [f"{kind} ({count:,})" for kind, count in unread.most_common(_MOST_KINDS)]
        kinds += [counted(len(unread) - len(kinds), "more kind")] * (len(unread) > len(kinds))
        yield f"only sessions are audited, so these Redis keys were not read: {', '.join(kinds)}"
