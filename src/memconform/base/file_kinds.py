"""Recognizing the files that we write, by how they begin."""

import re
from contextlib import suppress
from pathlib import Path

REPORT = "report"

_HEAD_BYTES = 1 << 16

_FORMAT = re.compile(r"""(?:\A\{\s*"format"\s*:|^format\s*=)\s*["'](memconform-[a-z-]+)""", re.MULTILINE)
_REPORT_FORMATS = {
    f"memconform-{name}" for name in ("certificates", "check", "gate", "parity", "repair", "verification")
}

_TEXT = r'"(?:\\.|[^"\\])*"'
# These reports were released without a `format`. A space stands for any white space, or none.
_REPORT_STARTS = {
    "audit run": rf'\{{ {_TEXT}: \{{ "outcome": "\w+", "observed":',
    "audit certify": rf'\{{ "source": {_TEXT}, "label": "lossless", "raw_sha256": "\w+" \}} \Z',
    "audit report": r'\{ "revision": \d+, "sources": \[ (\], "full_raw":|\{.*?"confidence":)',
    "snapshot record": r'\{ "written": \[ \{ "snapshot":',
    "snapshot compare": r'\{ "passed": \w+, "compared": \d+, "skipped":',
    "rules": r'\{ "ruleset": \d+, "rules":',
    "explain": rf'\{{ "id": {_TEXT}, "family": "\w+", "level": "\w+", "sentence":',
    "--junit": r'<\?xml[^>]*> <testsuites\s[^>]*name="memconform"',
    "--html": r"<!doctype html>.{0,500}default-src 'none';[^>]*> <title>memconform:",
}
_REPORT_START = re.compile("|".join(_REPORT_STARTS.values()).replace(" ", r"\s*"), re.DOTALL)


def kind_of(head: str) -> str | None:
    """`REPORT`, the format of another file of ours, or None for anybody else's file."""
    if _REPORT_START.match(head):
        return REPORT
    if named := _FORMAT.search(head):
        return REPORT if named[1] in _REPORT_FORMATS else named[1]
    return None


def head_of(path: Path) -> str:
    """Empty unless it is a regular file that can be read, since reading a pipe would block.

    Closing a SQLite file drops all of this process's locks on it, so call this before loading a user's code.
    """
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_HEAD_BYTES).decode("utf-8-sig", "replace")
    return ""
