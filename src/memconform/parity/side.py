"""One side of a migration: its rows by number, a sample of them, and the names of all their fields."""

import random
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import accumulate

from memconform.base.progress import Progress
from memconform.base.spool import in_blocks
from memconform.parity.levels import with_namespace_parts
from memconform.parity.questions import old_or_new
from memconform.parity.tables.opening import UNSCANNABLE
from memconform.parity.tables.spooled import SpooledTable
from memconform.parity.tables.table import DumpTable, Table, Unscannable
from memconform.parity.values import Fields, flatten_row, id_of, key_text, with_empty_objects
from memconform.parity.workspace import Workspace, listed_numbers
from memconform.stores.source import Layout, Source, StoredRow, Wanted

SAMPLED_ROWS = 1000
_ROWS_FOR_EACH_FIELD, _MOST_FIELDS_SAMPLED = 20, 1000

Reshaping = Callable[[Iterable[StoredRow]], Iterator[StoredRow]]


class Side:
    """After `load`, it knows what a sample shows. After `survey`, it knows every field.

    Where a method takes `numbers`, that is a query with the column `n`.
    """

    def __init__(self, workspace: Workspace, source: Source, word: str, progress: Progress) -> None:
        self.workspace, self.source, self.word, self._progress = workspace, source, word, progress
        self.irregular = f"irregular_{word}"  # the table of the rows that only Python can read
        self.tables: dict[int, Table] = {}  # by the number of the first row
        self.names = Counter[str]()  # each field, with the number of rows that have it
        self.filled: set[str] = set()  # those that have a value in some row
        self.empty_objects = Counter[str]()  # each path that holds `{}`, with the number of rows
        self.files: dict[str, int] = {}  # or tables of a database, each with the number of its first row
        self.sample: list[Fields] = []
        self._outermost: set[str] = set()
        self.filtered_by: tuple[str, ...] = ()  # the fields that the application selects its rows by
        self._whole: Side | None = None  # as it was before `keep`
        self._change: Reshaping = iter

    @property
    def layout(self) -> Layout:
        return self.source.layout

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, number: int) -> StoredRow:
        first = self._first_of(number)
        row = self.tables[first].row(number - first)
        row.number = number
        return row

    def __iter__(self) -> Iterator[StoredRow]:
        self.prefetch(f"FROM range({len(self)}) t(n)")
        yield from map(self.__getitem__, range(len(self)))

    def prefetch(self, numbers: str) -> None:
        for first, table in self.tables.items():
            table.prefetch(
                f"SELECT n - {first} FROM ({numbers}) WHERE n >= {first} AND n < {first + table.size}"
            )

    def rows(self, numbers: str) -> Iterator[tuple[int, StoredRow]]:
        self.prefetch(numbers)
        return (
            (n, self[n]) for (n,) in self.workspace.rows(f"SELECT DISTINCT n FROM ({numbers}) ORDER BY n")
        )

    def load(self, dumps: Sequence[DumpTable] = ()) -> None:
        """DuckDB scans dumps where they lie, if it can. Every other source is spooled to a file."""
        with suppress(*UNSCANNABLE):
            if dumps:
                self._draw_sample(dumps)
                self.files = {dump.name: first for dump, first in zip(dumps, self._firsts, strict=False)}
                return
        self._spool(self.source.rows())

    def keep(self, is_kept: Callable[[StoredRow], bool], among: "Side | None" = None) -> None:
        """From now on it has only these rows, with new numbers. `among` is a copy of it from earlier."""
        whole = copy(self if among is None else among)
        self._spool_again(filter(is_kept, whole), whole)
        self._whole = whole if self._whole is None else self._whole

    def reshape(self, change: Reshaping) -> None:
        """From now on its rows are as `change` gives them."""
        earlier = copy(self)
        self._spool_again(change(earlier), earlier)
        self._change = change

    def _spool_again(self, rows: Iterable[StoredRow], earlier: "Side") -> None:
        outermost = self._outermost
        self._spool(map(_with_empty_objects, rows))
        earlier._note_layout()
        earlier.require_unchanged()
        self._outermost = outermost

    @property
    def is_part(self) -> bool:
        return self._whole is not None or bool(self.source.wanted)

    @property
    def whole(self) -> "Side":
        """With the rows that `keep` has left out."""
        return self if self._whole is None else self._whole

    def rows_with(self, sought: Wanted) -> Iterator[StoredRow]:
        """Give at least the rows with these values. A store that was asked only for a part is asked again."""
        source, wanted = self.source, self.source.wanted
        if not wanted:
            yield from self
            return
        source.wanted = sought if sought.keys() <= set(source.filters) else {}
        try:
            yield from self._change(map(_with_flat_fields, source.rows()))
        finally:
            source.wanted = wanted

    def _spool(self, all_rows: Iterable[StoredRow]) -> None:
        self.files = {}
        spool = SpooledTable(self.workspace, keeps_vectors=self._needs_vectors)
        for rows in in_blocks(all_rows):
            if rows[-1].source not in self.files:
                for number, row in enumerate(rows, spool.size):
                    self.files.setdefault(row.source or "", number)
            spool.extend(rows)
            self._progress(f"Reading the {old_or_new(self.word)} rows", spool.size, None)
        self._draw_sample([spool])

    def survey(self, keys: Callable[[Table], str] = lambda table: "") -> bool:
        """Scans all rows, and says whether they show more than the sample did. `scan` explains `keys`."""
        try:
            return self._survey(keys)
        except UNSCANNABLE:
            if not isinstance(self.tables[0], DumpTable):
                raise
        self.load()
        self._survey(lambda table: "")
        return True

    def scan(self, first: int, keys: str) -> str:
        """A table with each row's `shape`, and the columns in `keys`. Only other keys make it again."""
        name, schema = f"scan_{self.word}_{first}", self.tables[first].schema
        if self._scanned.get(first) != keys:
            shape = f"if({' AND '.join(['true', *schema.conditions])}, hash(1, {', '.join(schema.shape)}), 0)"
            self.workspace.scan(name, f"SELECT {shape} AS shape, {keys} FROM {schema.relation}")
            self._scanned[first] = keys
        return name

    def rows_holding(
        self, texts: Collection[str], most: int, among: int, only: str | None = None
    ) -> Iterator[tuple[int, StoredRow]]:
        """Find these texts in any field, or in `only`, of the first `among` rows.

        For each text and field, the result has at least the first `most` rows.
        """
        self.workspace.fill("wanted", {"text": "VARCHAR"}, zip(map(key_text, texts)))
        self.workspace.run(f"CREATE OR REPLACE TABLE found AS FROM {self.irregular} WHERE n < {among}")
        for first, table in self.tables.items():
            hashes = ", ".join(
                f"hash({column.sql})" for name, column in table.schema.columns.items() if only in (None, name)
            )
            limit = f"LIMIT {max(among - first, 0)}" * (among < first + table.size)
            self.workspace.scan(
                "hashed", f"SELECT [{hashes}]::UBIGINT[] AS h FROM {table.schema.relation} {limit}"
            )
            self.workspace.run(f"""
                INSERT INTO found SELECT {first} + unnest(min(rowid, {most}))
                FROM (SELECT rowid, unnest(h) AS cell, unnest(range(len(h))) AS place FROM hashed)
                WHERE cell IN (SELECT hash(text) FROM wanted) GROUP BY cell, place;
                DROP TABLE hashed
            """)
        return self.rows("FROM found")

    def ever_differ(self, name: str, *others: str) -> bool:
        """Whether these fields are not the same in some row, sampled or not."""
        self.workspace.run(f"CREATE OR REPLACE TABLE found AS FROM {self.irregular}")
        for first, table in self.tables.items():
            one, *cells = map(table.schema.cell, (name, *others))
            differs = " OR ".join(f"{one} IS DISTINCT FROM {cell}" for cell in cells)
            self.workspace.scan("compared", f"SELECT {differs} AS differs FROM {table.schema.relation}")
            self.workspace.run(f"INSERT INTO found SELECT {first} + rowid FROM compared WHERE differs")
        rows = (row.fields for _, row in self.rows("FROM found"))
        return any(id_of(row.get(name)) != id_of(row.get(other)) for row in rows for other in others)

    def is_untyped(self, name: str) -> bool:
        """Whether the field is a cell of CSV. Inside a cell of JSON, values have their types."""
        return self.layout.is_untyped and name in self._outermost and name not in self.source.typed_fields

    def is_mostly_text(self, name: str) -> bool:
        are_texts = Counter(isinstance(row[name], str) for row in self.sample if row.get(name) is not None)
        return are_texts[True] >= are_texts[False]

    def require_unchanged(self) -> None:
        for table in self.tables.values():
            table.require_unchanged()

    @property
    def _needs_vectors(self) -> bool:
        """To search by them, or to hold the index after to an exact search."""
        return self.source.searches_by in (("vector", "text") if self.word == "after" else ("vector",))

    def _first_of(self, number: int) -> int:
        return self._firsts[bisect_right(self._firsts, number) - 1]

    def _draw_sample(self, tables: Sequence[Table]) -> None:
        self._firsts = list(accumulate((table.size for table in tables), initial=0))
        self.tables, self._scanned = dict(zip(self._firsts, tables, strict=False)), dict[int, str]()
        numbers = sorted(random.Random("sample").sample(range(len(self)), min(len(self), SAMPLED_ROWS)))
        self.prefetch(listed_numbers(numbers))
        read = {n: self.tables[first].read(n - first) for n in numbers for first in [self._first_of(n)]}
        values = [value for _, value in read.values() if value is not None]
        if 2 * len(values) < len(read) and isinstance(tables[0], DumpTable):
            raise Unscannable  # once Python has normalized them, SQL can read these rows
        self._note_layout()
        for table in tables:
            table.schema = table.infer_schema(values)
            table.schema.tell_lengths(self.layout.namespace)
        self._outermost = {name for value in values for name in value}
        self._drawn = {number: row.fields for number, (row, _) in read.items()}
        self.sample = list(self._drawn.values())
        self.names = Counter(name for fields in self.sample for name in fields)
        self.filled = set(self._filled_in_sample())
        irregular = [
            number
            for number, (row, value) in read.items()
            if value is None or not self.tables[self._first_of(number)].schema.fits(row)
        ]
        self.workspace.run(f"CREATE OR REPLACE TABLE {self.irregular} AS {listed_numbers(irregular)}")

    def _filled_in_sample(self) -> Iterator[str]:
        rows = (with_namespace_parts(fields, self.layout) for fields in self.sample)
        return (name for fields in rows for name in fields if fields[name] is not None)

    def _note_layout(self) -> None:
        if dumps := [table for table in self.tables.values() if isinstance(table, DumpTable)]:
            is_untyped = any(dump.is_untyped for dump in dumps)
            binary = tuple(sorted({name for dump in dumps for name in dump.binary_columns}))
            layout = dumps[0].normalizer.final_layout(dumps[0].format.layout)
            self.source.layout = replace(layout, is_untyped=is_untyped, binary_columns=binary)
            self.source.typed_files = frozenset(
                dump.name for dump in dumps if is_untyped and not dump.is_untyped
            )

    def _survey(self, keys: Callable[[Table], str]) -> bool:
        known = (
            set(self.names),
            self.filled,
            self.layout,
            self.workspace.one(f"SELECT count(*) FROM {self.irregular}"),
        )
        self.names, self.filled, examples = Counter(), set(), dict[str, list[int]]()
        self.empty_objects = Counter()
        for row, rows, numbers in self._kinds_of_rows(keys):
            fields = row.fields
            self.empty_objects.update(dict.fromkeys(row.empty_objects, rows))
            self.names.update(dict.fromkeys(fields, rows))
            for name in (
                name for name, value in with_namespace_parts(fields, self.layout).items() if value is not None
            ):
                self.filled.add(name)
                if name in examples or len(examples) < _MOST_FIELDS_SAMPLED:
                    examples.setdefault(name, []).extend(
                        numbers[: _ROWS_FOR_EACH_FIELD - len(examples[name])]
                    )
        self._note_layout()
        # The sample gets some more rows, so that a rare field is among them too.
        shown = Counter(self._filled_in_sample())
        more = {n for name, numbers in examples.items() if shown[name] < len(numbers) for n in numbers}
        self._drawn |= {number: row.fields for number, row in self.rows(listed_numbers(more))}
        self.sample = [self._drawn[number] for number in sorted(self._drawn)]
        found = (
            set(self.names),
            self.filled,
            self.layout,
            self.workspace.one(f"SELECT count(*) FROM {self.irregular}"),
        )
        return bool(more) or found != known

    def _kinds_of_rows(self, keys: Callable[[Table], str]) -> Iterator[tuple[StoredRow, int, Sequence[int]]]:
        """One row of each shape, with how many have it and the first of them; then each irregular row."""
        workspace = self.workspace
        workspace.run(f"DELETE FROM {self.irregular}")
        for first, table in self.tables.items():
            self._progress(f"Reading the {old_or_new(self.word)} rows", first, len(self))
            scanned, irregular = self.scan(first, keys(table)), [(0,)]
            if workspace.one(f"SELECT count(*) FROM {scanned}") != table.size:
                raise Unscannable
            workspace.run(f"""
                CREATE OR REPLACE TABLE shapes AS
                SELECT shape, count(*) AS rows, min(rowid + {first}, {_ROWS_FOR_EACH_FIELD}) AS numbers
                FROM {scanned} WHERE shape <> 0 GROUP BY shape
            """)
            self.prefetch("SELECT numbers[1] AS n FROM shapes")
            for shape, rows, numbers in workspace.rows("FROM shapes ORDER BY numbers[1]"):
                row, value = table.read(numbers[0] - first)
                if value is not None and table.schema.fits(row):
                    yield row, rows, numbers
                else:
                    irregular.append((shape,))
            workspace.fill("shapes", {"shape": "UBIGINT"}, irregular)
            rest = f"SELECT rowid + {first} FROM {scanned} WHERE shape IN (FROM shapes)"
            workspace.run(f"INSERT INTO {self.irregular} {rest}")
        for number, row in self.rows(f"FROM {self.irregular}"):
            self._progress(f"Reading the {old_or_new(self.word)} rows", number, len(self))
            yield row, 1, [number]


def _with_flat_fields(row: StoredRow) -> StoredRow:
    flatten_row(row)
    return row


def _with_empty_objects(row: StoredRow) -> StoredRow:
    if row.empty_objects:
        row.fields = with_empty_objects(row)
    return row
