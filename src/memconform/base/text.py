"""Text for people. What comes from adapters and data stays inert in a terminal or a CI log."""

import re

from memconform.base.redaction import without_secrets

# Controls, separators, direction overrides, surrogates, and the two that XML forbids.
_ACTIVE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# GitHub obeys `::name` at the start of a line, and `##[name` anywhere in it.
_WORKFLOW_COMMAND = re.compile(r"^\s*:(?=:)|#(?=#\[)", re.MULTILINE)


def printable(text: str, *, keep_lines: bool = False) -> str:
    """The text without secrets, and with an escape for each character that a terminal or log would act on."""
    text = without_secrets(text)
    lines = text.split("\n") if keep_lines else [text]
    escaped = "\n".join(_ACTIVE.sub(lambda found: ascii(found[0])[1:-1], line) for line in lines)
    return _WORKFLOW_COMMAND.sub(lambda found: f"{found[0][:-1]}\\x{ord(found[0][-1]):02x}", escaped)


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
