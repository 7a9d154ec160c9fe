"""Keeping outputs from replacing an input, or any file that is not an earlier output of the same kind."""

import os
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from memconform.base.errors import InputError
from memconform.base.file_kinds import head_of, kind_of

_ADVICE = "choose another name, or remove the file first"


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
    """Say that the command reads this file, which need not exist yet.

    Raises `InputError` if a report would replace it. `base.files` declares all that it reads.
    """
    for output in _outputs:
        if output.is_at(path):
            output.is_input = True
            raise InputError(f"{output.label} would overwrite the input {path}")


def paths_named_in(value: str) -> set[str]:
    """What may be a path in an argument or a setting: all of it, the VALUE of KEY=VALUE, a command's word."""
    words = {value}
    with suppress(ValueError):
        words.update(shlex.split(value))
    return (words | {word.partition("=")[2] for word in words}) - {""}


def has_content(path: Path) -> bool:
    return os.path.isfile(path) and path.stat().st_size > 0  # noqa: PTH113 - it never raises


def require_replaceable(path: Path, label: str, kind: str) -> None:
    """For a name that the user chose: the file must be absent, empty, or ours and of this kind."""
    if has_content(path) and (found := kind_of(head_of(path))) != kind:
        what = f"a stored {_noun(found)} file" if found else f"a file that is no {_noun(kind)} of memconform"
        raise InputError(f"{label} would overwrite {what}; {_ADVICE}")


def require_no_stored_record(path: Path, label: str, *, but: str = "") -> None:
    """For a file that may rightly hold any text: a damaged one that we named, or one that we add to.

    It must not be binary, or a file of ours in another format than `but`.
    """
    head = head_of(path)
    if (found := kind_of(head)) not in (None, but) or "\0" in head:
        what = f"a stored {_noun(found)} file" if found else "a binary file"
        raise InputError(f"{label} would overwrite {what}; {_ADVICE}")


def _noun(kind: str) -> str:
    return kind.removeprefix("memconform-").replace("-", " ")
