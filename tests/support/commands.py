"""Running the command line as a user does."""

import os
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


def memconform(*arguments, cwd=None, env=None):
    """The finished process. The repository is importable, so `tests.broken...` names an adapter."""
    path = [str(REPOSITORY), os.environ.get("PYTHONPATH")]
    outside_ci = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
    return subprocess.run(
        [sys.executable, "-m", "memconform", *map(str, arguments)],
        cwd=cwd,
        env=outside_ci | {"PYTHONPATH": os.pathsep.join(filter(None, path))} | (env or {}),
        capture_output=True,
        text=True,
        timeout=600,
    )
