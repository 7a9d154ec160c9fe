"""What an import holds, as digests: memory grows with its rows, and never with their texts."""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from msgspec import Struct

from memconform.imports.fields import NO_NUMBER
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.reading.digests import column_of, digests_in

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


@dataclass
class Imported:
    """`record` is the audit's, by source."""

    name: str
    record: Mapping[str, SourceState]
    lists_in_order: bool = True  # the order in which the rows came was meant, and is not a store's own
    fields: dict[str, str] = field(default_factory=dict)  # the path that each role was read from
    counts: Counter[str] = field(default_factory=Counter)  # of rows, by source; "" is none
    lossless_rows: Counter[str] = field(default_factory=Counter)  # those labelled so, likewise
    first_lossless: dict[str, tuple[str, int]] = field(default_factory=dict)  # its uuid and line
    doubts: list[str] = field(default_factory=list)  # signs that these may not be all the rows
    notes: list[str] = field(default_factory=list)
    _packed: defaultdict[str, bytearray] = field(default_factory=lambda: defaultdict(bytearray))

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
        name = uuid.encode(errors="surrogatepass")
        self._packed[source] += _PACKED.pack(digests, len(text), line, rank, time, len(name)) + name
        self.counts[source] += 1

    def add_lossless_label(self, source: str, uuid: str, line: int) -> None:
        self.lossless_rows[source] += 1
        self.first_lossless.setdefault(source, (uuid, line))

    def rows_of(self, source: str) -> Iterator[ImportedRow]:
        """In the order in which they came."""
        packed, end = self._packed.get(source, b""), 0
        while end < len(packed):
            digests, length, line, rank, time, size = _PACKED.unpack_from(packed, end)
            end += _PACKED.size + size
            uuid, text, cut_text = digests_in(digests)
            name = packed[end - size : end].decode(errors="surrogatepass")
            yield ImportedRow(uuid, text, cut_text, length, line, rank, time, name)
