"""What one row may cost. Files may be of any length, since they are streamed."""

import json
from typing import Any, Final

from memconform.base.errors import InputError

MAX_ROW_CHARS: Final = 64_000_000  # also the longest line of a CSV file
MAX_DEPTH: Final = 200


class MalformedRow(InputError):
    """A row cannot be understood. Whoever knows its file and line makes a `bad_row` of it."""


def bad_row(source: str, line: int, cause: str) -> InputError:
    return InputError(f"{source}, line {line}: {cause}")


def too_long(source: str, line: int) -> InputError:
    return bad_row(source, line, f"the row is longer than the limit of {MAX_ROW_CHARS:,} characters")


def too_deep(source: str, line: int) -> InputError:
    return bad_row(source, line, f"the row is nested deeper than the limit of {MAX_DEPTH} levels")


def is_too_deep(value: Any, text: str, start: int = 0, end: int | None = None) -> bool:
    """Whether the value parsed from `text[start:end]` is past the limit. Few brackets spare the walk."""
    return text.count("[", start, end) + text.count("{", start, end) > MAX_DEPTH and nests_too_deep(value)


def nests_too_deep(value: Any) -> bool:
    containers = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        children = (item.values() if isinstance(item, dict) else item for item in containers)
        containers = [child for group in children for child in group if isinstance(child, dict | list)]
    return bool(containers)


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
