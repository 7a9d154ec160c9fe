"""The code blocks of the manual, and the output that they show."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from tests.support.commands import REPOSITORY, child_environment

DOCS = REPOSITORY / "docs"
PAGES = [REPOSITORY / "README.md", *sorted(DOCS.rglob("*.md")), *REPOSITORY.glob("examples/*/README.md")]

_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)


def name_of(page):
    return str(page.relative_to(REPOSITORY))


def prose_of(page):
    return _BLOCK.sub("", page.read_text(encoding="utf-8"))


def blocks(page, *languages):
    """`page` is absolute, or under docs/."""
    found = _BLOCK.findall((DOCS / page).read_text(encoding="utf-8"))
    return [(language, dedent(text)) for language, text in found if language in languages]


def assert_shows(block, output):
    """The block's output appears as it stands; `...` is any text."""
    shown = re.sub(r"^\$ .*\n", "", block, flags=re.M)
    for piece in shown.split("...\n"):
        assert piece in output, f"the page shows:\n{piece}\nbut the rest of the output is:\n{output}"
        output = output.partition(piece)[2] if piece else output


def follow(page, folder, redirects=(), pythons=(), **variables):
    """Runs the page's commands, and writes each block of TOML as `redirects` says. Gives the exit codes.

    A block of `sh` prepares an environment, and is not run. The next of `pythons` stands for it.
    """
    steps, script = blocks(page, "console", "toml", "sh"), []
    for language, text in steps:
        if language == "toml":
            script.append(f"printf %s {shlex.quote(text)} {redirects.pop(0)}")
        elif language == "sh":
            script += [f'PATH="{Path(pythons.pop(0)).parent}:$PATH"'] if pythons else []
        else:
            script += [f'{command}; echo "exit $?" >&2' for command in re.findall(r"^\$ (.*)", text, re.M)]
    environment = child_environment() | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        **variables,
    }
    shell = ["bash", "-c", "\n".join(script)]
    ran = subprocess.run(shell, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)
    assert_shows("...\n".join(text for language, text in steps if language == "console"), ran.stdout)
    return ran, [int(code) for code in re.findall(r"^exit (\d+)$", ran.stderr, re.M)]
