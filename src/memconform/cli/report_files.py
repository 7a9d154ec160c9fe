"""The files that --json, --junit and --html name. They replace no input, and never keep an old verdict."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memconform.base.errors import InputError
from memconform.base.files import write_atomically
from memconform.base.overwriting import (
    Output,
    declare_input,
    guarding,
    paths_named_in,
    require_no_stored_record,
)

STDOUT = "-"

_OPTIONS = ("--json", "--junit", "--html")
_STEP_SUMMARY = "GITHUB_STEP_SUMMARY"

_written: set[Path] = set()


def wants_reports(arguments: list[str]) -> bool:
    return bool(_split(arguments)[0]) or any(map(os.environ.get, (_STEP_SUMMARY, "GITHUB_ACTIONS")))


@contextmanager
def guarding_reports(arguments: list[str]) -> Iterator[None]:
    """Refuse a harmful report before any work is done, and remove old verdicts if the command gives none."""
    asked, other_arguments = _split(arguments)
    reports = [_output(f"{option} {name}", name) for option, name in asked.items() if _is_file(name)]
    summary = os.environ.get(_STEP_SUMMARY) or STDOUT
    outputs = reports + [_output(f"{_STEP_SUMMARY}={summary}", summary)] * _is_file(summary)
    _written.clear()
    try:
        with guarding(outputs):
            _require_usable(asked, reports)
            for output in outputs:
                _declare_arguments(output, other_arguments)
                require_no_stored_record(output.path, output.label)
            yield
    except SystemExit as end:
        if end.code:  # with 1, what this run wrote is its verdict
            _remove_verdicts(report for report in reports if end.code != 1 or report.path not in _written)
        raise
    except BaseException:
        _remove_verdicts(reports)
        raise


def write_report(destination: str, text: str | Iterable[str]) -> None:
    """Text that comes in pieces is written as it comes."""
    pieces, path = [text] if isinstance(text, str) else text, Path(destination)
    content = (piece.encode(errors="backslashreplace") for piece in pieces)
    if destination == STDOUT:
        sys.stdout.writelines(pieces)
    elif _is_file(destination):
        require_no_stored_record(path, f"the report {path}")  # the command may have stored one since it began
        write_atomically(path, content)
        _written.add(path.resolve())
    else:
        with path.open("wb") as device:
            device.writelines(content)


def refuse_url(path: str | Path, label: str) -> None:
    """Writing there would make a folder that has the URL's password in its name."""
    if re.match(r"[a-z][a-z+]+:/", str(path)):
        raise InputError(f"{label} must be a file, not a URL")


def _split(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """Each report option with its value, and the other arguments."""
    asked, others, remaining = {}, [], iter(arguments)
    for argument in remaining:
        option, equals, value = argument.partition("=")
        if option in _OPTIONS:
            asked[option] = value if equals else next(remaining, os.devnull)
        else:
            others.append(argument)
    return asked, others


def _output(label: str, name: str) -> Output:
    return Output(label, Path(os.path.realpath(name)))


def _is_file(name: str) -> bool:
    """Whether it is a regular file, or will be one. A device or a pipe must not be replaced."""
    return name != STDOUT and (os.path.isfile(name) or not os.path.exists(name))  # noqa: PTH110, PTH113


def _require_usable(asked: dict[str, str], reports: list[Output]) -> None:
    if list(asked.values()).count(STDOUT) > 1:
        raise InputError("only one report can go to stdout")
    if len({report.path for report in reports}) < len(reports):
        raise InputError("two reports cannot go to one file")
    for option, name in asked.items():
        refuse_url(name, option)
        if name != STDOUT and Path(name).is_dir():
            raise InputError(f"cannot write {Path(name)}: it is a folder")


def _declare_arguments(output: Output, arguments: list[str]) -> None:
    """Any file that the command line names is an input, whatever the command."""
    if not output.path.exists() or output.holds_verdict():
        return  # so `audit report STATE --json report` works, though `report` is an argument too
    for name in {name for argument in arguments[1:] for name in paths_named_in(argument)}:
        path = "/dev/stdin" if name == "-" else name
        if output.is_at(path):
            declare_input(path)


def _remove_verdicts(reports: Iterable[Output]) -> None:
    """Only what is plainly our report goes: a command that stops early has not declared all its inputs."""
    for report in reports:
        if report.holds_verdict() and not report.is_input:
            try:
                report.path.unlink()
            except OSError:  # the folder is read-only
                with suppress(OSError):
                    report.path.write_bytes(b"")
