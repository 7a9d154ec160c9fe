"""Reading the files of a store, which only a child process may do.

Closing any descriptor of a file drops this process's locks on it. If the application has a SQLite file open
here, it would then lose writes: sqlite.org/howtocorrupt.html, section 2.2.
"""

import marshal
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from memconform.base.errors import InputError
from memconform.base.spool import needing_room
from memconform.base.sweeping import private_folder
from memconform.stores.places import StoreChanged, file_marker

_CHILD = """
import marshal, sys
given, result, failure = marshal.load(sys.stdin.buffer), None, None
try:
    exec(sys.argv[1])
except OSError as error:
    failure = error.errno, error.strerror, error.filename
marshal.dump((result, failure), sys.stdout.buffer)
"""
_SMALLEST_PAGE = 512
_READ_HEAD = "result = open(given, 'rb').read(16)"
# Not the files' modes: the copy of a read-only store must open.
_COPY = "import shutil\nfor pair in given: shutil.copyfile(*pair)"
_BACK_UP = """
import sqlite3
[(uri, target)] = given
try:
    source, copy = sqlite3.connect(uri, uri=True, timeout=30, isolation_level=None), sqlite3.connect(target)
    copy.execute("PRAGMA synchronous = OFF")
    source.execute("BEGIN")  # a backup alone would wait for ever for its lock
    source.execute("SELECT count(*) FROM sqlite_master").fetchall()
    source.backup(copy)
    copy.close()
except sqlite3.Error as error:
    result = str(error)
"""


def is_sqlite(file: Path) -> bool:
    """It consists of whole pages, so most files need no look."""
    has_pages = file.is_file() and file.stat().st_size % _SMALLEST_PAGE == 0
    return has_pages and _in_child(_READ_HEAD, str(file)) == b"SQLite format 3\0"


def database_beside(file: Path) -> str | None:
    """The SQLite database whose log or index this file is."""
    database, _, suffix = str(file).rpartition("-")
    return database if suffix in ("wal", "shm", "journal") and is_sqlite(Path(database)) else None


def private_copy(folder: Path, files: Callable[[], list[Path]], name: str, closing: ExitStack) -> Path:
    """A folder that only this user can enter, with copies of those files. `closing` removes it."""
    copy = closing.enter_context(private_folder())
    before = file_marker(files())
    targets = {path: copy / path.relative_to(folder) for path, _, _ in before}
    try:
        with needing_room():
            for target in targets.values():
                target.parent.mkdir(parents=True, exist_ok=True)
            _in_child(_COPY, [(str(path), str(target)) for path, target in targets.items()])
    except FileNotFoundError:
        raise StoreChanged(name) from None
    if file_marker(files()) != before:
        raise StoreChanged(name)
    return copy


def private_backup(file: Path, name: str, closing: ExitStack) -> Path:
    """A SQLite database as it is at one instant, while it is written to."""
    copy = closing.enter_context(private_folder()) / file.name
    if failure := _in_child(_BACK_UP, [(f"{file.as_uri()}?mode=ro", str(copy))]):
        raise InputError(f"cannot read {name} while it is written to: {failure}")
    return copy


def _in_child(code: str, given: str | list[tuple[str, str]]) -> Any:
    """What the code assigns to `result`. Its `OSError` is raised here."""
    command = [sys.executable, "-I", "-S", "-X", f"utf8={sys.flags.utf8_mode}", "-c", _CHILD, code]
    done = subprocess.run(command, input=marshal.dumps(given), capture_output=True)
    if done.returncode:
        raise ChildProcessError(f"the process that reads its files ended with code {done.returncode}")
    result, failure = marshal.loads(done.stdout)
    if failure:
        raise OSError(*failure)
    return result
