"""An observation is what an adapter is told about a session. A sighting adds the truth, to judge it by."""

import hashlib
from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from memconform_suite.cases import Case, stretches, without_some
from memconform_suite.legacy.service import DEFAULT_LIMITS, LegacyService, Limits
from memconform_suite.legacy.transcript import Entry, Line, turns_of

AuditRow = dict[str, Any]  # of a preview or of a vector store

# In ascending order of fidelity.
CONFIDENCE_OF_CLASS = {
    "missing": "none",
    "vector_only": "fragment",
    "preview_only": "lossy",
    "full_raw": "lossless",
}
CLASSES = tuple(CONFIDENCE_OF_CLASS)


class Sighting(Case):
    source: str = "s"
    raw: tuple[Line, ...] | None = None
    preview: tuple[AuditRow, ...] = ()
    vectors: tuple[AuditRow, ...] = ()
    collected_bytes: int | None = None
    limits: Limits = DEFAULT_LIMITS
    # The lines of `raw` that the preview kept. No alignment places more rows than this.
    previewed: tuple[int, ...] = ()
    # How an absent store is spelled, and whether the raw's hash is sent. Neither may change an answer.
    spelling: Literal["absent", "null", "empty", "hashed"] = "absent"

    @property
    def fidelity_class(self) -> str:
        if self.raw is not None:
            return "full_raw"
        return "preview_only" if self.preview else "vector_only" if self.vectors else "missing"

    @property
    def data(self) -> bytes:
        return b"".join(line.data for line in self.raw or ())

    @property
    def raw_sha256(self) -> str | None:
        return None if self.raw is None else hashlib.sha256(self.data).hexdigest()

    @property
    def entries(self) -> list[Entry]:
        return [line.entry for line in self.raw or () if line.entry]

    @property
    def turn_count(self) -> int:
        return len(turns_of(self.entries, content_cap=0))

    @property
    def unparsed_lines(self) -> int:
        return sum(line.unparsed for line in self.raw or ())

    def but(self, **changes: Any) -> "Sighting":
        return msgspec.structs.replace(self, **changes)

    @property
    def is_contrived(self) -> bool:
        return self.limits != DEFAULT_LIMITS

    def without_undated_rows(self) -> "Sighting":
        dated = tuple(row for row in self.vectors if row.get("timestamp"))
        return self if len(dated) == len(self.vectors) else self.but(vectors=dated)

    def without_a_store(self) -> Iterator["Sighting"]:
        if self.vectors:
            yield self.but(vectors=())
        if self.preview:
            yield self.but(preview=(), previewed=())
        if self.collected_bytes is not None:
            yield self.but(collected_bytes=None)
        if self.spelling != "absent":
            yield self.but(spelling="absent")

    def smaller(self) -> Iterator["Sighting"]:
        yield from self.without_a_store()
        yield from (self.but(vectors=fewer) for fewer in without_some(self.vectors))
        if self.raw is None:
            yield from (self.but(preview=fewer) for fewer in without_some(self.preview))
        elif len(self.previewed) == len(self.preview) and self.collected_bytes is None:
            # Every preview row matches a line. That stays true if we remove a line together with its row.
            for gone in stretches(len(self.raw)):
                kept = [
                    (n, row) for n, row in zip(self.previewed, self.preview, strict=True) if n not in gone
                ]
                shorter = self.but(
                    raw=self.raw[: gone.start] + self.raw[gone.stop :],
                    preview=tuple(row for _, row in kept),
                    previewed=tuple(n if n < gone.start else n - len(gone) for n, _ in kept),
                )
                # A chunk_idx past the last turn would be new evidence, which core must not send.
                if not self.vectors or max(row["chunk_idx"] for row in self.vectors) < shorter.turn_count:
                    yield shorter

    def observation(self) -> dict[str, Any]:
        """What the adapter is told."""
        given: dict[str, Any] = {
            "source": self.source,
            "raw": None if self.raw is None else self.data,
            "raw_sha256": self.raw_sha256 if self.spelling == "hashed" else None,
            "preview": list(self.preview) or ([] if self.spelling == "empty" else None),
            "vectors": list(self.vectors) or ([] if self.spelling == "empty" else None),
        }
        if self.spelling != "null":
            given = {key: value for key, value in given.items() if value is not None}
        if self.collected_bytes is not None:
            given["collected_bytes"] = self.collected_bytes
        return given

    def arguments(self) -> tuple[dict[str, Any], dict[str, int]]:
        """The arguments of `audit_source`."""
        return self.observation(), msgspec.structs.asdict(self.limits)


def sighting_of(service: LegacyService, *, with_collected_bytes: bool = False) -> Sighting:
    """All that survives of a simulated session."""
    return Sighting(
        raw=tuple(service.lines),
        preview=tuple(service.preview()),
        vectors=tuple(service.vectors()),
        collected_bytes=service.collected_bytes if with_collected_bytes else None,
        limits=service.limits,
        previewed=tuple(service.previewed_lines()),
    )
