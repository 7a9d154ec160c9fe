"""Holding an import to the audit's record."""

from collections.abc import Iterator, Mapping

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.imports.faults import fault_of, losses_of
from memconform.imports.imported import Imported
from memconform.imports.matching import Matches, match
from memconform.imports.order import BY_LISTING, order_of
from memconform.imports.raws import Raws, has_queued_prompts
from memconform.imports.result import LOSSES, Fault, Verification, some_sources
from memconform.imports.strays import Strays
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.reading.digests import digests_in

_THE_LISTING = "the listing"


def verify(imported: Imported, raws: Raws, accepted: Mapping[str, str]) -> Verification:
    """The verdict rests on the record alone. `raws` only let a fault be told more exactly."""
    certified = {source: held for source, held in imported.record.items() if held.is_intact}
    check = _Check(imported, certified)
    for source in certified:
        check.compare(source, raws)
    check.place_strays()
    losses = {fault.source for fault in check.faults if fault.kind in LOSSES} & accepted.keys()
    faults = [fault for fault in check.faults if not (fault.kind in LOSSES and fault.source in losses)]
    faults += _false_labels(imported, certified, losses)
    entries = sum(len(held.entries) for held in certified.values())
    verified = frozenset(certified.keys() - losses - {fault.source for fault in faults})
    if not faults and not any(len(certified[source].entries) for source in verified):
        raise InputError(
            f"the loss of every certified source is accepted, so nothing in {imported.name} was verified"
            if entries
            else "the record certifies no entry, so there is nothing to verify"
        )
    return Verification(
        imported=imported.name,
        rows=imported.counts.total(),
        certified=len(certified),
        entries=entries,
        verified=verified,
        faults=faults,
        accepted={source: accepted[source] for source in sorted(losses)},
        fields=imported.fields,
        order_by=sorted(check.order_by),
        unordered=check.unordered,
        uncompared=list(check.uncompared()),
        notes=[*imported.notes, *check.notes()],
    )


class _Check:
    def __init__(self, imported: Imported, certified: Mapping[str, SourceState]) -> None:
        self._imported, self._certified = imported, certified
        self.faults: list[Fault] = []
        self.order_by: set[str] = set()
        self.unordered: dict[str, str] = {}
        self._strays = Strays(imported)  # all of them first, so that an entry that moved is not called absent

    def compare(self, source: str, raws: Raws) -> None:
        held = self._certified[source]
        matches = match(held.entries, self._imported.rows_of(source))
        moved = {number: fault for number in matches.absent if (fault := self._strays.moved(held, number))}
        matches.absent = [number for number in matches.absent if number not in moved]
        self.faults += moved.values()
        self.faults += losses_of(held, matches, raws.get(source, ()))
        texts = digests_in(held.entries.texts)
        for number, row in matches.doubled:
            detail = "one more copy" if row.text == texts[number] else "one more row, with another text"
            self.faults.append(fault_of("doubled", source, number, row, detail))
        self._compare_order(source, matches)

    def place_strays(self) -> None:
        for held in self._certified.values():
            self.faults += self._strays.copied(held)
        for held in self._imported.record.values():
            if not held.is_intact:
                self.faults += self._strays.passed_off(held)
        if self._imported.has_only_entries:  # a session grows only at its end
            detail = "it comes before the session's last entry, and the record does not have it"
            self.faults += (
                Fault("inserted", stray.source, detail, uuid=stray.uuid or None)
                for stray in self._strays.left_in_certified()
                if stray.is_inside
            )

    def uncompared(self) -> Iterator[str]:
        """The record cannot tell a tool result from a row that was made up."""
        if first := next(self._strays.left_in_certified(), None):
            where = f", uuid {first.uuid}" * bool(first.uuid) + f", row {first.line}" * bool(first.line)
            yield (
                f"{counted(self._strays.in_certified, 'row')} of certified sources that the record has no "
                "entry for, such as tool results, or entries newer than the audit; the first is in "
                f"{first.source}{where}"
            )
        yield from (f"these may not be all the rows: {doubt}" for doubt in self._imported.doubts)

    def notes(self) -> Iterator[str]:
        imported = self._imported
        uncertified = [source for source in imported.record if source not in self._certified]
        groups = {
            "not compared: the queued prompts, which are no entries, of {}": [
                source for source, held in self._certified.items() if has_queued_prompts(held)
            ],
            "certified, but with no entry to compare: {}": [
                source for source, held in self._certified.items() if not len(held.entries)
            ],
            "without a certificate, so only the label was checked: {}": [
                source for source in uncertified if imported.counts[source]
            ],
            "never audited, so only the label was checked: {}": [
                source for source in imported.counts if source and source not in imported.record
            ],
            "without a certificate, and not in the import: {}": [
                source for source in uncertified if not imported.counts[source]
            ],
        }
        yield from (sentence.format(some_sources(names)) for sentence, names in groups.items() if names)
        if imported.counts[""]:
            yield f"not compared: {counted(imported.counts[''], 'row')} without a source"
        if imported.fields and "label" not in imported.fields:
            yield "no row has a label; if the import has labels, name their field"
        kinds = {fault.kind for fault in self.faults}
        if "cut_or_changed" in kinds:
            yield "only the audited transcripts can tell a cut from a change; the record holds no text"
        if imported.fields and _THE_LISTING in self.order_by and "out_of_order" in kinds:
            yield "if the order in which the rows are listed means nothing, give --order-field or --unordered"

    def _compare_order(self, source: str, matches: Matches) -> None:
        fields = self._imported.fields
        order = order_of(matches, has_ranks="order" in fields, lists_in_order=self._imported.lists_in_order)
        if order.unknown_because:
            self.unordered[source] = order.unknown_because
        if order.by:
            by = _THE_LISTING if order.by == BY_LISTING else f"the field {fields[order.by]}"
            self.order_by.add(by)
            for number, before in order.displaced:
                detail = f"by {by}, it comes {'first' if before is None else f'after entry {before}'}"
                row = matches.rows.at(matches.whole[number])
                self.faults.append(fault_of("out_of_order", source, number, row, detail))


def _false_labels(
    imported: Imported, certified: Mapping[str, SourceState], accepted_losses: set[str]
) -> Iterator[Fault]:
    for source, count in imported.lossless_rows.items():
        if source in accepted_losses:
            why = "a loss in this source is accepted, so it is not whole"
        elif source in certified:
            continue
        elif held := imported.record.get(source):
            found = held.classification
            why = f"the source has no certificate: it is {found['class']}, {found['confidence']}"
        else:
            why = "the source has no certificate: it was never audited"
        uuid, line = imported.first_lossless[source]
        yield Fault("false_label", source, why, count=count, uuid=uuid or None, row=line or None)
