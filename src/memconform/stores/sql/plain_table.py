"""Reading a table of SQLite or Postgres that the application laid out itself."""

from collections.abc import Iterator
from dataclasses import replace

from memconform.stores.source import Wanted
from memconform.stores.sql.columns import Columns, table_layout
from memconform.stores.sql.database import Database
from memconform.stores.store import ListedRow, StoreSource

VECTOR_TYPES = ("vector", "halfvec")
_BOOLEAN_TYPES = ("bool", "boolean")
_BLOB_TYPES = ("blob", "bytea")
_JSON_TYPES = ("json", "jsonb")
# Their values are spelled as text just as ids are.
_ID_TYPES = ("text", "varchar", "uuid", "int", "integer", "bigint", "int2", "int4", "int8")


class TableSource(StoreSource):
    is_at_one_instant = True

    def __init__(self, database: Database, table: str, name: str) -> None:
        super().__init__(f"{name} ({database.product}, {table})", table)
        self._database = database
        self._types = database.columns(table)
        self.layout = replace(table_layout(database.key(table)), has_booleans=database.has_booleans)
        self.identities = database.identities(table)
        self.doubts = database.doubts()
        self.is_a_copy = database.is_a_copy
        self.table_settings = database.settings(table)
        self.filters = tuple(name for name, kind in self._types.items() if kind in _ID_TYPES)

    def narrow(self, wanted: Wanted) -> None:
        self._database.narrow(self.collection, wanted)

    def count(self) -> int:
        return self._database.count(self.collection)

    def count_of(self, collection: str) -> int:
        return self._database.count(collection) if self._database.columns(collection) else 0

    def marker(self) -> object:
        return self._database.marker()

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        vectors = [name for name, kind in self._types.items() if kind in VECTOR_TYPES]
        as_json = [name for name, kind in self._types.items() if kind in _JSON_TYPES]
        texts, parsed = ((), as_json) if self._database.parses_json else (as_json, ())
        flags = [name for name, kind in self._types.items() if kind in _BOOLEAN_TYPES]
        plain = [name for name, kind in self._types.items() if kind not in _BLOB_TYPES]
        columns = None
        for page in self._database.pages(self.collection):
            columns = columns or Columns(
                page,
                vectors=vectors,
                json_texts=texts,
                parsed=parsed,
                booleans=flags,
                texts=plain,
                unparsed=self.text_columns,
            )
            yield from columns.rows(page)
            self.blob_bits = tuple(sorted({8 * int(number[-1]) for number in columns.blob_types.values()}))
            self.layout = replace(
                self.layout,
                vector_columns=tuple(sorted(columns.forms)),
                binary_columns=tuple(sorted(columns.binary)),
            )
        self.note(*self._database.noticed())
