"""`--write-mapping`: a new file, or additions to one that people edit by hand."""

from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from memconform.base.files import read_text, write_atomically
from memconform.base.overwriting import has_content
from memconform.cli.report_files import require_unchanged
from memconform.parity.mapping import LARGEST_FILE, Pins, as_saved_in, read_pins, writable, write_pins


def save_mapping(path: Path, pins: Pins) -> None:
    """A file that exists keeps its comments, its order and every key that `pins` does not change."""
    require_unchanged(path)
    if not has_content(path):
        write_pins(path, pins)
    elif (old := read_pins(path)) != pins:
        document = tomlkit.parse(read_text(path, LARGEST_FILE))
        was, now = (msgspec.to_builtins(as_saved_in(path, each)) for each in (old, pins))
        _update(document, was, writable(now))
        write_atomically(path, document.as_string().encode())


def _update(table: MutableMapping[str, Any], old: dict[str, Any], new: dict[str, Any]) -> None:
    for key, value in new.items():
        if value == old.get(key):
            continue
        if isinstance(value, dict) and key in table:
            _update(table[key], old.get(key, {}), value)
            continue
        inner, name = table, key
        while key in old and name not in inner:  # a dotted name without quotes is a table to TOML
            head = next(head for head in inner if name.startswith(f"{head}."))
            inner, name = inner[head], name.removeprefix(f"{head}.")
        inner[name] = value
