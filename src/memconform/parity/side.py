"""One side of a migration: its rows by number, a sample of them, and the names of all their fields."""

import random
import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

import duckdb

from memconform.base.errors import InputError
from memconform.base.progress import Progress
from memconform.base.spool import in_blocks
from memconform.parity.tables.opening import dump_table
from memconform.parity.tables.spooled import SpooledTable
from memconform.parity.tables.table import Table, Unscannable
from memconform.parity.values import Fields, id_of, key_text
from memconform.parity.workspace import Workspace, listed_numbers
from memconform.rows.dumps import DumpSource
from memconform.rows.normalizer import RowNormalizer
from memconform.stores.source import Layout, Source, StoredRow

_SAMPLED_ROWS = 1000
_ROWS_FOR_EACH_FIELD, _MOST_FIELDS_SAMPLED = 20, 1000
_MOST_FILES = 50  # all are held open


@dataclass
class Side:
    workspace: Workspace
    word: str  # "before" or "after"
    tables: Sequence[Table]
    layout: Layout = field(init=False)
    names: Counter[str] = field(default_factory=Counter)  # each field, with the number of rows that have it
    _examples: dict[str, list[int]] = field(default_factory=dict)  # the first rows with a value in each

    @property
    def irregular(self) -> str:
        """The table of the numbers of the rows that only Python can read."""
        return f"irregular_{self.word}"

    @cached_property
    def firsts(self) -> list[int]:
        """The number of each table's first row, and then the number of all rows."""
        return list(accumulate((table.size for table in self.tables), initial=0))

    def __len__(self) -> int:
        return self.firsts[-1]

    def __getitem__(self, number: int) -> StoredRow:
        at = bisect_right(self.firsts, number) - 1
        return self.tables[at].row(number - self.firsts[at])

    def prefetch(self, numbers: str) -> None:
        """`numbers` is a query with the column `n`, here and below."""
        for first, table in zip(self.firsts, self.tables, strict=False):
            table.prefetch(
                f"SELECT n - {first} FROM ({numbers}) WHERE n - {first} BETWEEN 0 AND {table.size - 1}"
            )

    def rows(self, numbers: str) -> Iterator[tuple[int, StoredRow]]:
        self.prefetch(numbers)
        return (
            (n, self[n]) for (n,) in self.workspace.rows(f"SELECT DISTINCT n FROM ({numbers}) ORDER BY n")
        )

    def __iter__(self) -> Iterator[StoredRow]:
        self.prefetch(f"FROM range({len(self)}) t(n)")
        yield from map(self.__getitem__, range(len(self)))

    @cached_property
    def _drawn(self) -> list[int]:
        return random.Random(0).sample(range(len(self)), min(len(self), _SAMPLED_ROWS))

    @cached_property
    def sample(self) -> list[Fields]:
        """Rows drawn evenly, and some more, so that a rare field is among them too."""
        numbers = set(self._drawn).union(*self._examples.values())
        return [row.fields for _, row in self.rows(listed_numbers(numbers))]

    def rows_holding(self, texts: Collection[str], most: int, among: int) -> Iterator[tuple[int, StoredRow]]:
        """Of the first `among` rows, at least the first `most` that have each text in each field."""
        self.workspace.fill("wanted", {"text": "VARCHAR"}, zip(map(key_text, texts)))
        self.workspace.run(f"CREATE OR REPLACE TABLE holding AS FROM {self.irregular} WHERE n < {among}")
        for first, table in zip(self.firsts, self.tables, strict=False):
            hashes = ", ".join(f"hash({column.sql})" for column in table.schema.columns.values())
            query = f"SELECT [{hashes}]::UBIGINT[] AS hashes FROM {table.schema.relation}"
            with self.workspace.scanned(f"{query} LIMIT {max(among - first, 0)}") as scanned:
                cells = (
                    f"SELECT rowid, unnest(hashes) AS cell, unnest(range(len(hashes))) AS at FROM {scanned}"
                )
                self.workspace.run(f"""
                    INSERT INTO holding SELECT {first} + unnest(min(rowid, {most})) FROM ({cells})
                    WHERE cell IN (SELECT hash(text) FROM wanted) GROUP BY cell, "at"
                """)
        return self.rows("FROM holding")

    def ever_differ(self, name: str, *others: str) -> bool:
        """Whether these fields are not the same in some row, sampled or not."""
        self.workspace.run(f"CREATE OR REPLACE TABLE differing AS FROM {self.irregular}")
        for first, table in zip(self.firsts, self.tables, strict=False):
            one, *cells = (table.schema.cell(each) for each in (name, *others))
            differs = " OR ".join(f"{one} IS DISTINCT FROM {cell}" for cell in cells)
            with self.workspace.scanned(
                f"SELECT {differs} AS differs FROM {table.schema.relation}"
            ) as scanned:
                self.workspace.run(
                    f"INSERT INTO differing SELECT {first} + rowid FROM {scanned} WHERE differs"
                )
        rows = (row.fields for _, row in self.rows("FROM differing"))
        return any(id_of(row.get(name)) != id_of(row.get(other)) for row in rows for other in others)

    def require_unchanged(self) -> None:
        for table in self.tables:
            table.require_unchanged()

    def survey(self, progress: Progress) -> None:
        """Finds every field, and the rows that SQL cannot read. Python reads those, and one of each shape."""
        self.prefetch(listed_numbers(self._drawn))
        places = ((bisect_right(self.firsts, number) - 1, number) for number in self._drawn)
        values = [self.tables[at].scanned_value(number - self.firsts[at]) for at, number in places]
        sample = [value for value in values if value is not None]
        if 2 * len(sample) < len(values) and not isinstance(self.tables[0], SpooledTable):
            raise Unscannable  # once Python has normalized them, SQL can read these rows
        self.workspace.run(f"CREATE OR REPLACE TABLE {self.irregular} (n BIGINT)")
        for first, table in zip(self.firsts, self.tables, strict=False):
            progress(f"Reading the rows {self.word}", first, len(self))
            table.schema = table.infer_schema(sample)
            self._survey_table(table, first)
        for number, row in self.rows(f"FROM {self.irregular}"):
            progress(f"Reading the rows {self.word}", number, len(self))
            self._note(row.fields, 1, [number])

    def _survey_table(self, table: Table, first: int) -> None:
        workspace, schema, irregular = self.workspace, table.schema, list[tuple[int]]()
        shape = f"if({' AND '.join(['true', *schema.conditions])}, hash({', '.join(schema.shape)}), 0)"
        with workspace.scanned(f"SELECT {shape} AS shape FROM {schema.relation}") as scanned:
            if workspace.one(f"SELECT count(*) FROM {scanned}") != table.size:
                raise Unscannable
            workspace.run(f"""
                CREATE OR REPLACE TABLE shapes AS
                SELECT shape, count(*) AS rows, min(rowid + {first}, {_ROWS_FOR_EACH_FIELD}) AS numbers
                FROM {scanned} WHERE shape <> 0 GROUP BY shape
            """)
            self.prefetch("SELECT unnest(numbers) AS n FROM shapes")
            for shape, rows, numbers in workspace.rows("FROM shapes ORDER BY numbers[1]"):
                fields = self[numbers[0]].fields
                if schema.fits(fields) and table.scanned_value(numbers[0] - first) is not None:
                    self._note(fields, rows, numbers)
                else:
                    irregular.append((shape,))
            workspace.fill("shapes", {"shape": "UBIGINT"}, [(0,), *irregular])
            workspace.run(
                f"INSERT INTO {self.irregular} SELECT rowid + {first} FROM {scanned} "
                "WHERE shape IN (FROM shapes)"
            )

    def _note(self, fields: Fields, rows: int, numbers: Iterable[int]) -> None:
        for name, value in fields.items():
            self.names[name] += rows
            if value is not None and (name in self._examples or len(self._examples) < _MOST_FIELDS_SAMPLED):
                examples = self._examples.setdefault(name, [])
                examples += list(numbers)[: _ROWS_FOR_EACH_FIELD - len(examples)]


