"""A dump of JSON lines, or a JSON array, which is first copied to one row on each line."""

import codecs
import re
from collections.abc import Iterator, Sequence
from typing import IO

import msgspec
import numpy as np

from memconform.parity.tables.records import LF, RecordIndex, chunks_of_lines
from memconform.parity.tables.schema import Schema
from memconform.parity.tables.table import DumpTable, Unscannable
from memconform.parity.values import LONGEST_LINE, Fields
from memconform.parity.workspace import Workspace, path_of
from memconform.rows.export_members import ROW_FIELDS, may_be_envelope
from memconform.stores.limits import parse_json
from memconform.stores.row import ParsedRow

CHUNK_BYTES = 1 << 18
_BETWEEN_OBJECTS = re.compile(rb"\}\s*(,)\s*\{")
_elements = msgspec.json.Decoder(list[msgspec.Raw]).decode


class JsonTable(DumpTable):
    def index(self, workspace: Workspace, content: IO[bytes]) -> None:
        head = content.read(CHUNK_BYTES).removeprefix(codecs.BOM_UTF8)
        if head.lstrip().startswith(b"["):
            self._records = RecordIndex(workspace.scratch_file(), workspace.scratch_file())
            _copy_elements(head, content, self._records)
        else:
            self._records = RecordIndex(content, workspace.scratch_file())
            _index_lines(self._records)
        self.size = self._records.size
        if self.size == 1 and ROW_FIELDS.isdisjoint(self.parsed(0).value):  # it may list the rows
            raise Unscannable

    def parsed(self, number: int) -> ParsedRow:
        record, line = self._records[number]
        value = parse_json("the line", record.removeprefix(codecs.BOM_UTF8).decode(), self.name, line)
        if type(value) is not dict or may_be_envelope(value):
            raise Unscannable
        return ParsedRow(line, value)

    def infer_schema(self, sample: Sequence[Fields]) -> Schema:
        schema = Schema(json_lines(self._records.file))
        schema.add_json("json", (), sample)
        return schema


def json_lines(file: IO[bytes]) -> str:
    """Its column `json` is NULL for a line that DuckDB cannot read."""
    return f"read_ndjson_objects({path_of(file)}, ignore_errors = true, compression = 'uncompressed')"


def _index_lines(records: RecordIndex) -> None:
    offset, line = 0, 1
    for chunk in chunks_of_lines(records.file, 0):
        ends = np.flatnonzero(chunk == LF) + 1
        records.extend_by_chunk(offset, chunk, ends, line + np.arange(len(ends)))
        offset, line = offset + len(chunk), line + len(ends)


def _copy_elements(head: bytes, rest: IO[bytes], records: RecordIndex) -> None:
    before, _, head = head.partition(b"[")
    line = 1 + before.count(b"\n")
    for text, elements in _stretches(head, rest):
        starts, at = [], 0
        for element in elements:
            starts.append(at := text.index(element, at))
            at += len(element)
        line_feeds = np.flatnonzero(np.frombuffer(text, np.uint8) == LF)
        lengths = np.fromiter(map(len, elements), np.int64) + 1
        copy = np.frombuffer(bytearray(b"\n".join([*elements, b""]).replace(b"\n", b" ")), np.uint8)
        copy[(ends := lengths.cumsum()) - 1] = LF
        ends += records.file.tell()
        records.file.write(copy.data)
        records.extend(ends - lengths, ends, line + line_feeds.searchsorted(starts))
        line += len(line_feeds)
    records.file.flush()


def _stretches(text: bytes, rest: IO[bytes]) -> Iterator[tuple[bytes, list[bytes]]]:
    """An array after its bracket, in pieces that hold whole elements. Only a right cut can be decoded."""
    while more := rest.read(CHUNK_BYTES):
        for cut in _BETWEEN_OBJECTS.finditer(text, len(text) * 15 // 16):
            try:
                elements = _elements(b"[%b]" % text[: cut.start(1)])
            except msgspec.DecodeError:
                continue
            yield text[: cut.end(1)], list(map(bytes, elements))
            text = text[cut.end(1) :]
            break
        if len(text := text + more) > 4 * LONGEST_LINE:
            raise Unscannable
    yield text, list(map(bytes, _elements(b"[" + text)))
