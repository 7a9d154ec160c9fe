"""SQLite: a connection, or a file."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.calls import awaited
from memconform.stores.connector import Connector, is_a
from memconform.stores.copies import database_beside, is_sqlite, private_backup, private_copy
from memconform.stores.places import StoreChanged, file_identity, object_identity
from memconform.stores.source import Companion, Folding, Source, TableSettings, Wanted
from memconform.stores.sql.columns import Page, records
from memconform.stores.sql.quoting import quoted_name
from memconform.stores.sql.tables import table_source

_PAGE_ROWS = 200  # more would be old enough to keep the garbage collector busy
# How FTS, R*Tree and sqlite-vec name the tables in which a virtual table keeps its data.
_SHADOWS = (
    "config|content|data|docsize|idx|segdir|segments|stat|node|parent|rowid|"
    r"auxiliary|chunks|info|rowids|(vector_chunks|metadatachunks|metadatatext)\d+"
)
_ALIKE: dict[Folding, str] = {"ascii-case": "A", "end-spaces": "a "}  # to "a", under NOCASE and RTRIM


class SqliteDatabase:
    product = f"SQLite {sqlite3.sqlite_version}"
    parses_json = has_booleans = False

    def __init__(
        self, connection: Any, *, original: Path | None = None, wait: Callable[[Any], Any] = awaited
    ) -> None:
        """The connection is sqlite3's or aiosqlite's. `original` is the file that it has a copy of."""
        self._connection, self._original, self._wait = connection, original, wait
        self.is_a_copy = original is not None
        self._wanted: dict[str, Wanted] = {}

    def tables(self) -> list[str]:
        real, virtual = self._names()
        shadows = [re.compile(f"{re.escape(name)}_({_SHADOWS})") for name in virtual]
        return [name for name in real if not any(shadow.fullmatch(name) for shadow in shadows)]

    def virtual_tables(self) -> dict[str, int | None]:
        """They are counted by a shadow table, which needs no extension and shows what is really indexed."""
        real, virtual = self._names()
        return {
            name: next(
                (self.count(each) for each in (f"{name}_rowids", f"{name}_docsize") if each in real), None
            )
            for name in virtual
        }

    def _names(self) -> tuple[list[str], list[str]]:
        """List the real tables and the virtual ones, which have no root page."""
        query = "SELECT name, rootpage FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
        pages = {table["name"]: table["rootpage"] for table in self._select(query)}
        return [name for name in pages if pages[name]], [name for name in pages if not pages[name]]

    def columns(self, table: str) -> dict[str, str]:
        found = self._select("SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden <> 1", table)
        return {column["name"]: column["type"].lower().partition("(")[0] for column in found}

    def key(self, table: str) -> Sequence[str]:
        return [
            column["name"] for column in self._select("SELECT name FROM pragma_table_info(?) WHERE pk", table)
        ]

    def is_same(self, table: str, other: str) -> bool:
        return table.lower() == other.lower()

    def identities(self, table: str) -> frozenset[str]:
        file = self._original or self._one("SELECT file FROM pragma_database_list WHERE name = 'main'")
        return (
            file_identity(file, table.lower()) if file else object_identity(self._connection, table.lower())
        )

    def settings(self, table: str) -> TableSettings:
        columns = self.columns(table)
        foldings = {name: folding for name in columns if (folding := self._folding(table, name))}
        # Any other type converts what it is compared with.
        typed = tuple(name for name, kind in columns.items() if kind in ("", "any", "blob"))
        return TableSettings("SQLite", foldings=foldings, typed_columns=typed)

    def _folding(self, table: str, column: str) -> Folding | None:
        """No pragma tells a column's collation, but a union compares as its first part does."""
        none = f"SELECT {quoted_name(column)} FROM {quoted_name(table)} WHERE 0"
        try:
            for folding, other in _ALIKE.items():
                if self._one(f"SELECT count(*) FROM ({none} UNION SELECT 'a' UNION SELECT '{other}')") == 1:
                    return folding
        except Exception as error:  # each driver has its own
            if "no such collation" not in str(error):
                raise
            return "collation"  # the application's own, which a copy of the file lacks
        return None

    def noticed(self) -> Sequence[Companion]:
        return ()

    def doubts(self) -> Sequence[str]:
        is_open = self._connection.in_transaction
        return ["the connection is in a transaction, so its rows may never be committed"] if is_open else []

    def marker(self) -> object:
        return self._one("PRAGMA data_version"), self._one("SELECT total_changes()")

    def narrow(self, table: str, wanted: Wanted) -> None:
        self._wanted[table] = wanted

    def _rows_of(self, table: str) -> tuple[str, list[str]]:
        """A condition, and its parameters."""
        wanted = self._wanted.get(table, {})
        tests = (f"s.{quoted_name(name)} IN (SELECT value FROM json_each(?))" for name in wanted)
        return " OR ".join(tests) or "1", [json.dumps(list(ids)) for ids in wanted.values()]

    def count(self, table: str) -> int:
        where, ids = self._rows_of(table)
        return int(
            self._one(f"SELECT count(*) FROM {quoted_name(table)} AS s" + f" WHERE {where}" * bool(ids), *ids)
        )

    def pages(self, table: str, groups: Sequence[str] = (), order: Sequence[str] = ()) -> Iterator[Page]:
        keys = [*(f"{quoted_name(name)} COLLATE BINARY" for name in groups), *map(quoted_name, order)]
        where, ids = self._rows_of(table)
        order_by = f" ORDER BY {', '.join(keys)}" * bool(keys)
        return self._pages(f"SELECT * FROM {quoted_name(table)} AS s WHERE {where}{order_by}", *ids)

    def distinct(self, table: str, column: str) -> list[Any]:
        query = f"SELECT DISTINCT {quoted_name(column)} AS value FROM {quoted_name(table)}"
        return [record["value"] for record in self._select(query)]

    def items(self, table: str, vectors: str) -> Iterator[Page]:
        where, ids = self._rows_of(table)
        return self._pages(
            f"SELECT s.*, field_name, embedding FROM {quoted_name(table)} AS s "
            f"LEFT JOIN {quoted_name(vectors)} USING (prefix, key) WHERE {where} ORDER BY s.rowid",
            *ids,
        )

    def _one(self, query: str, *parameters: object) -> Any:
        [record] = self._select(query, *parameters)
        return next(iter(record.values()))

    def _select(self, query: str, *parameters: object) -> Iterator[dict[str, Any]]:
        return (record for page in self._pages(query, *parameters) for record in records(page))

    def _pages(self, query: str, *parameters: object) -> Iterator[Page]:
        cursor = self._wait(self._connection.cursor())
        try:
            cursor.row_factory = None
            self._wait(cursor.execute(query, parameters))
            names = [column[0] for column in cursor.description]
            while page := self._wait(cursor.fetchmany(_PAGE_ROWS)):
                yield dict(zip(names, zip(*page, strict=True), strict=True))
        finally:
            with suppress(Exception):  # the connection may have been closed first; each driver has its error
                self._wait(cursor.close())


