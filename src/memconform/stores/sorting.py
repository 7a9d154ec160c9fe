"""Whether a store sorts a number or a time that it holds as text by its spelling, so that 10 precedes 9."""

from typing import Literal

from memconform.stores.source import Source

AsText = Literal["surely", "maybe"]


def sorts_as_text(source: Source, path: str) -> AsText | None:
    """Tell how a field that came as text sorts. None if that says nothing of its type."""
    table = source.table_settings
    if source.layout.is_untyped or (table and path in table.native_columns):
        return None
    is_column = table and table.product in ("SQLite", "Postgres") and "." not in path
    return "surely" if is_column else "maybe"
