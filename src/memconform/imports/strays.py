"""Rows that are no entries of the source that they name."""

from collections.abc import Iterator
from itertools import chain

from msgspec import Struct

from memconform.imports.imported import Imported
from memconform.imports.matching import key_of, match
from memconform.imports.result import Fault
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.reading.digests import ABSENT, digests_in, pairs_in


class Stray(Struct, frozen=True, gc=False):
    source: str
    uuid: str
    line: int
    is_certified: bool  # its source is
    is_inside: bool  # it is listed before an entry of its source


class Strays:
    """Those that turn out to be another source's entries are taken out, and become faults."""

    def __init__(self, imported: Imported) -> None:
        self._record = imported.record
        self._found: dict[int, Stray] = {}
        self.in_certified = 0
        for source in imported.counts:
            held, rows = self._record.get(source), imported.rows_of(source)
            matches = match(held.entries, rows) if held else None
            last_entry = max(matches.whole.values(), default=-1) if matches else -1
            is_certified = held is not None and held.is_intact
            # What is known of a source that is not whole, besides its raw.
            known = set(digests_in(held.evidence.row_uuids + held.evidence.entry_uuids) if held else ())
            for row in matches.strays if matches else rows:
                if row.uuid in known or (row.uuid, row.text) == (ABSENT, ABSENT):
                    continue
                self.in_certified += is_certified
                key = key_of(row.uuid, row.text)
                if is_certified or key not in self._found:
                    self._found[key] = Stray(source, row.name, row.line, is_certified, row.start < last_entry)

    def left_in_certified(self) -> Iterator[Stray]:
        return (stray for stray in self._found.values() if stray.is_certified)

    def moved(self, held: SourceState, number: int) -> Fault | None:
        """For an entry that its own source lacks."""
        key = key_of(digests_in(held.entries.uuids)[number], digests_in(held.entries.texts)[number])
        return self._take(key, held, number, "is only in") if key in self._found else None

    def copied(self, held: SourceState) -> Iterator[Fault]:
        """Entries that are in their own source and in another. A fork that was audited has them by right."""
        for number, (uuid, text) in enumerate(pairs_in(held.entries.uuids, held.entries.texts)):
            stray = self._found.get(key := key_of(uuid, text))
            if stray and stray.source and uuid != ABSENT:
                yield self._take(key, held, number, "is also in")

    def passed_off(self, held: SourceState) -> Iterator[Fault]:
        """What is known of a source without a certificate, and stands in a source that has one."""
        entries, evidence = held.entries, held.evidence
        known = chain(
            enumerate(pairs_in(entries.uuids, entries.texts)),
            ((None, pair) for pair in pairs_in(evidence.row_uuids, evidence.row_texts)),
        )
        for number, (uuid, text) in known:
            stray = self._found.get(key := key_of(uuid, text))
            if stray and stray.is_certified and uuid != ABSENT:
                yield self._take(key, held, number, "has no certificate, and is in")

    def _take(self, key: int, held: SourceState, number: int | None, verb: str) -> Fault:
        stray = self._found.pop(key)
        self.in_certified -= stray.is_certified
        detail = f"it {verb} {stray.source or 'a row without a source'}"
        if stray.source and stray.source not in self._record:
            detail += ", which was never audited"
        source, uuid, line = held.classification["source"], stray.uuid or None, stray.line or None
        return Fault("in_another_session", source, detail, number, uuid=uuid, row=line)
