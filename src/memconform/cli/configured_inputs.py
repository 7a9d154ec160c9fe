"""Declaring what a config points at before the gate starts, whichever of its parts will read it."""

import os
from pathlib import Path

from memconform.base.files import MIB, read_toml
from memconform.base.overwriting import declare_input, paths_named_in


def declare_configured_inputs(config: Path) -> None:
    """Any string may be a path, so a new part's settings are covered without being listed here."""
    content = read_toml(config, MIB)
    tool = content.get("tool")
    pending = [tool.get("memconform") if isinstance(tool, dict) else content]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str):
            for name in paths_named_in(os.path.expandvars(value)):
                declare_input(Path.home() / name[2:] if name.startswith("~/") else config.parent / name)
