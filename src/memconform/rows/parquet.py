"""Rows from a Parquet file, with the values that JSON would have."""

import glob
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import duckdb

from memconform.base.errors import InputError
from memconform.stores.decimals import exact_number
from memconform.stores.limits import parse_json
from memconform.stores.row import Parsed

_BATCH_ROWS = 2048
_FILE = "read_parquet(?, hive_partitioning = false)"
_SETTINGS: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": "", "threads": 1}
_AS_THEY_ARE = {"VARCHAR", "BOOLEAN", "FLOAT", "DOUBLE", "FLOAT[]", "DOUBLE[]", "VARCHAR[]"}


def parquet_rows(name: str) -> Iterator[Parsed]:
    path = glob.escape(str(Path(name).absolute()))  # DuckDB takes it for a pattern
    try:
        with duckdb.connect(config=_SETTINGS) as database:
            database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            types = {row[0]: row[1] for row in database.execute(f"DESCRIBE FROM {_FILE}", [path]).fetchall()}
            readings = {column: _reading(column, type) for column, type in types.items()}
            selected = ", ".join(expression for expression, _ in readings.values())
            converted = [(column, convert) for column, (_, convert) in readings.items() if convert]
            database.execute(f"SELECT {selected} FROM {_FILE}", [path])
            position = 0
            while batch := database.fetchmany(_BATCH_ROWS):
                for cells in batch:
                    position += 1
                    row = dict(zip(types, cells, strict=True))
                    for column, convert in converted:
                        if (cell := row[column]) is not None:
                            is_json = convert is json.loads
                            row[column] = (
                                parse_json(column, cell, name, position) if is_json else convert(cell)
                            )
                    yield Parsed(position, row)
    except duckdb.Error as error:
        raise InputError(f"cannot read {name} as Parquet: {str(error).splitlines()[0]}") from None


def _reading(column: str, type: str) -> tuple[str, Callable[[Any], Any] | None]:
    """The column's expression, and what makes JSON's value of its result."""
    quoted = '"' + column.replace('"', '""') + '"'
    if type in _AS_THEY_ARE or type.endswith(("INT", "INTEGER")):
        return quoted, None
    if type == "BLOB":
        return quoted, lambda cell: cell.decode(errors="surrogateescape")
    if type.startswith("DECIMAL") and type.endswith(")"):
        return quoted, exact_number
    if type.startswith("TIMESTAMP") and not type.endswith("]"):  # as text, which keeps nanoseconds
        return rf"regexp_replace(replace({quoted}::VARCHAR, ' ', 'T'), '\+00$', '+00:00')", None
    return f"to_json({quoted})", json.loads
