"""Rows from a Parquet file, with the values that JSON would have."""

import glob
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

import duckdb

from memconform.base.errors import InputError
from memconform.stores.decimals import exact_number
from memconform.stores.limits import parse_json
from memconform.stores.row import ParsedRow
from memconform.stores.sql.quoting import quoted_name

_BATCH_ROWS = 2048
_FILE = "read_parquet(?, hive_partitioning = false)"
_SETTINGS: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": "", "threads": 1}
_AS_THEY_ARE = {"VARCHAR", "BOOLEAN", "FLOAT", "DOUBLE", "FLOAT[]", "DOUBLE[]", "VARCHAR[]"}


def parquet_rows(name: str, binary_columns: set[str]) -> Iterator[ParsedRow]:
    """Adds the names of its columns of bytes to `binary_columns`."""
    path = glob.escape(str(Path(name).absolute()))  # DuckDB takes it for a pattern
    try:
        with duckdb.connect(config=_SETTINGS) as database:
            database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            types = {row[0]: row[1] for row in database.execute(f"DESCRIBE FROM {_FILE}", [path]).fetchall()}
            columns = ParquetColumns(name, types)
            binary_columns.update(columns.binary)
            database.execute(f"SELECT {columns.selected} FROM {_FILE}", [path])
            batches = iter(lambda: database.fetchmany(_BATCH_ROWS), [])
            yield from map(columns.row, count(1), chain.from_iterable(batches))
    except duckdb.Error as error:
        raise InputError(f"cannot read {name} as Parquet: {str(error).splitlines()[0]}") from None


class ParquetColumns:
    """What to select from a file whose columns have these types, and how the result becomes a row."""

    def __init__(self, source: str, types: Mapping[str, str]) -> None:
        self._source, self._names = source, list(types)
        self.readings = {column: _reading(quoted_name(column), type) for column, type in types.items()}
        self.binary = tuple(column for column, type in types.items() if type == "BLOB")
        self.selected = ", ".join(expression for expression, _ in self.readings.values())
        self._converted = [(column, convert) for column, (_, convert) in self.readings.items() if convert]

    def row(self, position: int, cells: Sequence[Any]) -> ParsedRow:
        row = dict(zip(self._names, cells, strict=True))
        for column, convert in self._converted:
            if (cell := row[column]) is not None:
                is_json = convert is json.loads
                row[column] = parse_json(column, cell, self._source, position) if is_json else convert(cell)
        return ParsedRow(position, row)


def is_integer_type(type: str) -> bool:
    return type.endswith(("INT", "INTEGER"))


def _reading(column: str, type: str) -> tuple[str, Callable[[Any], Any] | None]:
    """The column's expression, and what makes JSON's value of its result."""
    if type in _AS_THEY_ARE or is_integer_type(type):
        return column, None
    if type == "BLOB":
        return column, lambda cell: cell.decode(errors="surrogateescape")
    if type.startswith("DECIMAL") and type.endswith(")"):
        return column, exact_number
    if type.startswith("TIMESTAMP") and not type.endswith("]"):  # as text, which keeps nanoseconds
        return rf"regexp_replace(replace({column}::VARCHAR, ' ', 'T'), '\+00$', '+00:00')", None
    return f"to_json({column})", json.loads
