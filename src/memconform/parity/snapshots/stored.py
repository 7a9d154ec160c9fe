"""The file of a snapshot, and reading it as the rows before."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import msgspec

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.base.versions import require_version
from memconform.parity.conversations.ordering import Ordering
from memconform.parity.cue_file import KnownAnswer
from memconform.parity.mapping import SideSettings
from memconform.parity.private_names import map_keys, with_text_as
from memconform.parity.row_search import SearchRank, SearchRecord, StrayHit
from memconform.parity.values import (
    MICROSECONDS,
    Fields,
    SaltedHash,
    instant_of,
    is_date,
    map_texts,
    text_digest,
)
from memconform.parity.workspace import Workspace, open_workspace, path_of
from memconform.rows.text import is_parquet
from memconform.stores.source import Companion, Layout, SearchSettings, Source, StoredRow, TableSettings

FORMAT = "memconform-store-snapshot"
VERSION = 2

KEY = "memconform"  # in the Parquet file's own metadata
COLUMNS = {
    "n": "BIGINT",
    "fields": "VARCHAR",
    "hidden": "VARCHAR",
    "sketch": "DOUBLE[]",
    "standing": "INTEGER",
    "found": "VARCHAR",
}
_IN_VERSION_1 = 5  # of these columns
DOTTED = "\0dotted"  # among a row's fields, its `StoredRow.dotted`


class SnapshotHeader(msgspec.Struct, frozen=True):
    source: str
    taken_at: str
    salt: str
    rows: int
    layout: Layout
    settings: SideSettings
    doubts: list[str]
    unread: list[str]  # older snapshots have these texts in place of companions
    cues: dict[str, dict[int, list[Any]]]  # by the cue's digest and the asker's row, the digests that came
    sealed_ids: int = 0  # ids and owners that are digests, since they hold text
    companions: tuple[Companion, ...] = ()
    search_settings: SearchSettings | None = None
    strays: tuple[tuple[int, StrayHit], ...] = ()  # what searches wrongly served, each after its asker's row
    table_settings: TableSettings | None = None
    blob_bits: tuple[int, ...] = ()
    has_sealed_keys: bool = False  # some keys were sentences, and are digests
    notes_dots: bool = False  # older snapshots do not tell a key with a dot from a nested one
    ordering: Ordering | None = None  # of an older snapshot, it is learned from the digests
    # By the digest of a question's search, the rows that came.
    answered: dict[str, list[int | None]] = {}


class SnapshotRow(NamedTuple):
    """One row of the file, in the order of `COLUMNS`."""

    n: int
    fields: str
    hidden: str | None
    sketch: list[float] | None
    standing: int | None  # only in version 1: the rank, which is all that it kept of a search
    found: str | None = None  # a `SearchRecord`, as JSON


class Checksum:
    """Of the rows and then the heading. Parquet has none that DuckDB would check."""

    def __init__(self) -> None:
        self._hash = sha256()

    def add(self, entry: tuple[Any, ...]) -> None:
        self._hash.update(json.dumps(entry).encode())

    def with_header(self, document: dict[str, Any]) -> str:
        self._hash.update(json.dumps({key: document[key] for key in document if key != "checksum"}).encode())
        return self._hash.hexdigest()


class StoreSnapshot(Source):
    """It is the rows before, and answers for what searches found then."""

    def __init__(self, file: Path, document: dict[str, Any]) -> None:
        self.file, self._document = file, document
        self._header = heading = msgspec.convert(document, SnapshotHeader, str_keys=True)
        self.name = f"{file}, taken of {heading.source} at {heading.taken_at}"
        self.layout, self.settings = heading.layout, heading.settings
        self.hasher = SaltedHash(bytes.fromhex(heading.salt))
        self.doubts, self.counted = heading.doubts, heading.rows
        self.companions = [*heading.companions, *(Companion(text, text) for text in heading.unread)]
        self.search_settings, self.strays = heading.search_settings, heading.strays
        self.table_settings = heading.table_settings
        self.blob_bits = heading.blob_bits
        self.predates_settings = document["version"] == 1
        self.notes_dots, self.ordering = heading.notes_dots, heading.ordering
        self.found: dict[int, SearchRecord] = {}  # by the row that was searched for
        self._ids: dict[str, str] = {}  # each hashed id, owner or key, and what it stands for
        self.owner_ids: dict[str, str] = {}  # by their digests, in fields that were not known to hold owners
        self.askers = set[int]().union(*heading.cues.values())

    @classmethod
    def at(cls, file: Path) -> "StoreSnapshot | None":
        """None if the file is something else, such as Parquet with rows of a store."""
        if not is_parquet(str(file)):
            return None
        with _opened(file) as (workspace, path):
            query = f"SELECT decode(value) FROM parquet_kv_metadata({path}) WHERE key = '{KEY}'::BLOB"
            for (text,) in workspace.rows(query):
                require_version(file, document := json.loads(text), FORMAT, VERSION)
                return cls(file, document)
            columns = workspace.connection.sql(f"FROM read_parquet({path})").columns
            if columns in (list(COLUMNS), list(COLUMNS)[:_IN_VERSION_1]):
                raise ValueError("it has the rows of a snapshot, and has lost their heading")
        return None

    def rows(self) -> Iterator[StoredRow]:
        checksum, rows = Checksum(), 0
        with _opened(self.file) as (workspace, path):
            columns = list(COLUMNS)[: _IN_VERSION_1 if self.predates_settings else None]
            query = f"SELECT {', '.join(columns)} FROM read_parquet({path}) ORDER BY n"
            for rows, cells in enumerate(workspace.rows(query), 1):
                checksum.add((entry := msgspec.convert(cells, SnapshotRow))[: len(columns)])
                if entry.n != rows - 1:
                    raise ValueError(f"its row {rows:,} is missing")
                if entry.found is not None:
                    self.found[entry.n] = msgspec.json.decode(entry.found, type=SearchRecord)
                elif entry.standing is not None:
                    self.found[entry.n] = SearchRecord(SearchRank(entry.standing))
                fields = self._with_ids(msgspec.convert(json.loads(entry.fields), dict[str, Any]))
                dotted = tuple(map(self._key, fields.pop(DOTTED, ())))
                if self._header.has_sealed_keys:
                    fields = map_keys(fields, self._key)
                hidden, sketch = entry.hidden or self._expired(fields), entry.sketch and tuple(entry.sketch)
                yield StoredRow(
                    str(self.file), rows, fields, hidden=hidden, sketch=sketch or None, dotted=dotted
                )
            if rows != self._header.rows:
                raise ValueError(
                    f"its heading counts {counted(self._header.rows, 'row')}, and it holds {rows:,}"
                )
            is_summed = self._document["version"] > 1 or "checksum" in self._document
            if is_summed and checksum.with_header(self._document) != self._document.get("checksum"):
                raise ValueError("it does not match its checksum")

    def recognise_ids(self, rows_after: Iterable[StoredRow]) -> bool:
        """Finds what hashed ids, owners and keys stand for. If it has any, its rows must be read again."""

        def note(text: str) -> str:
            if (hashed := self.hasher(text)) in self._ids:
                self._ids[hashed] = text
            return text

        for row in rows_after if self._ids else ():
            if self._header.sealed_ids:
                map_texts(row.fields, note)
            if self._header.has_sealed_keys:
                map_keys(row.fields, lambda key: with_text_as(key, note))
        return bool(self._ids)

    def texts(self, number: int, cue: str) -> list[object] | None:
        if (found := self._header.cues.get(self.hasher(cue))) is None:
            raise InputError(
                f"{self.file} was taken without some of these cues; take it with the same --cues"
            )
        return found.get(number)

    def answered(self, questions: Sequence[KnownAnswer]) -> list[list[int | None]] | None:
        """None if it was taken without questions."""
        if not (answered := self._header.answered):
            return None
        for question in (each for each in questions if self.hasher(each.search) not in answered):
            raise question.error(f"{self.file} was taken without this question; give the same --cues")
        return [answered[self.hasher(question.search)] for question in questions]

    def _key(self, key: str) -> str:
        return with_text_as(key, lambda text: self._ids.setdefault(text, text)) if "\0" in key else key

    def _with_ids(self, fields: Fields) -> Fields:
        for name, value in fields.items() if self.owner_ids else ():
            fields[name] = self.owner_ids.get(text_digest(value) or "", value)
        for name in (
            fields.keys() & readable_fields(self.layout, self.settings) if self._header.sealed_ids else ()
        ):
            fields[name] = map_texts(
                fields[name], lambda id: self._ids.setdefault(id, id) if id[:1] == "\0" else id
            )
        return fields

    def _expired(self, fields: Fields) -> str | None:
        """A row may have expired since, and been swept away."""
        value = fields.get(self.layout.expiry or "")
        if (expiry := instant_of(value)) is None:
            return None
        seconds = expiry.microseconds / MICROSECONDS + 86_400 * is_date(value)  # a date lasts to its end
        return "expired" if seconds < datetime.now(UTC).timestamp() else None


def readable_fields(layout: Layout, settings: SideSettings) -> set[str | None]:
    """Ids and owners stay readable, as in reports."""
    levels = (level.partition("=")[0] for level in settings.levels if "=" in level)
    return {settings.id_field, layout.namespace, layout.scope, *levels, layout.scope and "layer"}


@contextmanager
def _opened(file: Path) -> Iterator[tuple[Workspace, str]]:
    with open_workspace() as workspace, file.open("rb") as opened:
        try:
            yield workspace, path_of(opened)
        except (duckdb.Error, ValueError, msgspec.ValidationError) as error:
            cause = re.sub(
                r"""\s*['"]/dev/fd/\d+['"]""", "", str(error).partition("\n")[0]
            )  # DuckDB's name for it
            raise InputError(f"{file} is damaged: {cause}") from None
