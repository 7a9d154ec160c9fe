"""The `audit` family of the reference adapter."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from memconform.base.files import write_atomically
from memconform.reference.base import FamilyAdapter
from memconform.source_audit import LegacyLimits, SourceAudit, audit_source


class AuditAdapter(FamilyAdapter):
    """A workdir has one adapter at a time and lasts one example, so nothing is locked or synced."""

    @property
    def _audit_state(self) -> Path:
        return self.workdir / "audit.json"

    @cached_property
    def _audit(self) -> SourceAudit:
        return SourceAudit(self._audit_state.read_bytes() if self._audit_state.exists() else None)

    def audit_source(self, observation: Any, limits: Mapping[str, int]) -> dict[str, Any]:
        return audit_source(observation, LegacyLimits(**limits))

    def run(self, observations: list[Any], revision: int) -> dict[str, dict[str, str]]:
        before = self._audit.revision
        outcomes = self._audit.run(observations, revision)
        if self._audit.revision != before:
            write_atomically(self._audit_state, self._audit.dumps().encode(), durable=False)
        return outcomes

    def certify(self, source: str) -> dict[str, str]:
        return self._audit.certify(source)

    def report(self) -> dict[str, Any]:
        return self._audit.report()
