"""Reading a raw again after the audit, as far as it was audited."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256

from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.reading.entries import Entry, decode_lines, entries_of
from memconform.source_audit.reading.raw_file import Raw, blocks_of, line_batches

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
    audited = AuditedBytes(held, raw)
    for _ in audited:
        pass
    return audited.are_unchanged


def has_queued_prompts(held: SourceState) -> bool:
    """People wrote them, but they are no entries, so they are neither exported nor verified."""
    return any(note["code"] == "queued_prompts" for note in held.classification.get("notes", ()))


def entries_in(blocks: Iterable[bytes]) -> Iterator[Entry]:
    """The entries that the audit counts, with their texts."""
    for number, batch in enumerate(line_batches(blocks)):
        if isinstance(batch, list):
            if number == 0:
                batch[0] = batch[0].removeprefix(BOM_UTF8)
            yield from entries_of(decode_lines(batch)[0])
