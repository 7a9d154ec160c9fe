"""The legacy tables, read live and in one snapshot."""

from collections.abc import Iterator

from psycopg import sql

from memconform.base.errors import InputError
from memconform.postgres import PostgresReader, read_postgres
from memconform.rows.cells import parse_json
from memconform.rows.json_rows import Parsed
from memconform.rows.limits import MAX_ROW_CHARS, too_long
from memconform.rows.row import NODES, VECTORS

_TABLES = {"memory_nodes": NODES, "memory_vectors": VECTORS}
# Asked for, since older tables lack scope_path. Embeddings are most of the bytes, and say nothing here.
_COLUMNS = """
    SELECT attname FROM pg_attribute
    WHERE attrelid = to_regclass(%s) AND attnum > 0 AND NOT attisdropped AND attname <> 'embedding'
"""
_ROWS = """
    SELECT CASE WHEN length(json) <= {limit} THEN json END AS json
    FROM (SELECT {columns} FROM {table}) AS r, LATERAL (SELECT row_to_json(r)::text AS json OFFSET 0) AS j
    ORDER BY r.tenant_id COLLATE "C", r.id COLLATE "C"
"""


def live_tables(url: str, format: str | None) -> Iterator[tuple[str, Iterator[Parsed]]]:
    """Each table's name and rows. A format of nodes or vectors picks that table alone."""
    wanted = [table for table, its_format in _TABLES.items() if format in (None, its_format)]
    if not wanted:
        raise InputError(f"a database holds nodes and vectors; read {format} rows from a file")
    with read_postgres(url) as database:
        present = [table for table in wanted if database.has_table(table)]
        if not present:
            raise InputError(f"{database.name} has no table {' or '.join(wanted)}")
        for table in present:
            yield table, _rows(database, table)


def _rows(database: PostgresReader, table: str) -> Iterator[Parsed]:
    columns = [sql.Identifier(row["attname"]) for row in database.rows(_COLUMNS, [table])]
    query = sql.SQL(_ROWS).format(
        limit=MAX_ROW_CHARS, columns=sql.SQL(", ").join(columns), table=sql.Identifier(table)
    )
    for position, row in enumerate(database.rows(query), start=1):
        if row["json"] is None:
            raise too_long(table, position)
        yield Parsed(position, parse_json("the row", row["json"], table, position), _TABLES[table])
