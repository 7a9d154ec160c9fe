"""Known failures: a TOML file of rule ids with reasons, and beside it a folder of their stored cases."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

from memconform.base.errors import InputError
from memconform.base.files import MIB, read_text, read_toml, write_together
from memconform.base.versions import require_version
from memconform_suite.engine.describe import shown_message
from memconform_suite.engine.patterns import Explained, wording
from memconform_suite.engine.saved import SavedFailure, content_for, load_failure
from memconform_suite.engine.search import Counterexample
from memconform_suite.engine.selection import rule_named

FORMAT: Final = "memconform-known-failures"
VERSION: Final = 1
LARGEST_FILE: Final = MIB

_EXAMPLE = '"admission.order-preserved" = "the reason"'


@dataclass(frozen=True)
class KnownFailure:
    """One line of the file."""

    rule: str
    reason: str
    listed_in: Path
    case_file: Path
    stored: SavedFailure | None  # None until the rule has first failed

    @property
    def explains(self) -> Explained | None:
        return self.stored.explains if self.stored else None

    def is_repeated_by(self, found: Counterexample) -> bool:
        """Whether the stored case failed in the same way as before. One race shows in many ways."""
        assert self.stored
        now = wording(found.failure.kind, shown_message(found.failure))
        return rule_named(self.rule).is_timed or now == wording(self.stored.kind, self.stored.message)


def case_file_of(path: Path, rule_id: str) -> Path:
    return path.with_name(f"{path.stem}.cases") / f"{rule_id}.json"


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
        case_file = case_file_of(path, id)
        known[id] = KnownFailure(id, reason.strip(), path, case_file, _stored(case_file, id))
    return known


def write_known_failures(
    path: Path, before: Mapping[str, KnownFailure], after: Mapping[str, KnownFailure]
) -> None:
    """Comments and reasons stay as they are. A case is written before its line, and deleted after it."""
    contents = {
        line.case_file: content_for(line.case_file, line.stored)
        for id, line in after.items()
        if line.stored and line != before.get(id)
    }
    if before.keys() != after.keys() or not path.exists():
        added = {id: line.reason for id, line in after.items() if id not in before}
        contents[path] = _edited(path, added, before.keys() - after.keys()).encode()
    write_together(contents)
    listed = load_known_failures(path)
    for file in case_file_of(path, "any").parent.glob("*.json"):
        with suppress(InputError):  # not ours to delete
            if file.stem not in listed and load_failure(file).rule == file.stem:
                file.unlink()


def _edited(path: Path, added: Mapping[str, str], removed: Iterable[str]) -> str:
    """The file is read again, since somebody may have edited it during the check."""
    import tomlkit

    listed = load_known_failures(path) if path.exists() else {}
    text = read_text(path, LARGEST_FILE) if path.exists() else f'format = "{FORMAT}"\nversion = {VERSION}\n'
    document: Any = tomlkit.parse(text.replace("\r\n", "\n"))
    for id in filter(listed.__contains__, removed):
        family, _, name = id.partition(".")
        if id in document:
            del document[id]
        else:
            del document[family][name]
    document.update({id: reason for id, reason in added.items() if id not in listed})
    return tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")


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
