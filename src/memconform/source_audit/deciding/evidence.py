"""What the state remembers of a source, so that evidence of loss outlives the store that held it.

Rows and entries are remembered as bags of digests: a bag counts repeats, and has no order. Successive
previews overlap, so a row that one preview had twice and the next had once is counted twice, not three times.
"""

from collections import Counter
from collections.abc import Iterator
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from memconform.source_audit.deciding.alignment import Item
from memconform.source_audit.deciding.classification import extent_defects, has_collected_size, row_items
from memconform.source_audit.deciding.doubling import doubled_rows, repeats_a_uuid
from memconform.source_audit.reading.digests import ABSENT, Column, columns_of_pairs, digests_in, pairs_in
from memconform.source_audit.reading.entries import Entries
from memconform.source_audit.reading.observation import Observation
from memconform.source_audit.reading.transcript import Transcript

Bag: TypeAlias = tuple[Column, Column]  # uuids and texts, in no order that matters


class Evidence(Struct, frozen=True, gc=False, omit_defaults=True):
    chunk_idx: int = -1  # the highest
    collected_bytes: int = 0  # the greatest
    intact_bytes: int = 0  # the length of the longest intact raw
    row_uuids: Column = b""
    row_texts: Column = b""
    entry_uuids: Column = b""
    entry_texts: Column = b""


def with_extent(evidence: Evidence, observation: Observation, chunk_idx: int) -> Evidence:
    return replace(
        evidence,
        chunk_idx=max(evidence.chunk_idx, chunk_idx),
        collected_bytes=max(evidence.collected_bytes, observation.collected_bytes or 0),
    )


def with_observation(
    evidence: Evidence, observation: Observation, transcript: Transcript | None, chunk_idx: int
) -> Evidence:
    """The evidence with all that the observation adds to it; an equal one if it adds nothing."""
    uuids, texts = _merged(_rows(evidence), columns_of_pairs(row_items(observation.preview)))
    evidence = replace(with_extent(evidence, observation, chunk_idx), row_uuids=uuids, row_texts=texts)
    if transcript is None:
        return evidence
    uuids, texts = _merged(_entries(evidence), _undisputed(transcript.entries, evidence))
    if transcript.copies.uuids:
        uuids, texts = _merged((uuids, texts), (transcript.copies.uuids, transcript.copies.texts))
    return replace(evidence, entry_uuids=uuids, entry_texts=texts)


def has_doubled_rows(evidence: Evidence) -> bool:
    return repeats_a_uuid(pairs_in(*_rows(evidence)))


def defects_against(evidence: Evidence, transcript: Transcript) -> list[str]:
    """What the evidence shows to be missing from a new raw that is about to replace the held one."""
    defects = extent_defects(
        turns=len(transcript.turns),
        size=transcript.size,
        chunk_idx=evidence.chunk_idx,
        collected_bytes=evidence.collected_bytes,
    )
    if _lacking(_entries(evidence), transcript.ever_held):
        defects.append("lacks_known_entry")
    is_as_long = has_collected_size(transcript.size, evidence.collected_bytes)
    return defects + _row_defects(_rows(evidence), transcript.entries, is_as_long)


def falls_short_of(held: Entries, evidence: Evidence, transcript: Transcript) -> bool:
    """Whether a new raw is shorter than an intact one was, or lacks an undisputed entry of the held raw."""
    if transcript.size < evidence.intact_bytes:
        return True
    offered = transcript.ever_held
    return bool(_lacking(_whole(held), offered) & _lacking(_entries(evidence), offered))


def has_other_uuids(transcript: Transcript, than: Entries) -> bool:
    uuids = digests_in(transcript.entries.uuids + transcript.copies.uuids)
    return bool(set(uuids).difference(digests_in(than.uuids), [ABSENT]))


def _row_defects(rows: Bag, entries: Entries, is_as_long: bool) -> list[str]:
    lacking = _lacking(rows, (entries.uuids, entries.cut_texts))
    if not lacking:
        return []
    # A row with no uuid may be any entry with its text.
    nameless = ((ABSENT, text) for uuid, text in _cut(entries) if uuid != ABSENT)
    lacking -= Counter(row for row in nameless if row in lacking)
    lacking -= doubled_rows(Counter(pairs_in(*rows)), _cut(entries), has_collected_size=is_as_long)
    absent = set(lacking).difference(_cut(entries))
    rewritten = {uuid for uuid, _ in absent if uuid != ABSENT}.intersection(digests_in(entries.uuids))
    return [
        "diverged_preview_row" if row in absent and row[0] in rewritten else "unaligned_preview_row"
        for row in lacking
    ]


def _undisputed(entries: Entries, evidence: Evidence) -> Bag:
    """The entries that a later raw must hold.

    A text that contradicts a row or an earlier raw is left out. Say a message was blanked in a file,
    and the original is later restored from a backup. The original must not fail for lacking the blank.
    """
    whole = _whole(entries)
    contradicted = set(pairs_in(*_rows(evidence))).difference(_cut(entries))
    contradicted |= set(_lacking(_entries(evidence), whole)).difference(pairs_in(*whole))
    disputed = {uuid for uuid, _ in contradicted} - {ABSENT}
    return columns_of_pairs(entry for entry in pairs_in(*whole) if entry[0] not in disputed)


def _lacking(wanted: Bag, offered: Bag) -> Counter[Item]:
    if _begins_with(offered, wanted):
        return Counter()
    counts = Counter(pairs_in(*wanted))
    return counts - Counter(item for item in pairs_in(*offered) if item in counts)


def _merged(known: Bag, seen: Bag) -> Bag:
    if _begins_with(seen, known):
        return seen
    uuids, texts = columns_of_pairs(_lacking(seen, known).elements())
    return known[0] + uuids, known[1] + texts


def _begins_with(bag: Bag, start: Bag) -> bool:
    """The usual case, a session that has only grown, needs no counting."""
    return bag[0].startswith(start[0]) and bag[1].startswith(start[1])


def _whole(entries: Entries) -> Bag:
    return entries.uuids, entries.texts


def _cut(entries: Entries) -> Iterator[Item]:
    return pairs_in(entries.uuids, entries.cut_texts)


def _rows(evidence: Evidence) -> Bag:
    return evidence.row_uuids, evidence.row_texts


def _entries(evidence: Evidence) -> Bag:
    return evidence.entry_uuids, evidence.entry_texts
