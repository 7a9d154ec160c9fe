"""Keeping outputs from replacing an input or a stored record."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from memconform.base.errors import InputError

_HEAD_BYTES = 1 << 16

# How our reports begin. Those of the audit and of snapshots have no `format`, so their first keys tell.
_VERDICT = re.compile(
    r'\{\s*"format": ?"memconform-(certificates|check|gate|parity|verification)"'
    r'|\{\s*"(passed|written|ruleset)":'
    r'|\{\s*"source": ?"(\\.|[^"])*",\s*"label": ?"lossless"'
    r'|\{\s*"revision": ?\d+,\s*"sources":'
    r'|\{\s*"(\\.|[^"])*": ?\{\s*"outcome":'
    r'|<\?xml[^>]*>\s*<testsuites [^>]*name="memconform"'
    r"|(?is:<!doctype html>.{0,1000}<title>[^<]*memconform)"
)
# `admit` writes records: a later `admit` may replace them, but they are never removed as stale.
_ADMISSION = re.compile(r'\{"format": "memconform-admission"')
_FORMAT = re.compile(r"""(?:\A\{\s*"format"\s*:|^format\s*=)\s*["']memconform-([a-z-]+)""", re.MULTILINE)
_BY_CONTENT = {
    "a SQLite database": re.compile(r"\ASQLite format 3\x00|\A7\x7f\x06"),  # the second is its log
    "a Parquet file": re.compile(r"\APAR1"),
    "a file of waivers": re.compile(r'^\s*\[\[waiver\]\]|\A\s*\{\s*"waivers?"\s*:', re.MULTILINE),
    "a config": re.compile(r"^\[(tool\.memconform|conformance|parity|audit|snapshots)[].]", re.MULTILINE),
}
_SET_ASIDE_OR_PACKED = re.compile(r"\.superseded-.*|\.gz\Z")
_BY_SUFFIX = {
    ".py": "a Python program",
    ".toml": "a file of settings",
    **dict.fromkeys((".jsonl", ".ndjson", ".csv"), "a file of rows or a transcript"),
}


@dataclass
class Output:
    """A file that the running command is going to write."""

    label: str  # as the user asked for it: `--json out.json`
    path: Path
    is_input: bool = False

    def is_at(self, other: str | os.PathLike[str]) -> bool:
        try:
            if self.path.exists():
                return self.path.samefile(other)
            return os.path.realpath(other) == str(self.path)
        except (OSError, ValueError):
            return False

    def holds_verdict(self) -> bool:
        return bool(_VERDICT.match(_head(self.path)))

    def is_data_in(self, folder: Path) -> bool:
        """A new file in a folder of inputs destroys nothing, and neither does replacing a report there."""
        if not self.path.is_file() or _is_report(_head(self.path)):
            return False
        return self.path.is_relative_to(folder.resolve()) or any(map(self.is_at, folder.rglob("*")))


_outputs: list[Output] = []


@contextmanager
def guarding(outputs: Iterable[Output]) -> Iterator[None]:
    """In the block, declaring one of these outputs as an input raises `InputError`."""
    _outputs[:] = outputs
    try:
        yield
    finally:
        _outputs.clear()


def declare_input(path: str | os.PathLike[str]) -> None:
    """Say that the command reads this file, which need not exist yet, or the files in this folder.

    Raises `InputError` if a report would replace it. `base.files` declares all that it reads.
    """
    for output in _outputs:
        is_inside = os.path.isdir(path) and output.is_data_in(Path(path))  # noqa: PTH112 - faster
        if is_inside or output.is_at(path):
            output.is_input = True
            raise InputError(f"{output.label} would overwrite {'a file in ' * is_inside}the input {path}")


def paths_named_in(value: str) -> set[str]:
    """What may be a path in an argument or a setting: all of it, the VALUE of KEY=VALUE, a command's word."""
    words = {value}
    with suppress(ValueError):
        words.update(shlex.split(value))
    return (words | {word.partition("=")[2] for word in words}) - {""}


def require_no_stored_record(path: Path, label: str, *, but: str = "") -> None:
    """Refuse to write over what users keep, even if nothing reads it now. `but` is the writer's format."""
    head = _head(path)
    if not head or _is_report(head):
        return
    kind: str | None
    if named := _FORMAT.search(head):
        kind = None if f"memconform-{named[1]}" == but else f"a stored {named[1].replace('-', ' ')} file"
    else:
        kinds = (kind for kind, pattern in _BY_CONTENT.items() if pattern.search(head))
        name = _SET_ASIDE_OR_PACKED.sub("", path.resolve().name.lower())
        kind = next(kinds, _BY_SUFFIX.get(Path(name).suffix))
    if kind:
        raise InputError(f"{label} would overwrite {kind}; choose another name, or remove the file first")


def _is_report(head: str) -> bool:
    return bool(_VERDICT.match(head) or _ADMISSION.match(head))


def _head(path: Path) -> str:
    """Empty unless it is a regular file, since reading a pipe would block."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_HEAD_BYTES).decode("utf-8-sig", "replace")
    return ""
