"""What the state holds for one source."""

from msgspec import Struct
from msgspec.structs import replace

from memconform.source_audit.deciding.classification import LOSSLESS, MEASURING_VERSION, Classification
from memconform.source_audit.deciding.evidence import Evidence
from memconform.source_audit.limits import LegacyLimits
from memconform.source_audit.reading.observation import Observation
from memconform.source_audit.reading.transcript import Entries


class Basis(Struct, frozen=True, gc=False):
    """How a source was measured. The same material on another basis is measured again."""

    measuring: int
    preview_chars: int
    preview_entries: int
    vector_chars: int


def basis_of(limits: LegacyLimits) -> Basis:
    return Basis(MEASURING_VERSION, limits.preview_chars, limits.preview_entries, limits.vector_chars)


class SourceState(Struct, frozen=True, gc=False):
    classification: Classification
    basis: Basis
    collected_bytes: int | None
    raw_bytes: int  # without a raw, this is 0 and `entries` is empty
    entries: Entries
    evidence: Evidence  # lists no rows or entries while the raw is intact, since the raw has them all

    @property
    def is_intact(self) -> bool:
        return bool(self.classification["confidence"] == LOSSLESS)

    def all_evidence(self) -> Evidence:
        if not self.is_intact:
            return self.evidence
        return replace(self.evidence, entry_uuids=self.entries.uuids, entry_texts=self.entries.texts)

    def has_rows_of(self, observation: Observation, basis: Basis) -> bool:
        """Whether the observation is what was measured here, as far as can be told without its raw."""
        return (
            self.classification["preview_sha256"] == observation.preview_sha256
            and self.classification["vectors_sha256"] == observation.vectors_sha256
            and self.collected_bytes == observation.collected_bytes
            and self.basis == basis
        )

    def has_raw(self, sha256: str | None) -> bool:
        return bool(self.classification["raw_sha256"] == sha256)
