"""A table with a column of pgvector, searched by its stored vectors as an application's query would."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID

from psycopg import sql
from psycopg.rows import tuple_row

from memconform.postgres import PostgresReader
from memconform.stores.calls import awaited
from memconform.stores.source import NO_STATISTICS, Companion, Match, Query, SearchSettings, VectorSettings
from memconform.stores.sql.columns import SAMPLE_ROWS, Columns
from memconform.stores.sql.plain_table import TableSource
from memconform.stores.sql.postgres_database import PostgresDatabase, _selected, _values
from memconform.stores.store import Cue, ListedRow

_OPERATORS = {"cosine": "<=>", "l2": "<->", "dot": "<#>", "l1": "<+>"}
_OPERATOR_CLASS = re.compile(r"(?:vector|halfvec)_(cosine|l2|ip|l1)_ops")
_COLUMNS = """
    SELECT attname AS name, nullif(atttypmod, -1) AS size, nspname AS schema
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
        JOIN pg_namespace ON pg_namespace.oid = typnamespace
    WHERE attrelid = %s::oid AND typname IN ('vector', 'halfvec') AND NOT attisdropped
"""
_INDEXES = """
    SELECT pg_get_indexdef(indexrelid, 1, true) AS expression, opcname AS class
    FROM pg_index JOIN pg_opclass ON pg_opclass.oid = indclass[0] JOIN pg_am ON pg_am.oid = opcmethod
    WHERE indrelid = %s::oid AND indisvalid AND amname <> 'btree' ORDER BY indexrelid
"""
_STATISTICS = "SELECT EXISTS (SELECT FROM pg_stats WHERE schemaname = %s AND tablename = %s)"
_PLANNED_ROWS = 1000  # Postgres sorts a smaller table, with statistics or without
# What a session may have set that changes which rows an index gives, or whether it is used.
_TUNING = """
    SELECT name, current_setting(name, true) FROM unnest(ARRAY[
        'hnsw.ef_search', 'hnsw.iterative_scan', 'hnsw.max_scan_tuples', 'hnsw.scan_mem_multiplier',
        'ivfflat.probes', 'ivfflat.iterative_scan', 'ivfflat.max_probes', 'enable_seqscan', 'enable_indexscan'
    ]) AS name WHERE current_setting(name, true) <> ''
