"""What every command shares: exit codes, messages and the `--json` option."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TextIO

import typer

from memconform.base.errors import InputError
from memconform.base.files import write_atomically
from memconform.base.text import printable

FAILED = 1
CANNOT_RUN = 2
INTERRUPTED = 130
PIPE_CLOSED = 141

STDOUT = "-"

JsonOption = Annotated[
    str | None,
    typer.Option("--json", metavar="FILE", help="Write the result as JSON; - is stdout."),
]


@contextmanager
def exit_codes() -> Iterator[None]:
    """Turn our own errors into one message and an exit code, so that no traceback reaches a user."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        yield
    except (InputError, OSError) as error:
        print(f"error: {printable(str(error), keep_lines=True)}", file=sys.stderr)
        sys.exit(CANNOT_RUN)
    except SystemExit as end:
        if isinstance(end.__context__, BrokenPipeError):  # Typer exits 1, which here means a failed check
            sys.exit(PIPE_CLOSED)
        raise
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        sys.exit(INTERRUPTED)


def people_stream(*destinations: str | None) -> TextIO:
    """Where text for people goes: stderr if a report has taken stdout."""
    return sys.stderr if STDOUT in destinations else sys.stdout


def write_report(destination: str, text: str) -> None:
    if destination == STDOUT:
        sys.stdout.write(text)
        return
    path, content = Path(destination), text.encode(errors="backslashreplace")
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if path.exists() and not path.is_file():
        path.write_bytes(content)  # a device or a pipe must not be replaced
    else:
        write_atomically(path, content)


def write_json(destination: str | None, value: object) -> None:
    if destination is not None:
        write_report(destination, json.dumps(value, indent=2) + "\n")
