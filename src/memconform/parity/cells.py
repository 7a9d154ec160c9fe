"""A table of a few fields of each row, for the checks that need more than the keys."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from memconform.parity.side import Side
from memconform.parity.values import key_text

Respelling = Callable[[Any], Any] | None


class Cells:
    """Collects the columns that are wanted, so that one scan of the side gives them all."""

    def __init__(self, side: Side, table: str) -> None:
        self.side, self.table = side, table
        self.columns: dict[str, str] = {}  # the SQL of each, over what `cell` gives
        self._fields: dict[tuple[str | None, Respelling], str] = {}

    def cell(self, name: str | None, respelled: Respelling = None) -> str:
        """SQL for a text as it is, another value as JSON, and NULL for none. Only Python can respell."""
        return self._fields.setdefault((name, respelled), f"c{len(self._fields)}")

    def read(self) -> None:
        """Makes the table, with the number of each row as `n`."""
        side, workspace = self.side, self.side.workspace
        selected = ", ".join(f"{sql} AS {name}" for name, sql in self.columns.items())
        is_scannable = not any(respelled for _, respelled in self._fields)
        parts, unscanned = (
            [f"SELECT n, {selected} FROM {self.table}_unscanned"],
            f"FROM range({len(side)}) t(n)",
        )
        for first, table in side.tables.items() if is_scannable else ():
            cells = "".join(f", {table.schema.cell(name)} AS {c}" for (name, _), c in self._fields.items())
            scan, unscanned = f"{self.table}_{first}", f"FROM {side.irregular}"
            workspace.scan(scan, f"SELECT {selected} FROM (SELECT 0{cells} FROM {table.schema.relation})")
            numbered = f"SELECT (rowid + {first})::INTEGER AS n, * FROM {scan}"
            parts.append(f"FROM ({numbered}) ANTI JOIN {side.irregular} USING (n)")
        types = {"n": "INTEGER"} | dict.fromkeys(self._fields.values(), "VARCHAR")
        workspace.fill(f"{self.table}_unscanned", types, self._from_python(unscanned))
        workspace.run(f"CREATE VIEW {self.table} AS {' UNION ALL '.join(f'({part})' for part in parts)}")

    def _from_python(self, numbers: str) -> Iterator[tuple[Any, ...]]:
        for number, row in self.side.rows(numbers):
            values = ((row.fields.get(name or ""), respelled) for name, respelled in self._fields)
            yield number, *(_as_cell(respelled(value) if respelled else value) for value, respelled in values)


def _as_cell(value: Any) -> str | None:
    if value is None or type(value) is str:
        return value and key_text(value)
    return json.dumps(value, separators=(",", ":"))
