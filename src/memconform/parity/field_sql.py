"""SQL for one hash of a row's mapped fields. Two rows have the same only if every field agrees."""

import json
import re
from collections.abc import Iterator
from itertools import zip_longest

from xxhash import xxh32_intdigest

from memconform.parity.mapping import FieldPair, Mapping
from memconform.parity.side import Side
from memconform.parity.tables.schema import Column, Schema
from memconform.stores.source import StoredRow
from memconform.stores.sql.quoting import literal

_PART = re.compile(r"(.+)\[(\d+)\]")
# Only what Python and DuckDB both take for a time, and for the same one.
_HOUR, _SIXTY = r"([01]\d|2[0-3])", r"[0-5]\d"
_TIME = (
    rf"[12]\d{{3}}-\d\d-\d\d([T ]{_HOUR}:{_SIXTY}(:{_SIXTY}(\.\d{{1,9}})?(Z|[+-]{_HOUR}(:?{_SIXTY})?)?)?)?"
)
_UNIX_TIMES = {  # by the unit
    10**9: {r"[1-9]\d{9}": "{}::BIGINT * 1000000", r"[1-9]\d{9}\.\d+": "({}::DOUBLE * 1000000)::BIGINT"},
    10**6: {r"[1-9]\d{12}": "{}::BIGINT * 1000"},
    1000: {r"[1-9]\d{15}": "{}::BIGINT"},
    1: {r"[1-8]\d{18}": "{}::BIGINT // 1000"},
}


def fields_sql(mapping: Mapping, sides: tuple[Side, ...], at: int, schema: Schema) -> str:
    terms = sorted(
        _term(mapping.fields[place], column, name, sides, at)
        for name, places in mapping.pairs_by_name[at].items()
        if (column := schema.columns.get(name) or _part(name, sides[at], schema))
        for place in places
    )
    terms += _marks_sql(mapping, at, schema)
    while len(terms) > 1:  # in any order the same, and as a tree, since DuckDB limits the depth
        terms = [f"xor({a}, {b})" if b else a for a, b in zip_longest(terms[::2], terms[1::2])]
    return f"({terms[0] if terms else 0})::UBIGINT"


def marks(mapping: Mapping, at: int, row: StoredRow) -> list[tuple[object, str]]:
    """What a filter heeds beyond ids and names: an owner that is empty or a number, and a dotted key."""
    found: list[tuple[object, str]] = [(name, ".") for name in sorted(row.dotted) if mapping.is_typed]
    for place, names in enumerate(mapping.owner_fields):
        value = row.fields.get(names[at])
        if value == "" or (mapping.is_typed and value is not None and type(value) is not str):
            found.append((place, type(value).__name__))
    if any(
        row.fields.get((pair.before, pair.after)[at] or "") is not None for pair in mapping.in_other_units
    ):
        found.append((at, "unit"))  # its spelling proves nothing
    return found


def _marks_sql(mapping: Mapping, at: int, schema: Schema) -> Iterator[str]:
    for name in sorted(schema.dotted) if mapping.is_typed else ():
        yield f"if({schema.cell(name)} IS NULL, 0, hash({xxh32_intdigest(ascii(name).encode())}))"
    for place, names in enumerate(mapping.owner_fields):
        if (column := schema.columns.get(names[at])) and column.kind == "text":
            yield f"if({column.sql} = '', hash(hash({place}, 'empty')), 0)"
        elif column and mapping.is_typed:
            is_whole = f"regexp_full_match({column.sql}, '-?[0-9]+')"
            yield f"if({column.sql} IS NULL, 0, hash(hash({place}, {is_whole})))"


def _term(pair: FieldPair, column: Column, name: str, sides: tuple[Side, ...], at: int) -> str:
    """It is 0 for no value. `hash` only xors its last argument in, so swapped fields need the outer one."""
    pair = pair.typed_on(*(bool(side.source.typed_files) for side in sides))
    salt = xxh32_intdigest(ascii((pair.before, pair.after)).encode())
    if _is_converted(pair, sides) and column.microseconds:
        return f"if({column.microseconds} IS NULL, 0, hash(hash({salt}, {column.microseconds})))"
    cell, is_text = _without_blanks(column, pair, sides[at], name), column.kind == "text"
    if is_text and pair.comparer.untyped[at]:  # a cell of CSV may stand for a value of any type
        is_text = all(other.kind == "text" for other in _columns(pair, sides, 1 - at))
    elif not is_text and not pair.comparer.has_booleans:
        cell = f"CASE {cell} WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE {cell} END"
    its_salt = salt + at * pair.comparer.has_two_units
    term = f"if({cell} IS NULL, 0, hash(hash({its_salt}, {is_text}, digest({cell}))))"
    return f"coalesce({_of_time(column, pair, at, salt)}, {term})" if _is_converted(pair, sides) else term


def _columns(pair: FieldPair, sides: tuple[Side, ...], at: int) -> list[Column]:
    name = (pair.before, pair.after)[at]
    return [table.schema.columns[name] for table in sides[at].tables.values() if name in table.schema.columns]


def _part(name: str, side: Side, schema: Schema) -> Column | None:
    """Return SQL for a part of a namespace. A part that is not text matches nothing."""
    found = _PART.fullmatch(name)
    if not (found and found[1] == side.layout.namespace and (column := schema.columns.get(found[1]))):
        return None
    type, text = (
        f"try({read}({column.sql}, '$[{found[2]}]'))" for read in ("json_type", "json_extract_string")
    )
    is_text = f"{type} = 'VARCHAR' AND {column.kind == 'json'}"
    return Column(
        f"CASE WHEN {is_text} THEN nullif({text}, '') WHEN {type} NOT NULL THEN uuid()::VARCHAR END", "text"
    )


def _without_blanks(column: Column, pair: FieldPair, side: Side, name: str) -> str:
    """NULL also for the values that the pair takes for none, as far as the sample shows them."""
    if pair.default is None and not pair.hides:
        return f"nullif({column.sql}, '')" if any(pair.comparer.untyped) else column.sql
    values = (row[name] for row in side.sample if row.get(name) is not None)
    of_its_kind = (value for value in values if (type(value) is str) == (column.kind == "text"))
    spelled = {v if type(v) is str else json.dumps(v) for v in of_its_kind if pair.value(v) is None}
    blanks = ", ".join(map(literal, sorted(filter(str.isprintable, spelled))))
    return f"if({column.sql} IN ({blanks}), NULL, {column.sql})" if blanks else column.sql


def _is_converted(pair: FieldPair, sides: tuple[Side, ...]) -> bool:
    """To microseconds: if the sides spell their times in two ways, or if a file holds them so."""
    is_native = any(column.microseconds for at in (0, 1) for column in _columns(pair, sides, at))
    return pair.comparer.is_time and not pair.hides and (pair.is_respelled or is_native)


def _of_time(column: Column, pair: FieldPair, at: int, salt: int) -> str:
    """NULL for what is no time, or not surely one."""
    ways = {_TIME: "epoch_us(try_cast({} AS TIMESTAMPTZ))"} if column.kind == "text" else {}
    if column.kind != "text" or pair.comparer.untyped[at]:
        ways |= _UNIX_TIMES.get(pair.comparer.units[at], {})
    cases = " ".join(
        f"WHEN regexp_full_match({column.sql}, '{form}') THEN {way.format(column.sql)}"
        for form, way in ways.items()
    )
    time = f"CASE {cases} END" if cases else "NULL::BIGINT"
    return f"nullif(hash(hash({salt}, {time})), hash(hash({salt}, NULL::BIGINT)))"
