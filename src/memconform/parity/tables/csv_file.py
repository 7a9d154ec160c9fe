"""A dump of CSV whose quotes are all where the standard has them, so that DuckDB reads what Python does."""

import io
from collections.abc import Sequence
from typing import IO

import numpy as np
from numpy.typing import NDArray

from memconform.parity.tables.records import CR, LF, RecordIndex, chunks_of_lines
from memconform.parity.tables.schema import Column, Schema
from memconform.parity.tables.table import DumpTable, Unscannable
from memconform.parity.values import LONGEST_LINE, Fields
from memconform.parity.workspace import Workspace, path_of
from memconform.rows.csv_rows import CsvDialect, CsvLines
from memconform.stores.row import ParsedRow
from memconform.stores.sql.quoting import literal

_QUOTE, _HEAD_BYTES = ord('"'), 1 << 16


class CsvTable(DumpTable):
    is_untyped = True

    def index(self, workspace: Workspace, content: IO[bytes]) -> None:
        head = b"".join([content.read(_HEAD_BYTES), content.readline(LONGEST_LINE)])
        lines = CsvLines(io.StringIO(head.decode("utf-8-sig"), newline=""), self.name)
        self._dialect = CsvDialect(lines, lines.first(), self.mapping, any_header=True)
        if self._dialect.is_spaced or len(self._dialect.names) < 2 or "" in self._dialect.names[1:]:
            raise Unscannable
        self._records = RecordIndex(content, workspace.scratch_file())
        self._index_records(sum(map(len, head.splitlines(keepends=True)[: self._dialect.header_line])))
        self.size = self._records.size

    def _index_records(self, offset: int) -> None:
        line = self._dialect.header_line + 1
        unfinished = np.zeros(0, np.uint8)  # a record that goes on in the next chunk
        for more in chunks_of_lines(self._records.file, offset):
            chunk = np.concatenate((unfinished, more)) if len(unfinished) else more
            quotes, line_feeds = np.flatnonzero(chunk == _QUOTE), np.flatnonzero(chunk == LF)
            _require_standard(chunk, quotes, ord(self._dialect.delimiter))
            last_lines = np.flatnonzero(quotes.searchsorted(line_feeds) % 2 == 0)
            if len(last_lines):
                ends, first_lines = line_feeds[last_lines] + 1, np.concatenate(([0], last_lines[:-1] + 1))
                self._records.extend_by_chunk(offset, chunk, ends, line + first_lines)
                offset, line, chunk = offset + ends[-1], line + last_lines[-1] + 1, chunk[ends[-1] :]
            if len(unfinished := chunk.copy()) > LONGEST_LINE:
                raise Unscannable
        if len(unfinished):
            raise Unscannable

    def parsed(self, number: int) -> ParsedRow:
        record, line = self._records[number]
        text = [record.decode()]
        if (row := self._dialect.row(text, line, text)) is None:
            raise Unscannable
        return row

    def infer_schema(self, sample: Sequence[Fields]) -> Schema:
        dialect, cells = self._dialect, self._dialect.cells
        types = ", ".join(f"c{at}: 'VARCHAR'" for at in range(len(dialect.names)))
        schema = Schema(
            f"read_csv({path_of(self._records.file)}, columns = {{{types}}}, auto_detect = false, "
            f"header = false, skip = {dialect.header_line}, delim = {literal(dialect.delimiter)}, "
            f"quote = '\"', escape = '\"', compression = 'uncompressed', max_line_size = {2 * LONGEST_LINE})"
        )
        for at, name in enumerate(dialect.names):
            nulls, values = cells.null_words(name), [row.get(name) for row in sample]
            cell = f"c{at}" if nulls else f"coalesce(c{at}, '')"  # DuckDB reads an empty cell as NULL
            for word in nulls - {""}:
                cell = f"nullif({cell}, {literal(word)})"
            schema.shape.append(f"{cell} IS NULL")
            if any(isinstance(value, dict | list) for value in values):
                schema.add_json_text(cell, name, values)
            elif cells.holds_numbers(name):
                schema.add((name,), Column(cell, "json"))
                schema.conditions.append(
                    rf"coalesce(regexp_full_match({cell}, '-?(0|[1-9]\d{{0,8}})(\.\d+)?'), true)"
                )
            else:
                schema.add((name,), Column(cell, "text"))
                if words := sorted(cells.doubtful_words(name)):
                    is_word = f"list_contains([{', '.join(map(literal, words))}], {cell})"
                    schema.conditions.append(
                        f"({cell} IS NULL OR strlen({cell}) > {max(map(len, words))} OR NOT {is_word})"
                    )
                if cells.may_hold_json(name):
                    schema.conditions.append(f"({cell} IS NULL OR NOT starts_with({cell}, '{{'))")
        # These may be a blank row, or the header again.
        first = f"coalesce({', '.join(f'c{at}' for at in range(len(dialect.names)))})"
        named = (
            f"c{at} ILIKE {literal('%' + name + '%')}" for at, name in enumerate(dialect.names[:2]) if name
        )
        schema.conditions.append(f"{first} >= '!' ")
        schema.conditions.append(
            f"(strlen(c0) >= {len(dialect.names[0]) + 8} OR NOT coalesce({' AND '.join(named)}, false))"
        )
        return schema


def _require_standard(chunk: NDArray[np.uint8], quotes: NDArray[np.intp], delimiter: int) -> None:
    """A quote opens a cell, closes one or is doubled; and outside of quotes, CR comes only before LF."""
    returns = np.flatnonzero(chunk == CR)
    if not (
        np.isin(chunk[quotes[::2] - 1], (delimiter, LF, _QUOTE)).all()  # the chunk's last byte is LF
        and np.isin(chunk[quotes[1::2] + 1], (delimiter, CR, LF, _QUOTE)).all()
        and (quotes.searchsorted(returns[chunk[returns + 1] != LF]) % 2).all()
    ):
        raise Unscannable
