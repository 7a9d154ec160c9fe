"""Known failures: a TOML file of rule ids with reasons, and beside it a folder of their stored cases."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

from memconform.base.errors import InputError
from memconform.base.files import MIB, read_toml
from memconform.base.versions import require_version
from memconform_suite.engine.saved import SavedFailure, load_failure
from memconform_suite.engine.selection import rule_named

FORMAT: Final = "memconform-known-failures"
VERSION: Final = 1
LARGEST_FILE: Final = MIB

_EXAMPLE = '"admission.order-preserved" = "the reason"'


@dataclass(frozen=True)
class KnownFailure:
    reason: str
    listed_in: Path
    case_file: Path
    stored: SavedFailure | None  # None until the rule has first failed


def load_known_failures(path: Path | None) -> dict[str, KnownFailure]:
    if path is None:
        return {}
    document = {"format": FORMAT, "version": 1} | read_toml(path, LARGEST_FILE, example=_EXAMPLE)
    require_version(path, document, FORMAT, VERSION)
    known: dict[str, KnownFailure] = {}
    for id, reason in _entries(document):
        try:
            rule_named(id)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        if not isinstance(reason, str) or not reason.strip():
            raise InputError(f"{path}: {id} needs a reason, as a string")
        if id in known:
            raise InputError(f"{path}: {id} is listed twice")
        case_file = path.with_name(f"{path.stem}.cases") / f"{id}.json"
        known[id] = KnownFailure(reason.strip(), path, case_file, _stored(case_file, id))
    return known


def _entries(document: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in document.items():
        if isinstance(value, dict) and "." not in key:  # TOML reads an id without quotes as a table
            yield from ((f"{key}.{name}", reason) for name, reason in value.items())
        elif key not in ("format", "version"):
            yield key, value


def _stored(case_file: Path, id: str) -> SavedFailure | None:
    if not case_file.exists():
        return None
    stored = load_failure(case_file)
    if stored.rule != id:
        raise InputError(f"{case_file} holds a case of {stored.rule}, not of {id}")
    return stored