def copied_database(file: Path, name: str, opened: ExitStack) -> SqliteDatabase:
    """Even a read-only connection keeps writers out, or makes files for the write-ahead log."""
    if not is_sqlite(file):
        raise InputError(f"{name}: there is no SQLite database at {file}; is the path right?")
    file = file.resolve()  # its log lies beside the file, and not beside a link to it
    files = [file.with_name(file.name + suffix) for suffix in ("", "-wal", "-journal")]
    try:
        with ExitStack() as trying:
            copy = private_copy(file.parent, lambda: files, name, trying) / file.name
            opened.push(trying.pop_all())
    except StoreChanged:  # it is in use, so it has its log already, and its writers are used to readers
        copy = private_backup(file, name, opened)
    connection = opened.enter_context(closing(sqlite3.connect(copy, check_same_thread=False)))
    return SqliteDatabase(connection, original=file)


def _of_object(value: Any, chosen: str | None, name: str) -> Source | None:
    if not any(is_a(value, driver, "Connection") for driver in ("sqlite3", "sqlean", "pysqlite3")):
        return None
    return table_source(SqliteDatabase(value), chosen, name, is_object=True)


def _at_location(location: str, chosen: str | None, name: str) -> Source | None:
    file = Path(re.sub(r"^sqlite(\+\w+)?:///", "", location))
    if database := database_beside(file):
        raise InputError(f"{name} is only a part of a SQLite database; give {database}")
    if not is_sqlite(file):
        return None
    with ExitStack() as opened:
        source = table_source(copied_database(file, name, opened), chosen, name, is_object=False)
        source.closing.push(opened.pop_all())
        return source


CONNECTOR = Connector("a sqlite3 connection", _of_object, _at_location)
