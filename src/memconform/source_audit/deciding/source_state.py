"""What the state holds for one source."""

from msgspec import Struct
from msgspec.structs import replace

from memconform.source_audit.deciding.classification import LOSSLESS, MEASURING_VERSION, Classification
from memconform.source_audit.deciding.evidence import Evidence
from memconform.source_audit.limits import LegacyLimits
from memconform.source_audit.reading.contents import Contents
from memconform.source_audit.reading.digests import Column
from memconform.source_audit.reading.entries import Entries
from memconform.source_audit.reading.observation import Observation


class Basis(Struct, frozen=True, gc=False):
    """How a source was measured. The same material on another basis is measured again."""

    measuring: int
    preview_chars: int
    preview_entries: int
    vector_chars: int


def basis_of(limits: LegacyLimits) -> Basis:
    return Basis(MEASURING_VERSION, limits.preview_chars, limits.preview_entries, limits.vector_chars)


class Sessions(Struct, frozen=True, gc=False):
    """Whose lines a raw holds, by their `sessionId`."""

    names_itself: bool
    guests: dict[str, Column]  # the uuids of the entries that carry another session's id, by that id


class SourceState(Struct, frozen=True, gc=False, omit_defaults=True):
    classification: Classification
    basis: Basis
    collected_bytes: int | None
    raw_bytes: int  # without a raw, this is 0 and `entries` is empty
    entries: Entries
    evidence: Evidence  # lists no rows or entries while the raw is intact, since the raw has them all
    sessions: Sessions | None = None  # None if no line names a session
    related_notes: int = 0  # how many of the last notes come from other sources
    contents: Contents | None = None  # None if it was last seen by a release that did not keep them

    @property
    def is_intact(self) -> bool:
        return bool(self.classification["confidence"] == LOSSLESS)

    @property
    def best_copy(self) -> tuple[str, str]:
        """Its name and its hash; both are empty if nothing survives."""
        hashes = ((copy, self.classification[f"{copy}_sha256"]) for copy in ("raw", "preview", "vectors"))
        return next(((copy, sha256) for copy, sha256 in hashes if sha256), ("", ""))

    def noted(self, code: str) -> int:
        """The count of this note, or 0."""
        return sum(note["count"] for note in self.classification.get("notes", ()) if note["code"] == code)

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
            and not (observation.other_raws or "copies_differ" in self.classification)
        )

    def has_caps(self, limits: LegacyLimits) -> bool:
        return replace(self.basis, measuring=MEASURING_VERSION) == basis_of(limits)

    def has_raw(self, sha256: str | None) -> bool:
        return bool(self.classification["raw_sha256"] == sha256)
