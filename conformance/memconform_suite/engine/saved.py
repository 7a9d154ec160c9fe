"""Failures as plain JSON files. One holds the case itself, so it needs no seed and no database."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

import msgspec

from memconform.base.errors import InputError
from memconform.base.files import MIB, read_json, write_atomically
from memconform.base.overwriting import require_no_stored_record
from memconform.base.redaction import HIDDEN
from memconform.base.versions import require_version
from memconform_suite.cases import case_from_json
from memconform_suite.contract import Level
from memconform_suite.engine.patterns import Explained
from memconform_suite.engine.results import Clue
from memconform_suite.engine.selection import rule_named
from memconform_suite.failures import FailureKind
from memconform_suite.transport.spec import DEFAULT_TIMEOUT, AdapterSpec

FORMAT: Final = "memconform-failure"
VERSION: Final = 2  # adds `pythonpath`, `clue` and `explains`
LARGEST_FILE: Final = 256 * MIB


class SavedAdapter(msgspec.Struct, frozen=True):
    factory: str | None = None
    command: str | None = None
    options: dict[str, Any] = {}
    timeout: float = DEFAULT_TIMEOUT
    written_by: "SavedAdapter | None" = None
    pythonpath: tuple[str, ...] = ()

    @classmethod
    def of(cls, spec: AdapterSpec) -> "SavedAdapter":
        old = cls.of(spec.written_by) if spec.written_by else None
        return cls(
            spec.factory, spec.command and spec.name, spec.public_options, spec.timeout, old, spec.pythonpath
        )

    @property
    def identity(self) -> tuple[Any, ...]:
        return self.factory, self.command, self.options, self.written_by and self.written_by.identity

    def spec(self, options: dict[str, str], timeout: float | None) -> AdapterSpec:
        """The adapter that failed, with these changes. Secrets were not saved, and must be given again."""
        merged = self.options | options
        if HIDDEN in (self.command or ""):
            raise InputError("secrets are not saved; give the command again with --exec")
        if hidden := [key for key in self.options if key not in options and HIDDEN in str(merged[key])]:
            raise InputError(f"secrets are not saved; give --option {hidden[0]}=VALUE again")
        old = self.written_by.spec(options, timeout) if self.written_by else None
        seconds = self.timeout if timeout is None else timeout
        return AdapterSpec(self.factory, self.command, merged, seconds, old, self.pythonpath)


class SavedFailure(msgspec.Struct, frozen=True):
    rule: str
    level: Level  # the lowest level whose checks include this case
    kind: FailureKind
    message: str
    adapter: SavedAdapter
    case: Any
    history: list[dict[str, Any]] = []  # every call of a race or a kill, with its times
    clue: Clue | None = None  # so that findings keep their order when this case is tried first
    explains: Explained | None = None  # of a known failure, once `memconform known` has recorded it

    def typed_case(self) -> Any:
        return case_from_json(self.case, rule_named(self.rule).case_type)

    def file_name(self) -> str:
        """Named for its content, so that failures of two adapters do not overwrite each other."""
        content = json.dumps([msgspec.to_builtins(self.adapter), self.case])
        return f"{self.rule}-{hashlib.sha256(content.encode()).hexdigest()[:8]}.json"


def save_failure(path: Path, failure: SavedFailure) -> None:
    write_atomically(path, content_for(path, failure), durable=False)


def content_for(path: Path, failure: SavedFailure) -> bytes:
    """Raises `InputError` if it would replace another kind of file."""
    require_no_stored_record(path, str(path), but=FORMAT)
    document = {"format": FORMAT, "version": VERSION, **msgspec.to_builtins(failure)}
    return f"{json.dumps(document, indent=2, allow_nan=False)}\n".encode()


def saved_files(folder: Path | None, rule_id: str) -> list[Path]:
    """Only those that a check has named, since it deletes them."""
    return sorted(folder.glob(f"{rule_id}-{'[0-9a-f]' * 8}.json")) if folder else []


def saved_failures(
    folder: Path | None, rule_id: str, spec: AdapterSpec
) -> Iterator[tuple[Path, SavedFailure]]:
    """Those of this adapter. A file that cannot be read is left alone: the search does not need it."""
    ours = SavedAdapter.of(spec).identity
    for path in saved_files(folder, rule_id):
        try:
            saved = load_failure(path)
        except InputError:
            continue
        if saved.rule == rule_id and saved.adapter.identity == ours:
            yield path, saved


def load_failure(path: Path) -> SavedFailure:
    document = read_json(path, LARGEST_FILE)
    require_version(path, document, FORMAT, VERSION)
    try:
        failure = msgspec.convert(document, SavedFailure)
        failure.typed_case()
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return failure
