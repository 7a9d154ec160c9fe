"""One pass over a transcript, which leaves its hash and digests of its entries and turns."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256

from msgspec import Struct

from memconform.base.files import MIB
from memconform.source_audit.limits import MAX_LINE_BYTES, LegacyLimits
from memconform.source_audit.reading.digests import WIDTH, Column, column_of
from memconform.source_audit.reading.entries import decode_lines, entries_of
from memconform.source_audit.reading.links import LinkReader, Links
from memconform.source_audit.reading.raw_file import line_batches
from memconform.source_audit.reading.set_aside import Copies
from memconform.source_audit.reading.turns import Turn, turns_of


class Entries(Struct, frozen=True, gc=False):
    """Digests of each entry's uuid, its whole text, and its text as a preview row would hold it."""

    uuids: Column = b""
    texts: Column = b""
    cut_texts: Column = b""

    def __len__(self) -> int:
        return len(self.uuids) // WIDTH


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
    copies: Copies = Copies()


def read_transcript(
    blocks: Iterable[bytes], limits: LegacyLimits, collected_bytes: int | None, source: str = ""
) -> Transcript:
    reader = _Reader(limits, source)
    collected_entries = None
    offset = 0
    for batch in line_batches(reader.hashed(blocks)):
        end = offset + (batch if isinstance(batch, int) else sum(map(len, batch)))
        if collected_entries is None and collected_bytes is not None and collected_bytes < end:
            if isinstance(batch, list):
                seen = _lines_within(batch, collected_bytes - offset)
                reader.add_lines(batch[:seen])
                batch = batch[seen:]
            collected_entries = reader.entry_count
        if isinstance(batch, int):
            reader.add_long_line()
        else:
            reader.add_lines(batch)
        offset = end
    if collected_entries is None and collected_bytes is not None:
        collected_entries = reader.entry_count
    return reader.finish(offset, collected_entries)


def _lines_within(lines: list[bytes], size: int) -> int:
    """How many lines lie within so many bytes. The collector needed no newline to parse the last."""
    for index, line in enumerate(lines):
        if len(line) > size and len(line.rstrip(b"\r\n")) > size:
            return index
        size -= len(line)
    return len(lines)


class _Reader:
    """Digests each batch of lines at once, so that no text outlives its batch."""

    def __init__(self, limits: LegacyLimits, source: str) -> None:
        self._limits = limits
        self._links = LinkReader(source)
        self._hash = sha256()
        self._entries: tuple[list[Column], ...] = ([], [], [])
        self._turns: tuple[list[Column], ...] = ([], [], [])
        self._open_turn: Turn | None = None
        self._line_count = 0
        self._unparsed_lines = 0
        self._counted_since_feed = False
        self._first_unparsed: tuple[int, str] | None = None
        self.entry_count = 0

    def hashed(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self._hash.update(block)
            yield block

    def add_lines(self, lines: list[bytes]) -> None:
        if lines and not self._line_count:
            lines[0] = lines[0].removeprefix(BOM_UTF8)
        parsed, unparsed = decode_lines(lines)
        entries = entries_of(parsed)
        self._links.add(parsed, self._numbers(len(lines), unparsed), entries)
        self._count(lines, unparsed)
        self.entry_count += len(entries)
        cap = self._limits.preview_chars
        uuids, texts, cut_texts = self._entries
        uuids.append(column_of([entry.uuid for entry in entries]))
        texts.append(column_of([entry.text for entry in entries]))
        cut_texts.append(column_of([entry.text[:cap] for entry in entries]))
        if turns := turns_of(entries, self._limits, self._open_turn):
            self._open_turn = turns.pop()
            self._add_turns(turns)

    def add_long_line(self) -> None:
        self._count([b"\n"], [(0, f"longer than {MAX_LINE_BYTES // MIB} MiB")])

    def finish(self, size: int, collected_entries: int | None) -> Transcript:
        if self._open_turn is not None:
            self._add_turns([self._open_turn])
        entries = Entries(*map(b"".join, self._entries))
        return Transcript(
            self._hash.hexdigest(),
            size,
            entries,
            Turns(*map(b"".join, self._turns)),
            self._unparsed_lines,
            self._first_unparsed,
            collected_entries,
            self._links.finish(entries.texts),
        )

    def _numbers(self, lines: int, unparsed: list[tuple[int, str]]) -> Sequence[int]:
        """The number in the file of each line of this batch that parsed."""
        numbers = range(self._line_count + 1, self._line_count + 1 + lines)
        skipped = dict(unparsed)
        return [number for at, number in enumerate(numbers) if at not in skipped] if skipped else numbers

    def _count(self, lines: list[bytes], unparsed: list[tuple[int, str]]) -> None:
        """Count at most one unparsed line for each LF, or a CR inside a damaged line would count it twice."""
        if unparsed or self._counted_since_feed:
            reasons = dict(unparsed)
            for index, line in enumerate(lines):
                if index in reasons and not self._counted_since_feed:
                    self._first_unparsed = self._first_unparsed or (
                        self._line_count + index + 1,
                        reasons[index],
                    )
                    self._unparsed_lines += 1
                    self._counted_since_feed = True
                if line.endswith(b"\n"):
                    self._counted_since_feed = False
        self._line_count += len(lines)

    def _add_turns(self, turns: list[Turn]) -> None:
        timestamps, cut_texts, uncut_texts = self._turns
        timestamps.append(column_of([turn.timestamp for turn in turns]))
        cut_texts.append(column_of([turn.cut_text for turn in turns]))
        uncut_texts.append(column_of([turn.uncut_text for turn in turns]))
