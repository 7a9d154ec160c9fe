"""The store's file: its schema, and opening it without harming a file that is not ours."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memconform.base.errors import InputError
from memconform.base.files import PRIVATE_FILE
from memconform.base.versions import require_version
from memconform.store.encoding import indexed_terms

FORMAT = "memconform.store"
VERSION = 3
BUSY_SECONDS = 30

FIELDS = "scope, record_id, layer, text, salience, origin, metadata, expires_at"
IS_LIVE = "(expires_at IS NULL OR expires_at > ?)"
INDEX = "INSERT OR REPLACE INTO search (rowid, terms) VALUES (?, ?)"

_METADATA = "metadata TEXT NOT NULL DEFAULT '{}'"
_EXPIRY = "expires_at REAL"
_BY_EXPIRY = "CREATE INDEX records_by_expiry ON records (expires_at) WHERE expires_at IS NOT NULL"
_SCHEMA = (
    "CREATE TABLE meta (format TEXT NOT NULL, version INTEGER NOT NULL)",
    f"INSERT INTO meta VALUES ('{FORMAT}', {VERSION})",
    f"""CREATE TABLE records (
        id INTEGER PRIMARY KEY,
        scope TEXT NOT NULL,
        record_id TEXT NOT NULL,
        layer TEXT NOT NULL,
        text TEXT NOT NULL,
        salience REAL NOT NULL,
        origin TEXT NOT NULL,
        text_digest BLOB NOT NULL,
        {_METADATA},
        {_EXPIRY},
        UNIQUE (scope, record_id)
    )""",
    "CREATE INDEX records_by_text ON records (text_digest, scope)",
    _BY_EXPIRY,
    # A row's rowid is its record's id. Terms arrive split and folded, so the tokenizer only cuts at spaces.
    "CREATE VIRTUAL TABLE search USING fts5 (terms, tokenize = 'ascii')",
)

_creating = threading.Lock()


class StoreError(InputError):
    """The store's file cannot be used. The message names it and the cause."""


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError, UnicodeDecodeError) as error:  # the last from a damaged schema
        raise StoreError(f"cannot use the store {path}: {error}") from error


@contextmanager
def transaction(connection: sqlite3.Connection, *, writing: bool) -> Iterator[None]:
    try:
        # A writer locks at once: SQLite does not wait for a reader that becomes a writer.
        connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        yield
        connection.commit()
    finally:
        connection.rollback()  # also on Ctrl-C; after a commit there is nothing to undo


def open_database(path: Path, *, fsync: bool) -> sqlite3.Connection:
    """A connection to a sound store of this version, which is created if the file is absent or empty.

    An older store is upgraded, all at once or not at all.
    """
    with explained(path):
        _create_private(path)
        # An absolute path is never read as ":memory:" or as a URI.
        connection = sqlite3.connect(
            path.absolute(), timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            connection.execute(f"PRAGMA synchronous = {'FULL' if fsync else 'OFF'}")
            if not _created(connection, path):
                with transaction(connection, writing=False):
                    version = _checked_version(connection, path)
                    _check_pages(connection, path)
                if version < VERSION:
                    connection = _upgraded(connection, path)
        except BaseException:
            connection.close()
            raise
    return connection


def _create_private(path: Path) -> None:
    """SQLite would make the file readable by all. It gives the journal the permissions of the file."""
    # Closing the file would drop the locks of a thread that had opened it meanwhile.
    with _creating, suppress(OSError):  # it exists, or SQLite will say what is wrong
        Path(os.path.realpath(path)).touch(PRIVATE_FILE, exist_ok=False)


def _created(connection: sqlite3.Connection, path: Path) -> bool:
    # The read comes first, since it undoes a creation that a crash cut short.
    if _tables(connection) or path.stat().st_size:
        return False
    with transaction(connection, writing=True):
        if _tables(connection):  # another process was quicker
            return False
        for statement in _SCHEMA:
            connection.execute(statement)
    return True


def _upgraded(connection: sqlite3.Connection, path: Path) -> sqlite3.Connection:
    try:
        _upgrade(connection, path)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_READONLY:
            raise
    else:
        return connection
    # A file that may not be written can still be read, through an upgraded copy in memory.
    copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    connection.backup(copy)
    connection.close()
    _upgrade(copy, path)
    copy.execute("PRAGMA query_only = ON")
    return copy


def _upgrade(connection: sqlite3.Connection, path: Path) -> None:
    with transaction(connection, writing=True):
        version = _checked_version(connection, path)  # another process may have been quicker
        if version < 2:  # it had no metadata, and indexed a Chinese sentence as one word
            connection.execute(f"ALTER TABLE records ADD COLUMN {_METADATA}")
            rows = connection.execute("SELECT id, scope, text FROM records ORDER BY id")
            connection.executemany(INDEX, ((id, indexed_terms(scope, text)) for id, scope, text in rows))
        if version < 3:
            connection.execute(f"ALTER TABLE records ADD COLUMN {_EXPIRY}")
            connection.execute(_BY_EXPIRY)
        connection.execute("UPDATE meta SET version = ? WHERE format = ?", (VERSION, FORMAT))


def _tables(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _checked_version(connection: sqlite3.Connection, path: Path) -> int:
    columns = {name for (name,) in connection.execute("SELECT name FROM pragma_table_info('meta')")}
    heading = None
    if {"format", "version"} <= columns:
        for (stated,) in connection.execute("SELECT version FROM meta WHERE format = ?", (FORMAT,)):
            heading = {"format": FORMAT, "version": stated}
    try:
        version = require_version(path, heading, FORMAT, VERSION)
    except InputError as error:
        raise StoreError(str(error)) from None
    if not {"records", "search"} <= _tables(connection):
        raise StoreError(f"the store {path} is damaged: its schema is not that of version {version}")
    return version


def _check_pages(connection: sqlite3.Connection, path: Path) -> None:
    """Damage is found now, before a flush can write into it."""
    [verdict] = connection.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise StoreError(f"the store {path} is damaged: {verdict.splitlines()[-1]}")
