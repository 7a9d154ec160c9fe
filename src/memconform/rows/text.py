"""Opening a file of rows as text, in one pass, so that pipes work too."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TextIO

from memconform.base.errors import InputError
from memconform.base.files import encoding_of
from memconform.base.overwriting import declare_input
from memconform.stores.copies import database_beside, is_sqlite
from memconform.stores.limits import bad_row

STDIN = "-"

PARQUET = b"PAR1"
GZIP = b"\x1f\x8b"
_SQLITE = b"SQLite format 3"
_OTHER_FILES = {
    b"PK\x03\x04": "a zip archive or a spreadsheet; unpack it, or save it as CSV",
    PARQUET: "Parquet, which cannot be read from a pipe or through gzip; give the file itself",
    b"PGDMP": "a pg_dump archive; restore it and give the database's URL",
    _SQLITE: "a SQLite database; export its rows as JSON or CSV",
}
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson", ".af"}


class OpenedText(NamedTuple):
    stream: TextIO
    is_json: bool


@contextmanager
def open_text(name: str) -> Iterator[OpenedText]:
    try:
        with ExitStack() as stack:
            binary = stack.enter_context(_open_binary(name))
            if binary.peek(2).startswith(GZIP):
                binary = io.BufferedReader(stack.enter_context(gzip.GzipFile(fileobj=binary)))
            head = binary.peek(4096)
            encoding = encoding_of(head)
            is_json = starts_as_json(name, head, encoding)
            # A CSV cell keeps its own line ends. Bad bytes are let through, to be refused with their line.
            text = io.TextIOWrapper(binary, encoding, "surrogateescape", newline=None if is_json else "")
            yield OpenedText(stack.enter_context(text), is_json)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: not valid {error.encoding}; save the file as UTF-8") from None


def is_parquet(name: str) -> bool:
    with suppress(OSError, ValueError, InputError):  # opening it as text will say why
        if name != STDIN and Path(name).is_file():
            with open_dump(name) as file:
                return file.read(len(PARQUET)) == PARQUET
    return False


def refuse_bad_bytes(text: str, source: str, first_line: int) -> None:
    if text.isascii():
        return
    try:
        text.encode()
    except UnicodeEncodeError as error:
        line = first_line + text.count("\n", 0, error.start)
        raise bad_row(source, line, "not valid UTF-8; save the file as UTF-8") from None


def _open_binary(name: str) -> io.BufferedReader:
    if name == STDIN:
        return io.BufferedReader(io.FileIO(sys.stdin.fileno(), closefd=False))
    if "\0" in name:
        raise InputError(f"cannot read {name}: a file's name cannot hold NUL")
    declare_input(name)
    return open_dump(name)


def open_dump(name: str) -> io.BufferedReader:
    """A SQLite file is refused unopened, since closing it would drop this process's locks on it."""
    if is_sqlite(file := Path(name)) or database_beside(file):
        raise InputError(f"{name} is {_OTHER_FILES[_SQLITE]}")
    return file.open("rb")


def starts_as_json(name: str, head: bytes, encoding: str) -> bool:
    for mark, what in _OTHER_FILES.items():
        if head.startswith(mark):
            raise InputError(f"{name} is {what}")
    start = head.decode(encoding, errors="ignore").lstrip()
    if "\0" in start[:4]:
        raise InputError(f"{name} is binary; save it as UTF-8")
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    return suffix in _JSON_SUFFIXES or start.startswith(("{", "[", "null", '"{\\"'))
