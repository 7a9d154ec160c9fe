"""Putting what is wrong with one source into words, and no more than was proved.

The record has a digest of each entry's uuid, of its whole text and of its first characters, as many as a
preview row holds. So any change shows, but only a cut at that length, or to nothing, is proved to be a cut.
The audited raw, where it is still there, tells the rest.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from memconform.base.text import counted
from memconform.imports.imported import ImportedRow
from memconform.imports.matching import Matches
from memconform.imports.raws import AuditedBytes, entries_in
from memconform.imports.result import Fault
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.reading.digests import ABSENT, column_of, digests_in
from memconform.source_audit.reading.raw_file import Raw


class _Original(Struct, frozen=True, gc=False):
    uuid: str
    length: int
    begins_with_row: bool


def fault_of(kind: str, source: str, number: int, row: ImportedRow, detail: str) -> Fault:
    return Fault(kind, source, detail, entry=number, uuid=row.name or None, row=row.line or None)


def losses_of(held: SourceState, matches: Matches, raws: Sequence[Raw]) -> Iterator[Fault]:
    """The entries that are absent, or have another text."""
    source = held.classification["source"]
    originals = _originals(held, matches, raws) if matches.absent or matches.altered else {}
    for _, run in groupby(enumerate(matches.absent), lambda pair: pair[1] - pair[0]):
        numbers = [number for _, number in run]
        uuid = originals[numbers[0]].uuid if originals else None
        detail = _absence(held, matches, numbers)
        yield Fault("absent", source, detail, entry=numbers[0], count=len(numbers), uuid=uuid or None)
    for number, row in sorted(matches.altered.items(), key=lambda pair: pair[0]):
        kind, detail = _by_original(originals[number], row) if originals else _by_digests(held, number, row)
        yield fault_of(kind, source, number, row, detail)


def _absence(held: SourceState, matches: Matches, numbers: list[int]) -> str:
    if len(numbers) == len(held.entries):
        return "the whole session"
    uuids, texts = digests_in(held.entries.uuids), digests_in(held.entries.texts)
    before = matches.row_of(numbers[0] - 1)
    facts = [f"the session has {counted(len(held.entries), 'entry', 'entries')}"]
    if before and before.name:
        facts.append(f"the gap is after uuid {before.name}")
    if all(texts[number] == ABSENT for number in numbers):
        facts.append("only tool calls, with an empty text")
    if all(uuids[number] == ABSENT for number in numbers):
        facts.append("without a uuid, as a summary is, so known only by the text")
    if all(number in matches.repeats for number in numbers):
        facts.append("repeated in the raw, which a store that is keyed by uuid cannot hold")
    return "; ".join(facts)


def _by_digests(held: SourceState, number: int, row: ImportedRow) -> tuple[str, str]:
    cap, size = held.basis.preview_chars, counted(row.length, "character")
    text, cut_text = digests_in(held.entries.texts)[number], digests_in(held.entries.cut_texts)[number]
    if not row.length:
        return "cut", "its text is empty"
    if row.text == cut_text:
        return "cut", f"only its first {size} are there, as in a preview row"
    if text == ABSENT:
        return "changed", f"it has {size}, and the entry has no text"
    if row.length < cap:
        return "cut_or_changed", f"it has another text, of {size}"
    if row.cut_text == cut_text and text != cut_text:
        return "cut_or_changed", f"it has {size}, of which the first {cap:,} are right"
    return "changed", f"it has another text, of {size}"


def _by_original(original: _Original, row: ImportedRow) -> tuple[str, str]:
    if original.begins_with_row:
        return (
            "cut",
            f"only the first {row.length:,} of its {counted(original.length, 'character')} are there",
        )
    return (
        "changed",
        f"it has another text, of {counted(row.length, 'character')}; the entry has {original.length:,}",
    )


def _originals(held: SourceState, matches: Matches, raws: Sequence[Raw]) -> dict[int, _Original]:
    """Empty unless one of the raws is the audited one."""
    for raw in raws:
        audited, originals = AuditedBytes(held, raw), {}
        for number, entry in enumerate(entries_in(audited)):
            if number not in matches.whole:
                row = matches.altered.get(number)
                is_start = (
                    row is not None and digests_in(column_of([entry.text[: row.length]]))[0] == row.text
                )
                originals[number] = _Original(entry.uuid, len(entry.text), is_start)
        if audited.are_unchanged:
            return originals
    return {}
