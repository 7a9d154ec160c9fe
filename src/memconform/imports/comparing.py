"""Comparing each source of the record with its rows in an import."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from memconform.imports.expected import count_of
from memconform.imports.faults import TYPE_NAMES, losses_of, wrong_fields
from memconform.imports.imported import ORIGIN, ImportContents
from memconform.imports.lines import line_faults
from memconform.imports.matching import NONE, Matches
from memconform.imports.order import BY_LISTING, displacements, order_of
from memconform.imports.pairing import keys_in
from memconform.imports.raws import Raws, has_grown
from memconform.imports.result import LOSSES, Fault
from memconform.imports.strays import Stray, Strays
from memconform.source_audit.deciding.source_state import SourceState

THE_LISTING = "the listing"


class ImportComparison:
    """Call `run`, then read what it found."""

    def __init__(self, imported: ImportContents, sources: Mapping[str, SourceState], raws: Raws) -> None:
        self._imported, self._raws = imported, raws
        self._sources = {source: held for source, held in sources.items() if source not in imported.identical}
        self._strays = Strays(imported.record)
        self.faults: list[Fault] = []
        self.order_by: set[str] = set()
        self.unordered: dict[str, str] = {}  # why, for each source whose order is not known
        self.may_be_misread: list[str] = []  # in order, unless their store sorts the field as text
        self.other_lines: list[Stray] = []  # rows that may be of lines which are no entries
        self.other_sources: list[Stray] = []  # rows of no audited source
        self.grown: set[str] = set()  # the import has more of these sources, and so have their raws
        self.types: set[tuple[int, int]] = set()  # each entry's, with its row's

    def run(self) -> None:
        imported = self._imported
        for source in sorted(
            imported.counts.keys() - imported.record.keys() - {*imported.spec.ignore_source}
        ):
            for at in range(imported.counts[source]):
                self._strays.add(imported.ids.shown(source), imported.rows_of(source), at)
        # All strays first, so that an entry that moved is not called absent.
        for matches, cut_off in [
            lacking for held in self._sources.values() if (lacking := self._compare(held))
        ]:
            self._add_losses(matches, cut_off)
        for held in imported.record.values():
            self.faults += self._strays.copied(held)
        for stray in self._strays.left():
            self._place(stray)
        if imported.lines is not None:
            self._compare_lines(imported.lines)

    def _compare(self, held: SourceState) -> tuple[Matches, str] | None:
        """What `_add_losses` needs, if the source has any."""
        imported, source = self._imported, held.classification["source"]
        if held.contents is None and not len(held.entries):  # the record has only their number
            if count_of(held) and not imported.counts[source]:
                self.faults.append(
                    Fault("absent", source, "all that survives of the session", 0, count_of(held))
                )
            return None
        matches = Matches.of(held, imported)
        self.faults += wrong_fields(matches, [name for name in ORIGIN if imported.compares(name)])
        if "type" in matches.details:
            present = matches.pairs.present
            served = matches.offered["type"][matches.pairs.partners[present]]
            self.types.update(zip(matches.wanted["type"][present].tolist(), served.tolist(), strict=True))
        self._add_other_lines(matches, matches.of_other_lines.tolist())
        if len(matches.pairs.left):
            self._sort_out(matches)
        cut_off = "" if "order" in imported.spec.ignore else self._compare_order(matches)
        return (matches, cut_off) if len(matches.pairs.absent) or len(matches.differing("text")) else None

    def _sort_out(self, matches: Matches) -> None:
        """The rows that no entry took."""
        held, table = matches.held, matches.rows.table
        wanted, offered = matches.keys("text", *matches.details)
        by_content, by_uuid = _first_numbers(wanted.tolist()), _first_numbers(matches.wanted["uuid"].tolist())
        # What is known of a source that is not whole, besides its best copy.
        known = set(keys_in(held.evidence.row_uuids + held.evidence.entry_uuids).tolist()) - {int(NONE)}
        has_other_lines = held.contents is not None and len(held.contents.lines) > len(held.entries.uuids)
        places = np.argsort(matches.sequence)
        last = places[matches.pairs.partners[matches.pairs.present]].max(initial=-1)
        for at in matches.pairs.left.tolist():
            row, uuid = table[at], matches.offered["uuid"][at]
            is_blank = row["text"] == row["tools"] == row["uuid"] == NONE
            number = by_content.get(int(offered[at])) if uuid == NONE else by_uuid[int(uuid)]
            if number is not None and not is_blank:
                self.faults.append(matches.fault("doubled", number, at, _doubling(matches, number, at)))
            elif is_blank or int(row["uuid"]) in known or (has_other_lines and _has_own_type(row)):
                self._add_other_lines(matches, [at])
            else:
                self._strays.add(matches.source, matches.rows, at, is_last=bool(places[at] > last))

    def _add_other_lines(self, matches: Matches, rows: list[int]) -> None:
        self.other_lines += (
            Stray(matches.source, matches.rows.uuid(at), matches.rows.line(at), False) for at in rows
        )

    def _compare_order(self, matches: Matches) -> str:
        """Returns which end of the session arrived, if the other was cut off."""
        order = order_of(matches, self._imported)
        if order.unknown_because:
            self.unordered[matches.source] = order.unknown_because
        if order.may_be_misread:
            self.may_be_misread.append(matches.source)
        if not order.by:
            return ""
        by = THE_LISTING if order.by == BY_LISTING else f"the field {self._imported.fields[order.by]}"
        self.order_by.add(by)
        if not order.disorder:
            return ""
        cause = order.disorder.cause.phrase
        for number, before in displacements(order.disorder):
            detail = f"{cause}: by {by}, it comes {'first' if before is None else f'after entry {before}'}"
            row = matches.pairs.partners[number]  # of equal entries, the engine may have chosen another
            self.faults.append(
                matches.fault("out_of_order", number, row, detail)
                if row >= 0
                else Fault("out_of_order", matches.source, detail, number)
            )
        return "" if order.disorder.displaced else cause

    def _add_losses(self, matches: Matches, cut_off: str) -> None:
        absent = matches.pairs.absent
        moved = {
            number: fault for number in absent.tolist() if (fault := self._strays.moved(matches.held, number))
        }
        self.faults += moved.values()
        absent = absent[~np.isin(absent, list(moved))]
        self.faults += losses_of(matches, absent, self._raws.get(matches.source, ()), cut_off)

    def _place(self, stray: Stray) -> None:
        held = self._imported.record.get(stray.source)
        if held is None:
            self.other_sources.append(stray)
        elif held.contents is None:  # that record cannot tell a tool result from a row that was made up
            self.other_lines.append(stray)
        elif not (stray.is_last and self._may_be_newer(held)):
            detail = (
                "the record does not have it" + "; if the session has grown, scan it again" * stray.is_last
            )
            self.faults.append(Fault("inserted", stray.source, detail, uuid=stray.uuid, row=stray.line))

    def _may_be_newer(self, held: SourceState) -> bool:
        source = held.classification["source"]
        if "newer" in self._imported.spec.ignore:
            return True
        if source not in self.grown and has_grown(held, self._raws.get(source, ())):
            self.grown.add(source)
        return source in self.grown

    def _compare_lines(self, lines: Mapping[str, bytes]) -> None:
        """A fault of an entry is one of its line too, and says more."""
        kinds = defaultdict(set)
        for fault in self.faults:
            kinds[fault.source].add(fault.kind)
        for source, held in self._sources.items():
            audited, copied = held.contents.lines if held.contents else b"", lines.get(source, b"")
            if (
                audited == copied
                or not (held.contents and held.contents.rows is None)
                or kinds[source] - LOSSES
            ):
                continue
            if not (copied.startswith(audited) and self._may_be_newer(held)):
                faults = line_faults(source, audited, copied)
                self.faults += (
                    fault
                    for fault in faults
                    if not (kinds[source] and fault.kind in LOSSES)
                    and not (fault.kind == "line_out_of_order" and "order" in self._imported.spec.ignore)
                )


def _first_numbers(keys: Iterable[int]) -> dict[int, int]:
    numbers: dict[int, int] = {}
    for number, key in enumerate(keys):
        numbers.setdefault(key, number)
    return numbers


def _has_own_type(row: np.void) -> bool:
    return bool(row["type"] != NONE and int(row["type"]) not in TYPE_NAMES)


def _doubling(matches: Matches, number: int, at: int) -> str:
    if matches.wanted["text"][number] != matches.offered["text"][at]:
        return "one more row, with another text"
    is_renamed = matches.wanted["uuid"][number] != matches.offered["uuid"][at]
    return "one more copy" + ", under another uuid" * bool(is_renamed)
