"""A conversation store that is spread over several tables, read one conversation at a time."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from heapq import merge
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.stores.source import Companion
from memconform.stores.sql.columns import records
from memconform.stores.sql.database import Database
from memconform.stores.store import StoreSource

Record = dict[str, Any]
Group = tuple[tuple[str, ...], list[Record]]  # a key, and the rows that have it


class ConversationTables(StoreSource):
    """It is named by one of its tables."""

    framework: str

    def __init__(self, database: Database, table: str, name: str) -> None:
        super().__init__(f"{name} ({self.framework} on {database.product})", table)
        self.database = database
        self.identities, self.doubts = database.identities(table), database.doubts()
        self.is_a_copy, self.table_settings = database.is_a_copy, database.settings(table)

    @classmethod
    @abstractmethod
    def own_tables(cls, database: Database, table: str) -> list[str] | None:
        """The other tables that it may have. None if this table is not the one that names such a store."""

    def count(self) -> None:
        return None

    def marker(self) -> object:
        return self.database.marker()

    def note_columns(self, table: str, known: Collection[str]) -> None:
        """Any other column is the application's own, and a question."""
        for column in self.database.columns(table):
            if column not in known:
                path = f"{table.rpartition('.')[2]}.{column}"
                self.note(Companion(f"column:{path}", f"the values of the column {path}", role="unknown"))

    def groups(
        self, table: str, known: Collection[str], keys: Sequence[str], order: Sequence[str] = ()
    ) -> Iterator[Group]:
        """In the order of their keys."""
        self.note_columns(table, {*known, *keys})
        expected, listed = self.database.count(table), 0
        rows = chain.from_iterable(map(records, self.database.pages(table, keys, order)))
        for found_key, group in groupby(rows, itemgetter(*keys)):
            key = found_key if len(keys) > 1 else (found_key,)
            if set(map(type, key)) != {str}:
                raise InputError(f"cannot read {self.name}: a {' or '.join(keys)} in {table} is not text")
            listed += len(found := list(group))
            yield key, found
        if listed != expected:
            raise InputError(
                f"{self.name}: {table} counts {counted(expected, 'row')}, but lists {listed:,}. "
                "Stop what writes to it, or read a backup"
            )


def side_by_side(*tables: Iterator[Group]) -> Iterator[tuple[tuple[str, ...], list[list[Record]]]]:
    """Each key of any of the tables, with the rows that each has for it."""

    def numbered(at: int) -> Iterator[tuple[tuple[str, ...], int, list[Record]]]:
        return ((key, at, rows) for key, rows in tables[at])

    for key, found in groupby(merge(*map(numbered, range(len(tables)))), lambda group: group[0]):
        by_table = {at: rows for _, at, rows in found}
        yield key, [by_table.get(at, []) for at in range(len(tables))]
