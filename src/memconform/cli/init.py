"""`memconform init`."""

import os
import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from memconform.base.errors import InputError
from memconform.base.files import write_together
from memconform.base.text import printable
from memconform_suite.contract import RULESET

_WORKFLOW = ".github/workflows/memconform.yml"


def register(app: typer.Typer) -> None:
    app.command()(init)


def init(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="FOLDER", help="Where to write the adapter.  [default: this folder]", show_default=False
        ),
    ] = Path(),
    store: Annotated[
        bool, typer.Option("--store", help="Write an adapter for a memory store, not for a migration.")
    ] = False,
    javascript: Annotated[
        bool, typer.Option("--javascript", help="Write an adapter for a memory store in JavaScript.")
    ] = False,
    ci: Annotated[
        bool,
        typer.Option(
            "--ci", help=f"Also write {_WORKFLOW}, for GitHub Actions. An existing adapter is kept."
        ),
    ] = False,
) -> None:
    """Write a working adapter to start from. Nothing is overwritten."""
    if javascript:
        skeletons = {"adapter.mjs": "store_adapter.mjs", "protocol.mjs": "protocol.mjs"}
    else:
        skeletons = {"adapter.py": "store_adapter.py" if store else "adapter.py"}
        skeletons["test_conformance.py"] = "test_conformance.py"
    contents = {folder / name: _skeleton(skeleton) for name, skeleton in skeletons.items()}
    adapter = next(iter(contents))
    if ci:
        contents = {} if adapter.is_file() else contents
        contents[Path(_WORKFLOW)] = _workflow(Path(os.path.relpath(adapter)), is_store=store or javascript)
    if taken := [str(path) for path in contents if os.path.lexists(path)]:
        raise InputError(f"nothing was written, as this would overwrite {' and '.join(taken)}")
    write_together({path: text.encode(errors="surrogateescape") for path, text in contents.items()})
    lines = [
        f"Wrote {', '.join(map(str, contents))}. Check the adapter with:",
        "",
        f"  {_check(adapter)}{' --family store' * (store or javascript)}",
    ]
    if (test := folder / "test_conformance.py") in contents:
        lines.append(f"  pytest {shlex.quote(str(test))}    # the same rules, if you have pytest")
    lines += ["", "Then make its methods call your own code."] * (adapter in contents)
    lines += ["", "The workflow installs requirements.txt, so add memconform to that file."] * ci
    print(*map(printable, lines), sep="\n")


def _skeleton(name: str) -> str:
    return (files(__package__) / "skeleton" / f"{name}.txt").read_text(encoding="utf-8")


def _check(adapter: Path) -> str:
    is_program = adapter.suffix == ".mjs"
    words = ["--exec", shlex.join(["node", str(adapter)])] if is_program else [f"{adapter}:Adapter"]
    return shlex.join(["memconform", "check", *words])


def _workflow(adapter: Path, *, is_store: bool) -> str:
    if not str(adapter).isprintable() or "${{" in str(adapter):
        raise InputError(f"a workflow cannot name the file {str(adapter)!r}; choose a plainer folder name")
    families = "--family store" if is_store else "--family admission --family bridge"
    node = "      - uses: actions/setup-node@v4\n        with:\n          node-version: 22\n"
    workflow = _skeleton("workflow.yml").replace("@NODE@\n", node * (adapter.suffix == ".mjs"))
    return workflow.replace("@CHECK@", f"{_check(adapter)} {families} --no-skips --ruleset {RULESET}")
