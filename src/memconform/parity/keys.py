"""Each row as a few numbers. Where two rows have the same, they agree; other rows may agree too.

DuckDB makes them from the mapped fields as they are spelled. For a row that it cannot read, Python gives it
the id and the text, and a hash of what the other fields mean.
"""

import json
from collections.abc import Iterator
from typing import Any, Final

from xxhash import xxh3_64_intdigest

from memconform.base.progress import Progress
from memconform.parity.field_sql import fields_sql
from memconform.parity.levels import with_parts
from memconform.parity.mapping import AFTER, BEFORE, Mapping
from memconform.parity.scope_table import NOWHERE, ScopeTable
from memconform.parity.side import Side
from memconform.parity.sketches import PROJECTIONS
from memconform.parity.tables.table import Table
from memconform.parity.values import Fields, id_of, key_text, unsealed

TABLES: Final = ("olds", "news")

_FROM_PYTHON = {"n": "INTEGER", "scope": "INTEGER", "owner": "INTEGER", "id": "VARCHAR", "text": "VARCHAR"}
_FROM_PYTHON |= {"rest": "UBIGINT", "hidden": "BOOLEAN", "is_observed": "BOOLEAN", "sketch": "FLOAT[]"}
_ID_AND_TEXT = "if(coalesce(id, '') = '', 0, digest(id)) AS id, digest(text) AS text"
_SKETCH = ", ".join(
    ["coalesce(sketch[1], 0)::INTEGER AS dimensions"]
    + [f"coalesce(sketch[{at + 2}], 0)::FLOAT AS p{at}" for at in range(PROJECTIONS)]
)


def key_rows(mapping: Mapping, sides: tuple[Side, ...], progress: Progress) -> ScopeTable:
    """Makes a table for each side. `id` is 0 for a row without one."""
    scopes, workspace = ScopeTable(mapping), sides[0].workspace
    for at, side in enumerate(sides):
        if at == AFTER:
            scopes.turn_to_after()
        if at == BEFORE or mapping.pins.owners or not mapping.before.owners.reads_like(mapping.after.owners):
            workspace.run("CREATE OR REPLACE TABLE places (place UBIGINT, scope INTEGER, owner INTEGER)")
        workspace.run(f"CREATE OR REPLACE TABLE unkeyed AS FROM {side.irregular}")
        workspace.fill("keyed", _FROM_PYTHON, ())
        workspace.run(
            f"CREATE TABLE {TABLES[at]} AS {_finished(f'SELECT * REPLACE ({_ID_AND_TEXT}) FROM keyed')}"
        )
        for first, table in zip(side.firsts, side.tables, strict=False):
            progress(f"Comparing the rows {side.word}", first, len(side))
            if _has_plain_ids_and_texts(mapping, at, table):
                _key_in_sql(mapping, sides, at, scopes, table, first)
            else:
                workspace.run(f"INSERT INTO unkeyed FROM range({first}, {first + table.size})")
        workspace.fill("keyed", _FROM_PYTHON, _keys_from_python(mapping, side, at, scopes, progress))
        workspace.run(
            f"INSERT INTO {TABLES[at]} {_finished(f'SELECT * REPLACE ({_ID_AND_TEXT}) FROM keyed')}"
        )
        workspace.run("DROP TABLE keyed")
    return scopes


def meaning_hash(mapping: Mapping, side: int, fields: Fields) -> int:
    """Of all mapped fields, however they are spelled. It is 0 if none has a value."""
    pairs = mapping.pairs_by_name[side]
    meanings = [
        (place, meaning)
        for name, value in with_parts(fields, mapping.sides[side].owners.layout).items()
        for place in pairs.get(name, ())
        if (meaning := mapping.fields[place].meaning(value)) is not None
    ]
    return xxh3_64_intdigest(ascii(sorted(meanings)).encode()) if meanings else 0


def _finished(keys: str) -> str:
    flags = f"hidden OR scope = {NOWHERE} AS hidden, is_observed"
    return f"SELECT n::INTEGER AS n, scope, owner, id, text, rest, {flags}, {_SKETCH} FROM ({keys})"


def _has_plain_ids_and_texts(mapping: Mapping, at: int, table: Table) -> bool:
    """A snapshot's are salted hashes, which only Python can make."""
    id, text = (
        table.schema.columns.get(name or "") for name in (mapping.sides[at].shared_id, mapping.sides[at].text)
    )
    return mapping.seal is unsealed and (not id or id.kind != "json") and (not text or text.kind == "text")


def _key_in_sql(
    mapping: Mapping, sides: tuple[Side, ...], at: int, scopes: ScopeTable, table: Table, first: int
) -> None:
    workspace, schema, named = sides[at].workspace, table.schema, mapping.sides[at]
    names = named.owners.names
    is_json = [name in schema.columns and schema.columns[name].kind == "json" for name in names]
    cells, rest = fields_sql(mapping, sides, at, schema)
    cells |= {"id": schema.cell(named.shared_id), "text": schema.cell(named.text), "sketch": table.sketch}
    cells |= {"hidden": table.is_hidden, "is_observed": table.is_observed}
    cells |= {f"owner{number}": schema.cell(name) for number, name in enumerate(names)}
    owners = "".join(f", owner{number}" for number in range(len(names)))
    # A place is one spelling of an owner. Python reads each once, however many rows have it.
    place = "".join(f", digest(owner{number}), {flag}" for number, flag in enumerate(is_json))
    query = f"""
        SELECT {_ID_AND_TEXT}, {rest} AS rest, hidden, is_observed, sketch, hash(0{place}) AS place {owners}
        FROM (SELECT {", ".join(f"{sql} AS {name}" for name, sql in cells.items())} FROM {schema.relation})
    """
    with workspace.scanned(query) as scanned:
        regular = f"(SELECT rowid + {first} AS n, * FROM {scanned}) ANTI JOIN unkeyed USING (n)"
        new_places = workspace.rows(f"""
            SELECT place {owners} FROM {scanned} JOIN (
                SELECT min(n) AS first FROM {regular} ANTI JOIN places USING (place) GROUP BY place
            ) ON rowid + {first} = first ORDER BY first
        """)

        def numbered() -> Iterator[tuple[int, ...]]:
            for place, *values in new_places:
                if any(is_json):
                    values = [
                        json.loads(v) if v and parse else v for v, parse in zip(values, is_json, strict=True)
                    ]
                yield place, *scopes.numbers(at, dict(zip(names, values, strict=True)))

        workspace.fill("new_places", {"place": "UBIGINT", "scope": "INTEGER", "owner": "INTEGER"}, numbered())
        workspace.run("INSERT INTO places FROM new_places")
        workspace.run(f"INSERT INTO {TABLES[at]} {_finished(f'FROM {regular} JOIN places USING (place)')}")


def _keys_from_python(
    mapping: Mapping, side: Side, at: int, scopes: ScopeTable, progress: Progress
) -> Iterator[tuple[Any, ...]]:
    named = mapping.sides[at]
    for number, row in side.rows("FROM unkeyed"):
        progress(f"Comparing the rows {side.word}", number, len(side))
        id, text = id_of(row.fields.get(named.shared_id or "")), mapping.text_of(row.fields.get(named.text))
        yield (
            number,
            *scopes.numbers(at, row.fields),
            id and key_text(id),
            text and key_text(text),
            meaning_hash(mapping, at, row.fields),
            bool(row.hidden),
            bool(row.served),
            row.sketch,
        )