"""
_JSON = ("json", "jsonb")
_TEXTS, _INTEGERS = ("text", "varchar", "bpchar", "citext"), ("int2", "int4", "int8")


class _Column(NamedTuple):
    name: str
    size: int | None
    schema: str  # of the extension, and so of its operators
    indexed: dict[str, str]  # by metric, the column as an index spells it: it may be cast


class PgvectorSource(TableSource):
    """Postgres chooses the plan, so an index starves an owner here only if it does so in the application."""

    def __init__(self, database: Any, table: str, name: str) -> None:
        super().__init__(database, table, name)
        self._postgres: PostgresDatabase = database
        oid = [database._relations[table]["oid"]]
        indexes = list(database._select(_INDEXES, oid))
        self._vectors = sorted(
            _Column(**column, indexed=_indexed(column["name"], indexes))
            for column in database._select(_COLUMNS, oid)
        )
        # Only an index fixes a metric. Without one, each query names its own.
        self.search_settings = SearchSettings(
            tuple(
                VectorSettings(
                    each.name,
                    each.size,
                    next(iter(each.indexed)) if len(each.indexed) == 1 else None,
                )
                for each in self._vectors
            )
        )
        can_be_cut = len(self._vectors) == 1 or all(each.size for each in self._vectors)
        is_whole = self._columns.vectors == {each.name for each in self._vectors}
        self.searches_by = "vector" if can_be_cut and is_whole else None
        self._tuning: dict[str, str] = {}

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        rows = 0
        for row in super().listing(page_rows):
            rows += 1
            yield row
        relation = self._postgres._relations[self.collection]
        if any(each.indexed for each in self._vectors):
            [found] = self._postgres._select(_STATISTICS, [relation["schema"], relation["table"]])
            rows = 0 if found["exists"] or rows < _PLANNED_ROWS else rows
            self.note(Companion(NO_STATISTICS, "rows that were never analyzed", rows, "spare"))

    def tune_as(self, connection: Any) -> None:
        """Search with the settings of the application's connection, which is left as it was."""
        was_idle, cursor = connection.info.transaction_status == 0, connection.cursor(row_factory=tuple_row)
        awaited(cursor.execute(_TUNING))
        self._tuning = dict(awaited(cursor.fetchall()))
        awaited(cursor.close())
        if was_idle and not connection.autocommit:
            awaited(connection.rollback())

    def can_filter_on(self, path: str, value: object) -> bool:
        return self._condition(path, value) is not None

    def nearest(self, query: Query, cue: Cue, limit: int) -> list[Match]:
        assert self.search_settings is not None
        # The cue is all of a row's vectors, or the only one that it has.
        at = next((at for at, each in enumerate(self._vectors) if each.size == len(cue)), 0)
        column, vector = self._vectors[at], cue[: self._vectors[at].size]
        likeliest = "cosine" if "cosine" in column.indexed else next(iter(column.indexed), "cosine")
        metric = self.search_settings.vectors[at].metric or likeliest
        name = sql.Identifier(column.name)
        distance = sql.SQL("{} OPERATOR({}.{}) {}").format(
            sql.SQL(f"({column.indexed[metric]})") if metric in column.indexed else name,
            sql.Identifier(column.schema),
            sql.SQL(_OPERATORS[metric]),
            f"[{','.join(map(str, vector))}]",
        )
        conditions = [each for path, value in query.fields.items() if (each := self._condition(path, value))]
        if column.size is None and metric not in column.indexed:  # one vector of another size fails a query
            dimensions = sql.Identifier(column.schema, "vector_dims")
            conditions.append(sql.SQL("{}({}) = {}").format(dimensions, name, len(vector)))
        shown = [each for each in self._described if each["name"] not in self._columns.vectors]
        statement = sql.SQL("SELECT {} FROM {} WHERE {} ORDER BY 1 LIMIT {}").format(
            sql.SQL(", ").join([distance, *map(_selected, shown)]),
            self._postgres._identifier(self.collection),
            sql.SQL(" AND ").join([sql.SQL("true"), *conditions]),
            limit,
        )
        if not (rows := [row for row in self._reader.answer(statement, self._tuning) if row[0] is not None]):
            return []
        distances, *cells = zip(*rows, strict=True)
        page = {each["name"]: _values(each, its) for each, its in zip(shown, cells, strict=True)}
        return [
            Match(fields, None if math.isnan(score) else score)
            for (fields, _), score in zip(self._columns.rows(page), distances, strict=False)
        ]

    def _condition(self, path: str, value: object) -> sql.Composed | None:
        """Spelled so that an index on the column serves it. None if Postgres might refuse the value."""
        name, *members = [path] if path in self._types else path.split(".")
        kind, column = self._types.get(name), sql.Identifier(name)
        value = str(value).lower() if type(value) is bool else value  # as Postgres spells it
        if type(value) not in (str, int) or re.search("[\0\ud800-\udfff]", str(value)):
            return None
        if members:
            if kind not in _JSON:
                return None
            parents = sql.Composed([sql.SQL(" -> {}").format(member) for member in members[:-1]])
            return sql.SQL("{}{} ->> {} = {}").format(column, parents, members[-1], str(value))
        fits = (
            kind in _INTEGERS
            if type(value) is int
            else kind in _TEXTS or (kind == "uuid" and _is_uuid(value))
        )
        if fits:
            return sql.SQL("{} = {}").format(column, value)
        return sql.SQL("{}::text = {}").format(column, str(value)) if kind else None

    @cached_property
    def _described(self) -> list[dict[str, Any]]:
        return self._postgres._described(self.collection)

    @cached_property
    def _columns(self) -> Columns:
        """As the listing reads them."""
        rows = sql.SQL("{} LIMIT {}").format(self._postgres._identifier(self.collection), SAMPLE_ROWS)
        [first] = list(self._postgres._pages(self._described, rows)) or [dict.fromkeys(self._types, ())]
        return Columns(
            first,
            vectors=[each.name for each in self._vectors],
            parsed=[name for name, kind in self._types.items() if kind in _JSON],
            texts=[name for name, kind in self._types.items() if kind != "bytea"],
        )

    @cached_property
    def _reader(self) -> PostgresReader:
        return self.closing.enter_context(self._postgres._read())


def _indexed(column: str, indexes: list[dict[str, Any]]) -> dict[str, str]:
    quoted = re.escape('"' + column.replace('"', '""') + '"')
    spelling = re.compile(rf'\(*({re.escape(column)}|{quoted})\)*(::[\w."]+\(\d+\))?\)*')
    return {
        "dot" if found[1] == "ip" else found[1]: index["expression"]
        for index in indexes
        if (found := _OPERATOR_CLASS.fullmatch(index["class"])) and spelling.fullmatch(index["expression"])
    }


def _is_uuid(value: object) -> bool:
    with suppress(ValueError):
        return str(UUID(str(value))) == value
    return False
