"""Keeping passwords and other secrets out of every output.

A secret is remembered where it comes in, with `remember_secrets`, and hidden where text goes out.
"""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

from memconform.base.errors import InputError

HIDDEN = "***"

_NAME = r"password|passwd|passphrase|secret|credentials?|authorization|token|(?:api|access|private)[_-]?key"
_SECRET_NAME = re.compile(
    rf"password|passwd|secret|credential|api_?key|(?:{_NAME}|(?:^|[_-])(?:pwd?|pass|auth))$", re.IGNORECASE
)
_VALUE = r"""('(?:\\.|[^'])*'?|"(?:\\.|[^"])*"?|(?:\\.|[^\s&])*)"""

# Greedy up to the last `@`, so that a password with a bare `@` or `/` in it is still hidden whole.
_BEFORE_HOST = re.compile(r"^(?:[^:/@]*://)?+[^:]*:(.*)@", re.DOTALL)
# `redis://secret@host` is how redis-cli takes a password, although a URL parser sees a user name.
_LONE_REDIS_SECRET = re.compile(r"\brediss?://([^:]*)@", re.IGNORECASE)
_IN_QUERY = re.compile(r"[?&]\w*password=([^&]*)", re.IGNORECASE)
_IN_KEYWORDS = re.compile(
    r"(?:^|\s)\w*password\s*=\s*('(?:\\.|[^'])*'?|(?:\\.|\S)*)", re.IGNORECASE | re.DOTALL
)
_IN_ADDRESS = (_BEFORE_HOST, _LONE_REDIS_SECRET, _IN_QUERY, _IN_KEYWORDS)
_IN_ANY_TEXT = (
    re.compile(r"\w://?[^/@:\s]*:(\S+)@"),  # one slash, where a URL was taken for a path
    re.compile(r"\brediss?://?([^:/\s]+)@"),
    re.compile(rf"(?:{_NAME})(?:[_-]key)?(?:=| = ){_VALUE}", re.IGNORECASE),
    re.compile(rf"(?<![\w-])--(?:\w+-)*(?:{_NAME})(?:-key)? +{_VALUE}", re.IGNORECASE),
    re.compile(r"\bBearer +([\w.~+/=-]{8,})"),
)
_SHORTEST_DISTINCT, _SHORTEST_VARIABLE = 8, 4

# Each remembered text, and what is shown in its place.
_replacements: dict[str, str] = {}
# Secrets such as `postgres` or `1234`. They may be in a user's data by chance, so only messages lose them.
_common_words: set[str] = set()


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def remember_secrets(text: str, name: str = "") -> None:
    """Remember the secrets in an argument, address or command; all of it, if its name is that of a secret."""
    if is_secret_name(name):
        _remember(text, before=f"{name}=")
    key, equals, value = text.partition("=")
    if equals and re.fullmatch(r"[\w-]+", key) and not re.search(r"\s\w+=", value):
        remember_secrets(value, key)
    is_address = re.match(r"\s*[\w+]+://|\w+\s*=(?!\S*://)[^:]*$", text)
    for start, end in _spans(text, _IN_ANY_TEXT + (_IN_ADDRESS if is_address else ())):
        _remember(text[start:end], before=re.split(r"\W(?=\w)", text[:start])[-1])
    with suppress(ValueError):
        if len(words := shlex.split(text)) > 1:
            remember_arguments(words)


def remember_arguments(words: list[str]) -> None:
    for previous, word in zip(["", *words], words, strict=False):
        remember_secrets(word, previous if previous.startswith("--") and "=" not in previous else "")


def remember_variable(value: str) -> None:
    """People keep a value in a variable to keep it private. The path of a file that exists is no secret."""
    remember_secrets(value)
    if len(value) >= _SHORTEST_VARIABLE and not os.path.lexists(value):
        _remember(value)


def remember_environment() -> None:
    """An adapter may read a key from the environment by itself, and then quote it."""
    common_words = set(_common_words)
    for name, value in os.environ.items():
        if is_secret_name(name) and not _is_common(value) and not os.path.lexists(value):
            _remember(value)
        elif "://" in value:
            remember_secrets(value)
    # Some unrelated server's password `postgres` must not garble every message.
    _common_words.intersection_update(common_words)


Secrets = tuple[dict[str, str], set[str]]


def remembered() -> Secrets:
    """For `remember_all` in another process."""
    return dict(_replacements), set(_common_words)


def remember_all(secrets: Secrets) -> None:
    _replacements.update(secrets[0])
    _common_words.update(secrets[1])


@contextmanager
def forgetting_secrets() -> Iterator[None]:
    """What is remembered in the block is forgotten after it."""
    before = remembered()
    try:
        yield
    finally:
        _replacements.clear()
        _common_words.clear()
        remember_all(before)


def without_secrets(text: str) -> str:
    """Any text, with the remembered secrets hidden. Nothing is guessed, so it is safe for users' data."""
    found = [secret for secret in _replacements if secret in text]
    # The longest secret first, since a shorter one may be a part of it.
    for secret in sorted(found, key=lambda secret: len(_replacements[secret]) - len(secret)):
        text = text.replace(secret, _replacements[secret])
    return text


def redacted_message(message: str) -> str:
    """What an adapter or a library said, without remembered secrets or anything that looks like one."""
    message = without_secrets(message)
    return _without_words(_without_spans(message, _spans(message, _IN_ANY_TEXT)), _common_words)


def redacted(address: str, message: str | None = None) -> str:
    """The address, or a message about it, with the address's passwords hidden.

    The address is a URL or a libpq keyword string, and need not be valid.
    """
    spans = _spans(address, _IN_ADDRESS)
    if message is None:
        return _without_spans(address, spans)
    return _without_words(message, {form for start, end in spans for form in _spellings(address[start:end])})


def _remember(secret: str, before: str = "") -> None:
    """`before` is what led up to it, such as `ann:`. After that, even a common word is the secret."""
    if not secret.strip("*'\" "):
        return
    for spelling in _spellings(secret):
        if not _is_common(spelling):
            _replacements[spelling] = HIDDEN
            continue
        _common_words.add(spelling)
        for lead in {before, before.replace("//", "/")} - {""}:
            _replacements[lead + spelling] = lead + HIDDEN


def _is_common(secret: str) -> bool:
    return len(secret) < _SHORTEST_DISTINCT or (secret.isalpha() and secret.islower())


def _spellings(secret: str) -> set[str]:
    """As it was written, as a driver reads it, and as Python, JSON, a URL or a path would quote either."""
    meant = {secret, unquote(secret), re.sub(r"\\(.)", r"\1", secret.strip("'\""))}
    return {
        spelling
        for form in meant
        for spelling in (
            form,
            repr(form)[1:-1],
            repr(f'"{form}')[2:-1],
            json.dumps(form)[1:-1],
            quote(form, safe="", errors="replace"),
            str(PurePosixPath(form)),
        )
    } - {"", "."}


def _spans(text: str, patterns: Iterable[re.Pattern[str]]) -> list[tuple[int, int]]:
    return sorted(found.span(1) for pattern in patterns for found in pattern.finditer(text) if found[1])


def _without_spans(text: str, spans: list[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        if start >= position:
            pieces += [text[position:start], HIDDEN]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def _without_words(text: str, words: Iterable[str]) -> str:
    # Whole words only: hiding each `a` of a message would garble it, and tell the password.
    for word in sorted(words, key=len, reverse=True):
        text = re.sub(rf"(?<!\w)(?<!--){re.escape(word)}(?!\w)", HIDDEN, text)
    return text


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
