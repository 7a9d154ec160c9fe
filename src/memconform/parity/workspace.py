"""A DuckDB database that keeps to a bound of memory, and spills to a private folder."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from memconform.base.errors import InputError

_MEMORY = "400MB"
_BATCH_ROWS = 50_000
_ARRAY_TYPES = {"BIGINT": np.int64, "FLOAT": np.float32}


class Workspace:
    def __init__(self, connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self._connection, self.folder = connection, folder

    def run(self, statement: str, parameters: Sequence[Any] = ()) -> None:
        self._connection.execute(statement, parameters)

    def one(self, query: str, parameters: Sequence[Any] = ()) -> Any:
        [(value,)] = self._connection.execute(query, parameters).fetchall()
        return value

    def rows(self, query: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        with closing(self._connection.cursor()) as cursor:
            cursor.execute(query, parameters)
            while page := cursor.fetchmany(2048):
                yield from page

    def fill(self, table: str, columns: Mapping[str, str], rows: Iterable[Sequence[Any]]) -> None:
        """Only numbers go in. Values never meet DuckDB's readers, which would change some."""
        self.run(f"CREATE TABLE {table} ({', '.join(f'{name} {type}' for name, type in columns.items())})")
        remaining = iter(rows)
        while batch := list(islice(remaining, _BATCH_ROWS)):
            by_column = zip(columns.items(), zip(*batch, strict=True), strict=True)
            arrays = {name: np.array(values, _ARRAY_TYPES[type]) for (name, type), values in by_column}
            self._connection.register("batch", arrays)
            self.run(f"INSERT INTO {table} SELECT * FROM batch")
            self._connection.unregister("batch")


@contextmanager
def open_workspace() -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="memconform-") as folder:
        settings: dict[str, Any] = {
            "memory_limit": _MEMORY,
            "temp_directory": folder,
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
        }
        try:
            with closing(duckdb.connect(config=settings)) as connection:
                connection.execute("SET enable_progress_bar = false")
                yield Workspace(connection, Path(folder))
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"out of room in {tempfile.gettempdir()}; set TMPDIR to a larger disk: {cause}"
            ) from None
