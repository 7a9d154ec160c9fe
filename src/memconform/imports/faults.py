"""Putting what is wrong with one source into words, and no more than was proved.

The record has a digest of each entry's uuid, of its whole text and of its first characters, as many as a
preview row holds. So any change shows, but only a cut at that length, or to nothing, is proved to be a cut.
The audited raw, where it is still there, tells the rest.
"""

from collections.abc import Iterator, Sequence
from datetime import timedelta

import numpy as np
from msgspec import Struct

from memconform.base.text import counted
from memconform.imports.expected import origin_of
from memconform.imports.imported import ORIGIN
from memconform.imports.matching import NONE, Matches
from memconform.imports.pairing import Numbers, runs_in
from memconform.imports.raws import AuditedBytes
from memconform.imports.result import Fault
from memconform.source_audit.reading.digests import column_of, digests_in
from memconform.source_audit.reading.entries import TYPES
from memconform.source_audit.reading.parsing import entries_in
from memconform.source_audit.reading.raw_file import Raw

TYPE_NAMES = dict(zip(digests_in(column_of(TYPES)), TYPES, strict=True))
_LATEST_TIME = 2**58  # in microseconds; a greater number is the digest of a text


class _Original(Struct, frozen=True, gc=False):
    uuid: str
    length: int
    begins_with_row: bool


def losses_of(matches: Matches, absent: Numbers, raws: Sequence[Raw], cut_off: str) -> Iterator[Fault]:
    """The entries that are absent, or have another text. `cut_off` says which end of the session arrived."""
    altered = matches.differing("text").tolist()
    originals = _originals(matches, {*absent.tolist(), *altered}, raws)
    uuids, counts = np.unique(matches.wanted["uuid"], return_counts=True)
    repeated = set(uuids[(counts > 1) & (uuids != NONE)].tolist())
    for first, count in runs_in(absent):
        uuid = originals[first].uuid if originals else None
        detail = "; ".join(filter(None, [cut_off, *_absence(matches, first, count, repeated)]))
        yield Fault("absent", matches.source, detail, entry=first, count=count, uuid=uuid or None)
    for number in altered:
        row = matches.pairs.partners[number]
        length = int(matches.rows.table["length"][row])
        kind, detail = (
            _by_original(originals[number], length) if originals else _by_digests(matches, number, length)
        )
        yield matches.fault(kind, number, row, detail)


def wrong_fields(matches: Matches, origin: Sequence[str]) -> Iterator[Fault]:
    """`origin` has those of ORIGIN that are compared."""
    partners, present = matches.pairs.partners, matches.pairs.present
    for name in ("uuid", *matches.details):
        for first, count in runs_in(matches.differing(name)):
            detail = _difference(
                name, int(matches.wanted[name][first]), int(matches.offered[name][partners[first]])
            )
            yield matches.fault(f"wrong_{name}", first, partners[first], detail, count)
    bits = matches.rows.table["wrong_origin"][partners[present]]
    for name in origin if bits.any() else ():
        for first, count in runs_in(present[bits & 1 << ORIGIN.index(name) > 0]):
            detail = f"the record's {name} is {origin_of(matches.held)[name]}"
            yield matches.fault(f"wrong_{name}", first, partners[first], detail, count)


def _difference(name: str, wanted: int, offered: int) -> str:
    if name == "type":
        return (
            f"the type {TYPE_NAMES.get(wanted, 'of the entry')} became {TYPE_NAMES.get(offered, 'another')}"
        )
    if NONE in (wanted, offered):
        return f"the {'entry' if wanted == NONE else 'row'} has no {name}" + " of this session" * (
            name == "uuid"
        )
    if name == "timestamp" and max(wanted, offered) < _LATEST_TIME:
        shift = timedelta(microseconds=abs(offered - wanted))
        return f"it is {shift} too {'late' if offered > wanted else 'early'}"
    return (
        "the row names other tools, or has them in another order"
        if name == "tools"
        else f"it has another {name}"
    )


def _absence(matches: Matches, first: int, count: int, repeated: set[int]) -> Iterator[str]:
    uuids, texts = matches.wanted["uuid"], matches.wanted["text"]
    if count == len(uuids):
        yield "the whole session" if matches.held.is_intact else "all that survives of the session"
        return
    gap, before = slice(first, first + count), matches.pairs.partners[first - 1] if first else -1
    yield f"the session has {counted(len(uuids), 'entry', 'entries')}"
    if before >= 0 and (uuid := matches.rows.uuid(before)):
        yield f"the gap is after uuid {uuid}"
    if (texts[gap] == NONE).all():
        yield "only tool calls, with an empty text"
    if int(uuids[first]) in repeated:
        yield "its uuid is repeated in the session, which a store that is keyed by uuid cannot hold"


def _by_digests(matches: Matches, number: int, length: int) -> tuple[str, str]:
    cap, size, row = (
        matches.held.basis.preview_chars,
        counted(length, "character"),
        matches.pairs.partners[number],
    )
    text, cut_text = matches.wanted["text"][number], matches.wanted["cut_text"][number]
    if not length:
        return "cut", "its text is empty"
    if matches.offered["text"][row] == cut_text:
        return "cut", f"only its first {size} are there, as in a preview row"
    if text == NONE:
        return "changed", f"it has {size}, and the entry has no text"
    if length < cap:
        return "cut_or_changed", f"it has another text, of {size}"
    if matches.offered["cut_text"][row] == cut_text and text != cut_text:
        return "cut_or_changed", f"it has {size}, of which the first {cap:,} are right"
    return "changed", f"it has another text, of {size}"


def _by_original(original: _Original, length: int) -> tuple[str, str]:
    if original.begins_with_row:
        return "cut", f"only the first {length:,} of its {counted(original.length, 'character')} are there"
    return (
        "changed",
        f"it has another text, of {counted(length, 'character')}; the entry has {original.length:,}",
    )


def _originals(matches: Matches, numbers: set[int], raws: Sequence[Raw]) -> dict[int, _Original]:
    """Empty unless one of the raws is the audited one."""
    table = matches.rows.table
    for raw in raws if numbers else ():
        audited, originals = AuditedBytes(matches.held, raw), {}
        for number, entry in enumerate(entries_in(audited)):
            if number in numbers:
                row = table[at] if (at := matches.pairs.partners[number]) >= 0 else None
                is_start = (
                    row is not None and column_of([entry.text[: row["length"]]]) == row["text"].tobytes()
                )
                originals[number] = _Original(entry.uuid, len(entry.text), is_start)
        if audited.are_unchanged:
            return originals
    return {}
