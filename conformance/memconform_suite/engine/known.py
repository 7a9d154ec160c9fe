"""Known failures: a TOML file of rule ids with reasons, and beside it a folder of their stored cases."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

from memconform_suite.engine.documents import read_document, require_format
from memconform_suite.engine.saved import SavedFailure, load_failure
from memconform_suite.engine.selection import rule_named
from memconform_suite.errors import UsageError

FORMAT: Final = "memconform-known-failures"
VERSION: Final = 1
LARGEST_FILE: Final = 1 << 20

_SYNTAX = 'TOML with lines such as "admission.order-preserved" = "the reason"'


@dataclass(frozen=True)
class KnownFailure:
    reason: str
    listed_in: Path
    case_file: Path
    stored: SavedFailure | None  # None until the rule has first failed


def load_known_failures(path: Path | None) -> dict[str, KnownFailure]:
    if path is None:
        return {}
    document = {"format": FORMAT, "version": 1} | read_document(path, tomllib.loads, _SYNTAX, LARGEST_FILE)
    require_format(path, document, FORMAT, VERSION)
    known: dict[str, KnownFailure] = {}
    for id, reason in _entries(document):
        try:
            rule_named(id)
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from None
        if not isinstance(reason, str) or not reason.strip():
            raise UsageError(f"{path}: {id} needs a reason, as a string")
        if id in known:
            raise UsageError(f"{path}: {id} is listed twice")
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
        raise UsageError(f"{case_file} holds a case of {stored.rule}, not of {id}")
    return stored
