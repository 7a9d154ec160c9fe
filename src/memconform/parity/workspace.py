"""A DuckDB database that keeps to a bound of memory, and spills to a private folder."""

import errno
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from memconform.base.spool import in_blocks, out_of_room

_MEMORY = "400MB"
_BLOCKS_IN_A_BATCH = 100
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
        self.fill_by_column(table, columns, (list(zip(*block, strict=True)) for block in in_blocks(rows)))

    def fill_by_column(self, table: str, columns: Mapping[str, str], blocks: Iterable[Sequence[Any]]) -> None:
        """Only numbers go in. Values never meet DuckDB's readers, which would change some."""
        self.run(f"CREATE TABLE {table} ({', '.join(f'{name} {type}' for name, type in columns.items())})")
        types = [_ARRAY_TYPES[type] for type in columns.values()]
        arrays = (list(map(np.asarray, block, types)) for block in blocks)
        for batch in in_blocks(arrays, _BLOCKS_IN_A_BATCH):
            joined = map(np.concatenate, zip(*batch, strict=True))
            self._connection.register("batch", dict(zip(columns, joined, strict=True)))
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
            raise out_of_room(error) from None
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise out_of_room(error) from None
            raise
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB's word for Ctrl-C
                raise KeyboardInterrupt from None
            raise
