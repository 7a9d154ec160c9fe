"""Records as table rows, and texts as search terms. Nothing here touches the database."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from itertools import islice, pairwise
from sqlite3 import DataError
from typing import Any, NamedTuple

from memconform.base.errors import MemoryContractError
from memconform.record import MemoryLayer, MemoryRecord
from memconform.scope import SEPARATOR, MemoryScope

MAX_CHARS = 32_000_000
MAX_CUE_WORDS = 256

# Kana and Han characters, which are written with no spaces between words.
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_LAYERS = tuple(MemoryLayer)

Column = str | bytes


class EncodedRecord(NamedTuple):
    scope: Column
    record_id: Column
    layer: str
    text: Column
    salience: float
    origin: Column
    metadata: Column
    expires_at: float | None
    text_digest: bytes


def encode_record(record: MemoryRecord) -> EncodedRecord:
    """Raises `MemoryContractError` for a record that could not be read back as it was given."""
    if not isinstance(record, MemoryRecord):
        raise MemoryContractError(f"a store takes MemoryRecord values, not {type(record).__name__}")
    if problem := _problem(record):
        raise MemoryContractError(f"cannot store the record {record.record_id!r:.80}: {problem}")
    return EncodedRecord(
        scope_key(record.scope_path),
        to_column(record.record_id),
        str(record.layer),
        to_column(record.text),
        float(record.salience),
        to_column(record.origin),
        _encode_metadata(record),
        None if record.expires_at is None else float(record.expires_at),
        digest(record.text),
    )


def _encode_metadata(record: MemoryRecord) -> Column:
    if type(record.metadata) is dict and not record.metadata:
        return "{}"
    with suppress(TypeError, ValueError, RecursionError):
        if isinstance(record.metadata, Mapping):
            metadata = dict(record.metadata)
            text = json.dumps(metadata, allow_nan=False, ensure_ascii=False)
            if len(text) <= MAX_CHARS and json.loads(text) == metadata:  # a tuple or a key of 1 would change
                return to_column(text)
    raise MemoryContractError(
        f"cannot store the record {record.record_id!r:.80}: "
        f"its metadata is not a JSON object of up to {MAX_CHARS:,} characters"
    )


def _problem(record: MemoryRecord) -> str | None:
    for name in ("record_id", "text", "origin"):
        value = getattr(record, name)
        if not isinstance(value, str):
            return f"its {name} is not a string"
        if len(value) > MAX_CHARS:
            return f"its {name} is longer than {MAX_CHARS:,} characters"
    if not isinstance(record.scope_path, MemoryScope):
        return "its scope_path is not a MemoryScope"
    if record.layer not in _LAYERS:
        return "its layer is unknown"
    if not (isinstance(record.salience, int | float) and 0 <= record.salience <= 1):
        return "its salience is not a number from 0 to 1"
    expiry = record.expires_at
    if not (expiry is None or (isinstance(expiry, int | float) and abs(expiry) <= sys.float_info.max)):
        return "its expires_at is not a number of seconds, such as time.time() + 60"
    return None


def decode_record(columns: Sequence[Any]) -> MemoryRecord:
    """The record in the first eight columns of an `EncodedRecord`."""
    try:
        scope, record_id, layer, text, salience, origin, stored, expires_at = (
            map(_from_column, columns) if bytes in map(type, columns) else columns
        )
        metadata = {} if stored == "{}" else json.loads(stored)
        if not isinstance(metadata, dict):
            raise TypeError("the metadata is no object")
        return MemoryRecord(
            record_id, MemoryLayer(layer), text, _scope_of(scope), salience, origin, metadata, expires_at
        )
    except (ValueError, TypeError) as error:
        raise DataError("a record is damaged") from error


@lru_cache(maxsize=256)  # the rows of one recall share a few scopes
def _scope_of(key: object) -> MemoryScope:
    parts = str(key).split(SEPARATOR)
    return MemoryScope(zip(parts[::2], parts[1::2], strict=True))


def scope_key(scope: MemoryScope) -> Column:
    return to_column(SEPARATOR.join(map(SEPARATOR.join, scope)))


def key_prefix(scope: MemoryScope) -> bytes:
    """How the key of each scope below this one begins."""
    return _encoded(scope_key(scope)) + SEPARATOR.encode()


def to_column(text: str) -> Column:
    """SQLite's text cannot be trusted with a NUL or half a surrogate pair, so those go in as bytes."""
    if "\x00" not in text:
        try:
            text.encode()
            return text
        except UnicodeEncodeError:
            pass
    return _encoded(text)


def _from_column(value: Any) -> Any:
    return value.decode("utf-8", "surrogatepass") if isinstance(value, bytes) else value


def _encoded(text: Column) -> bytes:
    return text if isinstance(text, bytes) else text.encode("utf-8", "surrogatepass")


def digest(text: Column) -> bytes:
    return sha256(_encoded(text)).digest()[:8]


def indexed_terms(scope: Column, text: Column) -> str:
    """Each word behind a tag of its scope, so that a recall never reads the postings of other tenants."""
    tag = _tag(scope)
    return " ".join(tag + word for word in _words(_from_column(text), singles=True))


def match_expression(scopes: Iterable[Column], cue: str) -> str:
    """An FTS5 query for any word of the cue in any of the scopes; empty if the cue has no word.

    A term is letters and digits in quotes, so nothing in a cue can act as query syntax.
    """
    words = list(islice(dict.fromkeys(_words(cue, singles=False)), MAX_CUE_WORDS))
    return " OR ".join(f'"{tag}{word}"' for tag in map(_tag, scopes) for word in words)


@lru_cache(maxsize=256)
def _tag(scope: Column) -> str:
    return digest(scope)[:4].hex()  # two scopes may share one: recall still compares the scope itself


def _words(text: str, *, singles: bool) -> Iterator[str]:
    """An unspaced run counts as its overlapping pairs of characters, and with `singles` as each alone too."""
    for run, word in _WORD.findall(text.casefold()):
        if word:
            yield word
        else:
            yield from map("".join, pairwise(run))
            yield from run if singles or len(run) == 1 else ()
