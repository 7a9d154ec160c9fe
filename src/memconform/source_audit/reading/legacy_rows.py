"""Preview and vector rows: their shapes, and their hash."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from operator import attrgetter
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Struct

from memconform.source_audit.reading.digests import canonical_sha256
from memconform.source_audit.refusals import about


class PreviewRow(Struct, frozen=True, gc=False, kw_only=True):
    """The fields stand in their canonical order. Those that nothing measures may be of any type."""

    content: str
    entry_type: Any = None
    timestamp: Any = None
    tool_names: Any = None
    uuid: str


class VectorRow(Struct, frozen=True, gc=False):
    chunk_idx: int
    text_preview: str
    timestamp: Any = None


LegacyRow = TypeVar("LegacyRow", PreviewRow, VectorRow)


class _Shape(Generic[LegacyRow]):
    def __init__(self, name: str, row: type[LegacyRow]) -> None:
        self._name = name
        self._type: type[list[LegacyRow]] = list[row]  # type: ignore[valid-type]
        self._decode: Callable[[bytes], list[LegacyRow]] = msgspec.json.Decoder(self._type).decode

    def checked(self, rows: object, source: str) -> list[LegacyRow]:
        try:
            if isinstance(rows, msgspec.Raw):  # still in the JSON of an observation list
                try:
                    return self._decode(rows)
                except (msgspec.DecodeError, UnicodeError):  # such as half an emoji, which `json` takes
                    rows = json.loads(bytes(rows))
            if rows is None:
                return []
            if type(rows) is list and set(map(type, rows)) <= {dict}:
                with suppress(msgspec.ValidationError, UnicodeError):
                    return msgspec.convert(rows, self._type)
            if not isinstance(rows, list | tuple) or not all(isinstance(row, Mapping) for row in rows):
                raise about(source, "bad_source", f"{self._name} is not a list of mappings")
            return msgspec.convert([_with_string_keys(row) for row in rows], self._type)
        except msgspec.ValidationError as error:
            raise about(source, "bad_source", f"a row of {self._name} is malformed: {error}") from None
        except (ValueError, RecursionError):
            raise about(source, "bad_source", f"{self._name} cannot be read as JSON") from None

    def sha256(self, rows: list[LegacyRow], source: str) -> str | None:
        try:
            return canonical_sha256(rows) if rows else None
        except (TypeError, ValueError, RecursionError):
            raise about(source, "bad_source", f"a row of {self._name} holds what is not JSON") from None


def _with_string_keys(row: Mapping[Any, Any]) -> dict[str, Any]:
    return {key: value for key, value in row.items() if isinstance(key, str) and key.isascii()}


PREVIEW = _Shape("preview", PreviewRow)
VECTORS = _Shape("vectors", VectorRow)

by_chunk_idx = attrgetter("chunk_idx")
