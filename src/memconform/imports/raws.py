"""Reading a raw again after the audit, as far as it was audited."""

from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256

from msgspec.structs import replace

from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.limits import LegacyLimits
from memconform.source_audit.reading.raw_file import Raw, blocks_of
from memconform.source_audit.reading.transcript import read_transcript

Raws = Mapping[str, Sequence[Raw]]  # for each source, the files that may be its raw


class AuditedBytes:
    """A raw's first bytes, as many as the record holds. Iterate, then ask whether they were the same."""

    def __init__(self, held: SourceState, raw: Raw) -> None:
        self._held, self._raw = held, raw
        self.are_unchanged = False
        self.have_grown = False

    def __iter__(self) -> Iterator[bytes]:
        digest, left = sha256(), self._held.raw_bytes
        for block in blocks_of(self._raw, self._held.classification["source"]):
            self.have_grown = len(block) > left
            audited = block[:left]
            left -= len(audited)
            digest.update(audited)
            yield audited
            if self.have_grown:
                break
        self.are_unchanged = self._held.has_raw(digest.hexdigest())


def begins_as_audited(held: SourceState, raw: Raw) -> bool:
    return _read(held, raw).are_unchanged


def has_grown(held: SourceState, raws: Sequence[Raw]) -> bool:
    return any(audited.are_unchanged and audited.have_grown for audited in (_read(held, raw) for raw in raws))


def filled_in(held: SourceState, raws: Sequence[Raw]) -> SourceState:
    """Add what an earlier release did not record, if the raw is still there and reads as it did."""
    for raw in raws if held.contents is None else ():
        audited, limits = AuditedBytes(held, raw), LegacyLimits(preview_chars=held.basis.preview_chars)
        transcript = read_transcript(audited, limits, None)
        if audited.are_unchanged and transcript.entries == held.entries and not transcript.unread_lines:
            return replace(held, contents=transcript.contents)
    return held


def _read(held: SourceState, raw: Raw) -> AuditedBytes:
    audited = AuditedBytes(held, raw)
    for _ in audited:
        pass
    return audited
