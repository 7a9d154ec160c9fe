"""What an import holds, as digests: memory grows with its rows, and never with their texts."""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from msgspec import Struct

from memconform.imports.fields import NO_NUMBER
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.reading.digests import Column, column_of, digests_in

_PACKED = struct.Struct("=24sqqddI")  # three digests, the rest of `ImportedRow`, and the size of the uuid


class ImportedRow(Struct, frozen=True, gc=False):
    uuid: int
    text: int
    cut_text: int  # of the text as a preview row would hold it
    length: int
    line: int  # 0 in a folder of transcripts
    rank: float  # from the field that gives the order
    time: float
    name: str  # the uuid itself
    start: int  # where it is packed
    end: int


class PackedRows:
    """One source's rows in the order in which they came, in a fifth of the memory that objects take."""

    def __init__(self) -> None:
        self._bytes = bytearray()

    def add(self, digests: Column, length: int, line: int, rank: float, time: float, uuid: str) -> None:
        name = uuid.encode(errors="surrogatepass")
        self._bytes += _PACKED.pack(digests, length, line, rank, time, len(name)) + name

    def at(self, start: int) -> ImportedRow:
        digests, length, line, rank, time, size = _PACKED.unpack_from(self._bytes, start)
        uuid, text, cut_text = digests_in(digests)
        end = start + _PACKED.size + size
        name = self._bytes[end - size : end].decode(errors="surrogatepass")
        return ImportedRow(uuid, text, cut_text, length, line, rank, time, name, start, end)

    def __iter__(self) -> Iterator[ImportedRow]:
        start = 0
        while start < len(self._bytes):
            yield (row := self.at(start))
            start = row.end


@dataclass
class Imported:
    """`record` is the audit's, by source."""

    name: str
    record: Mapping[str, SourceState]
    lists_in_order: bool = True  # the order in which the rows came was meant, and is not a store's own
    has_only_entries: bool = False  # it is transcripts, so no row can be a tool result
    fields: dict[str, str] = field(default_factory=dict)  # the path that each role was read from
    counts: Counter[str] = field(default_factory=Counter)  # of rows, by source; "" is none
    lossless_rows: Counter[str] = field(default_factory=Counter)  # those labelled so, likewise
    first_lossless: dict[str, tuple[str, int]] = field(default_factory=dict)  # its uuid and line
    doubts: list[str] = field(default_factory=list)  # signs that these may not be all the rows
    notes: list[str] = field(default_factory=list)
    _packed: defaultdict[str, PackedRows] = field(default_factory=lambda: defaultdict(PackedRows))

    def add(
        self,
        source: str,
        uuid: str,
        text: str,
        line: int = 0,
        rank: float = NO_NUMBER,
        time: float = NO_NUMBER,
    ) -> None:
        held = self.record.get(source)
        digests = column_of([uuid, text, text[: held.basis.preview_chars] if held else ""])
        self._packed[source].add(digests, len(text), line, rank, time, uuid)
        self.counts[source] += 1

    def add_lossless_label(self, source: str, uuid: str, line: int) -> None:
        self.lossless_rows[source] += 1
        self.first_lossless.setdefault(source, (uuid, line))

    def rows_of(self, source: str) -> PackedRows:
        return self._packed.get(source) or PackedRows()
