"""What the connectors ask of SQLite and of Postgres alike."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from memconform.stores.source import Companion, TableSettings, Wanted
from memconform.stores.sql.columns import Page


class Database(Protocol):
    product: str  # "SQLite 3.46.1"
    parses_json: bool  # a JSON column comes as its value, and not as text
    has_booleans: bool
    is_a_copy: bool  # a private one, which nothing can change

    def tables(self) -> list[str]:
        """List the tables that may hold an application's rows."""

    def virtual_tables(self) -> dict[str, int | None]:
        """Indexes that an application fills itself, each with its number of entries if that can be told."""

    def columns(self, table: str) -> dict[str, str]:
        """Each one's type, in lower case and without its size. Empty if there is no such table or view."""

    def key(self, table: str) -> Sequence[str]: ...

    def is_same(self, table: str, other: str) -> bool:
        """Whether these are two spellings of one table's name."""

    def identities(self, table: str) -> frozenset[str]: ...

    def settings(self, table: str) -> TableSettings: ...

    def noticed(self) -> Sequence[Companion]:
        """What the last listing read, and its rows cannot hold."""

    def doubts(self) -> Sequence[str]: ...

    def marker(self) -> object: ...

    def narrow(self, table: str, wanted: Wanted) -> None:
        """From now on, count and list only the rows that have one of these ids in any of these columns."""

    def count(self, table: str) -> int: ...

    def pages(self, table: str, groups: Sequence[str] = (), order: Sequence[str] = ()) -> Iterator[Page]:
        """Sorted by the columns `groups`, as Python sorts texts; then by `order`, as the database does."""

    def distinct(self, table: str, column: str) -> list[Any]: ...

    def items(self, table: str, vectors: str) -> Iterator[Page]:
        """LangGraph's table with `field_name` and `embedding` from the other. An item's rows are adjacent."""


def beside(table: str, other: str) -> str:
    """The name of another table in the same schema."""
    schema, dot, _ = table.rpartition(".")
    return f"{schema}{dot}{other}"
