"""The options with which a command names an adapter."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from memconform.base.errors import InputError
from memconform.base.sweeping import removed_if_killed
from memconform_suite.transport.spec import DEFAULT_TIMEOUT, AdapterSpec

REFERENCE = "memconform.reference:ReferenceAdapter"
ADAPTER_HELP = "The class or function that makes the adapter, as file.py:name or module:name."

AdapterOption = Annotated[str | None, typer.Option("--adapter", metavar="ADAPTER", help=ADAPTER_HELP)]
ExecOption = Annotated[
    str | None,
    typer.Option("--exec", metavar="CMD", help="Run this command as the adapter. It speaks JSON lines."),
]
FactoryOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--option", metavar="KEY=VALUE", help="Pass this keyword argument to the adapter. You can repeat it."
    ),
]
PythonPathOption = Annotated[
    list[str] | None,
    typer.Option(
        "--pythonpath", metavar="FOLDER", help="Let the adapter import from this folder. You can repeat it."
    ),
]
TimeoutOption = Annotated[
    float | None,
    typer.Option(
        "--timeout",
        metavar="SECONDS",
        help=f"How long one call to the adapter may take.  [default: {DEFAULT_TIMEOUT:g}]",
    ),
]


def adapter_spec(
    adapter: str | None,
    command: str | None,
    options: Sequence[str] | None,
    timeout: float | None,
    pythonpath: Sequence[str] | None = None,
) -> AdapterSpec:
    """The adapter that the options name; the reference if they name none."""
    factory = REFERENCE if adapter is None and command is None else adapter
    return AdapterSpec(
        factory,
        command,
        parsed_options(options),
        DEFAULT_TIMEOUT if timeout is None else timeout,
        None,
        tuple(pythonpath or ()),
    )


@contextmanager
def workdirs_in_one_folder() -> Iterator[None]:
    """So that not even `kill -9` leaves a case's folder behind. It changes the whole process's `tempfile`."""
    usual, folder = (
        tempfile.tempdir,
        tempfile.TemporaryDirectory("", "memconform-", ignore_cleanup_errors=True),
    )
    with removed_if_killed(Path(folder.name)), folder as tempfile.tempdir:
        try:
            yield
        finally:
            tempfile.tempdir = usual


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
