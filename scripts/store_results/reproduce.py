"""Runs reproductions, in the Python that has their library: MODULE:FUNCTION..."""

import contextlib
import sys
import tempfile
from importlib import import_module


def reproduce(name: str) -> None:
    module, _, function = name.partition(":")
    show = getattr(import_module(f"scripts.store_results.reproductions.{module}"), function)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        show()


if __name__ == "__main__":
    for name in sys.argv[1:]:
        reproduce(name)
        print(f"reproduced {name}", flush=True)
