"""What an import holds, as digests: memory grows with its rows, and never with their texts."""

import math
import struct
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from memconform.imports.privacy import PrivateIds
from memconform.imports.spec import ImportSpec
from memconform.parity.questions import Question
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.reading.digests import Column, column_of
from memconform.source_audit.reading.entries import Entry, time_of, tools_text
from memconform.stores.sorting import AsText

ORIGIN = ("label", "copy", "sha256")  # the fields that all the rows of a source share

_ROW = np.dtype(
    [
        *((name, "u8") for name in ("uuid", "text", "cut_text", "type", "tools", "timestamp")),
        *((name, "i8") for name in ("length", "line", "name_end")),  # the line is 0 in a transcript
        ("rank", "f8"),  # from the field that gives the order
        ("wrong_origin", "u1"),  # a bit for each of ORIGIN
    ]
)
_PACKED = struct.Struct("=40sQqqqdB")


class SessionRows:
    """One source's rows, in the order in which they came."""

    def __init__(self, ids: PrivateIds) -> None:
        self._ids, self._spellings = ids, bytearray()
        self._packed, self._names = bytearray(), bytearray()

    def add(self, entry: Entry, cap: int, line: int, rank: float, wrong_origin: int, spelled: str) -> None:
        self._spellings += spelled.replace("\0", "").encode(errors="surrogatepass") + b"\0"
        text = entry.text
        digests = column_of([entry.uuid, text, text[:cap], entry.kind, tools_text(entry.tools)])
        self._names += entry.uuid.encode(errors="surrogatepass")
        self._packed += _PACKED.pack(
            digests, time_of(entry.timestamp), len(text), line, len(self._names), rank, wrong_origin
        )

    @property
    def table(self) -> NDArray[np.void]:
        return np.frombuffer(self._packed, _ROW)

    def uuid(self, at: int) -> str | None:
        """As reports show it."""
        ends = self.table["name_end"]
        uuid = self._names[ends[at - 1] if at else 0 : ends[at]].decode(errors="surrogatepass")
        return self._ids.shown(uuid) or None

    def spellings(self) -> list[bytes]:
        """Return each row's position, or else its time, where the store holds that as text."""
        return bytes(self._spellings).split(b"\0")[:-1]

    def line(self, at: int) -> int | None:
        return int(self.table["line"][at]) or None


@dataclass
class ImportContents:
    """`record` is the audit's, by source."""

    name: str
    record: Mapping[str, SourceState]
    spec: ImportSpec
    lists_in_order: bool = True  # the order in which the rows came was meant, and is not a store's own
    lines: dict[str, Column] | None = None  # by source, if the import is a folder of transcripts
    identical: set[str] = field(default_factory=set)  # the sources whose file there has the audited hash
    fields: dict[str, str] = field(default_factory=dict)  # the path that each role was read from
    as_text: AsText | None = None  # whether its store sorts the field for the order by its spelling
    likely_fields: dict[str, str] = field(default_factory=dict)  # for a role that no row has
    own_types: set[str] = field(default_factory=set)  # the words that it has for types, and `export` has not
    counts: Counter[str] = field(default_factory=Counter)  # of rows, by source; "" is none
    lossless_rows: Counter[str] = field(default_factory=Counter)  # those labelled so, likewise
    first_lossless: dict[str, tuple[str, int]] = field(default_factory=dict)  # its uuid and line
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.ids = PrivateIds(self.record)
        self._rows = defaultdict[str, SessionRows](lambda: SessionRows(self.ids))

    def add(
        self,
        source: str,
        entry: Entry,
        line: int = 0,
        rank: float = math.nan,
        wrong_origin: int = 0,
        spelled: str = "",
    ) -> None:
        held = self.record.get(source)
        self._rows[source].add(
            entry, held.basis.preview_chars if held else 0, line, rank, wrong_origin, spelled
        )
        self.counts[source] += 1
        self.ids.note(source, entry.text)
        self.ids.note(entry.uuid, entry.text)

    def add_lossless_label(self, source: str, uuid: str, line: int) -> None:
        self.lossless_rows[source] += 1
        self.first_lossless.setdefault(source, (uuid, line))

    def rows_of(self, source: str) -> SessionRows:
        return self._rows.get(source) or SessionRows(self.ids)

    def compares(self, role: str) -> bool:
        has_it = role in self.fields if self.lines is None else role not in (*ORIGIN, "order")
        return has_it and role not in self.spec.ignore
