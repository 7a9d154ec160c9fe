"""Turning the values of libraries and applications into JSON's, the same way for every store."""

import dataclasses
import math
from collections.abc import Mapping, Sequence, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

import numpy as np

from memconform.base.errors import InputError
from memconform.stores.decimals import exact_number

AS_THEY_ARE = frozenset({str, int, bool, type(None)})
_BINARY = (bytes, bytearray, memoryview)


def as_json(value: Any) -> Any:
    """A copy that shares no list or dict with the store."""
    if type(value) in AS_THEY_ARE:
        return value
    match value:
        case dict():
            return {
                key if type(key) is str else str(as_json(key)): each
                if type(each) in AS_THEY_ARE
                else as_json(each)
                for key, each in value.items()
            }
        case float() if type(value) is float and math.isfinite(value):
            return value
        case Mapping():
            return as_json(dict(value.items()))
        case list() | tuple():
            return [as_json(each) for each in value]
        case Enum():
            return as_json(value.value)
        case float():
            return float(value) if math.isfinite(value) else str(Decimal(value))
        case int():
            return int(value)
        case str() | UUID() | PurePath():
            return str(value)
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case Decimal():
            return exact_number(value) if value.is_finite() else str(value)
        case bytes() | bytearray() | memoryview():
            return bytes(value).decode(errors="surrogateescape")
        case Set():
            return sorted((as_json(each) for each in value), key=repr)
        case np.datetime64():
            return str(value)
        case np.ndarray() | np.generic():
            return as_json(value.tolist())
    if hasattr(value, "model_dump"):  # pydantic
        return as_json(value.model_dump())
    if dataclasses.is_dataclass(value):
        return {field.name: as_json(getattr(value, field.name)) for field in dataclasses.fields(value)}
    raise InputError(f"a row holds a {type(value).__name__}, which JSON cannot spell; give it as a string")


def as_vector(value: Any) -> Any:
    """A flat array, or None for no vector. Bytes are little-endian float32, as sqlite-vec stores them."""
    if value is None:
        return None
    if isinstance(value, _BINARY):
        vector = np.frombuffer(value, "<f4")
    else:
        vector = np.asarray(value, dtype=getattr(value, "dtype", float)).ravel()
    return vector if len(vector) else None


def as_vectors(cells: Any) -> Sequence[Any]:
    """`as_vector` of each cell of a column. A matrix, or blobs of one length, need no look at each."""
    if isinstance(cells, np.ndarray) and cells.ndim == 2 and cells.size:
        return list(cells)
    if set(map(type, cells)) == {bytes} and len(set(map(len, cells))) == 1 and cells[0]:
        return list(np.frombuffer(b"".join(cells), "<f4").reshape(len(cells), len(cells[0]) // 4))
    return list(map(as_vector, cells))


def joined(vectors: Mapping[str, Any]) -> Any:
    """Several vectors of one row, one after another by name."""
    parts = _of_one_length(vectors)
    return np.concatenate(parts) if len(parts) > 1 else next(iter(parts), None)


def summed(vectors: Mapping[str, Any]) -> Any:
    """For rows that each have their own number of vectors, all from one embedder."""
    parts = _of_one_length(vectors)
    return np.sum(parts, axis=0) if len(parts) > 1 and len(set(map(len, parts))) == 1 else joined(vectors)


def _of_one_length(vectors: Mapping[str, Any]) -> list[Any]:
    """A store may normalize each by itself, so all get the length of the first, which is searched for."""
    parts = [vector for name in sorted(vectors) if (vector := as_vector(vectors[name])) is not None]
    if len(parts) < 2:
        return parts
    lengths = [math.hypot(*part.tolist()) for part in parts]
    first = next(filter(None, lengths), 0)
    return [
        part * (first / length) if 0 < length < math.inf else part
        for part, length in zip(parts, lengths, strict=True)
    ]
