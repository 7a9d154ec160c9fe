"""The files that --json, --junit, --html and --write-mapping name.

A report replaces only an empty file or an earlier one of its kind, and never an input. An old verdict is
emptied before the work starts, so that not even `kill -9` leaves it. A mapping is only ever added to.
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from memconform.base.errors import InputError
from memconform.base.file_kinds import REPORT, head_of, kind_of
from memconform.base.files import descriptor_of, is_stream, write_atomically
from memconform.base.overwriting import (
    Output,
    declare_input,
    guarding,
    has_content,
    paths_named_in,
    require_no_stored_record,
    require_replaceable,
)
from memconform.base.withholding import values_are_asked_for

STDOUT = "-"

_REPORT_OPTIONS = ("--json", "--junit", "--html", "--repair")
_MAPPING_OPTION = "--write-mapping"
_MAPPING = "memconform-mapping"
_STEP_SUMMARY = "GITHUB_STEP_SUMMARY"


class Undecided(SystemExit):
    """It has the exit code of an error, but is a verdict, so its reports stay."""


@dataclass
class _Destination(Output):
    kind: str = REPORT
    checked: tuple[int, int] | None = None  # its version when the work started
    old_verdict: BinaryIO | None = None  # what was emptied, in case the file turns out to be an input
    is_written: bool = False


_destinations: dict[Path, _Destination] = {}


def wants_reports(arguments: list[str]) -> bool:
    is_in_github = any(map(os.environ.get, (_STEP_SUMMARY, "GITHUB_ACTIONS")))
    return is_in_github or not _split(arguments)[0].keys().isdisjoint(_REPORT_OPTIONS)


@contextmanager
def guarding_reports(arguments: list[str], command: list[str]) -> Iterator[None]:
    """`command` is the first of the arguments, which name it: `["audit", "report"]`.

    All files are looked into here, before a user's code can have one open.
    """
    asked, others = _split(arguments[len(command) :])
    files = [
        _Destination(f"{option} {name}", _real(name), kind=_kind(option, command))
        for option, name in asked.items()
        if _is_file(name)
    ]
    summary = os.environ.get(_STEP_SUMMARY) or STDOUT
    summaries = [Output(f"{_STEP_SUMMARY}={summary}", _real(summary))] * _is_file(summary)
    # Any file that the command line names is an input, whatever the command.
    named = {"/dev/stdin" if name == "-" else name for other in others for name in paths_named_in(other)}
    inputs = sorted(filter(os.path.exists, named))
    pinned = _split(others, ("--mapping",))[0].values()
    replaced = [file for file in files if not (file.kind == _MAPPING and any(map(file.is_at, pinned)))]
    has_verdict = False
    with ExitStack() as stack:
        try:
            for file in files:
                if file.kind == REPORT and "--help" not in others and not any(map(file.is_at, inputs)):
                    _empty_old_verdict(file, stack)
                file.checked = _version(file.path)
            _destinations.update({file.path: file for file in files})
            with guarding([*replaced, *summaries]):
                _require_usable(asked, files)
                for name in inputs:
                    declare_input(name)
                for file in replaced:
                    _require_replaceable(file)
                for output in summaries:
                    require_no_stored_record(output.path, output.label)
                yield
            has_verdict = True
        except SystemExit as end:
            has_verdict = end.code in (None, 0, 1) or isinstance(end, Undecided)
            raise
        finally:
            _destinations.clear()
            for file in files:
                _clean_up(file, has_verdict)


def write_report(destination: str, text: str | Iterable[str], *, private: bool = False) -> None:
    """Text that comes in pieces is written as it comes. With --show-values, every report is private."""
    pieces, path = [text] if isinstance(text, str) else text, Path(destination)
    if is_stdout(destination):
        sys.stdout.writelines(pieces)
        return
    require_unchanged(path)
    content = (piece.encode(errors="backslashreplace") for piece in pieces)
    write_atomically(path, content, private=private or values_are_asked_for())
    if file := _destinations.get(_real(path)):
        file.is_written = True


def require_unchanged(path: Path) -> None:
    """The command, or a user's code, may have stored something there. It is not opened, to keep its locks."""
    file = _destinations.get(_real(path))
    if file and has_content(path) and _version(path) != file.checked:
        raise InputError(f"{file.label} would overwrite a file that was written while the command ran")


def is_stdout(destination: str | None) -> bool:
    return destination is not None and (destination == STDOUT or descriptor_of(Path(destination)) == 1)


def refuse_url(path: str | Path, label: str) -> None:
    """Writing there would make a folder that has the URL's password in its name."""
    if re.match(r"[a-z][a-z+]+:/", str(path)):
        raise InputError(f"{label} must be a file, not a URL")


def _split(
    arguments: list[str], options: tuple[str, ...] = (*_REPORT_OPTIONS, _MAPPING_OPTION)
) -> tuple[dict[str, str], list[str]]:
    """Each of these options with its value, and the other arguments."""
    asked, others, remaining = {}, [], iter(arguments)
    for argument in remaining:
        option, equals, value = argument.partition("=")
        if option in options:
            asked[option] = value if equals else next(remaining, os.devnull)
        else:
            others.append(argument)
    return asked, others


def _kind(option: str, command: list[str]) -> str:
    """A mapping and the records of `admit` are no verdicts, so they are not emptied."""
    if option == _MAPPING_OPTION:
        return _MAPPING
    return "memconform-admission" if command == ["admit"] else REPORT


def _real(name: str | Path) -> Path:
    return Path(os.path.realpath(name))


def _is_file(name: str) -> bool:
    return name != STDOUT and not is_stream(Path(name))


def _version(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _require_usable(asked: dict[str, str], files: list[_Destination]) -> None:
    if asked.get(_MAPPING_OPTION) == STDOUT:
        raise InputError(f"{_MAPPING_OPTION} takes a file; for stdout, give /dev/stdout")
    if sum(map(is_stdout, asked.values())) > 1:
        raise InputError("only one report can go to stdout")
    if len({file.path for file in files}) < len(files):
        raise InputError("two reports cannot go to one file")
    for option, name in asked.items():
        refuse_url(name, option)
        if name != STDOUT and Path(name).is_dir():
            raise InputError(f"cannot write {Path(name)}: it is a folder")


def _require_replaceable(file: _Destination) -> None:
    if file.kind == _MAPPING and has_content(file.path):  # people edit a mapping by hand
        raise InputError(
            f"{file.label} would overwrite a file; choose another name, "
            "or to add to a mapping, also give it as --mapping"
        )
    require_replaceable(file.path, file.label, file.kind)


def _empty_old_verdict(file: _Destination, stack: ExitStack) -> None:
    """An empty file keeps the permissions, and lets a reader that wants it get as far as declaring it."""
    if kind_of(head_of(file.path)) != REPORT:
        return
    old = stack.enter_context(file.path.open("rb"))
    try:
        write_atomically(file.path, b"")
        file.old_verdict = old
    except InputError:  # the folder is read-only, or the disk is full
        file.old_verdict = BytesIO(old.read())
        file.path.write_bytes(b"")


def _clean_up(file: _Destination, has_verdict: bool) -> None:
    """An input gets its content back. Any other emptied file goes, and so does a report with no verdict."""
    is_emptied = file.old_verdict is not None and not (
        has_content(file.path) or (file.is_written and has_verdict)
    )
    with suppress(OSError):
        if file.old_verdict and is_emptied and file.is_input:
            with file.path.open("wb") as restored:
                restored.writelines(file.old_verdict)
        elif is_emptied or (file.is_written and file.kind == REPORT and not has_verdict):
            file.path.unlink()
