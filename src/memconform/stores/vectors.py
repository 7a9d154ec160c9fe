"""Taking a row's vector out of its fields."""

import re
from typing import Any

import msgspec

from memconform.stores.values import joined

VECTOR_FIELDS = frozenset({"embedding", "embeddings", "vector"})
VECTOR_NAME = re.compile(r"(.*_)?(vec|vector|embedding)s?", re.IGNORECASE)

_decode = msgspec.json.Decoder(list[float]).decode


def take_vector(fields: dict[str, Any]) -> tuple[bool, list[float] | None]:
    """Whether the row has a column for a vector, and the vector. What is no vector stays a field."""
    has_column, parts = False, dict[str, list[float]]()
    for name in sorted(VECTOR_FIELDS.intersection(fields)):
        cell = fields[name]
        if cell is None:
            pass
        elif isinstance(cell, dict):  # Qdrant names them, and keeps sparse ones beside them
            dense = {key: numbers_in(part) for key, part in sorted(cell.items())}
            sparse = {key: cell[key] for key, numbers in dense.items() if numbers is None}
            if not all(isinstance(part, dict) for part in sparse.values()):
                continue
            if sparse:
                fields["sparse_vectors"] = sparse
            parts |= {f"{name}.{key}": numbers for key, numbers in dense.items() if numbers}
        elif (numbers := numbers_in(cell)) is not None:
            parts |= {name: numbers} if numbers else {}
        else:
            continue
        has_column = True
        del fields[name]
    return has_column, joined(parts).tolist() if len(parts) > 1 else next(iter(parts.values()), None)


def form_of(cell: Any) -> str:
    """How a column holds one row's vector, for `Layout.vector_columns`. Empty if the row has none there."""
    if cell is None or (isinstance(cell, str | bytes | list | dict) and not cell):
        return ""
    return "text" if isinstance(cell, str) else "blob" if isinstance(cell, bytes) else "list"


def numbers_in(cell: Any) -> list[float] | None:
    if cell is None or cell == "":
        return []
    try:
        if isinstance(cell, str):  # pgvector's text, or a Postgres array's
            return _decode(f"[{cell[1:-1]}]" if cell[0] == "{" and cell[-1] == "}" else cell)
        if isinstance(cell, list) and cell and isinstance(cell[0], list):
            return [number for part in msgspec.convert(cell, list[list[float]]) for number in part]
        return msgspec.convert(cell, list[float], strict=False)  # some drivers dump numbers as text
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
