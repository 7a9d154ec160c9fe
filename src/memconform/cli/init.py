"""`memconform init`."""

import os
import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from memconform.base.errors import InputError
from memconform.base.text import printable

_FILES = ("adapter.py", "test_conformance.py")


def register(app: typer.Typer) -> None:
    app.command()(init)


def init(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER")] = Path(),
    store: Annotated[bool, typer.Option("--store", help="For a memory store, not a migration.")] = False,
) -> None:
    """Write a working adapter and its test file. Nothing is overwritten."""
    if taken := [str(folder / name) for name in _FILES if os.path.lexists(folder / name)]:
        raise InputError(f"nothing was written, as this would overwrite {' and '.join(taken)}")
    skeletons = ("store_adapter.py", _FILES[1]) if store else _FILES
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, skeleton in zip(_FILES, skeletons, strict=True):
            with (folder / name).open("xb") as file:
                file.write((files(__package__) / "skeleton" / f"{skeleton}.txt").read_bytes())
    except OSError as error:
        raise InputError(f"cannot write {error.filename or folder}: {error.strerror}") from None
    adapter, test = (printable(shlex.quote(str(folder / name))) for name in _FILES)
    print(f"Wrote {adapter} and {test}. Check the adapter with either of:\n")
    print(f"  memconform check {adapter}:Adapter\n  pytest {test}    # needs pytest\n")
    print("Then make its methods call your own code.")
