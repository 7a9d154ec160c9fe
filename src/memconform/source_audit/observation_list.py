"""Reading a file of observations, in which each `raw` is a path relative to the file."""

# ruff: noqa: PTH110, PTH113, PTH118

import json
import os
import stat
from codecs import iterdecode
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import msgspec

from memconform.base.errors import InputError
from memconform.base.files import MIB, encoding_of, read_bytes, read_json
from memconform.base.overwriting import declare_input
from memconform.source_audit.limits import MAX_FILE_BYTES, MAX_ROWS_BYTES
from memconform.source_audit.reading.observation import (
    UncheckedObservation,
    checked_other_raws,
    checked_size,
    checked_source,
)
from memconform.source_audit.reading.raw_file import blocks_of, unreadable
from memconform.source_audit.refusals import Refused, about


class _Listed(msgspec.Struct, gc=False):
    source: Any = None
    raw: Any = None
    raw_sha256: Any = None
    other_raws: Any = None
    collected_bytes: Any = None
    preview: msgspec.Raw = msgspec.Raw(b"null")
    vectors: msgspec.Raw = msgspec.Raw(b"null")


class _ListedExactly(_Listed, gc=False, forbid_unknown_fields=True):
    pass


_KEYS = _Listed.__struct_fields__
_REPORTED_HASHES = ("preview_sha256", "vectors_sha256")  # a report's keys, which a list may well copy


def read_observations(
    path: Path,
    *,
    allow_outside: bool = False,
    warn: Callable[[str], None] | None = None,
    refuse_misspelt: bool = False,
) -> list[UncheckedObservation]:
    """Observations for `run`. Their rows stay undecoded until a worker needs them.

    Unknown keys are ignored, but `warn` hears of those that look misspelt: they may be hiding evidence.
    With `refuse_misspelt`, such a key is an `InputError`.
    """
    listed, keys = _listed(path)
    for key in sorted(keys.difference(_KEYS, _REPORTED_HASHES)):
        if meant := _meant(key, keys):
            if refuse_misspelt:
                raise InputError(f"{path}: the key '{key}' is unknown; did you mean '{meant}'?")
            if warn:
                warn(f"{path}: the key '{key}' is ignored; did you mean '{meant}'?")
    folder = _Folder(path, allow_outside)
    return [_submitted(item, position, folder) for position, item in enumerate(listed, 1)]


def read_observation_mappings(path: Path, *, allow_outside: bool = False) -> list[dict[str, Any]]:
    """The same observations as plain mappings, each `raw` being a `Path`."""
    located = read_observations(path, allow_outside=allow_outside)
    return [
        value
        | ({"raw": Path(item.raw)} if isinstance(item.raw, str) else {})
        | ({"other_raws": list(map(Path, item.other_raws))} if item.other_raws else {})
        for value, item in zip(read_json(path, MAX_FILE_BYTES), located, strict=True)
    ]


def _meant(key: str, used: set[str]) -> str | None:
    """The key that this one misspells. A looser likeness is enough if the list never uses the right one."""
    unused = [known for known in _KEYS if known not in (*used, "other_raws")]
    close = get_close_matches(key.lower(), _KEYS, n=1, cutoff=0.8)
    return next(iter(close or get_close_matches(key.lower(), unused, n=1, cutoff=0.7)), None)


def _listed(path: Path) -> tuple[Sequence[_Listed], set[str]]:
    """The observations, and the keys that they use. The keys are left out if all are known."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe could not be read a second time
        raise InputError(f"{path} must be a regular file")
    content = read_bytes(path, MAX_FILE_BYTES)
    with suppress(msgspec.DecodeError, ValueError, RecursionError):
        if (encoding := encoding_of(content)) != "utf-8":
            content = content.decode(encoding).encode()
        _check_utf8(content)
        with suppress(msgspec.ValidationError):
            return msgspec.json.decode(content, type=list[_ListedExactly]), set()
        keys = set().union(*msgspec.json.decode(content, type=list[dict[str, msgspec.Raw]]))
        return msgspec.json.decode(content, type=list[_Listed]), keys
    del content
    return _listed_plainly(path)


def _check_utf8(content: bytes) -> None:
    """msgspec does not check what it skips. A piece at a time, since the whole text would be large."""
    if not content.isascii():
        deque(iterdecode(blocks_of(content, ""), "utf-8"), maxlen=0)


def _listed_plainly(path: Path) -> tuple[list[_Listed], set[str]]:
    """Reads what msgspec does not (such as a lone surrogate), or says where the file is wrong."""
    values = read_json(path, MAX_FILE_BYTES)
    if not isinstance(values, list):
        raise InputError(f"{path} must hold a JSON array of observations")
    listed = []
    for position, value in enumerate(values, 1):
        if not isinstance(value, dict):
            raise Refused("bad_source", f"observation {position} is not a mapping")
        try:
            value |= {key: msgspec.Raw(json.dumps(value.get(key))) for key in ("preview", "vectors")}
        except RecursionError:
            raise InputError(f"{path}: JSON is nested too deeply") from None
        listed.append(_Listed(**{key: value[key] for key in _KEYS if key in value}))
    return listed, set().union(*values)


def _submitted(item: _Listed, position: int, folder: "_Folder") -> UncheckedObservation:
    source = checked_source(item.source, position)
    if max(len(item.preview), len(item.vectors)) > MAX_ROWS_BYTES:
        raise about(source, "bad_source", f"its rows take more than {MAX_ROWS_BYTES // MIB} MiB")
    raw, size = (None, 0) if item.raw is None else folder.locate(item.raw, source)
    preview, vectors = item.preview, item.vectors
    collected_bytes = checked_size(item.collected_bytes, source)
    weight = size + len(preview) + len(vectors)
    others = tuple(
        folder.locate(other, source)[0] for other in checked_other_raws(item.other_raws, raw, source)
    )
    return UncheckedObservation(
        source, raw, item.raw_sha256, preview, vectors, collected_bytes, weight, others
    )


class _Folder:
    """The list's folder. Paths are strings here, since `pathlib` would cost a tenth of a whole run."""

    def __init__(self, listing: Path, allow_outside: bool) -> None:
        self._inside = os.path.join(listing.parent.resolve(), "")
        self._allow_outside = allow_outside
        self._resolved: dict[str, str] = {}

    def locate(self, raw: object, source: str) -> tuple[str, int]:
        """The real path of a raw, and its size."""
        if not isinstance(raw, str) or not raw or "\0" in raw:
            raise about(source, "bad_source", "raw must be the path of a file, relative to the list")
        try:
            parent, name = os.path.split(raw)
            if parent not in self._resolved:
                self._resolved[parent] = os.path.join(
                    os.path.realpath(os.path.join(self._inside, parent)), ""
                )
            path = self._allowed(self._resolved[parent] + name, source)
            status = os.lstat(path)
            if stat.S_ISLNK(status.st_mode):
                path = self._allowed(os.path.realpath(path), source)
                status = os.lstat(path)
        except OSError as error:
            # The value is not echoed in full: it may be a transcript's text, put there by mistake.
            shown = raw if "{" not in raw and "\n" not in raw else "its raw, which should be a path"
            raise unreadable(source, shown, error.strerror) from None
        except UnicodeError:
            raise about(source, "bad_source", "raw is a path that no file can have") from None
        declare_input(path)
        return path, status.st_size

    def _allowed(self, path: str, source: str) -> str:
        if not (self._allow_outside or path.startswith(self._inside)):
            problem = "raw leads outside the list's folder; pass --allow-outside if that is intended"
            raise about(source, "bad_source", problem)
        return path
