"""Pairing one source's rows with the entries that the record has for it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from memconform.imports.expected import DETAILS, columns_of
from memconform.imports.imported import ImportContents
from memconform.imports.pairing import Keys, Numbers, Pairs, combined, keys_in
from memconform.imports.result import Fault
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.reading.digests import ABSENT

NONE = np.uint64(ABSENT)


class Matches:
    """Entries are given by their number in the source, and rows by their place in its listing."""

    def __init__(self, held: SourceState, imported: ImportContents) -> None:
        self.held, self.source = held, held.classification["source"]
        self.rows = imported.rows_of(self.source)
        table = self.rows.table
        self.wanted = columns_of(held)
        self.offered: dict[str, Keys] = {name: table[name] for name in self.wanted}
        self.details = [name for name in DETAILS if name in self.wanted and imported.compares(name)]
        # The rows by the field that gives their order, and else as they were listed.
        self.sequence: Numbers = np.argsort(table["rank"], kind="stable")
        is_other = np.zeros(len(table), bool)
        if imported.compares("uuid"):
            is_known = np.isin(table["uuid"], self.wanted["uuid"])
            if held.contents and not is_known.all():
                is_other = ~is_known & np.isin(table["uuid"], keys_in(held.contents.other_uuids))
            # An importer may have made up a uuid for an entry that has none, such as a summary.
            self.offered["uuid"] = np.where(is_known, table["uuid"], NONE)
        else:
            self.wanted["uuid"], self.offered["uuid"] = (
                np.full_like(self.wanted["uuid"], NONE),
                np.full(len(table), NONE),
            )
        # These agree for any entry and a row whose uuid is no entry's.
        self.wanted["no_uuid"], self.offered["no_uuid"] = (
            np.full_like(self.wanted["uuid"], NONE),
            self.offered["uuid"],
        )
        self.of_other_lines: Numbers = np.flatnonzero(is_other)  # such as tool results
        self.pairs = Pairs(len(self.wanted["uuid"]), self.sequence[~is_other[self.sequence]])

    @classmethod
    def of(cls, held: SourceState, imported: ImportContents) -> "Matches":
        matches = cls(held, imported)
        for names, among in matches._ways_to_pair():
            if not (len(matches.pairs.left) and len(matches.pairs.absent)):
                break
            matches.pairs.pair(*matches.keys(*names), among)
        return matches

    def keys(self, *names: str) -> tuple[Keys, Keys]:
        """Return the keys of the entries, and those of the rows."""
        return combined(self.wanted[name] for name in names), combined(self.offered[name] for name in names)

    def differing(self, name: str) -> Numbers:
        """The entries whose row has another value."""
        present = self.pairs.present
        return np.compress(
            self.wanted[name][present] != self.offered[name][self.pairs.partners[present]], present
        )

    def fault(self, kind: str, number: int | None, row: int, detail: str, count: int = 1) -> Fault:
        return Fault(kind, self.source, detail, number, count, self.rows.uuid(row), self.rows.line(row))

    def _ways_to_pair(
        self,
    ) -> Iterator[tuple[list[str], NDArray[np.bool_] | bool]]:
        """The fields that must agree, and the entries that they can tell. Only the first way is no fault."""
        yield ["uuid", "text", *self.details], True
        has_times = "timestamp" in self.details
        if has_times:
            yield ["uuid", "text", "timestamp"], True
        yield ["uuid", "text"], True
        yield ["uuid"], self.wanted["uuid"] != NONE
        yield ["uuid", "cut_text"], True
        if has_times:
            yield ["uuid", *self.details], self.wanted["timestamp"] != NONE
        yield ["no_uuid", "text", *self.details], True
