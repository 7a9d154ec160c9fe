"""Holding an import to the audit's record."""

from collections.abc import Iterator, Mapping

from memconform.base.errors import InputError
from memconform.base.text import counted
from memconform.imports.faults import fault_of, losses_of
from memconform.imports.imported import Imported
from memconform.imports.matching import Matches, key_of, match
from memconform.imports.order import BY_LISTING, order_of
from memconform.imports.raws import Raws, has_queued_prompts
from memconform.imports.result import LOSSES, Fault, Verification, some_sources
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.reading.digests import ABSENT, digests_in, pairs_in


def verify(imported: Imported, raws: Raws, accepted: Mapping[str, str]) -> Verification:
    """The verdict rests on the record alone. `raws` only let a fault be told more exactly."""
    certified = {source: held for source, held in imported.record.items() if held.is_intact}
    check = _Check(imported, certified)
    for source in certified:
        check.compare(source, raws)
    check.find_copies()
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
        doubts=imported.doubts,
        notes=[*imported.notes, *check.notes()],
    )


class _Check:
    def __init__(self, imported: Imported, certified: Mapping[str, SourceState]) -> None:
        self._imported, self._certified = imported, certified
        self.faults: list[Fault] = []
        self.order_by: set[str] = set()
        self.unordered: dict[str, str] = {}
        self._strays: dict[int, tuple[str, str, int]] = {}  # the source that each names, its uuid and line
        self._stray_count = 0  # of those in certified sources
        # First all the strays, so that an entry that moved is not called absent.
        for source in sorted(imported.counts, key=certified.__contains__):
            held = imported.record.get(source)
            rows = imported.rows_of(source)
            strays = match(held.entries, rows).strays if held else rows
            # What is known of a source that is not whole, besides its raw.
            known = set(digests_in(held.evidence.row_uuids + held.evidence.entry_uuids) if held else ())
            for row in strays:
                self._stray_count += source in certified
                if row.uuid not in known and (row.uuid, row.text) != (ABSENT, ABSENT):
                    self._strays[key_of(row.uuid, row.text)] = source, row.name, row.line

    def compare(self, source: str, raws: Raws) -> None:
        held = self._certified[source]
        matches = match(held.entries, self._imported.rows_of(source))
        matches.absent = [number for number in matches.absent if not self._has_moved(source, number)]
        self.faults += losses_of(held, matches, raws.get(source, ()))
        texts = digests_in(held.entries.texts)
        for number, row in matches.doubled:
            detail = "one more copy" if row.text == texts[number] else "one more row, with another text"
            self.faults.append(fault_of("doubled", source, number, row, detail))
        self._compare_order(source, matches)

    def find_copies(self) -> None:
        """Entries that are in their own source and in another. A fork that was audited has them by right."""
        for source, held in self._certified.items():
            for number, (uuid, text) in enumerate(pairs_in(held.entries.uuids, held.entries.texts)):
                stray = self._strays.get(key_of(uuid, text))
                if stray and uuid != ABSENT and stray[0]:
                    self._add_stray(source, number, "is also in")

    def notes(self) -> Iterator[str]:
        imported = self._imported
        if self._stray_count:
            yield (
                f"not compared: {counted(self._stray_count, 'row')} of certified sources that the record has "
                "no entry for, such as tool results, or entries newer than the audit"
            )
        uncertified = [source for source in imported.record if source not in self._certified]
        groups = {
            "not compared: the queued prompts, which are no entries, of {}": [
                source for source, held in self._certified.items() if has_queued_prompts(held)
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
        if any(fault.kind == "cut_or_changed" for fault in self.faults):
            yield "only the audited transcripts can tell a cut from a change; the record holds no text"

    def _has_moved(self, source: str, number: int) -> bool:
        if has_moved := self._key(source, number) in self._strays:
            self._add_stray(source, number, "is only in")
        return has_moved

    def _add_stray(self, source: str, number: int, verb: str) -> None:
        holder, uuid, line = self._strays.pop(self._key(source, number))
        self._stray_count -= holder in self._certified
        detail = f"it {verb} {holder or 'a row without a source'}"
        if holder and holder not in self._imported.record:
            detail += ", which was never audited"
        self.faults.append(Fault("in_another_session", source, detail, number, 1, uuid or None, line or None))

    def _key(self, source: str, number: int) -> int:
        entries = self._certified[source].entries
        return key_of(digests_in(entries.uuids)[number], digests_in(entries.texts)[number])

    def _compare_order(self, source: str, matches: Matches) -> None:
        fields = self._imported.fields
        order = order_of(matches, has_ranks="order" in fields, lists_in_order=self._imported.lists_in_order)
        if order.unknown_because:
            self.unordered[source] = order.unknown_because
        if order.by:
            by = "the listing" if order.by == BY_LISTING else f"the field {fields[order.by]}"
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
