"""What parity asks of a table, and what the tables of dumps share."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import IO

from memconform.base.errors import InputError
from memconform.parity.sketches import sketch_of
from memconform.parity.tables.schema import Schema
from memconform.parity.values import Fields, flatten_row, flattened
from memconform.parity.workspace import Workspace
from memconform.rows.formats import DECLARED
from memconform.rows.mapping import RowMapping
from memconform.rows.normalizer import RowNormalizer
from memconform.rows.recognition import depends_on_values, recognise_stored
from memconform.stores.declaration import Format
from memconform.stores.row import ParsedRow
from memconform.stores.source import StoredRow


class Unscannable(Exception):
    """DuckDB cannot scan this dump where it lies. Reading it from its start gives its rows, or its error."""


class Table(ABC):
    size: int
    schema: Schema
    # SQL for a row's `hidden`, `served` and `sketch`.
    is_hidden, is_observed, sketch = "false", "false", "NULL::DOUBLE[]"

    @abstractmethod
    def row(self, number: int) -> StoredRow:
        """Read one row, with flattened fields and a sketch of its vector."""

    @abstractmethod
    def read(self, number: int) -> tuple[StoredRow, Fields | None]:
        """The row, and the object that DuckDB finds; None if rows like it may have other fields than that."""

    @abstractmethod
    def infer_schema(self, sample: Sequence[Fields]) -> Schema:
        """`sample` has some of the objects that `read` gives."""

    def prefetch(self, numbers: str) -> None:  # noqa: B027 - most can seek
        """The rows whose numbers this query gives will be asked for."""

    def require_unchanged(self) -> None:  # noqa: B027 - a spool is our own
        """Raises `InputError` if the rows are no longer those that were scanned."""


class DumpTable(Table):
    """A file in which each record is one row, and all have the format of the first."""

    is_untyped = False
    binary_columns: tuple[str, ...] = ()

    def __init__(self, name: str, file: IO[bytes], mapping: RowMapping, normalizer: RowNormalizer) -> None:
        self.name, self.file, self.mapping = name, file, mapping
        self.normalizer, self._state = normalizer, _state_of(file)
        self._format: Format | None = None

    @abstractmethod
    def index(self, workspace: Workspace, content: IO[bytes]) -> None:
        """Counts the rows. `content` is the file, unpacked."""

    @abstractmethod
    def parsed(self, number: int) -> ParsedRow:
        """Raises `Unscannable` if the record is not just one row."""

    @property
    def format(self) -> Format:
        if self._format is None:
            self._format = self._recognised(self.parsed(0))
        return self._format

    def row(self, number: int) -> StoredRow:
        try:
            return self._normalized(self.parsed(number))
        except (Unscannable, InputError, ValueError):
            self.require_unchanged()
            raise

    def read(self, number: int) -> tuple[StoredRow, Fields | None]:
        parsed = self.parsed(number)
        value = dict(parsed.value)
        row, flat = self._normalized(parsed), flattened(value)
        is_unchanged = flat == row.fields or _filled(flat) == _filled(row.fields)
        return row, value if is_unchanged and not depends_on_values(value, self.format) else None

    def require_unchanged(self) -> None:
        if _state_of(self.file) != self._state:
            raise InputError(f"{self.name} changed while it was read; run again once it is written")

    def _normalized(self, parsed: ParsedRow) -> StoredRow:
        if self.format is not self._recognised(parsed):
            raise Unscannable
        row = self.normalizer.row(self.name, parsed, self.format)
        flatten_row(row)
        if row.vector is not None:
            row.sketch, row.vector = sketch_of(row.vector), None
        return row

    def _recognised(self, parsed: ParsedRow) -> Format:
        named = DECLARED[self.mapping.format] if self.mapping.format else None
        [(_, format)] = recognise_stored([parsed], named, self.name, after=self._format)
        if format.unpack:
            raise Unscannable
        return format


def _filled(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if value is not None}


def _state_of(file: IO[bytes]) -> tuple[int, int]:
    status = os.fstat(file.fileno())
    return status.st_size, status.st_mtime_ns
