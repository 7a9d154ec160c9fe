"""The `audit` family of the reference adapter."""

import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import Any

from memconform.base.files import PRIVATE_FILE
from memconform.reference.base import PROMISES, FamilyAdapter
from memconform.source_audit import LegacyLimits, SourceAudit, audit_source

if sys.platform == "win32":
    from filelock import FileLock as _locked
else:
    import fcntl

    @contextmanager
    def _locked(path: Path) -> Iterator[None]:
        """Against threads and processes alike. A `FileLock` would take longer than the run it guards."""
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


class AuditAdapter(FamilyAdapter):
    """A workdir lasts one example, so the state has to outlast a process but not the machine."""

    traits = PROMISES | {"structure": True}

    def __init__(self, workdir: Path) -> None:
        super().__init__(workdir)
        self._audit_state, self._audit_draft = workdir / "audit.json", workdir / "audit.draft"
        self._audit_lock = threading.Lock()
        self._audit, self._audit_content = SourceAudit(), b""

    @contextmanager
    def _current_audit(self) -> Iterator[SourceAudit]:
        """As the file has it now, since another process may have replaced it."""
        with self._audit_lock:
            try:
                with FileIO(self._audit_state) as file:
                    content = file.readall()
            except FileNotFoundError:
                content = b""
            if content != self._audit_content:
                self._audit, self._audit_content = SourceAudit(content), content
            yield self._audit

    def audit_source(self, observation: Any, limits: Mapping[str, int]) -> dict[str, Any]:
        return audit_source(observation, LegacyLimits(**limits))

    def run(self, observations: list[Any], revision: int) -> dict[str, dict[str, str]]:
        with _locked(self.workdir / "audit.lock"), self._current_audit() as audit:
            before = audit.revision
            outcomes = audit.run(observations, revision)
            if audit.revision != before:
                self._audit_content = audit.dumps().encode()
                # Under the lock one name serves every draft, also the one that a killed run left.
                self._audit_draft.touch(PRIVATE_FILE)
                self._audit_draft.write_bytes(self._audit_content)
                self._audit_draft.replace(self._audit_state)
            return outcomes

    def certify(self, source: str) -> dict[str, str]:
        with self._current_audit() as audit:
            return audit.certify(source)

    def report(self) -> dict[str, Any]:
        with self._current_audit() as audit:
            return audit.report()
