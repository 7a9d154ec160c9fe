"""The rows inside the rows of a dump or a store, as one side of a migration."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby, islice, tee

from memconform.rows.formats import DECLARED
from memconform.rows.mapping import RowMapping
from memconform.rows.normalizer import RowNormalizer
from memconform.rows.places import BELOW_HEADER
from memconform.rows.recognition import format_by_marks, recognise_stored
from memconform.rows.unnesting import Unnester
from memconform.stores.declaration import Format
from memconform.stores.documents import DocumentInfo, with_positions
from memconform.stores.row import ParsedRow
from memconform.stores.source import Layout, Source, StoredRow
from memconform.stores.sql.format import TABLE
from memconform.stores.vectors import VECTOR_FIELDS

_ROWS_SEEN = 1000  # to tell their format


class NestedSource(Source):
    """It cannot be searched, since its store finds documents, and not the rows inside them."""

    def __init__(self, outer: Source, mapping: RowMapping) -> None:
        self._outer, self._mapping = outer, mapping
        self.name, self.identities, self.is_live = outer.name, outer.identities, outer.is_live
        self.layout, self.collection = TABLE.layout, getattr(outer, "collection", None)

    def rows(self) -> Iterator[StoredRow]:
        outer, mapping = self._outer, self._mapping
        unnester = Unnester(mapping.rows_at, around := DocumentInfo(TABLE.layout))
        normalizer = RowNormalizer(mapping)
        named = DECLARED[mapping.format] if mapping.format else None
        rows = normalizer.unpacked(_recognised(unnester.rows(outer.rows()), named, normalizer))
        yield from rows if BELOW_HEADER in mapping.rows_at else with_positions(rows)
        layout = normalizer.final_layout(TABLE.layout)
        if layout.name == TABLE.name:  # the rows of a known store have no order
            layout = unnester.laid_out(_with_owners(outer.layout, unnester.inherited))
        self.layout = replace(
            layout,
            has_vectors=layout.has_vectors or normalizer.has_vectors,
            is_untyped=outer.layout.is_untyped,
            has_booleans=outer.layout.has_booleans,
            binary_columns=outer.layout.binary_columns,
        )
        if BELOW_HEADER not in mapping.rows_at:
            self.typed_fields = frozenset(unnester.inner_names)
        self.companions = [*outer.companions, *around.companions, *normalizer.companions]
        self.empty_documents = around.empty_documents or normalizer.empty_documents
        self.identities, self.doubts, self.blob_bits = outer.identities, outer.doubts, outer.blob_bits
        self.table_settings, self.search_settings = outer.table_settings, outer.search_settings

    def close(self) -> None:
        self._outer.close()


def _recognised(
    rows: Iterator[StoredRow], named: Format | None, normalizer: RowNormalizer
) -> Iterator[StoredRow]:
    """A dump of each user's memories may list the rows of a known store."""
    first = list(islice(rows, _ROWS_SEEN))
    if named is TABLE or not (named or any(format_by_marks(tuple(row.fields)) for row in first)):
        for row in chain(first, rows):  # of a table's rows, only those with a vector need a look
            has_vector = not VECTOR_FIELDS.isdisjoint(row.fields)
            yield (
                _normalized(row, ParsedRow(row.line or 0, row.fields), TABLE, normalizer)
                if has_vector
                else row
            )
        return
    for source, its_rows in groupby(chain(first, rows), lambda row: row.source or ""):
        ahead, behind = tee(its_rows)
        found = recognise_stored((ParsedRow(row.line or 0, row.fields) for row in ahead), named, source)
        for (parsed, format), row in zip(found, behind, strict=True):
            yield _normalized(row, parsed, format, normalizer)


def _normalized(inner: StoredRow, parsed: ParsedRow, format: Format, normalizer: RowNormalizer) -> StoredRow:
    """`inner` has the vector of its document, and is hidden if that is."""
    row = normalizer.row(inner.source or "", parsed, format)
    row.vector = inner.vector if row.vector is None else row.vector
    row.hidden = row.hidden or inner.hidden
    return row


def _with_owners(outer: Layout, inherited: set[str]) -> Layout:
    """The store still says whose the rows are, and which of the outer fields it sets itself."""
    return replace(
        TABLE.layout,
        visibility=outer.visibility,
        levels=outer.levels,
        namespace=outer.namespace if outer.namespace in inherited else None,
        scope=outer.scope if outer.scope in inherited else None,
        labels=outer.labels,
        has_vectors=outer.has_vectors,
        stamps=tuple(name for name in outer.stamps if name in inherited),
        bookkeeping=tuple(name for name in outer.bookkeeping if name.partition(".")[0] in inherited),
    )
