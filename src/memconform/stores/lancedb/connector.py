"""LanceDB: a table, a connection or a folder. Reading neither changes nor locks it, so nothing is copied."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memconform.stores.calls import awaited, quietly
from memconform.stores.connector import Connector, is_a, library, with_version
from memconform.stores.places import choose, file_identity, object_identity, passed_over
from memconform.stores.source import (
    Layout,
    Match,
    Query,
    SearchSettings,
    Source,
    TableSettings,
    VectorSettings,
    metric_named,
)
from memconform.stores.sql.columns import SAMPLE_ROWS, Columns, Page, table_layout
from memconform.stores.store import Cue, ListedRow, StoreSource, is_scalar
from memconform.stores.values import as_json, as_vector


class LanceSource(StoreSource):
    def __init__(self, table: Any, name: str) -> None:
        super().__init__(f"{name} ({with_version('lancedb')}, {table.name})", table.name)
        self._table = table
        self._types = library("pyarrow.types", "lancedb", name)
        self._schema = {column.name: column.type for column in table.schema}
        self._sizes = {
            column: kind.list_size
            for column, kind in sorted(self._schema.items())
            if self._types.is_fixed_size_list(kind) and self._types.is_floating(kind.value_type)
        }
        with quietly(f"cannot read {self.name}"):
            # By default, a blob comes as its place and size.
            can_ask = "blob_mode" in inspect.signature(table.search().to_batches).parameters
            self._whole = {"blob_mode": "bytes"} if can_ask else {}
            self._columns = Columns(
                self._page(table.search().limit(SAMPLE_ROWS).to_arrow(**self._whole)), vectors=self._sizes
            )
            self.search_settings = _search_settings(table, self._sizes)
        self.table_settings = TableSettings("LanceDB")
        self.layout: Layout = table_layout(["id"] if "id" in self._schema else [])
        self.searches_by = "vector" if self._sizes and self._columns.vectors == set(self._sizes) else None
        uri = str(getattr(table, "uri", None) or table._dataset_uri).removeprefix("file://")
        if uri.startswith("memory:"):
            self.identities = object_identity(table._conn, table.name)
        else:
            self.identities = frozenset({uri}) if "://" in uri else file_identity(uri)

    def count(self) -> int:
        return int(self._table.count_rows())

    def marker(self) -> object:
        return self._table.version

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        # Older versions take no limit to mean ten.
        for batch in self._table.search().limit(self.count() + 1).to_batches(page_rows, **self._whole):
            yield from self._columns.rows(self._page(batch))
        # An open handle keeps its version, and is the application's: it is not ours to move on.
        held, latest = self._table.version, max(each["version"] for each in self._table.list_versions())
        if held < latest:
            self.doubts = [
                f"the table was read at version {held}, but has been written up to version {latest}"
            ]

    def _page(self, batch: Any) -> Page:
        return {name: self._cells(name, batch[name]) for name in batch.schema.names}

    def _cells(self, name: str, column: Any) -> Any:
        """Vectors come as arrays, since a Python float for each number would cost the most."""
        if name not in self._sizes:
            return column.to_pylist()
        if column.null_count or hasattr(column, "chunks"):
            return column.to_numpy(zero_copy_only=False)
        return column.flatten().to_numpy(zero_copy_only=False).reshape(len(column), self._sizes[name])

    def can_filter_on(self, path: str, value: object) -> bool:
        column, *members = path.split(".")
        kind = self._schema.get(column)
        for member in members:
            is_member = kind is not None and self._types.is_struct(kind) and kind.get_field_index(member) >= 0
            kind = kind.field(member).type if kind is not None and is_member else None
        if kind is None or "`" in path or not is_scalar(value):
            return False
        if isinstance(value, str):
            return bool(self._types.is_string(kind) or self._types.is_large_string(kind))
        return type(value) is int and self._types.is_integer(kind)

    def nearest(self, query: Query, cue: Cue, limit: int) -> list[Match]:
        column, size = next(iter(self._sizes.items()))
        vector = as_vector(cue)
        if len(vector) == sum(self._sizes.values()):
            vector = vector[:size]
        search = self._table.search(as_json(vector), vector_column_name=column).limit(limit)
        if query.fields:
            search = search.where(" AND ".join(map(_condition, query.fields.items())), prefilter=True)
        found = self._page(search.to_arrow(**self._whole))
        distances = found.pop("_distance")
        return [
            Match(row, score) for (row, _), score in zip(self._columns.rows(found), distances, strict=True)
        ]


def _search_settings(table: Any, sizes: dict[str, int]) -> SearchSettings:
    """Only an index fixes a metric. Without one, each search names its own."""
    metrics = {
        index.columns[0]: metric_named(table.index_stats(index.name).distance_type or "") or None
        for index in table.list_indices()
        if index.columns[0] in sizes
    }
    return SearchSettings(tuple(VectorSettings(name, sizes[name], metrics.get(name)) for name in sizes))


def _condition(condition: tuple[str, str | int]) -> str:
    path, value = condition
    literal = "'{}'".format(value.replace("'", "''")) if isinstance(value, str) else value
    return ".".join(f"`{name}`" for name in path.split(".")) + f" = {literal}"


def _source(database: Any, chosen: str | None, name: str, *, is_object: bool) -> LanceSource:
    if hasattr(database, "list_tables"):
        names = list((page := awaited(database.list_tables())).tables)
        while page.page_token:
            names += (page := awaited(database.list_tables(page_token=page.page_token))).tables
    else:
        names = awaited(database.table_names(limit=2**31 - 1))  # by default, the first ten
    table = choose(names, chosen, "table", name, is_object=is_object)
    source = _of_table(awaited(database.open_table(table)), name)
    source.note(*passed_over(names, table, chosen, "table"))
    return source


def _of_table(table: Any, name: str) -> LanceSource:
    if not is_a(table, "lancedb", "AsyncTable"):
        return LanceSource(table, name)
    # LanceDB's own sync table is such a wrapper. It keeps the handle, and so the version.
    source = LanceSource(
        awaited(library("lancedb.table", "lancedb", name).LanceTable.from_inner(table._inner)), name
    )
    source.identities |= object_identity(table._inner)
    return source


def _of_object(value: Any, chosen: str | None, name: str) -> Source | None:
    if is_a(value, "lancedb", "Table", "AsyncTable"):
        choose([value.name], chosen, "table", name, is_object=True)
        return _of_table(value, name)
    return (
        _source(value, chosen, name, is_object=True)
        if is_a(value, "lancedb", "DBConnection", "AsyncConnection")
        else None
    )


def _at_location(location: str, chosen: str | None, name: str) -> Source | None:
    folder = Path(location).absolute()
    if folder.suffix == ".lance" and (folder / "_versions").is_dir():
        folder, chosen = folder.parent, chosen or folder.stem
    elif not (folder.is_dir() and any(folder.glob("*.lance/_versions"))):
        return None
    return _source(library("lancedb", "lancedb", name).connect(folder), chosen, name, is_object=False)


CONNECTOR = Connector("a LanceDB table or connection", _of_object, _at_location)
