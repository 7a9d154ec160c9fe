"""Reading rows from files and databases, as legacy entries."""

from collections import Counter
from collections.abc import Iterator
from os import PathLike, fspath

from memconform.base.errors import InputError
from memconform.rows.findings import ReadFindings
from memconform.rows.formats import DECLARED
from memconform.rows.inputs import read_inputs
from memconform.rows.mapping import RowMapping
from memconform.stores.entries import has_field
from memconform.stores.langgraph import format as langgraph
from memconform.stores.limits import MalformedRow, bad_row
from memconform.stores.mem0 import format as mem0
from memconform.stores.row import ENTRIES, LANGGRAPH, MEM0, Row
from memconform.stores.source import Companion, described


class RowReader:
    """The rows of files (`-` is stdin) and Postgres URLs, in order. Iterate, then ask what it noticed."""

    def __init__(self, *sources: str | PathLike[str], mapping: RowMapping | None = None) -> None:
        self.sources = tuple(fspath(source) for source in sources)
        self.mapping = mapping or RowMapping()
        self.counts: Counter[tuple[str, str]] = Counter()  # by source and format
        self.warnings: list[str] = []
        self.companions: list[Companion] = []

    @property
    def unread(self) -> list[str]:
        """What else the input holds, such as links between rows."""
        return described(self.companions)

    @property
    def mappings(self) -> list[str]:
        """How scopes were made for the formats that have none."""
        formats = {format for _, format in self.counts}
        describers = {MEM0: mem0.describe, LANGGRAPH: langgraph.describe}
        return [
            f"{name} ({describe(self.mapping)})" for name, describe in describers.items() if name in formats
        ]

    def __iter__(self) -> Iterator[Row]:
        if self.mapping.has_places:
            raise InputError("only parity with --after, and snapshots, read the rows inside documents")
        for noticed in (self.counts, self.warnings, self.companions):
            noticed.clear()
        mapping, findings = self.mapping, ReadFindings(self.counts, self.warnings, self.companions)
        unseen = mapping.named_fields
        for source, rows in read_inputs(self.sources, mapping, findings, for_admission=True):
            for row, format in rows:
                value = row.value
                if not isinstance(value, dict):
                    format = DECLARED[ENTRIES]
                elif mapping.overrides:
                    value = (row.packed or {}) | value  # an option may name a field as the file has it
                    if unseen and format.name in (MEM0, LANGGRAPH):
                        fields = value | format.normalize(value)[0]
                        unseen = tuple(field for field in unseen if not has_field(fields, field))
                assert format.as_entry
                try:
                    yield format.as_entry(value, mapping, source, row.line)
                except MalformedRow as cause:
                    raise bad_row(source, row.line, str(cause)) from None
        if mapping.overrides and self.counts and not self.mappings:
            raise InputError(
                "levels, id field and text field apply to mem0 and LangGraph rows; these are neither"
            )
        if unseen and self.counts:
            sources = ", ".join(dict.fromkeys(source for source, _ in self.counts))
            raise InputError(f"no row in {sources} has the field {unseen[0]}; check its spelling")
