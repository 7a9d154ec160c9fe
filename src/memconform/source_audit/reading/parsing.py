"""From a transcript's bytes to its entries, through the provider that wrote it."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from memconform.source_audit.limits import MAX_LINE_BYTES
from memconform.source_audit.reading.entries import Entry
from memconform.source_audit.reading.json_lines import InvalidLine, decode_lines, decode_plainly
from memconform.source_audit.reading.providers import provider_of
from memconform.source_audit.reading.providers.provider import Provider
from memconform.source_audit.reading.raw_file import BLOCK_BYTES, line_batches

_OPENS_A_DOCUMENT = re.compile(rb"(\xef\xbb\xbf)?\s*\{[ \t]*[\r\n]")
_ON_ONE_LINE = bytes.maketrans(b"\r\n", b"  ")  # JSON has no line break inside a string


class ParsedLines(NamedTuple):
    """A batch of lines."""

    records: list[Any]  # of those that are not blank; `InvalidLine` where it is no JSON
    unparsed: dict[int, str]  # the reason, by index in the batch
    entries: list[Entry]


class Parser:
    """The first JSON object of a transcript says who wrote it."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._is_recognized = False
        self.provider: Provider = provider_of({})(source)
        self.is_document = False
        self.line_count = 0

    def batches(self, blocks: Iterable[bytes]) -> Iterator[list[bytes] | int]:
        """As `line_batches`, but a session that is one JSON document is one line."""
        blocks = iter(blocks)
        head = next(blocks, b"")
        if _OPENS_A_DOCUMENT.match(head):
            whole = bytearray(head)
            while len(whole) <= MAX_LINE_BYTES and (block := next(blocks, None)) is not None:
                whole += block
            self.is_document = len(whole) <= MAX_LINE_BYTES and _is_a_session(whole)
            head = bytes(whole.translate(_ON_ONE_LINE) if self.is_document else whole)
        pieces = (head[at : at + BLOCK_BYTES] for at in range(0, len(head), BLOCK_BYTES))
        return line_batches(chain(pieces, blocks))

    def parse(self, lines: list[bytes]) -> ParsedLines:
        if lines and not self.line_count:
            lines[0] = lines[0].removeprefix(BOM_UTF8)
        values = records = decode_lines(lines)
        numbers: Any = range(self.line_count + 1, self.line_count + 1 + len(lines))
        self.line_count += len(lines)
        if not self._is_recognized:
            self._recognize(values)
        unparsed = {}
        if set(map(type, values)) - {dict}:
            unparsed = {at: value.reason for at, value in enumerate(values) if type(value) is InvalidLine}
            records = [value for value in values if value is not None]
            kept = [at for at, value in enumerate(values) if value is not None and at not in unparsed]
            values, numbers = [values[at] for at in kept], [numbers[at] for at in kept]
        return ParsedLines(self.provider.split(records), unparsed, self.provider.add(values, numbers))

    def _recognize(self, values: list[Any]) -> None:
        if (first := next((value for value in values if isinstance(value, dict)), None)) is not None:
            unread, self._is_recognized = self.provider.unread, True
            self.provider = provider_of(first)(self._source)
            self.provider.unread = unread


def _is_a_session(document: bytearray) -> bool:
    value = decode_plainly(bytes(document).removeprefix(BOM_UTF8))
    return isinstance(value, dict) and provider_of(value).writes_documents


def entries_in(blocks: Iterable[bytes]) -> Iterator[Entry]:
    """The entries that the audit counts, with their texts."""
    parser = Parser("")
    for batch in parser.batches(blocks):
        if isinstance(batch, list):
            yield from parser.parse(batch).entries
    yield from chain.from_iterable(parser.provider.rest())


def provider_in(blocks: Iterable[bytes]) -> type[Provider] | None:
    """By the first batch of lines. None if some are unread, and none is an entry."""
    parser = Parser("")
    batch = next(parser.batches(blocks), None)
    entries = parser.parse(batch).entries if isinstance(batch, list) else []
    is_unknown = parser.provider.unread and not (entries or any(parser.provider.rest()))
    return None if is_unknown else type(parser.provider)
