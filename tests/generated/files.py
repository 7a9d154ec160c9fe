"""Write a side as its store or its export would."""

import csv
import json
import shutil
import sqlite3
import struct
from contextlib import closing

from tests.generated import served
from tests.generated.layouts import OWNERS, TABLES
from tests.support.rows import json_lines

APP = "generated_stores.py"


def columns(rows):
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def _kinds(values):
    return {float if type(value) is int else type(value) for value in values if value is not None}


def _has_one_type(values):
    if _kinds(values) == {dict}:
        return all(map(_has_one_type, columns([value or {} for value in values]).values()))
    return len(_kinds(values)) < 2


def can_hold(side):
    """A store refuses some faults by itself."""
    if side.layout.name == "parquet":
        return all(map(_has_one_type, columns(side.spelled()).values()))
    if side.layout.name == "live qdrant":
        sizes = {len(row.get("vector") or ()) for row in side.rows}
        return len(sizes) == 1 and sizes != {0} and len({row["id"] for row in side.rows}) == len(side.rows)
    return True


def _cell(value):
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


def _csv(path, rows):
    table = columns(rows)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(table)
        for cells in zip(*table.values(), strict=True):
            writer.writerow(json.dumps(cell) if isinstance(cell, bool) else _cell(cell) for cell in cells)


def _parquet(path, rows):
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {"embedding": pa.list_(pa.float32())}
    pq.write_table(
        pa.table({name: pa.array(cells, types.get(name)) for name, cells in columns(rows).items()}), path
    )


def _sqlite(path, rows):
    table = columns(rows)
    if "embedding" in table:
        table["embedding"] = [each and struct.pack(f"<{len(each)}f", *each) for each in table["embedding"]]
    types = {bool: "BOOLEAN", int: "INTEGER", float: "REAL", bytes: "BLOB"}

    def declared(name):
        kinds = {type(cell) for cell in table[name] if cell is not None}
        # A column without a type converts nothing.
        return f'"{name}" {types.get(kinds.pop(), "TEXT") if len(kinds) == 1 else ""}'

    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute(f"CREATE TABLE memories ({', '.join(map(declared, table))})")
        cells = [list(map(_cell, row)) for row in zip(*table.values(), strict=True)]
        database.executemany(f"INSERT INTO memories VALUES ({', '.join('?' * len(table))})", cells)


def _export(side, rows):
    """The one JSON value of the file, or None for JSON lines."""
    name = side.layout.name
    if name == "chroma":
        return {f"{column}s": cells for column, cells in columns(rows).items()}
    if name == "json" or (side.wrapped and name in ("langgraph", "records")):
        return rows
    if side.wrapped and name in ("qdrant", "mem0 points"):
        return {"result": {"points": rows, "next_page_offset": None}, "status": "ok", "time": 0.002}
    return {"results": rows} if side.wrapped and name == "mem0" else None


def described(side):
    """The arguments of a live store in `served`."""
    owners = {"owner_fields": [side.names[role] for role in OWNERS if role in side.names]}
    return {"rows": side.spelled()} | side.settings | (owners if side.layout.name == "connector" else {})


def write(side, folder, stem):
    """Returns how the command line names it."""
    name = side.layout.name
    if side.settings:
        shutil.copyfile(served.__file__, folder / APP)
        (folder / f"{stem}.live.json").write_text(json.dumps(described(side)), encoding="utf-8")
        return f"{folder / APP}:{stem}"
    rows = side.spelled()
    if name in TABLES and (writer := {"csv": _csv, "parquet": _parquet, "sqlite": _sqlite}.get(name)):
        path = folder / f"{stem}.{name}"
        path.unlink(missing_ok=True)
        writer(path, rows)
    elif (export := _export(side, rows)) is None:
        path = folder / f"{stem}.jsonl"
        path.write_text(json_lines(rows), encoding="utf-8")
    else:
        path = folder / f"{stem}.json"
        path.write_text(json.dumps(export, ensure_ascii=False), encoding="utf-8")
    return str(path)
