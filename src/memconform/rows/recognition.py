"""Telling each row's format by its own fields, so that dumps of two tables may share a file."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any

from memconform.base.errors import InputError
from memconform.rows.formats import DECLARED
from memconform.stores.declaration import Fields, Format
from memconform.stores.documents import in_memory
from memconform.stores.limits import MalformedRow, bad_row, is_too_deep
from memconform.stores.mem0 import format as mem0
from memconform.stores.row import ENTRIES, FORMATS, ParsedRow
from memconform.stores.sql.format import TABLE
from memconform.stores.symfonic import format as symfonic
from memconform.stores.vectors import VECTOR_FIELDS

RecognisedRow = tuple[ParsedRow, Format]

_LEADING_ROWS = 1000  # that may be damaged, before the first one that shows a file's format


@lru_cache(maxsize=1024)
def format_by_marks(names: tuple[str, ...]) -> Format | None:
    fields = frozenset(names)
    return next((format for format in DECLARED.values() if format.marks(fields)), None)


@lru_cache(maxsize=1024)
def format_by_hints(names: tuple[str, ...]) -> Format | None:
    fields = frozenset(names)
    return next((format for format in DECLARED.values() if format.hints(fields)), None)


def recognise_stored(
    rows: Iterable[ParsedRow], named: Format | None, source: str, *, after: Format | None = None
) -> Iterator[RecognisedRow]:
    """Rows without any format's marks are a table's, unless they are damaged ones among rows with marks.

    `after` is the format of the row before these, if there is one.
    """
    rows, leading, format = iter(rows), list[ParsedRow](), after or named
    while format is None and len(leading) < _LEADING_ROWS and (row := next(rows, None)):
        leading.append(row)
        if isinstance(row.value, dict):
            format = DECLARED[row.format] if row.format else format_by_marks(tuple(row.value))
    format = format or TABLE
    for row in chain(leading, rows):
        if isinstance(value := row.value, dict):
            own = DECLARED[row.format] if row.format else format_by_marks(tuple(value))
            format = _opened(row, named or own or _unmarked(value, format), own, named, format, source)
            if own and own.unpack and not format.unpack:  # a document is taken for one row
                row.value = in_memory(row.value)
        yield row, format


def depends_on_values(value: Fields, format: Format) -> bool:
    """Whether another row with these fields and types might have another format, a vector, or be hidden."""
    hint = format_by_hints(tuple(value))
    return (
        any(value.get(name) is not None for name in (*VECTOR_FIELDS, format.layout.expiry) if name)
        or ("tenant_id" in value and hint is not None and hint.layout is symfonic.LAYOUT)
        or (format.json_column is not None and type(value.get(format.json_column)) is str)
    )


def _unmarked(value: Fields, neighbour: Format) -> Format:
    hint = format_by_hints(tuple(value))
    if neighbour.resembles(value.keys()):
        return hint if hint and hint.layout is neighbour.layout else neighbour
    return hint if hint and hint.layout is symfonic.LAYOUT and symfonic.holds_a_path(value) else TABLE


def recognise_entries(
    rows: Iterable[ParsedRow], named: Format | None, source: str
) -> Iterator[RecognisedRow]:
    """Every row gets a format that has legacy entries. A row that lacks its text is like the one before."""
    format, is_known, has_rows = named or DECLARED[ENTRIES], False, False
    for row in rows:
        has_rows = True
        if isinstance(value := row.value, dict):
            names = tuple(value)
            own = DECLARED[row.format] if row.format else format_by_marks(names)
            detected = own if row.format else format_by_hints(names) or own
            format = _opened(row, named or detected or format, own, named, format, source)
            is_known = is_known or bool(named or detected) or "tenant_id" in value
        if format.unpack:
            raise InputError(f"{source} is in the format {format.name}, which only parity with --after reads")
        if not format.as_entry:
            raise InputError(
                f"{source} holds {format.name} rows, which are no legacy entries. To admit them, name their "
                "fields, as in --format mem0 --text-field FIELD --levels FIELD=user"
            )
        yield row, format
    if has_rows and not is_known:
        raise InputError(
            f"{source}: no row has the fields of a known format ({', '.join(FORMATS)}). "
            "Parity compares any other rows too, if you name the new store with --after"
        )


def _opened(
    row: ParsedRow, format: Format, own: Format | None, named: Format | None, neighbour: Format, source: str
) -> Format:
    """Parses the row's column of JSON, and unpacks a row of mem0's. Gives the format that it then has."""
    value = row.value
    store = own if own and own.may_hold_mem0 and named in (None, mem0.FORMAT) else None
    column = (store or format).json_column
    if type(inner := value.get(column)) is str:
        try:
            inner = value[column] = _parsed(inner, format)
        except MalformedRow as cause:
            raise bad_row(source, row.line, str(cause)) from None
    if store and isinstance(inner, dict):
        follows_mem0 = neighbour is mem0.FORMAT and not named
        if follows_mem0 or (isinstance(inner.get("data"), str) and mem0.is_payload(inner.keys())):
            beside = {
                name: cell
                for name, cell in value.items()
                if name != column and (cell is not None or name in VECTOR_FIELDS)
            }
            row.value = beside | mem0.dumped_payload_fields(value.get("id"), inner)
            row.packed = value
            return mem0.FORMAT
    return format


def _parsed(text: str, format: Format) -> Any:
    if format.check_json:
        format.check_json(text)
    with suppress(ValueError, RecursionError):
        if not is_too_deep(parsed := json.loads(text), text):
            return parsed
    return text