def read_side(workspace: Workspace, source: Source, word: str, progress: Progress) -> Side:
    """DuckDB scans a dump where it lies, if it can. Every other source is first spooled to a file."""
    if isinstance(source, DumpSource) and len(source.sources) <= _MOST_FILES:
        # Whatever is wrong with a file, reading it from its start names the first error and its line.
        with suppress(
            Unscannable, InputError, OSError, EOFError, ValueError, zlib.error, duckdb.InvalidInputException
        ):
            return _scanned(workspace, source, word, progress)
    table = SpooledTable(workspace, keeps_vectors=source.searches_by == "vector")
    for rows in in_blocks(source.rows()):
        table.extend(rows)
        progress(f"Reading the rows {word}", table.size, None)
    side = Side(workspace, word, [table])
    side.layout = source.layout
    side.survey(progress)
    return side


def _scanned(workspace: Workspace, source: DumpSource, word: str, progress: Progress) -> Side:
    normalizer = RowNormalizer(source.mapping)
    tables = [dump_table(workspace, name, source.mapping, normalizer) for name in source.sources]
    side = Side(workspace, word, tables)
    side.survey(progress)
    is_untyped = any(table.is_untyped for table in tables)
    side.layout = replace(tables[0].format.layout, has_vectors=normalizer.has_vectors, is_untyped=is_untyped)
    source.layout = side.layout
    return side
