"""Reading and writing the suite's own files. The suite may not use the reference's helpers for this."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from memconform_suite.errors import UsageError


def read_document(path: Path, parse: Callable[[str], Any], syntax: str, largest: int) -> Any:
    """The parsed file, which may be UTF-8, UTF-16 or UTF-32, with a byte order mark or without."""
    try:
        with path.open("rb") as file:
            data = file.read(largest + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > largest:
        raise UsageError(f"{path} is larger than the limit of {largest >> 20} MiB")
    try:
        return parse(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}, line {line}: not valid {error.encoding}; save the file as UTF-8") from None
    except ValueError as error:
        raise UsageError(f"{path} is not {syntax}: {error}") from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply") from None


def require_format(path: Path, document: Any, format: str, version: int) -> None:
    if not isinstance(document, dict) or document.get("format") != format:
        raise UsageError(f"{path} does not have the format {format}")
    found = document.get("version")
    if type(found) is not int or found < 1:
        raise UsageError(f"{path} has no valid version; this release reads version {version}")
    if found > version:
        raise UsageError(
            f"{path} has version {found}, from a newer release; this one reads version {version}"
        )


def write_document(path: Path, document: Any) -> None:
    """Whole or not at all. Raises `OSError`."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(json.dumps(document, indent=2, allow_nan=False) + "\n", encoding="ascii")
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
