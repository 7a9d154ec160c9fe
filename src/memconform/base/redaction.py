"""Keeping the passwords in server addresses out of every message."""

import re
from urllib.parse import unquote

from memconform.base.errors import InputError

_HIDDEN = "***"
# Greedy up to the last `@`, so that a password with a bare `@` or `/` in it is still hidden whole.
_BEFORE_HOST = re.compile(r"^(?:[^:/@]*://)?+[^:]*:(.*)@", re.DOTALL)
# `redis://secret@host` is how redis-cli takes a password, although a URL parser sees a user name.
_LONE_REDIS_SECRET = re.compile(r"^\s*rediss?://([^:]*)@", re.IGNORECASE)
_IN_QUERY = re.compile(r"[?&]\w*password=([^&]*)", re.IGNORECASE)
_IN_KEYWORDS = re.compile(
    r"(?:^|\s)\w*password\s*=\s*('(?:\\.|[^'])*'?|(?:\\.|\S)*)", re.IGNORECASE | re.DOTALL
)


def redacted(address: str, message: str | None = None) -> str:
    """The address, or a message about it, with the address's passwords hidden.

    The address is a URL or a libpq keyword string, and need not be valid.
    """
    spans = sorted(
        found.span(1)
        for pattern in (_BEFORE_HOST, _LONE_REDIS_SECRET, _IN_QUERY, _IN_KEYWORDS)
        for found in pattern.finditer(address)
        if found[1]
    )
    if message is None:
        return _without(address, spans)
    written = [address[start:end] for start, end in spans]
    spellings = {form for secret in written for form in (secret, unquote(secret), secret.strip("'")) if form}
    for secret in sorted(spellings, key=len, reverse=True):
        # Whole words only: hiding each `a` of a message would garble it, and tell the password.
        message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", _HIDDEN, message)
    return message


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        if start >= position:
            pieces += [text[position:start], _HIDDEN]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def check_password_is_delimited(url: str, server: str, delimiters: str) -> None:
    """Refuse a URL in which a driver would take part of the password for the host, user or database.

    It would then send that part to a name server, and quote it in its error. `delimiters` are the
    characters at which this driver stops reading the credentials.
    """
    credentials, _, _ = url.partition("://")[2].rpartition("@")
    if _IN_QUERY.search(credentials) or any(character in credentials for character in delimiters):
        raise InputError(
            f"the {server} URL is ambiguous: in a user name, password or option, "
            "write @ as %40, / as %2F, ? as %3F and # as %23"
        )
