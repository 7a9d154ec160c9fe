"""Giving the fields of a dump's rows the names that their layout has for them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from memconform.admission import UNIDENTIFIED
from memconform.base.errors import InputError
from memconform.rows.mapping import RowMapping
from memconform.stores.declaration import Fields, Format
from memconform.stores.documents import DocumentInfo, Unpack, with_positions
from memconform.stores.limits import MalformedRow, bad_row
from memconform.stores.row import MEM0, ParsedRow
from memconform.stores.source import Companion, EmptyDocument, Layout, Located, StoredRow
from memconform.stores.symfonic import format as symfonic
from memconform.stores.vectors import VECTOR_FIELDS, form_of, take_vector


class RowNormalizer:
    """For one side, whose rows must all have one layout."""

    def __init__(self, mapping: RowMapping) -> None:
        self._named = {field.partition(".")[0] for field in mapping.named_fields}
        self._first = ""
        self.layout: Layout | None = None
        self._vector_columns: set[tuple[str, str]] = set()
        self.disagreements: list[Located] = []
        self._unpack: Unpack | None = None
        self._unpacked: DocumentInfo | None = None

    @property
    def companions(self) -> list[Companion]:
        return self._unpacked.companions if self._unpacked else []

    @property
    def empty_documents(self) -> Sequence[EmptyDocument]:
        return self._unpacked.empty_documents if self._unpacked else ()

    def final_layout(self, default: Layout) -> Layout:
        layout = self._unpacked.layout if self._unpacked else self.layout or default
        has_vectors = self.has_vectors or bool(self._unpacked and layout.has_vectors)
        return replace(layout, has_vectors=has_vectors, vector_columns=tuple(sorted(self._vector_columns)))

    def unpacked(self, rows: Iterator[StoredRow]) -> Iterator[StoredRow]:
        """`rows` come from `row`. Where their format says that they are documents, gives what they hold."""
        rows = chain(list(islice(rows, 1)), rows)
        if not (self._unpack and self.layout):
            return rows
        self._unpacked = DocumentInfo(self.layout)
        return with_positions(self._unpack(rows, self._unpacked))

    def row(self, source: str, row: ParsedRow, format: Format) -> StoredRow:
        if format.layout is not self.layout:
            self._begin(format.layout, f"{source}, line {row.line} is a {format.layout.name} row")
            self._unpack = format.unpack
        value, vector = row.value, None
        if type(value) is not dict:
            return _junk(format, source, row.line)
        if not VECTOR_FIELDS.isdisjoint(value):
            forms = [(name, form_of(value[name])) for name in VECTOR_FIELDS.intersection(value)]
            _, vector = take_vector(value)
            self._vector_columns.update(each for each in forms if each[0] not in value)
        try:
            fields, hidden, disagreement = format.normalize(value)
        except MalformedRow as cause:
            raise bad_row(source, row.line, str(cause)) from None
        if disagreement:
            id = str(value.get("id") or UNIDENTIFIED)
            self.disagreements.append(Located(id, disagreement, source, row.line))
        if self._named and format.name == MEM0:
            fields = self._as_named(row, fields)
        return StoredRow(source, row.line, fields, vector, hidden)

    @property
    def has_vectors(self) -> bool:
        return bool(self._vector_columns)

    def _begin(self, layout: Layout, sign: str) -> None:
        if self.layout:
            raise InputError(
                f"one side holds rows of two kinds of store: {self._first}, but {sign}. "
                "Compare them apart, or name the format if they are of one kind"
            )
        self.layout, self._first = layout, sign

    def _as_named(self, row: ParsedRow, fields: Fields) -> Fields:
        """An option may name a field as the file has it, such as `session_id`. Then the row stays so."""
        for value in (row.value, row.packed or {}):
            if any(name in value and name not in fields for name in self._named):
                return {name: cell for name, cell in value.items() if name not in VECTOR_FIELDS}
        return fields


def _junk(format: Format, source: str, line: int) -> StoredRow:
    """symfonic served such an entry to nobody. No other store can hold one, so there it is a bad dump."""
    if format.layout is not symfonic.LAYOUT:
        raise bad_row(source, line, "this row is not an object with named fields")
    return StoredRow(source, line, {"id": None, "text": None, "layer": "semantic", "scope": None})
