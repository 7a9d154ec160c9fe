"""The `admission` and `bridge` families of the reference adapter."""

from typing import Any

from memconform.admission import admit_legacy_entries
from memconform.bridge import serve_legacy
from memconform.compat import legacy_entry_payload
from memconform.record import MemoryRecord
from memconform.reference.base import FamilyAdapter
from memconform.scope import MemoryScope


class AdmissionAdapter(FamilyAdapter):
    def admit(self, entries: list[Any]) -> dict[str, Any]:
        records, excluded = admit_legacy_entries(entries, strict=True)
        return {
            "admitted": [record.to_json() for record in records],
            "excluded": [exclusion._asdict() for exclusion in excluded],
        }

    def to_legacy(self, record: dict[str, Any]) -> dict[str, Any]:
        return legacy_entry_payload(MemoryRecord.from_json(record))

    def recall_legacy(self, scope: list[list[str]], entries: list[Any], limit: int) -> list[dict[str, Any]]:
        return [hit.record.to_json() for hit in serve_legacy(MemoryScope(scope), entries, limit).hits]
