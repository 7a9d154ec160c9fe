"""Keeping memory text that an adapter's exception may quote out of report files, which CI uploads."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from memconform.base.redaction import redacted_message

# Our own words say which call failed and how. What the adapter said follows a colon or is in quotes.
_OUR_WORDS = re.compile(r"""(?:[^:'"\n(\[{]|\(\)|(?<=\w)'s )*""")
_FRAME = re.compile(r'^  File "[^"\n]+", line \d+, in [\w<>]+$', re.MULTILINE)
_QUOTED_CHARS = 12
_NOTE = "(its message may quote a memory; --show-values adds it to reports)"

_tell_terminal: ContextVar[Callable[[str], None] | None] = ContextVar("tell_terminal", default=None)
_are_values_asked_for = ContextVar("are_values_asked_for", default=False)


@contextmanager
def withholding(tell_terminal: Callable[[str], None]) -> Iterator[None]:
    """In the block, `reportable` shortens failures, and hands their whole text to `tell_terminal`."""
    token = _tell_terminal.set(tell_terminal)
    try:
        yield
    finally:
        _tell_terminal.reset(token)


@contextmanager
def showing_values() -> Iterator[None]:
    token = _are_values_asked_for.set(True)
    try:
        yield
    finally:
        _are_values_asked_for.reset(token)


def values_are_asked_for() -> bool:
    return _are_values_asked_for.get()


def reportable(failure: str) -> str:
    """The failure of an adapter that was sent users' data, as a result may hold it."""
    failure = redacted_message(failure)
    ours, tell_terminal = _OUR_WORDS.findall(failure)[0], _tell_terminal.get()
    if tell_terminal is None or ours == failure:
        return failure
    tell_terminal(failure)
    return "\n".join([f"{ours.rstrip()} {_NOTE}", *_FRAME.findall(failure)])


def reportable_reason(reason: str, text: object) -> str:
    """An adapter's reason for excluding the row with this text. It is often the message of an exception."""
    return _NOTE if _tell_terminal.get() and quotes(reason, text) else redacted_message(reason)


def quotes(message: str, text: object) -> bool:
    """Whether the message repeats a stretch of the text, or all of a short one."""
    if not (isinstance(text, str) and text):
        return False
    size = min(_QUOTED_CHARS, len(text))
    return any(message[start : start + size] in text for start in range(len(message) - size + 1))
