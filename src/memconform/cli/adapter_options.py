"""The options with which a command names an adapter, and those of the reports that commands share."""

import os
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from memconform.base.errors import InputError
from memconform.cli.output import STDOUT
from memconform_suite.transport.spec import DEFAULT_TIMEOUT, AdapterSpec

REFERENCE = "memconform.reference:ReferenceAdapter"
ADAPTER_HELP = "module:factory or file.py:factory."

AdapterOption = Annotated[str | None, typer.Option("--adapter", metavar="ADAPTER", help=ADAPTER_HELP)]
ExecOption = Annotated[
    str | None, typer.Option("--exec", metavar="CMD", help="An adapter that speaks JSON lines.")
]
FactoryOptions = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="KEY=VALUE", help="A keyword for the adapter's factory; repeatable."),
]
TimeoutOption = Annotated[
    float | None,
    typer.Option(
        "--timeout",
        metavar="SECONDS",
        help=f"The limit for one adapter call.  [default: {DEFAULT_TIMEOUT:g}]",
    ),
]
JunitOption = Annotated[str | None, typer.Option("--junit", metavar="FILE", help="Write JUnit XML.")]
HtmlOption = Annotated[str | None, typer.Option("--html", metavar="FILE", help="Write one HTML page.")]


def adapter_spec(
    adapter: str | None, command: str | None, options: Sequence[str] | None, timeout: float | None
) -> AdapterSpec:
    """The adapter that the options name; the reference if they name none."""
    factory = REFERENCE if adapter is None and command is None else adapter
    return AdapterSpec(
        factory, command, parsed_options(options), DEFAULT_TIMEOUT if timeout is None else timeout
    )


def parsed_options(options: Sequence[str] | None) -> dict[str, str]:
    parsed = {}
    for option in options or ():
        key, equals, value = option.partition("=")
        if not (key and equals):
            raise InputError(f"write --option as KEY=VALUE, not {option!r}")
        if key in parsed:
            raise InputError(f"--option {key} is given twice")
        parsed[key] = value
    return parsed


def require_distinct_reports(*destinations: str | None) -> None:
    if destinations.count(STDOUT) > 1:
        raise InputError("only one report can go to stdout")
    files = [Path(name).resolve() for name in destinations if name and name not in (STDOUT, os.devnull)]
    if len(set(files)) < len(files):
        raise InputError("two reports cannot go to one file")


def end_cleanly_on_signals() -> None:
    """Treat a CI runner's SIGTERM, or a closed terminal, as Ctrl-C, so that no adapter outlives us."""
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
