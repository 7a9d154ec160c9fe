"""A DuckDB database that keeps to a bound of memory, and spills to a private folder."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from memconform.base.spool import in_blocks, needing_room, out_of_room
from memconform.base.sweeping import private_folder

_MEMORY = "400MB"
_BLOCKS_IN_A_BATCH = 40
_ARRAY_TYPES: dict[str, Any] = {
    "BIGINT": np.int64,
    "UBIGINT": np.uint64,
    "INTEGER": np.int32,
    "BOOLEAN": np.bool_,
    "FLOAT": np.float32,
}


class Workspace:
    def __init__(self, connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self._connection, self.folder = connection, folder

    def run(self, statement: str, parameters: Sequence[Any] = ()) -> None:
        """In a thread, since DuckDB may overlook Ctrl-C until a long statement has ended."""
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(self._connection.execute, statement, parameters)
            try:
                running.result()
            finally:
                while wait([running], timeout=0.01).not_done:
                    self._connection.interrupt()

    def one(self, query: str, parameters: Sequence[Any] = ()) -> Any:
        [(value,)] = self._connection.execute(query, parameters).fetchall()
        return value

    def rows(self, query: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        with closing(self._connection.cursor()) as cursor:
            cursor.execute(query, parameters)
            while page := cursor.fetchmany(2048):
                yield from page

    def columns(self, query: str) -> list[list[Any]]:
        return [values.tolist() for values in self._connection.execute(query).fetchnumpy().values()]

    def fill(self, table: str, columns: Mapping[str, str], rows: Iterable[Sequence[Any]]) -> None:
        self.fill_by_column(table, columns, (list(zip(*block, strict=True)) for block in in_blocks(rows)))

    def fill_by_column(self, table: str, columns: Mapping[str, str], blocks: Iterable[Sequence[Any]]) -> None:
        """Only numbers go in. Values never meet DuckDB's readers, which would change some."""
        self.run(f"CREATE TABLE {table} ({', '.join(f'{name} {type}' for name, type in columns.items())})")
        types = [_ARRAY_TYPES[type] for type in columns.values()]
        arrays: Iterator[list[Any]] = (list(map(np.asarray, block, types)) for block in blocks)
        for batch in in_blocks(arrays, _BLOCKS_IN_A_BATCH):
            joined = map(np.concatenate, zip(*batch, strict=True))
            self._connection.register("batch", dict(zip(columns, joined, strict=True)))
            self.run(f"INSERT INTO {table} SELECT * FROM batch")
            self._connection.unregister("batch")


@contextmanager
def open_workspace() -> Iterator[Workspace]:
    with needing_room(), private_folder() as folder:
        settings: dict[str, Any] = {
            "memory_limit": _MEMORY,
            "temp_directory": str(folder),
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
        }
        try:
            with closing(duckdb.connect(config=settings)) as connection:
                connection.execute("SET enable_progress_bar = false")
                yield Workspace(connection, folder)
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise out_of_room(error) from None
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB's word for Ctrl-C
                raise KeyboardInterrupt from None
            raise
