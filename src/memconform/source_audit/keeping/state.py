"""The stored form of the state."""

import json
from hashlib import sha256
from typing import Any

import msgspec
from msgspec import Struct, field

from memconform.base.errors import InputError
from memconform.base.versions import require_version
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.limits import LegacyLimits
from memconform.source_audit.reading.digests import canonical_json
from memconform.source_audit.refusals import UnusableState

FORMAT = "memconform-audit-state"
# Version 2 adds `sessions` and `related_notes` to a source, and version 3 `contents`. Each may be absent, so
# earlier versions read as they are.
VERSION = 3


class State(Struct, frozen=True):
    revision: int
    limits: LegacyLimits
    sources: list[SourceState]  # by name


class Stored(Struct, frozen=True):
    format: str
    version: int
    checksum: str
    state: State = field(name="record")


_decode = msgspec.json.Decoder(Stored).decode


def encode_state(state: State) -> tuple[str, list[bytes]]:
    """The checksum, and the file's content in pieces. The checksum does not depend on the layout."""
    body = canonical_json(state)
    checksum = sha256(body).hexdigest()
    # An earlier release must refuse what this one measured: it would measure it again, and certify more.
    measured = max((held.basis.measuring for held in state.sources), default=VERSION)
    version = min(max(measured, 1 if state.limits.preview_entries else 2), VERSION)
    head = f'{{"format":"{FORMAT}","version":{version},"checksum":"{checksum}","record":'
    return checksum, [head.encode(), body, b"}\n"]


def decode_state(text: str | bytes, name: str) -> Stored:
    try:
        stored = _decode(text)
    except (msgspec.DecodeError, ValueError, RecursionError):
        try:  # `json` takes a lone surrogate in a name, and lets us say what else is wrong
            value = json.loads(text)
        except (ValueError, RecursionError):
            raise _damaged(name, "it is not JSON") from None
        return state_from_json(value, name)
    _check_version({"format": stored.format, "version": stored.version}, name)
    return _verified(stored, name)


def state_from_json(value: Any, name: str) -> Stored:
    _check_version(value, name)
    try:
        return _verified(msgspec.convert(value, Stored), name)
    except (msgspec.ValidationError, ValueError, TypeError, RecursionError) as error:
        raise _damaged(name, str(error)) from None


def _check_version(document: object, name: str) -> None:
    try:
        require_version(name, document, FORMAT, VERSION)
    except InputError as error:
        raise UnusableState("bad_state", str(error)) from None


def _verified(stored: Stored, name: str) -> Stored:
    if sha256(canonical_json(stored.state)).hexdigest() != stored.checksum:
        raise _damaged(name, "its content does not match its checksum")
    return stored


def _damaged(name: str, problem: str) -> UnusableState:
    advice = "It was left as it is; restore it from a backup, or move it away and repeat the runs"
    return UnusableState("bad_state", f"{name} is damaged: {problem}. {advice}")
