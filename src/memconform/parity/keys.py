"""Each row as a few numbers. Where two rows have the same, they agree; other rows may agree too.

DuckDB makes them from the mapped fields as they are spelled. For a row that it cannot read, Python gives it
the id and the text, and a hash of the other fields.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from operator import add
from typing import Any, Final

from xxhash import xxh3_64_intdigest

from memconform.base.progress import Progress
from memconform.parity.field_sql import fields_sql, marks
from memconform.parity.levels import with_namespace_parts
from memconform.parity.mapping import AFTER, BEFORE, Mapping
from memconform.parity.questions import old_or_new
from memconform.parity.scope_table import NOWHERE, ScopeTable
from memconform.parity.side import Side
from memconform.parity.sketches import PROJECTIONS
from memconform.parity.tables.opening import UNSCANNABLE
from memconform.parity.tables.table import Table
from memconform.parity.values import Fields, ValueComparer, id_of, key_text, no_hasher
from memconform.stores.source import StoredRow

TABLES: Final = ("olds", "news")

_FROM_PYTHON = {"n": "INTEGER", "scope": "INTEGER", "owner": "INTEGER", "id": "VARCHAR", "text": "VARCHAR"}
_FROM_PYTHON |= {
    "rest": "UBIGINT",
    "own": "VARCHAR",
    "hidden": "BOOLEAN",
    "is_observed": "BOOLEAN",
    "sketch": "FLOAT[]",
}
_SKETCH = ", ".join(
    ["coalesce(sketch[1], 0)::INTEGER AS dimensions", f"sketch[{PROJECTIONS + 2}]::FLOAT AS length"]
    + [f"coalesce(sketch[{at + 2}], 0)::FLOAT AS p{at}" for at in range(PROJECTIONS)]
    + [f"round(p{at} * 100)::SMALLINT AS near{at}" for at in range(2)]
)


def surveyed_mapping(sides: tuple[Side, ...], learn: Callable[[], Mapping]) -> Mapping:
    """The mapping that all rows show. Mostly the samples show it too, and one scan serves survey and keys."""
    try:
        likely = learn()
    except UNSCANNABLE:  # the samples may lack a field that the user named
        for side in sides:
            side.survey()
        return learn()
    have_more = [side.survey(partial(_keys_sql, likely, sides, at)) for at, side in enumerate(sides)]
    return learn() if any(have_more) else likely


def key_rows(mapping: Mapping, sides: tuple[Side, ...], progress: Progress) -> ScopeTable:
    """Makes a table for each side. `id` is one that both sides have, and `own` a new one; 0 is none."""
    scopes, workspace = ScopeTable(mapping), sides[0].workspace
    for at, side in enumerate(sides):
        if at == AFTER:
            scopes.turn_to_after()
        if at == BEFORE or mapping.moves or not mapping.before.owners.reads_like(mapping.after.owners):
            workspace.run("CREATE OR REPLACE TABLE places (place UBIGINT, scope INTEGER, owner INTEGER)")
        keyed, unkeyed, scans = [], [f"FROM {side.irregular}"], []
        for first, table in side.tables.items():
            progress(f"Comparing the {old_or_new(side.word)} rows", first, len(side))
            if keys := _keys_sql(mapping, sides, at, table):
                scans.append(side.scan(first, keys))
                regular = (
                    f"(SELECT rowid + {first} AS n, * FROM {scans[-1]}) ANTI JOIN {side.irregular} USING (n)"
                )
                _number_places(side, at, table, regular, mapping.sides[at].owners.names, scopes)
                keyed.append(f"FROM {regular} JOIN places USING (place)")
            else:
                unkeyed.append(f"FROM range({first}, {first + table.size})")
        rows = side.rows(" UNION ALL ".join(unkeyed))
        workspace.fill("keyed", _FROM_PYTHON, _keys_from_python(mapping, side, at, rows, scopes, progress))
        keyed.append(
            f"SELECT * REPLACE ({_id('id')} AS id, {_id('own')} AS own, digest(text) AS text) FROM keyed"
        )
        workspace.run(f"CREATE TABLE {TABLES[at]} AS {' UNION ALL '.join(map(_finished, keyed))}")
        workspace.run("; ".join(f"DROP TABLE {table}" for table in ("keyed", *scans)))
    return scopes


def fields_hash(
    mapping: Mapping, side: int, fields: Fields, form: Callable[[ValueComparer, Any], object]
) -> int:
    """Hash all mapped fields, each in this form. The hash is 0 if none has a value."""
    pairs = mapping.pairs_by_name[side]
    forms = [
        (place, found)
        for name, value in with_namespace_parts(fields, mapping.sides[side].owners.layout).items()
        for place in pairs.get(name, ())
        for pair in [mapping.fields[place]]
        if (found := form(pair.comparer, pair.value(value))) is not None
    ]
    return _hash_of(sorted(forms))


def _hash_of(items: Sequence[object]) -> int:
    return xxh3_64_intdigest(ascii(items).encode()) if items else 0


def _finished(keys: str) -> str:
    flags = f"hidden OR scope = {NOWHERE} AS hidden, is_observed"
    return f"SELECT n::INTEGER AS n, scope, owner, id, own, text, rest, {flags}, {_SKETCH} FROM ({keys})"


def _id(cell: str) -> str:
    return f"if(coalesce({cell}, '') = '', 0, digest({cell}))"


def _keys_sql(mapping: Mapping, sides: tuple[Side, ...], at: int, table: Table) -> str:
    """Empty if only Python can key this table: a snapshot holds salted hashes, and an id may be `7.0`."""
    schema, named = table.schema, mapping.sides[at]
    id, text = schema.columns.get(named.shared_id or ""), schema.columns.get(named.text)
    if mapping.hasher is not no_hasher or (id and id.kind == "json") or (text and text.kind != "text"):
        return ""
    owners = [(schema.cell(name), _is_json(table, name)) for name in named.owners.names]
    keys = {
        "id": _id(schema.cell(named.shared_id)),
        "own": _id(schema.cell(named.own_id))
        if at == AFTER and named.own_id != named.shared_id
        else "0::UBIGINT",
        "text": f"digest({schema.cell(named.text)})",
        "rest": fields_sql(mapping, sides, at, schema),
        "hidden": table.is_hidden,
        "is_observed": table.is_observed,
        "sketch": table.sketch,
        # A place is one spelling of an owner. Python reads each once, however many rows have it.
        "place": f"hash(0{''.join(f', digest({cell}), {is_json}' for cell, is_json in owners)})",
        **{f"owner{number}": cell for number, (cell, _) in enumerate(owners)},
    }
    return ", ".join(f"{sql} AS {name}" for name, sql in keys.items())


def _is_json(table: Table, name: str) -> bool:
    return name in table.schema.columns and table.schema.columns[name].kind == "json"


def _number_places(
    side: Side, at: int, table: Table, rows: str, names: Sequence[str], scopes: ScopeTable
) -> None:
    cells = "".join(f", any_value(owner{number})" for number in range(len(names)))
    places, *columns = side.workspace.columns(
        f"SELECT place {cells} FROM {rows} ANTI JOIN places USING (place) GROUP BY place ORDER BY min(n)"
    )
    for number, name in enumerate(names):
        if _is_json(table, name):
            columns[number] = [cell and json.loads(cell) for cell in columns[number]]
    numbers = scopes.numbers(at, dict(zip(names, columns, strict=True)), len(places))
    numbered = map(add, zip(places), numbers)
    side.workspace.fill("new_places", {"place": "UBIGINT", "scope": "INTEGER", "owner": "INTEGER"}, numbered)
    side.workspace.run("INSERT INTO places FROM new_places")


def _keys_from_python(
    mapping: Mapping,
    side: Side,
    at: int,
    rows: Iterable[tuple[int, StoredRow]],
    scopes: ScopeTable,
    progress: Progress,
) -> Iterator[tuple[Any, ...]]:
    named = mapping.sides[at]
    for number, row in rows:
        progress(f"Comparing the {old_or_new(side.word)} rows", number, len(side))
        id, text = id_of(row.fields.get(named.shared_id or "")), mapping.text_of(row.fields.get(named.text))
        own = id_of(row.fields.get(named.own_id or "")) if named.own_id != named.shared_id else None
        yield (
            number,
            *scopes.numbers(at, {name: [row.fields.get(name)] for name in named.owners.names}, 1)[0],
            id and key_text(id),
            text and key_text(text),
            fields_hash(mapping, at, row.fields, ValueComparer.as_spelled)
            ^ _hash_of(marks(mapping, at, row)),
            own and key_text(own),
            bool(row.hidden),
            bool(row.served),
            row.sketch,
        )
