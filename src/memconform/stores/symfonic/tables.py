"""symfonic's tables, read live and in one snapshot."""

from collections.abc import Iterator

from psycopg import sql

from memconform.base.errors import InputError
from memconform.postgres import PostgresReader, read_postgres
from memconform.stores.limits import MAX_ROW_CHARS, parse_json, too_long
from memconform.stores.row import NODES, VECTORS, ParsedRow
from memconform.stores.source import LINKS, Companion

_TABLES = {"memory_nodes": NODES, "memory_vectors": VECTORS}
_LINKS = "memory_edges"


def live_tables(
    url: str, format: str | None, companions: list[Companion], *, with_vectors: bool
) -> Iterator[tuple[str, Iterator[ParsedRow]]]:
    """Each table's name and rows. A format of nodes or vectors picks that table alone."""
    with read_postgres(url) as database:
        for table in _present(database, format):
            yield table, _rows(database, table, with_vectors)
            if schemas := database.other_schemas_with(table):
                what = f"the {table} of the schema {', '.join(schemas)}"
                companions.append(Companion(f"table:{table}", what))
        if database.has_table(_LINKS):
            count = database.count(sql.Identifier(_LINKS)) if database.may_read(_LINKS) else None
            companions.append(Companion(LINKS, f"the links in {_LINKS}", count, is_data=True))


def table_identities(url: str, format: str | None) -> set[str]:
    with read_postgres(url) as database:
        return {database.table_identity(table) for table in _present(database, format)}


def _present(database: PostgresReader, format: str | None) -> list[str]:
    wanted = [table for table, its_format in _TABLES.items() if format in (None, its_format)]
    if not wanted:
        raise InputError(f"a database holds nodes and vectors; read {format} rows from a file")
    present = [table for table in wanted if database.has_table(table)]
    for table in wanted:
        if table not in present and (schemas := database.other_schemas_with(table)):
            raise InputError(
                f"{database.name} has {table} in the schema {schemas[0]}, which is not on the search path or "
                f"not open to this role. Add ?options=-csearch_path%3D{schemas[0]},public to the URL"
                + (f"; the format {_TABLES[present[0]]} reads {present[0]} alone" if present else "")
            )
    if not present:
        raise InputError(f"{database.name} has no table {' or '.join(wanted)}")
    return present


def _rows(database: PostgresReader, table: str, with_vectors: bool) -> Iterator[ParsedRow]:
    texts = database.table_json(table, without=() if with_vectors else ("embedding",))
    for position, text in enumerate(texts, start=1):
        if len(text) > MAX_ROW_CHARS:
            raise too_long(table, position)
        yield ParsedRow(position, parse_json("the row", text, table, position), _TABLES[table])
