"""What a record knows about one source, and whether a raw transcript squares with it.

Rows and entries are compared as sets, so a history never drops just one copy of a repeated line.
"""

from collections import defaultdict
from collections.abc import Sequence

from memconform_suite.audit_model.sighting import Sighting
from memconform_suite.legacy.service import DEFAULT_LIMITS

_CAP = DEFAULT_LIMITS.preview_chars


def messages(sighting: Sighting) -> set[tuple[str, str]]:
    return {(entry.uuid, entry.text) for entry in sighting.entries}


def rows_show_loss(witness: Sighting, raw: Sighting) -> str | None:
    """What the witness's rows and collected_bytes show to be missing from the raw."""
    held = {(entry.uuid, entry.text[:_CAP]) for entry in raw.entries}
    if any((row["uuid"], row["content"]) not in held for row in witness.preview):
        return "a preview row is not in the raw"
    if witness.vectors and max(row["chunk_idx"] for row in witness.vectors) >= raw.turn_count:
        return "a chunk_idx is at or above the raw's number of turns"
    if (witness.collected_bytes or 0) > len(raw.data):
        return "the raw has fewer bytes than collected_bytes"
    return None


def uuids(sighting: Sighting) -> frozenset[str]:
    return frozenset(entry.uuid for entry in sighting.entries) - {""}


def rewritten_texts(seen: Sequence[Sighting]) -> set[tuple[str, str]]:
    """The messages that contradict a preview row or an earlier raw. A later raw need not hold them."""
    previewed: defaultdict[str, set[str]] = defaultdict(set)
    for row in (row for sighting in seen for row in sighting.preview):
        previewed[row["uuid"]].add(row["content"])
    earlier: defaultdict[str, set[str]] = defaultdict(set)
    rewritten = set()
    for uuid, text in (message for sighting in seen for message in messages(sighting)):
        if uuid and (previewed[uuid] - {text[:_CAP]} or earlier[uuid] - {text}):
            rewritten.add((uuid, text))
        earlier[uuid].add(text)
    return rewritten
