"""What surrounds every command: exit codes, signals, and the guards on secrets and report files."""

import io
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from itertools import takewhile
from typing import Any, TextIO, cast

from memconform.base.errors import InputError
from memconform.base.redaction import (
    forgetting_secrets,
    redacted_message,
    remember_arguments,
    remember_environment,
    without_secrets,
)
from memconform.base.text import printable
from memconform.base.withholding import showing_values, withholding
from memconform.cli.output import CANNOT_RUN, INTERRUPTED, PIPE_CLOSED, SHOW_VALUES
from memconform.cli.report_files import guarding_reports, wants_reports


@contextmanager
def running(arguments: list[str]) -> Iterator[None]:
    """It works from the bare arguments, so that it also covers a call that Typer refuses."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    with ExitStack() as stack:
        stack.enter_context(forgetting_secrets())
        remember_environment()
        remember_arguments(arguments)
        stack.enter_context(redirect_stderr(cast(TextIO, _Redacting(sys.stderr))))
        stack.enter_context(_exit_codes())
        stack.enter_context(_signals_as_interrupts())
        stack.enter_context(guarding_reports(arguments, _command_in(arguments)))
        if SHOW_VALUES in arguments:
            stack.enter_context(showing_values())
        elif wants_reports(arguments):
            stack.enter_context(withholding(_tell))
        yield


def _command_in(arguments: list[str]) -> list[str]:
    words = list(takewhile(lambda argument: not argument.startswith("-"), arguments))
    return words[: 2 if words[:1] in (["audit"], ["snapshot"]) else 1]


class _Redacting:
    """A stream for what others print, such as Typer's usage errors and the warnings of libraries."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(without_secrets(text) if text else text)

    def __getattr__(self, name: str) -> Any:
        if name == "buffer":  # Typer would write to it directly
            raise AttributeError(name)
        return getattr(self._stream, name)


@contextmanager
def _exit_codes() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        _tell(f"error: {error}")
        sys.exit(CANNOT_RUN)
    except SystemExit as end:
        if isinstance(end.__context__, BrokenPipeError):  # Typer exits 1, which here means a failed check
            sys.exit(PIPE_CLOSED)
        if end.code == INTERRUPTED:  # Typer ends so without a word
            _tell("interrupted")
        raise
    except KeyboardInterrupt:
        _tell("interrupted")
        sys.exit(INTERRUPTED)
    except Exception:  # Python would exit 1 too
        _tell(f"{traceback.format_exc()}error: this is a bug in memconform; there is no verdict")
        sys.exit(CANNOT_RUN)


@contextmanager
def _signals_as_interrupts() -> Iterator[None]:
    """Treat a CI runner's SIGTERM, or a closed terminal, as Ctrl-C, so that we clean up before we end."""
    our_process = os.getpid()

    def interrupt(number: int, _frame: object) -> None:
        if os.getpid() != our_process:  # a forked worker has nothing to clean up
            os._exit(128 + number)
        raise KeyboardInterrupt

    with ExitStack() as stack:
        for name in ("SIGTERM", "SIGHUP"):
            if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
                stack.callback(signal.signal, number, signal.signal(number, interrupt))
        yield


def _tell(message: str) -> None:
    print(printable(redacted_message(message), keep_lines=True), file=sys.stderr)
