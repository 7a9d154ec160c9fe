"""Giving CSV cells, which are all text, the types that their columns have in JSON."""

import json
from typing import Any

from memconform.rows.limits import bad_row, is_too_deep, too_deep

_JSON_COLUMNS = frozenset({"metadata", "properties", "namespace", "scope", "value"})
_NUMBER_COLUMNS = frozenset({"importance", "salience", "score"})
_OPTIONAL_COLUMNS = frozenset({"scope_path", "layer", "node_id"}) | _JSON_COLUMNS | _NUMBER_COLUMNS
# Only in columns where these words cannot be data: a tenant may well be called NULL.
_NULLS = frozenset({"NULL", "null", "\\N"})
_TEXT_COLUMNS = frozenset({"content", "document", "label", "memory", "text"})


def typed_row(cells: dict[str, str], source: str, line: int) -> dict[str, Any]:
    return {name: _typed(name, cell, source, line) for name, cell in cells.items()}


def _typed(name: str, cell: str, source: str, line: int) -> Any:
    if name in _TEXT_COLUMNS:
        return cell
    if not cell or (cell in _NULLS and name in _OPTIONAL_COLUMNS):
        return None
    if name in _JSON_COLUMNS:
        return parse_json(f"the column {name}", cell, source, line)
    return number(cell) if name in _NUMBER_COLUMNS else cell


def parse_json(what: str, cell: str, source: str, line: int) -> Any:
    try:
        value = json.loads(cell)
    except RecursionError:
        raise too_deep(source, line) from None
    except ValueError:
        raise bad_row(source, line, f"{what} does not hold JSON") from None
    if is_too_deep(value, cell):
        raise too_deep(source, line)
    return value


def number(cell: str) -> float | str:
    """No value here reaches a thousand, so a comma is a decimal mark. Junk is left for admission."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return cell
