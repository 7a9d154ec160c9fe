"""Turning the values of libraries and applications into JSON's, the same way for every store."""

import dataclasses
import math
from collections.abc import Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

import numpy as np

from memconform.base.errors import InputError
from memconform.rows.parquet import exact_number

_AS_THEY_ARE = frozenset({str, int, bool, type(None)})


def as_json(value: Any) -> Any:
    """A copy that shares no list or dict with the store."""
    if type(value) in _AS_THEY_ARE:
        return value
    match value:
        case dict() | Mapping():
            return {
                key if type(key) is str else str(as_json(key)): as_json(each) for key, each in value.items()
            }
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
    if isinstance(value, bytes | bytearray | memoryview):
        vector = np.frombuffer(value, "<f4")
    else:
        vector = np.asarray(value, dtype=getattr(value, "dtype", float)).ravel()
    return vector if len(vector) else None


def joined(vectors: Mapping[str, Any]) -> Any:
    """Several vectors of one row, one after another by name."""
    present = [vector for name in sorted(vectors) if (vector := as_vector(vectors[name])) is not None]
    return np.concatenate(present) if len(present) > 1 else next(iter(present), None)
