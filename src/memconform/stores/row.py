"""One row, whatever it was read from."""

from typing import Any, Final

import msgspec

Levels = tuple[tuple[str, str], ...]

ENTRIES: Final = "entries"
NODES: Final = "nodes"
VECTORS: Final = "vectors"
EXPORT: Final = "export"
MEM0: Final = "mem0"
LANGGRAPH: Final = "langgraph"
RECORDS: Final = "records"
FORMATS: Final = (ENTRIES, NODES, VECTORS, EXPORT, MEM0, LANGGRAPH, RECORDS)


def present(fields: dict[str, Any]) -> dict[str, Any]:
    """An entry leaves out what its row does not have, since an adapter may take a null for junk."""
    return {name: value for name, value in fields.items() if value is not None}


def hidden_flaw(hidden: str | None) -> str | None:
    return hidden and f"its store serves the row to nobody: it is {hidden}"


class ParsedRow(msgspec.Struct, gc=False):
    """A row as its file has it."""

    line: int
    value: Any
    format: str | None = None  # where its envelope or its table tells
    packed: dict[str, Any] | None = None  # the row of another store that `value` was taken out of


class LegacyScope(msgspec.Struct, frozen=True, gc=False):
    """The two values by which the legacy store decided who saw a row."""

    tenant_id: Any
    path: Any


class Row(msgspec.Struct, frozen=True):
    """A row translated into a legacy entry. Translation never judges: junk stays junk, for admission."""

    source: str
    line: int  # where the row starts; in a live table, its position by the table's key
    format: str
    entry: Any
    # Levels where the format spells a scope itself; None where the store served the row to nobody.
    place: LegacyScope | Levels | None
    flaw: str | None = None  # why no entry can say what the row says; such a row is never admitted
    disagreement: str | None = None  # between a table's scope_path column and its JSON copy
    hidden: str | None = None  # why its store serves it to nobody, such as "retracted"; it then has a flaw
