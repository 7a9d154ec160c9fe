"""What the record remembers of a source, so that evidence of loss outlives the store that held it.

Rows and entries are remembered as bags of digests. Successive previews overlap, so a bag keeps the
greatest count that any one sighting had, never the sum.
"""

from collections import Counter
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from memconform.source_audit.alignment import Item
from memconform.source_audit.classification import extent_defects, highest_chunk_idx, row_items
from memconform.source_audit.digests import ABSENT, Column, columns_of_pairs, digests_in, pairs_in
from memconform.source_audit.observation import Observation
from memconform.source_audit.transcript import Entries, Transcript

Bag: TypeAlias = Counter[Item]


class Evidence(Struct, frozen=True, gc=False, omit_defaults=True):
    chunk_idx: int = -1  # the highest
    collected_bytes: int = 0  # the greatest
    intact_bytes: int = 0  # the length of the longest intact raw
    row_uuids: Column = b""
    row_texts: Column = b""
    entry_uuids: Column = b""
    entry_texts: Column = b""


def with_extent(evidence: Evidence, observation: Observation) -> Evidence:
    return replace(
        evidence,
        chunk_idx=max(evidence.chunk_idx, highest_chunk_idx(observation)),
        collected_bytes=max(evidence.collected_bytes, observation.collected_bytes or 0),
    )


def with_observation(evidence: Evidence, observation: Observation, transcript: Transcript | None) -> Evidence:
    uuids, texts = columns_of_pairs((_rows(evidence) | Counter(row_items(observation.preview))).elements())
    evidence = replace(with_extent(evidence, observation), row_uuids=uuids, row_texts=texts)
    if transcript is None:
        return evidence
    entries = _entries(evidence) | _undisputed(transcript.entries, evidence)
    uuids, texts = columns_of_pairs(entries.elements())
    return replace(evidence, entry_uuids=uuids, entry_texts=texts)


def defects_against(evidence: Evidence, transcript: Transcript) -> list[str]:
    """The losses that remembered evidence shows in a new raw, which does not fall short of the held one."""
    defects = extent_defects(
        turns=len(transcript.turns),
        size=transcript.size,
        chunk_idx=evidence.chunk_idx,
        collected_bytes=evidence.collected_bytes,
    )
    if evidence.entry_uuids and _entries(evidence) - _whole(transcript.entries):
        defects.append("lacks_known_entry")
    if evidence.row_uuids:
        defects += _row_defects(_rows(evidence), transcript.entries)
    return defects


def falls_short_of(held: Entries, evidence: Evidence, transcript: Transcript) -> bool:
    """Whether a new raw is shorter than an intact one was, or lacks an undisputed entry of the held raw."""
    if transcript.size < evidence.intact_bytes:
        return True
    return bool((_whole(held) & _entries(evidence)) - _whole(transcript.entries))


def _row_defects(rows: Bag, entries: Entries) -> list[str]:
    items = pairs_in(entries.uuids, entries.cut_texts)
    # A row with no uuid may be any entry with its text.
    offered = Counter(item for item in items if item[0] != ABSENT) + Counter(
        (ABSENT, text) for _, text in items
    )
    uuids = {uuid for uuid, _ in items} - {ABSENT}
    return [
        "diverged_preview_row" if row[0] in uuids and row not in offered else "unaligned_preview_row"
        for row in rows - offered
    ]


def _undisputed(entries: Entries, evidence: Evidence) -> Bag:
    """The entries that a later raw must hold.

    A text that contradicts a row or an earlier raw is left out. Otherwise a file in which a message was
    blanked would bar the original, restored from a backup, from a certificate for ever.
    """
    whole, cut = _whole(entries), set(pairs_in(entries.uuids, entries.cut_texts))
    contradicted = (_rows(evidence).keys() - cut) | (_entries(evidence).keys() - whole.keys())
    disputed = {uuid for uuid, _ in contradicted} - {ABSENT}
    return Counter({entry: count for entry, count in whole.items() if entry[0] not in disputed})


def has_other_uuids(entries: Entries, than: Entries) -> bool:
    return bool(set(digests_in(entries.uuids)) - set(digests_in(than.uuids)) - {ABSENT})


def _whole(entries: Entries) -> Bag:
    return Counter(pairs_in(entries.uuids, entries.texts))


def _rows(evidence: Evidence) -> Bag:
    return Counter(pairs_in(evidence.row_uuids, evidence.row_texts))


def _entries(evidence: Evidence) -> Bag:
    return Counter(pairs_in(evidence.entry_uuids, evidence.entry_texts))
