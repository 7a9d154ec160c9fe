"""What the record says that an import of one source must hold."""

import numpy as np

from memconform.imports.imported import ORIGIN
from memconform.imports.pairing import Keys, keys_in
from memconform.source_audit.deciding.classification import FULL_RAW
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.reading.digests import column_of, digests_in
from memconform.source_audit.reading.entries import Entries

DETAILS = ("type", "tools", "timestamp")


def entries_of(held: SourceState) -> Entries:
    """Return the entries that `export` writes, as far as the record has them."""
    return held.entries if held.contents is None or held.contents.rows is None else held.contents.rows


def count_of(held: SourceState) -> int:
    """How many rows `export` writes."""
    found = held.classification
    if found["class"] == FULL_RAW:
        return len(held.entries)
    return int(found["preview"]["preview_entries"] or found["vectors"]["vector_rows"])


def columns_of(held: SourceState) -> dict[str, Keys]:
    entries = entries_of(held)
    columns = {"uuid": entries.uuids, "text": entries.texts, "cut_text": entries.cut_texts}
    if held.contents:
        details = held.contents.details
        columns |= {"type": details.types, "tools": details.tools, "timestamp": details.times}
    return {name: keys_in(column) for name, column in columns.items()}


def origin_of(held: SourceState) -> dict[str, str]:
    return dict(zip(ORIGIN, (held.classification["confidence"], *held.best_copy), strict=True))


def wrong_origin(held: SourceState, given: tuple[str, ...]) -> int:
    """A bit for each of ORIGIN that is wrong. A row from an earlier export tells of the copy held then."""
    *_, sha256 = given
    earlier = keys_in(held.contents.earlier_copies if held.contents else b"")
    if sha256 != held.best_copy[1] and np.uint64(digests_in(column_of([sha256]))[0]) in earlier:
        return 0
    return sum((value != given[bit]) << bit for bit, value in enumerate(origin_of(held).values()))


def is_of_no_provider(held: SourceState) -> bool:
    """Whether it has a raw with something in it, of which nothing could be read."""
    if len(held.entries) or not held.raw_bytes:
        return False
    return held.contents is None or bool(
        held.noted("unread_lines") or held.classification["raw"]["unparsed_lines"]
    )
