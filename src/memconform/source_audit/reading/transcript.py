"""One pass over a transcript, which leaves its hash and digests of its entries and turns."""

from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256

from msgspec import Struct

from memconform.base.files import MIB
from memconform.source_audit.limits import MAX_LINE_BYTES, LegacyLimits
from memconform.source_audit.reading.contents import Contents
from memconform.source_audit.reading.digests import WIDTH, Column, column_of
from memconform.source_audit.reading.entries import Entries, Entry, EntryDigester
from memconform.source_audit.reading.json_lines import column_of_values
from memconform.source_audit.reading.links import Links
from memconform.source_audit.reading.parsing import Parser
from memconform.source_audit.reading.set_aside import Copies
from memconform.source_audit.reading.turns import Turn, turns_of


class Turns(Struct, frozen=True, gc=False):
    timestamps: Column = b""
    cut_texts: Column = b""
    uncut_texts: Column = b""

    def __len__(self) -> int:
        return len(self.timestamps) // WIDTH


class Transcript(Struct, frozen=True, gc=False):
    sha256: str
    size: int
    entries: Entries
    turns: Turns
    unparsed_lines: int
    first_unparsed: tuple[int, str] | None  # its number, from 1, and the reason
    collected_entries: int | None  # those whose line ends within `collected_bytes`, where that is known
    links: Links
    contents: Contents
    unread_lines: int  # they may hold a message, in a shape that no provider knows
    replaced: tuple[Column, Column]  # the uuids and texts that entries had before a later line changed them
    copies: Copies = Copies()

    @property
    def ever_held(self) -> tuple[Column, Column]:
        """The uuids and texts of its entries. A log that has revised one still holds what it said before."""
        return self.entries.uuids + self.replaced[0], self.entries.texts + self.replaced[1]


def read_transcript(
    blocks: Iterable[bytes],
    limits: LegacyLimits,
    collected_bytes: int | None,
    source: str = "",
    on_entries: Callable[[list[Entry]], object] = len,
) -> Transcript:
    """`on_entries` is given each batch of entries, with their texts."""
    reader = _Reader(limits, source, on_entries)
    collected_entries = None
    offset = 0
    for batch in reader.parser.batches(reader.hashed(blocks)):
        end = offset + (batch if isinstance(batch, int) else sum(map(len, batch)))
        if collected_entries is None and collected_bytes is not None and collected_bytes < end:
            if isinstance(batch, list):
                seen = _lines_within(batch, collected_bytes - offset)
                reader.add_lines(batch[:seen])
                batch = batch[seen:]
            collected_entries = len(reader.entries)
        if isinstance(batch, int):
            reader.add_long_line(batch)
        else:
            reader.add_lines(batch)
        offset = end
    if collected_entries is None and collected_bytes is not None:
        collected_entries = len(reader.entries)
    return reader.finish(offset, collected_entries)


def _lines_within(lines: list[bytes], size: int) -> int:
    """How many lines lie within so many bytes. The collector needed no newline to parse the last."""
    for index, line in enumerate(lines):
        if len(line) > size and len(line.rstrip(b"\r\n")) > size:
            return index
        size -= len(line)
    return len(lines)


class _Reader:
    def __init__(
        self, limits: LegacyLimits, source: str, on_entries: Callable[[list[Entry]], object]
    ) -> None:
        self._limits, self._on_entries = limits, on_entries
        self.parser = Parser(source)
        self._hash = sha256()
        self.entries = EntryDigester(limits.preview_chars)
        self._lines = bytearray()
        self._turns: tuple[list[Column], ...] = ([], [], [])
        self._open_turn: Turn | None = None
        self._unparsed_lines = 0
        self._counted_since_feed = False
        self._first_unparsed: tuple[int, str] | None = None

    def hashed(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self._hash.update(block)
            yield block

    def add_lines(self, lines: list[bytes]) -> None:
        records, unparsed, entries = self.parser.parse(lines)
        self._lines += column_of_values(records)
        self._count(lines, unparsed)
        self._add_entries(entries)

    def add_long_line(self, length: int) -> None:
        self.parser.line_count += 1
        self._lines += column_of([f"a line of {length} bytes"])
        self._count([b"\n"], {0: f"longer than {MAX_LINE_BYTES // MIB} MiB"})

    def finish(self, size: int, collected_entries: int | None) -> Transcript:
        provider = self.parser.provider
        for batch in provider.rest():
            self._add_entries(batch)
        if self._open_turn is not None:
            self._add_turns([self._open_turn])
        entries, details = self.entries.finish()
        return Transcript(
            self._hash.hexdigest(),
            size,
            entries,
            Turns(*map(b"".join, self._turns)),
            self._unparsed_lines,
            self._first_unparsed,
            collected_entries,
            provider.links(entries.texts),
            Contents(details, None, bytes(self._lines), bytes(provider.other_uuids), self.parser.is_document),
            provider.unread,
            (bytes(provider.replaced[0]), bytes(provider.replaced[1])),
        )

    def _count(self, lines: list[bytes], unparsed: dict[int, str]) -> None:
        """Count at most one unparsed line for each LF, or a CR inside a damaged line would count it twice."""
        if unparsed or self._counted_since_feed:
            first = self.parser.line_count - len(lines) + 1
            for index, line in enumerate(lines):
                if index in unparsed and not self._counted_since_feed:
                    self._first_unparsed = self._first_unparsed or (first + index, unparsed[index])
                    self._unparsed_lines += 1
                    self._counted_since_feed = True
                if line.endswith(b"\n"):
                    self._counted_since_feed = False

    def _add_entries(self, entries: list[Entry]) -> None:
        self._on_entries(entries)
        self.entries.add(entries)
        if turns := turns_of(entries, self._limits, self._open_turn):
            self._open_turn = turns.pop()
            self._add_turns(turns)

    def _add_turns(self, turns: list[Turn]) -> None:
        timestamps, cut_texts, uncut_texts = self._turns
        timestamps.append(column_of([turn.timestamp for turn in turns]))
        cut_texts.append(column_of([turn.cut_text for turn in turns]))
        uncut_texts.append(column_of([turn.uncut_text for turn in turns]))
