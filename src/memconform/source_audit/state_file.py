"""A state kept in a file: read, checked and replaced under one lock."""

import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from memconform.base.errors import InputError
from memconform.base.files import MIB, make_folder, read_bytes, remove_drafts, write_atomically
from memconform.source_audit.keeping.audit import OnSourcesDone, SourceAudit, outcomes_of
from memconform.source_audit.keeping.run_log import RunLog
from memconform.source_audit.keeping.state import Stored, decode_state, encode_state
from memconform.source_audit.limits import MAX_FILE_BYTES


@dataclass(frozen=True)
class RunResult:
    outcomes: dict[str, dict[str, str]]
    audit: SourceAudit
    evidence_file: Path | None


def open_state(path: Path) -> SourceAudit:
    """The state as it is now. Reading needs no lock, since the file is only ever replaced whole."""
    stored = _read(path)
    if stored is None:
        raise InputError(f"there is no audit state at {path}; `memconform audit run` or `scan` makes one")
    return SourceAudit(stored.state)


def run_on_state(
    state: Path,
    observations: Iterable[object],
    revision: int | None = None,
    *,
    caps: Mapping[str, int] | None = None,
    executor: Executor | None = None,
    progress: OnSourcesDone | None = None,
    evidence: Path | None = None,
    on_wait: Callable[[], None] | None = None,
) -> RunResult:
    """Run on the file `state`, which is made if absent. Without a revision, the run takes the next.

    `caps` replace those that the state has. `on_wait` is called if another run holds the lock.
    """
    with _locked(state, on_wait):
        stored = _read(state)
        audit, before = (
            (SourceAudit(), None) if stored is None else (SourceAudit(stored.state), stored.checksum)
        )
        audit.limits = replace(audit.limits, **caps or {})
        held_revision = audit.revision
        revision = held_revision + 1 if revision is None else revision
        examinations = audit.take_in(observations, revision, executor, progress)
        changed = before is None or audit.revision != held_revision
        after, content = encode_state(audit.record()) if changed else (before, None)
        if content and sum(map(len, content)) > MAX_FILE_BYTES:  # it could never be opened again
            raise InputError(
                f"{state} would grow past the limit of {MAX_FILE_BYTES // MIB:,} MiB, so nothing was "
                "written. Audit some of the sources in another STATE file"
            )
        log = None if evidence is None else RunLog(evidence, state)
        if log:
            log.recover(before)
            log.stage({"state_before": before, "state_after": after}, examinations, audit.record())
        try:
            if content:
                remove_drafts(state)
                write_atomically(state, content, private=stored is None)  # a team may share it later
        except InputError:
            if log:
                log.withdraw()
            raise
        return RunResult(outcomes_of(examinations), audit, log.publish() if log else None)


def _read(path: Path) -> Stored | None:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise InputError(f"{path} cannot be an audit state: it is not a regular file")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    return decode_state(read_bytes(path, MAX_FILE_BYTES), str(path))


@contextmanager
def _locked(state: Path, on_wait: Callable[[], None] | None) -> Iterator[None]:
    from filelock import FileLock, Timeout

    target = state.resolve()  # every name of one file must take the same lock
    lock = FileLock(target.parent / f".{target.name}.lock")
    try:
        make_folder(target.parent, private=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            if on_wait is not None:
                on_wait()
            lock.acquire()
    except OSError as error:
        raise InputError(f"cannot lock {state}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()
