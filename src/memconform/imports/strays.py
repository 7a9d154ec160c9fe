"""Rows that are no entries of the source that they name."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain

from msgspec import Struct

from memconform.imports.expected import entries_of
from memconform.imports.imported import SessionRows
from memconform.imports.result import Fault
from memconform.source_audit.deciding.source_state import SourceState
from memconform.source_audit.reading.digests import ABSENT, digests_in, pairs_in


class Stray(Struct, frozen=True, gc=False):
    source: str
    uuid: str | None
    line: int | None
    is_last: bool  # it comes after all the entries of its source


class Strays:
    """Collects them. A row that is another source's entry is taken out, and becomes a fault."""

    def __init__(self, record: Mapping[str, SourceState]) -> None:
        self._record = record
        self._found: defaultdict[tuple[int, int], list[Stray]] = defaultdict(list)

    def add(self, source: str, rows: SessionRows, at: int, *, is_last: bool = False) -> None:
        row = rows.table[at]
        self._found[int(row["uuid"]), int(row["text"])].append(
            Stray(source, rows.uuid(at), rows.line(at), is_last)
        )

    def left(self) -> Iterator[Stray]:
        return chain.from_iterable(self._found.values())

    def moved(self, held: SourceState, number: int) -> Fault | None:
        """For an entry that its own source lacks."""
        entries = entries_of(held)
        key = digests_in(entries.uuids)[number], digests_in(entries.texts)[number]
        return self._take(key, held, number, "is only in") if key != (ABSENT, ABSENT) else None

    def copied(self, held: SourceState) -> Iterator[Fault]:
        """What is known of this source, and is in another too. A fork that was audited has it by right."""
        entries, evidence = entries_of(held), held.evidence
        known = chain(
            enumerate(pairs_in(entries.uuids, entries.texts)),
            ((None, key) for key in pairs_in(evidence.row_uuids, evidence.row_texts)),
        )
        for number, key in known if self._found else ():
            if key[0] != ABSENT and (fault := self._take(key, held, number, "is also in")):
                yield fault

    def _take(self, key: tuple[int, int], held: SourceState, number: int | None, verb: str) -> Fault | None:
        source, strays = held.classification["source"], self._found.get(key, [])
        if (stray := next((stray for stray in strays if stray.source != source), None)) is None:
            return None
        strays.remove(stray)
        detail = f"it {verb} {stray.source or 'a row without a source'}"
        if stray.source and stray.source not in self._record:
            detail += ", which was never audited"
        return Fault("in_another_session", source, detail, number, uuid=stray.uuid, row=stray.line)
