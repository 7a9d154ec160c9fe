"""The options with which a command names an adapter."""

from collections.abc import Sequence
from typing import Annotated

import typer

from memconform.base.errors import InputError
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
