"""The `audit` family of the reference adapter."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from memconform.base.files import write_atomically
from memconform.reference.base import PROMISES, FamilyAdapter
from memconform.source_audit import LegacyLimits, SourceAudit, audit_source


class AuditAdapter(FamilyAdapter):
    """A workdir lasts one example, so the state has to outlast a process but not the machine."""

    traits = PROMISES | {"structure": True}

    def __init__(self, workdir: Path) -> None:
        super().__init__(workdir)
        self._audit_state = workdir / "audit.json"
        self._audit_lock = threading.Lock()
        self._audit, self._audit_content = SourceAudit(), b""

    @contextmanager
    def _current_audit(self) -> Iterator[SourceAudit]:
        """As the file has it now, since another process may have replaced it."""
        with self._audit_lock:
            content = self._audit_state.read_bytes() if self._audit_state.exists() else b""
            if content != self._audit_content:
                self._audit, self._audit_content = SourceAudit(content), content
            yield self._audit

    def audit_source(self, observation: Any, limits: Mapping[str, int]) -> dict[str, Any]:
        return audit_source(observation, LegacyLimits(**limits))

    def run(self, observations: list[Any], revision: int) -> dict[str, dict[str, str]]:
        writing = FileLock(self.workdir / "audit.lock", poll_interval=0.002)
        with writing, self._current_audit() as audit:
            before = audit.revision
            outcomes = audit.run(observations, revision)
            if audit.revision != before:
                self._audit_content = audit.dumps().encode()
                write_atomically(self._audit_state, self._audit_content, durable=False)
            return outcomes

    def certify(self, source: str) -> dict[str, str]:
        with self._current_audit() as audit:
            return audit.certify(source)

    def report(self) -> dict[str, Any]:
        with self._current_audit() as audit:
            return audit.report()
