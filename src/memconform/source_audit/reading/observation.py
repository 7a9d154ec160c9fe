"""An observation, checked: what one look at the legacy stores found of one session."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from memconform.source_audit.reading.legacy_rows import PREVIEW, VECTORS, PreviewRow, VectorRow, by_chunk_idx
from memconform.source_audit.reading.raw_file import Raw
from memconform.source_audit.refusals import Refused, about

# JSON would join these two into one character, and the state would come back under another name.
_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")


class UncheckedObservation(Struct, frozen=True, array_like=True):
    """An observation whose rows are yet to be checked, which is work for the worker that measures it."""

    source: str
    raw: Raw | None
    raw_sha256: object
    preview: object
    vectors: object
    collected_bytes: int | None
    weight: int = 0  # about how many bytes there are to read, or 0 if nobody has looked
    other_raws: tuple[str, ...] = ()  # paths of the session's other files, such as set-aside copies


class Observation(Struct, frozen=True):
    source: str
    raw: Raw | None
    claimed_sha256: object
    preview: list[PreviewRow]
    vectors: list[VectorRow]  # by `chunk_idx`, since a table has no order of its own
    collected_bytes: int | None
    preview_sha256: str | None
    vectors_sha256: str | None
    other_raws: tuple[str, ...]


def submitted(value: object, position: int) -> UncheckedObservation:
    if isinstance(value, UncheckedObservation):
        return value
    if not isinstance(value, Mapping):
        raise Refused("bad_source", f"observation {position} is not a mapping")
    source = checked_source(value.get("source"), position)
    raw = value.get("raw")
    if isinstance(raw, bytearray | memoryview):
        raw = bytes(raw)
    elif isinstance(raw, os.PathLike):
        raw = _absolute(raw)
    elif not (raw is None or isinstance(raw, bytes)):
        raise about(source, "bad_source", f"raw must be bytes or a Path, not {type(raw).__name__}")
    collected_bytes = checked_size(value.get("collected_bytes"), source)
    others = checked_other_raws(value.get("other_raws"), raw, source)
    if not all(isinstance(other, os.PathLike) for other in others):
        raise about(source, "bad_source", "each of other_raws must be a Path")
    rows = value.get("preview"), value.get("vectors")
    return UncheckedObservation(
        source, raw, value.get("raw_sha256"), *rows, collected_bytes, other_raws=tuple(map(_absolute, others))
    )


def _absolute(path: os.PathLike[Any]) -> str:
    return os.path.abspath(os.fsdecode(path))  # noqa: PTH100  (a worker may have another folder)


def checked_other_raws(others: object, raw: object, source: str) -> Sequence[Any]:
    if others is None:
        return ()
    if not isinstance(others, list | tuple) or (others and raw is None):
        raise about(source, "bad_source", "other_raws must be a list of paths, beside a raw")
    return others


def checked_source(source: object, position: int) -> str:
    if not isinstance(source, str) or not source:
        raise Refused("bad_source", f"observation {position} has no source that is a non-empty string")
    if not source.isascii() and _SURROGATE_PAIR.search(source):
        raise about(source, "bad_source", "its name holds an undecoded surrogate pair")
    return str(source)


def checked_size(size: object, source: str) -> int | None:
    if size is None or size == []:
        return None
    if type(size) is not int or size < 0:
        raise about(source, "bad_source", "collected_bytes must be an integer, 0 or more")
    return size


def observed(item: UncheckedObservation) -> Observation:
    source = item.source
    preview = PREVIEW.checked(item.preview, source)
    vectors = sorted(VECTORS.checked(item.vectors, source), key=by_chunk_idx)
    return Observation(
        source,
        item.raw,
        item.raw_sha256,
        preview,
        vectors,
        item.collected_bytes,
        PREVIEW.sha256(preview, source),
        VECTORS.sha256(vectors, source),
        item.other_raws,
    )


def check_claimed_hash(observation: Observation, actual: str) -> None:
    claimed = observation.claimed_sha256
    if claimed not in (None, []) and not (isinstance(claimed, str) and claimed.lower() == actual):
        problem = f"raw_sha256 is not the raw's hash, which is {actual}"
        raise about(observation.source, "raw_hash_mismatch", problem)
