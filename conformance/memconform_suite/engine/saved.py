"""Failures as plain JSON files. One holds the case itself, so it needs no seed and no database."""

import hashlib
import json
from pathlib import Path
from typing import Any, Final

import msgspec

from memconform_suite.cases import case_from_json
from memconform_suite.contract import Level
from memconform_suite.engine.documents import read_document, require_format, write_document
from memconform_suite.engine.selection import rule_named
from memconform_suite.engine.spec import DEFAULT_TIMEOUT, HIDDEN, AdapterSpec
from memconform_suite.errors import UsageError
from memconform_suite.failures import FailureKind

FORMAT: Final = "memconform-failure"
VERSION: Final = 1
LARGEST_FILE: Final = 256 << 20


class SavedAdapter(msgspec.Struct, frozen=True):
    factory: str | None = None
    command: str | None = None
    options: dict[str, Any] = {}
    timeout: float = DEFAULT_TIMEOUT

    @classmethod
    def of(cls, spec: AdapterSpec) -> "SavedAdapter":
        return cls(spec.factory, spec.command and spec.name, spec.public_options, spec.timeout)

    def spec(self, options: dict[str, str], timeout: float | None) -> AdapterSpec:
        """The adapter that failed, with these changes. Secrets were not saved, and must be given again."""
        merged = self.options | options
        if HIDDEN in (self.command or ""):
            raise UsageError("secrets are not saved; give the command again with --exec")
        if hidden := [key for key in self.options if key not in options and HIDDEN in str(merged[key])]:
            raise UsageError(f"secrets are not saved; give --option {hidden[0]}=VALUE again")
        return AdapterSpec(self.factory, self.command, merged, self.timeout if timeout is None else timeout)


class SavedFailure(msgspec.Struct, frozen=True):
    rule: str
    level: Level  # the lowest level whose checks include this case
    kind: FailureKind
    message: str
    adapter: SavedAdapter
    case: Any

    def typed_case(self) -> Any:
        return case_from_json(self.case, rule_named(self.rule).case_type)

    def file_name(self) -> str:
        """Named for its content, so that failures of two adapters do not overwrite each other."""
        content = json.dumps([msgspec.structs.asdict(self.adapter), self.case])
        return f"{self.rule}-{hashlib.sha256(content.encode()).hexdigest()[:8]}.json"


def save_failure(path: Path, failure: SavedFailure) -> None:
    write_document(path, {"format": FORMAT, "version": VERSION, **msgspec.to_builtins(failure)})


def load_failure(path: Path) -> SavedFailure:
    document = read_document(path, json.loads, "JSON", LARGEST_FILE)
    require_format(path, document, FORMAT, VERSION)
    try:
        failure = msgspec.convert(document, SavedFailure)
        failure.typed_case()
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise UsageError(f"{path} is damaged: {error}") from None
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    return failure
