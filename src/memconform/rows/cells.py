"""Giving CSV cells, which are all text, the types that their columns have in JSON."""

from collections.abc import Collection
from typing import Any

from memconform.base.errors import InputError
from memconform.stores.decimals import number
from memconform.stores.limits import bad_row, parse_json
from memconform.stores.owners import names_an_owner

_JSON_COLUMNS = frozenset({"metadata", "properties", "payload", "namespace", "scope", "value"})
_NUMBER_COLUMNS = frozenset({"importance", "salience", "score"})
_TEXT_COLUMNS = frozenset({"content", "data", "document", "label", "memory", "text"})
_ID_COLUMNS = frozenset({"id", "key", "record_id"})
# What databases and data frames write for "no value". A user may be called so too.
_NULLS = frozenset({"NULL", "null", "\\N", "None", "nan", "NaN", "<NA>"})
# Here those words cannot be data.
_OPTIONAL_COLUMNS = frozenset({"scope_path", "layer", "node_id", "embedding", "vector"})
_OPTIONAL_COLUMNS |= _JSON_COLUMNS | _NUMBER_COLUMNS


class CellParser:
    """In a table of no known format, any column may be the owner's, and only objects are told from text."""

    def __init__(self, source: str, null: str | None, owners: Collection[str], *, is_table: bool) -> None:
        self._source, self._null, self._owners, self._is_table = source, null, owners, is_table
        self.plain: set[str] = set()  # a table's columns that begin with text, so that `{` starts a text too

    def typed(self, cells: dict[str, str], line: int) -> dict[str, Any]:
        return {name: self._typed(name, cell, line) for name, cell in cells.items()}

    def may_hold_json(self, name: str) -> bool:
        return name not in _TEXT_COLUMNS and (
            name not in self.plain if self._is_unknown(name) else name in _JSON_COLUMNS
        )

    def _is_unknown(self, name: str) -> bool:
        """A table may look like a known store's, and yet have columns of its own."""
        is_known = (
            name in _OPTIONAL_COLUMNS or name in _ID_COLUMNS or name in self._owners or names_an_owner(name)
        )
        return self._is_table or not is_known

    def holds_numbers(self, name: str) -> bool:
        return name in _NUMBER_COLUMNS and not self._is_table

    def null_words(self, name: str) -> set[str]:
        """The cells of this column that always mean no value."""
        if name in _TEXT_COLUMNS:
            return set()
        return {""} if self._null is None or name in _ID_COLUMNS else {"", self._null}

    def doubtful_words(self, name: str) -> frozenset[str]:
        """The cells of this column that may mean no value."""
        return frozenset() if name in _TEXT_COLUMNS | _ID_COLUMNS else _NULLS

    def _typed(self, name: str, cell: str, line: int) -> Any:
        if name in _TEXT_COLUMNS:
            return cell
        if not cell or (cell == self._null and name not in _ID_COLUMNS):
            return None
        if cell in _NULLS and name not in _ID_COLUMNS:
            if name in _OPTIONAL_COLUMNS and not self._is_table and not _is_nan(name, cell):
                return None
            if self._null is None and (self._is_table or name in self._owners or names_an_owner(name)):
                raise bad_row(
                    self._source,
                    line,
                    f"the column {name} holds {cell}, which may be a name or may mean no value. "
                    f"Give --null '{cell}' if it means no value, or --null '' if it is a name",
                )
        if (is_unknown := self._is_unknown(name)) or name in _JSON_COLUMNS:
            try:
                is_text = is_unknown and (name in self.plain or not cell.startswith("{"))
                return cell if is_text else parse_json(f"the column {name}", cell, self._source, line)
            except InputError:
                if is_unknown:
                    return cell
                raise
        return number(cell) if name in _NUMBER_COLUMNS else cell


def _is_nan(name: str, cell: str) -> bool:
    """Postgres has such a float, and admission excludes it."""
    return name in _NUMBER_COLUMNS and cell.lower() == "nan"
