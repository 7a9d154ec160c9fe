"""A DuckDB database that keeps to a bound of memory, and spills to a private folder."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO, Any

import duckdb
import msgspec
import numpy as np
from numpy.typing import NDArray

from memconform.base.errors import InputError
from memconform.base.machine import in_background, usable_cores
from memconform.base.spool import in_blocks, needing_room, out_of_room
from memconform.base.sweeping import private_folder
from memconform.stores.limits import MAX_DEPTH

Numbers = NDArray[np.int64]  # of rows

_MEMORY, _MOST_THREADS = "400MB", 4  # each thread needs buffers of its own
# DuckDB's `hash` mixes a text in blocks of 8 bytes, and only upwards. Two texts that differ just in the last
# bytes of some blocks collide once in 256 times. With a second alignment, no byte is late in both, and the
# worst case is once in 2^48. That costs a tenth of what `md5` does.
_DIGEST = "CREATE MACRO digest(s) AS hash(s, '....' || s)"


class Workspace:
    def __init__(self, connection: duckdb.DuckDBPyConnection, folder: Path, files: ExitStack) -> None:
        self.connection, self.folder = connection, folder
        self.files = files  # closed with the workspace

    def run(self, statement: str) -> None:
        """In a thread, since DuckDB may overlook Ctrl-C until a long statement has ended."""
        running = in_background(self.connection.execute, statement)
        try:
            running.result()
        finally:
            while wait([running], timeout=0.01).not_done:
                self.connection.interrupt()

    def scan(self, table: str, query: str) -> None:
        """Makes or replaces a table, in which the `rowid` of a row is its position in its file."""
        ordered = "SET preserve_insertion_order = {}".format
        self.run(f"{ordered(True)}; CREATE OR REPLACE TABLE {table} AS {query}; {ordered(False)}")

    def one(self, query: str) -> Any:
        [(value,)] = self.connection.execute(query).fetchall()
        return value

    def rows(self, query: str) -> Iterator[Any]:
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(query)
            while page := cursor.fetchmany(2048):
                yield from page

    def columns(self, query: str) -> list[list[Any]]:
        """Several times faster than `rows`, for a result that fits in memory."""
        return [values.tolist() for values in self.connection.execute(query).fetchnumpy().values()]

    def numbers(self, query: str) -> Numbers:
        """The only column of the result, sorted."""
        [column] = self.connection.execute(query).fetchnumpy().values()
        return np.sort(np.asarray(column, np.int64))

    def fill(self, table: str, columns: Mapping[str, str], rows: Iterable[Sequence[Any]]) -> None:
        """Makes or replaces a table. `columns` has the type of each."""
        cells = ", ".join(f"v[{at}]::{type} AS {name}" for at, (name, type) in enumerate(columns.items(), 1))
        with tempfile.TemporaryFile() as file:
            file.writelines(map(msgspec.json.Encoder().encode_lines, in_blocks(rows)))
            file.flush()
            options = "format = 'newline_delimited', records = false, columns = {v: 'VARCHAR[]'}"
            lines = f"read_json({path_of(file)}, {options})"
            self.run(f"CREATE OR REPLACE TABLE {table} AS SELECT {cells} FROM {lines}")

    def scratch_file(self) -> IO[bytes]:
        """It has no name, so nobody else can open it."""
        return self.files.enter_context(tempfile.TemporaryFile())


def listed_numbers(numbers: Iterable[int]) -> str:
    """As a query with the column `n`."""
    return f"SELECT unnest('{sorted(numbers)}'::BIGINT[]) AS n"


def path_of(file: IO[bytes]) -> str:
    """An open file as DuckDB takes it. A real name would be taken for a pattern."""
    return f"'/dev/fd/{file.fileno()}'"


@contextmanager
def open_workspace(threads: int | None = None) -> Iterator[Workspace]:
    with needing_room(), private_folder() as folder, ExitStack() as files:
        settings: dict[str, Any] = {
            "memory_limit": _MEMORY,
            "temp_directory": str(folder),
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,  # it goes by the name, and descriptors are used again
        }
        settings["threads"] = threads or min(usable_cores(), _MOST_THREADS)
        try:
            with closing(duckdb.connect(config=settings)) as connection:
                connection.execute(f"SET enable_progress_bar = false; SET GLOBAL TimeZone = 'UTC'; {_DIGEST}")
                yield Workspace(connection, folder, files)
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise out_of_room(error) from None
        except RecursionError:
            raise InputError(f"a value is nested deeper than the limit of {MAX_DEPTH} levels") from None
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB's word for Ctrl-C
                raise KeyboardInterrupt from None
            raise
