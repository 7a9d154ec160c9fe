"""Choosing the table for a dump, by its first bytes."""

import gzip
import shutil
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO

import duckdb

from memconform.base.errors import InputError
from memconform.base.files import MIB, encoding_of
from memconform.base.overwriting import declare_input
from memconform.parity.tables.csv_file import CsvTable
from memconform.parity.tables.json_file import JsonTable
from memconform.parity.tables.parquet_file import ParquetTable
from memconform.parity.tables.table import DumpTable, Unscannable
from memconform.parity.workspace import Workspace
from memconform.rows.dumps import DumpSource
from memconform.rows.mapping import RowMapping
from memconform.rows.normalizer import RowNormalizer
from memconform.rows.text import GZIP, PARQUET, STDIN, open_dump, starts_as_json
from memconform.stores.source import Source

# Whatever is wrong with a file, reading it from its start names the first error and its line.
UNSCANNABLE = (
    Unscannable,
    InputError,
    OSError,
    EOFError,
    ValueError,
    zlib.error,
    duckdb.InvalidInputException,
)

_MOST_FILES = 50  # all are held open


def dump_tables(workspace: Workspace, source: Source) -> list[DumpTable]:
    """None, unless the source is files that DuckDB may be able to scan."""
    with suppress(*UNSCANNABLE):
        if isinstance(source, DumpSource) and len(source.sources) <= _MOST_FILES:
            normalizer = RowNormalizer(source.mapping)
            return [_table(workspace, name, source.mapping, normalizer) for name in source.sources]
    return []


def _table(workspace: Workspace, name: str, mapping: RowMapping, normalizer: RowNormalizer) -> DumpTable:
    if name == STDIN or not Path(name).is_file():  # a pipe can be read only once
        raise Unscannable
    declare_input(name)
    content: IO[bytes]
    file = content = workspace.files.enter_context(open_dump(name))
    if _head(file).startswith(PARQUET):
        table: DumpTable = ParquetTable(name, file, mapping, normalizer)
    else:
        if _head(file).startswith(GZIP):
            shutil.copyfileobj(gzip.GzipFile(fileobj=file), content := workspace.scratch_file(), MIB)
        if not (encoding := encoding_of(head := _head(content))).startswith("utf-8"):
            raise Unscannable
        table = (JsonTable if starts_as_json(name, head, encoding) else CsvTable)(
            name, file, mapping, normalizer
        )
    table.index(workspace, content)
    if not table.size:
        raise Unscannable
    return table


def _head(file: IO[bytes]) -> bytes:
    file.seek(0)
    head = file.read(4096)
    file.seek(0)
    return head
