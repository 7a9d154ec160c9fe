"""What the record keeps of a source's best copy, so that an import can be held to all of it."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from memconform.source_audit.reading.digests import Column
from memconform.source_audit.reading.entries import Details, Entries, Entry, EntryDigester
from memconform.source_audit.reading.legacy_rows import PreviewRow, VectorRow


class Contents(Struct, frozen=True, gc=False, omit_defaults=True):
    details: Details  # of the raw's entries, or else of `rows`
    rows: Entries | None = None  # without a raw: the preview's rows, or else the vector rows
    lines: Column = b""  # of the JSON value of each line that is not blank
    other_uuids: Column = b""  # of the lines that are no entries
    is_document: bool = False  # the raw is one JSON document, whose messages count as lines
    earlier_copies: Column = b""  # of the hashes of the best copies that were held before


def entries_of_rows(preview: Sequence[PreviewRow], vectors: Sequence[VectorRow]) -> list[Entry]:
    """Make entries of the preview rows, or of the vector rows if there is no preview."""
    if not preview:
        return [Entry("turn", "", _text(row.timestamp), row.text_preview) for row in vectors]
    return [
        Entry(_text(row.entry_type), row.uuid, _text(row.timestamp), row.content, _names(row.tool_names))
        for row in preview
    ]


def contents_of_rows(preview: Sequence[PreviewRow], vectors: Sequence[VectorRow], cap: int) -> Contents:
    digester = EntryDigester(cap)
    digester.add(entries_of_rows(preview, vectors))
    rows, details = digester.finish()
    return Contents(details, rows)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _names(value: Any) -> list[str]:
    return [name for name in value if isinstance(name, str)] if isinstance(value, list) else []
