"""A dump in Parquet. It cannot seek to a row, so the rows that Python needs are fetched together."""

from collections.abc import Sequence
from typing import IO, Any

import numpy as np

from memconform.base.spool import Spool, in_blocks
from memconform.parity.tables.schema import Column, Path, Schema
from memconform.parity.tables.table import DumpTable
from memconform.parity.values import LONGEST_LINE, Fields
from memconform.parity.workspace import Workspace, path_of
from memconform.rows.parquet import ParquetColumns, is_integer_type
from memconform.stores.row import ParsedRow
from memconform.stores.sql.quoting import literal, quoted_name


class ParquetTable(DumpTable):
    def index(self, workspace: Workspace, content: IO[bytes]) -> None:
        self._workspace = workspace
        self._file = f"read_parquet({path_of(content)}, hive_partitioning = false, file_row_number = true)"
        relation = workspace.connection.cursor().sql(f"SELECT * EXCLUDE (file_row_number) FROM {self._file}")
        self._types = dict(zip(relation.columns, relation.types, strict=True))
        self._columns = ParquetColumns(self.name, {name: str(type) for name, type in self._types.items()})
        self.binary_columns = self._columns.binary
        [(self.size,)] = relation.count("*").fetchall()
        self._fetched = Spool[Sequence[Any]]([()])
        self._places = np.zeros(self.size, np.int32)  # of each row among those fetched, or 0

    def prefetch(self, numbers: str) -> None:
        wanted = self._workspace.numbers(numbers)
        if not len(wanted := wanted[self._places[wanted] == 0]):
            return
        self._workspace.fill("wanted_rows", {"n": "BIGINT"}, zip(map(int, wanted)))
        query = f"SELECT file_row_number, {self._columns.selected} FROM {self._file}"
        query += f" WHERE file_row_number BETWEEN {wanted[0]} AND {wanted[-1]}"
        for rows in in_blocks(self._workspace.rows(f"{query} AND file_row_number IN (FROM wanted_rows)")):
            self._places[[row[0] for row in rows]] = np.arange(len(rows)) + len(self._fetched)
            self._fetched.extend(row[1:] for row in rows)

    def parsed(self, number: int) -> ParsedRow:
        if not self._places[number]:
            self.prefetch(f"SELECT {number}")
        return self._columns.row(number + 1, self._fetched[int(self._places[number])])

    def infer_schema(self, sample: Sequence[Fields]) -> Schema:
        schema = Schema(self._file)
        for name, type in self._types.items():
            sql, (reading, convert) = quoted_name(name), self._columns.readings[name]
            if reading == sql and convert:  # only Python can tell its values
                schema.shape.append(f"{sql} IS NULL")
            elif reading != sql and not convert:
                schema.add((name,), Column(reading, "text", f"epoch_us({sql})"))
                schema.shape.append(f"{sql} IS NULL")
                schema.conditions.append(f"coalesce({sql} BETWEEN '1970-01-01' AND '2262-01-01', true)")
            else:
                _add(schema, sql, (name,), type, [row.get(name) for row in sample])
        return schema


def _add(schema: Schema, sql: str, path: Path, type: Any, values: list[Any]) -> None:
    schema.shape.append(f"{sql} IS NULL")
    if type.id == "struct":
        for name, inner in type.children:
            members = [value.get(name) for value in values if isinstance(value, dict)]
            _add(schema, f"struct_extract({sql}, {literal(name)})", (*path, name), inner, members)
    elif str(type) == "UUID":
        schema.add(path, Column(f"{sql}::VARCHAR", "text"))
    elif str(type) == "VARCHAR":
        schema.add(path, Column(sql, "text"))
        schema.conditions.append(f"coalesce(strlen({sql}), 0) <= {LONGEST_LINE}")
    elif is_integer_type(str(type)):
        schema.add(path, Column(f"{sql}::VARCHAR", "integer"))
    else:
        schema.add_json(f"to_json({sql})", path, values)
