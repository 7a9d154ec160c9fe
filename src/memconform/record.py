"""The record that the migrated path stores and serves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self

from memconform.scope import MemoryScope

__all__ = ["MemoryLayer", "MemoryRecord"]


class MemoryLayer(StrEnum):
    SEMANTIC = "semantic"
    EPISODIC = "episodic"
    PROCEDURAL = "procedural"
    PROSPECTIVE = "prospective"
    WORKING = "working"


@dataclass(frozen=True, slots=True)
class MemoryRecord:
    """One memory. It has no relevance score, since relevance belongs to a query."""

    record_id: str
    layer: MemoryLayer
    text: str
    scope_path: MemoryScope
    salience: float = 4 / 9  # that of the legacy default importance
    origin: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)  # a JSON object
    expires_at: float | None = None  # in seconds, as `time.time()` gives them

    def to_json(self) -> dict[str, Any]:
        """The record as the adapter contract spells it."""
        return {
            "record_id": self.record_id,
            "layer": str(self.layer),
            "text": self.text,
            "scope": [list(level) for level in self.scope_path],
            "salience": self.salience,
            "origin": self.origin,
            **({"metadata": dict(self.metadata)} if self.metadata else {}),
            **({} if self.expires_at is None else {"expires_at": self.expires_at}),
        }

    @classmethod
    def from_json(cls, value: Mapping[str, Any]) -> Self:
        return cls(
            record_id=value["record_id"],
            layer=MemoryLayer(value["layer"]),
            text=value["text"],
            scope_path=MemoryScope(value["scope"]),
            salience=value["salience"],
            origin=value["origin"],
            metadata=value.get("metadata") or {},
            expires_at=value.get("expires_at"),
        )
