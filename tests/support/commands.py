"""Running the command line as a user does."""

import os
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


def child_environment():
    """Outside GitHub's CI, and with the repository on the path."""
    path = os.pathsep.join(filter(None, [str(REPOSITORY), os.environ.get("PYTHONPATH")]))
    return {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")} | {
        "PYTHONPATH": path
    }


def memconform(*arguments, cwd=None, env=None):
    """The finished process. The repository is importable, so `tests.broken...` names an adapter."""
    return subprocess.run(
        [sys.executable, "-m", "memconform", *map(str, arguments)],
        cwd=cwd,
        env=child_environment() | (env or {}),
        capture_output=True,
        text=True,
        timeout=600,
    )
