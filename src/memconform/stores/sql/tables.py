"""A table of SQLite or Postgres: choosing one, telling whose it is, and reading it."""

from collections.abc import Iterator

from memconform.stores.langgraph.tables import LangGraphTables, companions, is_langgraphs
from memconform.stores.mem0.rows import as_mem0_if_it_is
from memconform.stores.places import choose
from memconform.stores.sql.columns import Columns, table_layout
from memconform.stores.sql.database import Database
from memconform.stores.store import Listed, StoreSource

_VECTOR_TYPES = ("vector", "halfvec")
_JSON_TYPES = ("json", "jsonb")


class TableSource(StoreSource):
    def __init__(self, database: Database, table: str, name: str) -> None:
        super().__init__(f"{name} ({database.product}, {table})", table)
        self._database = database
        self._types = database.columns(table)
        self.layout = table_layout(database.key(table))
        self.identities = database.identities(table)
        self.doubts = database.doubts()
        self.is_a_copy = database.is_a_copy

    def count(self) -> int:
        return self._database.count(self.collection)

    def marker(self) -> object:
        return self._database.marker()

    def listing(self, page_rows: int) -> Iterator[Listed]:
        vectors = [name for name, kind in self._types.items() if kind in _VECTOR_TYPES]
        as_json = [name for name, kind in self._types.items() if kind in _JSON_TYPES]
        texts, parsed = ((), as_json) if self._database.parses_json else (as_json, ())
        columns = None
        for page in self._database.pages(self.collection):
            columns = columns or Columns(page, vectors=vectors, json_texts=texts, parsed=parsed)
            yield from columns.rows(page)


def table_source(database: Database, chosen: str | None, name: str, *, is_object: bool) -> StoreSource:
    table = chosen
    if table is None or not database.columns(table):  # a view is read only if it is named
        tables = database.tables()
        stores = [each for each in tables if is_langgraphs(database, each)]
        beside = {companion for store in stores for companion in companions(store)}
        table = choose(set(tables) - beside, chosen, "table", name, is_object=is_object)
    if is_langgraphs(database, table):
        return LangGraphTables(database, table, name)
    source = TableSource(database, table, name)
    is_like_mem0s = database.columns(table).keys() == {"id", "vector", "payload"}
    return as_mem0_if_it_is(source, "payload") if is_like_mem0s else source
