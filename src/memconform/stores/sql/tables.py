"""A table of SQLite or Postgres: choosing one, and telling whose it is."""

from collections.abc import Callable

from memconform.base.errors import InputError
from memconform.stores.adk.tables import AdkTables
from memconform.stores.calls import quietly
from memconform.stores.checkpoints.format import without_bookkeeping
from memconform.stores.checkpoints.tables import CheckpointTables
from memconform.stores.langgraph.tables import LangGraphTables, is_langgraphs, own_tables
from memconform.stores.mem0.rows import as_mem0_if_it_is
from memconform.stores.openai_agents.tables import SessionTables
from memconform.stores.places import choose, passed_over
from memconform.stores.source import Companion, digest_of
from memconform.stores.sql.columns import names_memories
from memconform.stores.sql.database import Database, beside
from memconform.stores.sql.plain_table import VECTOR_TYPES, TableSource
from memconform.stores.store import PAGE_ROWS, StoreSource


def table_source(database: Database, chosen: str | None, name: str, *, is_object: bool) -> StoreSource:
    def holds_memories(table: str) -> bool:
        columns = database.columns(table)
        has_vectors = any(kind in VECTOR_TYPES for kind in columns.values())
        return has_vectors or any(map(names_memories, columns)) or bool(_store_at(database, table)[1])

    table, tables = chosen, database.tables()
    if table is None or not database.columns(table):  # a view is read only if it is named
        parts = {own for each in tables for own in _store_at(database, each)[1]}
        offered = set(tables) - parts or database.virtual_tables()
        table = choose(offered, chosen, "table", name, is_object=is_object, holds_memories=holds_memories)
        if chosen is None and _has_only_checkpoints(database, table):
            table = beside(table, "checkpoints")
    kind, read = _store_at(database, table)
    source = kind(database, table, name)
    if isinstance(source, LangGraphTables):
        source.note(*_checkpoints_beside(database, table, name))
    # Choosing a table does not set aside an index that may serve it.
    for other, count in database.virtual_tables().items():
        if other.lower() != table.lower():
            what = f"the entries of the virtual table {other}"
            source.note(Companion(f"table:{other}", what, count, "unknown", is_per_row=True))
    others = [each for each in tables if each not in read and not database.is_same(each, table)]
    source.note(*passed_over(others, table, chosen, "table"))
    is_like_mem0s = database.columns(table).keys() == {"id", "vector", "payload"}
    return as_mem0_if_it_is(source, "payload") if is_like_mem0s else source


def _store_at(
    database: Database, table: str
) -> tuple[Callable[[Database, str, str], StoreSource], list[str]]:
    """What reads this table, and the other tables that belong to it."""
    if is_langgraphs(database, table):
        return LangGraphTables, own_tables(table)
    for kind in CheckpointTables, SessionTables, AdkTables:
        if own := kind.own_tables(database, table):
            return kind, own
    if database.product.startswith("Postgres") and {*database.columns(table).values()} & {*VECTOR_TYPES}:
        from memconform.stores.sql.pgvector import PgvectorSource  # loads the driver

        return PgvectorSource, []
    return TableSource, []


def _has_only_checkpoints(database: Database, table: str) -> bool:
    """An application may set up LangGraph's store, and never use it."""
    is_unused = is_langgraphs(database, table) and not database.count(table)
    return is_unused and bool(CheckpointTables.own_tables(database, beside(table, "checkpoints")))


def _checkpoints_beside(database: Database, store: str, name: str) -> list[Companion]:
    """Count and hash them, since a copy may have every checkpoint and no message."""
    table, what = beside(store, "checkpoints"), "LangGraph's checkpoints (add #checkpoints to compare them)"
    if not CheckpointTables.own_tables(database, table):
        return []
    try:
        checkpoints = CheckpointTables(database, table, name)
        with quietly(name):
            digest = digest_of(without_bookkeeping(row) for row, _ in checkpoints.listing(PAGE_ROWS))
        count = database.count(table)
    except InputError:  # they are encrypted, or the role may not read them
        return [Companion("langgraph:checkpoints", "LangGraph's checkpoints", role="unknown")]
    return [Companion("langgraph:checkpoints", what, count, is_data=bool(count), digest=digest)]
