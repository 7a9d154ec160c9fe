"""The best copy of every audited source, as rows for an importer."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from tempfile import SpooledTemporaryFile

from msgspec import Struct

from memconform.base.files import MIB
from memconform.base.progress import Progress
from memconform.base.spool import needing_room
from memconform.base.text import counted
from memconform.imports.copies import Copies
from memconform.imports.expected import is_of_no_provider
from memconform.imports.raws import AuditedBytes
from memconform.imports.result import some_sources
from memconform.source_audit.deciding.classification import FULL_RAW, MISSING, PREVIEW_ONLY
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.reading.contents import entries_of_rows
from memconform.source_audit.reading.digests import canonical_json
from memconform.source_audit.reading.entries import Entry
from memconform.source_audit.reading.legacy_rows import PREVIEW, VECTORS, by_chunk_idx
from memconform.source_audit.reading.parsing import entries_in
from memconform.source_audit.reading.set_aside import is_set_aside

FORMAT = "memconform-export"
VERSION = 1


class _Row(Struct, gc=False):
    format: str
    version: int
    source: str
    label: str
    copy: str
    sha256: str
    position: int
    uuid: str
    type: str
    timestamp: str
    tools: Sequence[str]
    text: str


@dataclass
class Export:
    """Iterate over `lines`, then ask what was exported."""

    record: Sequence[SourceState]
    copies: Copies
    exported: dict[str, int] = field(default_factory=dict)  # how many rows, by source
    labels: Counter[str] = field(default_factory=Counter)  # of the sources that were exported
    left_out: dict[str, str] = field(default_factory=dict)  # why, for each source
    grown: list[str] = field(default_factory=list)

    def lines(self, progress: Progress) -> Iterator[bytes]:
        """JSON lines. No row of a source comes out before its copy's hash is known to be the record's."""
        for done, held in enumerate(self.record, 1):
            found = held.classification
            if found["class"] != MISSING:
                lines = self._of_raw(held) if found["class"] == FULL_RAW else self._of_rows(held)
                if problem := (yield from lines):
                    self.left_out[found["source"]] = problem
                else:
                    self.labels[found["confidence"]] += 1
            progress("sources exported", done, len(self.record))

    def summary(self, *, was_written: bool) -> Iterator[str]:
        labels = ", ".join(f"{count:,} {label}" for label, count in self.labels.most_common())
        rows = sum(self.exported.values())
        total = f"{counted(rows, 'row')} of {counted(self.labels.total(), 'source')}"
        if was_written:
            yield f"Exported {total}{labels and ': '}{labels}"
        classes = {held.classification["source"]: held.classification["class"] for held in self.record}
        notes = {
            "nothing survives of {}": [source for source, name in classes.items() if name == MISSING],
            "there is no entry in the raw of {}": [
                source for source, count in self.exported.items() if not count
            ],
            "{} grew after the audit; scan again to export the new entries": self.grown,
            "queued prompts are no entries, and stay only in the transcripts of {}": [
                held.classification["source"] for held in self.record if held.noted("queued_prompts")
            ],
            "lines that no known provider writes stay only in the transcripts of {}": [
                held.classification["source"] for held in self.record if held.noted("unread_lines")
            ],
            "the preview has entries that the raw lacks, and that were not exported, for {}": [
                held.classification["source"]
                for held in self.record
                if "unaligned_preview_row" in held.classification.get("defects", ())
            ],
            "the record lacks {}; scan again to export them": [
                source
                for source in self.copies.raws
                if source not in classes and not is_set_aside(f"{source}.jsonl")
            ],
        }
        for sentence, sources in notes.items():
            if sources:
                yield f"note: {sentence.format(some_sources(sources))}"
        yield from (f"left out: {source}: {problem}" for source, problem in self.left_out.items())

    def _of_raw(self, held: SourceState) -> Generator[bytes, None, str | None]:
        source = held.classification["source"]
        if is_of_no_provider(held) and held.noted("unread_lines"):
            return "no known provider wrote its raw, so no message could be read"
        raws = self.copies.raws.get(source, ())
        for raw in raws:
            audited = AuditedBytes(held, raw)
            with SpooledTemporaryFile(8 * MIB, prefix="memconform-") as spool:
                count = 0
                with needing_room():
                    for line in _lines(held, entries_in(audited)):
                        spool.write(line)  # `writelines` would hold all of them in memory first
                        count += 1
                    spool.flush()
                if audited.are_unchanged and count != len(held.entries):
                    return "an earlier release could not read its raw; scan again"
                if audited.are_unchanged:
                    spool.seek(0)
                    yield from iter(partial(spool.read, MIB), b"")
                    self.exported[source] = count
                    self.grown += [source] * audited.have_grown
                    return None
        return "its raw is not the audited one, or a continuation of it" if raws else "its raw was not found"

    def _of_rows(self, held: SourceState) -> Generator[bytes, None, str | None]:
        source = held.classification["source"]
        if held.classification["class"] == PREVIEW_ONLY:
            preview = PREVIEW.checked(self.copies.previews.get(source), source)
            copy, sha256 = "preview", PREVIEW.sha256(preview, source)
            entries = entries_of_rows(preview, ())
        else:
            vectors = sorted(VECTORS.checked(self.copies.vectors.get(source), source), key=by_chunk_idx)
            copy, sha256 = "vectors", VECTORS.sha256(vectors, source)
            entries = entries_of_rows((), vectors)
        if sha256 != held.classification[f"{copy}_sha256"]:
            return f"the rows of its {copy} {'changed after the audit' if entries else 'were not found'}"
        yield from _lines(held, entries)
        self.exported[source] = len(entries)
        return None


def _lines(held: SourceState, entries: Iterable[Entry]) -> Iterator[bytes]:
    found = held.classification
    new_row = partial(_Row, FORMAT, VERSION, found["source"], found["confidence"], *held.best_copy)
    for position, entry in enumerate(entries):
        row = new_row(position, entry.uuid, entry.kind, entry.timestamp, entry.tools, entry.text)
        yield canonical_json(row) + b"\n"
