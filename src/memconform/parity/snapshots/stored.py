"""The file of a snapshot, and reading it as the rows before."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from memconform.base.errors import InputError
from memconform.base.versions import require_version
from memconform.parity.finder import Standing
from memconform.parity.flat_rows import FlatRow
from memconform.parity.mapping import SideSettings
from memconform.parity.values import MICROSECONDS, Seal, instant_of, is_date
from memconform.parity.workspace import open_workspace
from memconform.rows.text import is_parquet
from memconform.stores.source import Layout, Source, StoredRow

FORMAT = "memconform-store-snapshot"
VERSION = 1

KEY = "memconform"  # in the Parquet file's own metadata


class Heading(msgspec.Struct, frozen=True):
    source: str
    taken_at: str
    salt: str
    rows: int
    layout: Layout
    settings: SideSettings
    doubts: list[str]
    unread: list[str]
    cues: dict[str, dict[int, list[Any]]]  # by the cue's digest and the asker's row, the digests that came


class StoreSnapshot(Source):
    """It is the rows before, and answers for what searches found then."""

    def __init__(self, file: Path, heading: Heading) -> None:
        self._file, self._heading = file, heading
        self.name = f"{file}, taken of {heading.source} at {heading.taken_at}"
        self.layout, self.settings, self.seal = (
            heading.layout,
            heading.settings,
            Seal(bytes.fromhex(heading.salt)),
        )
        self.doubts, self.unread, self.counted = heading.doubts, heading.unread, heading.rows
        self._standings: dict[int, Standing] = {}
        self.searched: list[int] | None = None
        self.askers: set[int] | None = set().union(*heading.cues.values())

    @classmethod
    def at(cls, file: Path) -> "StoreSnapshot | None":
        """None if the file is something else, such as Parquet with rows of a store."""
        if not is_parquet(str(file)):
            return None
        try:
            with open_workspace() as workspace, file.open("rb") as opened:
                query = "SELECT decode(value) FROM parquet_kv_metadata(?) WHERE decode(key) = ?"
                found = list(workspace.rows(query, [f"/dev/fd/{opened.fileno()}", KEY]))
            if not found:
                return None
            document = json.loads(found[0][0])
            require_version(file, document, FORMAT, VERSION)
            return cls(file, msgspec.convert(document, Heading, str_keys=True))
        except (duckdb.Error, ValueError, msgspec.ValidationError) as error:
            raise _damaged(file, error) from None

    def flat_rows(self) -> Iterator[FlatRow]:
        try:
            with open_workspace() as workspace, self._file.open("rb") as opened:
                query = "SELECT n, fields, hidden, sketch, standing FROM read_parquet(?) ORDER BY n"
                for number, text, hidden, sketch, standing in workspace.rows(
                    query, [f"/dev/fd/{opened.fileno()}"]
                ):
                    if standing is not None:
                        self._standings[number] = Standing(standing)
                    fields = json.loads(text)
                    sketch = sketch and (int(sketch[0]), *sketch[1:])
                    yield FlatRow(
                        str(self._file), number + 1, fields, hidden or self._expired(fields), sketch
                    )
        except (duckdb.Error, ValueError) as error:
            raise _damaged(self._file, error) from None
        self.searched = list(self._standings) or None

    def rows(self) -> Iterator[StoredRow]:
        raise InputError(f"{self._file} is a snapshot, which holds no text; it can only be the rows before")

    def standing(self, number: int, row: FlatRow) -> Standing:
        return self._standings.get(number, Standing.FIRST)

    def texts(self, number: int, row: FlatRow, cue: str) -> list[object] | None:
        if (found := self._heading.cues.get(self.seal(cue))) is None:
            raise InputError(
                f"{self._file} was taken without some of these cues; take it with the same --cues"
            )
        return found.get(number)

    def leaks(self, asker: FlatRow, row: FlatRow) -> bool:
        return False

    def _expired(self, fields: dict[str, Any]) -> str | None:
        """A row may have expired since, and been swept away."""
        value = fields.get(self.layout.expiry or "")
        if (expiry := instant_of(value)) is None:
            return None
        seconds = expiry.microseconds / MICROSECONDS + 86_400 * is_date(value)  # a date lasts to its end
        return "expired" if seconds < datetime.now(UTC).timestamp() else None


def _damaged(file: Path, error: Exception) -> InputError:
    cause = re.sub(r"""\s*['"]/dev/fd/\d+['"]""", "", str(error))  # the name that DuckDB was given
    return InputError(f"{file} is damaged: {cause}")
