"""The `memconform` command."""

import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from memconform.cli.command_list import CommandsByTask
from memconform.cli.running import running

__all__ = ["main"]

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at the default of 700, imports and rows are walked again and again

# Command -> the module of this package whose `register(app)` adds it. `command_list` orders `--help`.
_MODULES = {
    "demo": "demo",
    "check": "check",
    "replay": "check",
    "known": "known",
    "rules": "rules",
    "explain": "rules",
    "init": "init",
    "admit": "admit",
    "parity": "parity",
    "gate": "gate",
    "audit": "audit",
    "snapshot": "snapshot",
}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"memconform {version('memconform')}")
        raise typer.Exit


def _root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Check that a migration of AI-agent memory loses nothing, and shows nobody another user's memories.

    Start with `memconform demo`. For a command's options, run `memconform COMMAND --help`.

    The exit code is 0 if all checks passed, and 1 if one failed. It is 2 if memconform has a question for
    you, met an error, or found nothing to check.
    """


def build_app(command: str | None = None) -> typer.Typer:
    """The application. Given a command's name, only that command's module is loaded."""
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback(cls=CommandsByTask)(_root)
    for module in [_MODULES[command]] if command in _MODULES else dict.fromkeys(_MODULES.values()):
        import_module(f"{__name__}.{module}").register(app)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:  # the process is ours
        arguments = sys.argv[1:]
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # or Python would walk every object several times before it ends
    arguments = list(arguments)
    with running(arguments):
        build_app(arguments[0] if arguments else None)(arguments, prog_name="memconform", obj=arguments)
