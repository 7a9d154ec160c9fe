"""What holding an import to the record found. It names sources, entries and uuids, and holds no text."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final

import msgspec

from memconform.base.text import counted

FORMAT = "memconform-verification"
VERSION = 1

# Each kind of fault, as it is said of entries.
KINDS: Final = {
    "absent": "absent",
    "cut": "cut",
    "changed": "changed",
    "cut_or_changed": "cut or changed",
    "out_of_order": "out of order",
    "doubled": "doubled",
    "in_another_session": "in another session",
    "inserted": "inserted",
    "false_label": "falsely labelled lossless",
}
LOSSES: Final = frozenset({"absent", "cut", "changed", "cut_or_changed"})  # the kinds that can be accepted

_MOST_NAMES = 5


def some_sources(sources: Sequence[str]) -> str:
    """Their count, and the first names."""
    names = ", ".join(sources[:_MOST_NAMES]) + ", ..." * (len(sources) > _MOST_NAMES)
    return f"{counted(len(sources), 'source')} ({names})"


class Fault(msgspec.Struct, frozen=True, gc=False):
    kind: str
    source: str
    detail: str
    entry: int | None = None  # the first one's number in its source, from 0
    count: int = 1  # of entries; for a false label, of rows
    uuid: str | None = None  # of the first
    row: int | None = None  # the line of a file, or the place in a store's listing

    def __str__(self) -> str:
        if self.entry is None:
            what = counted(self.count, "row")
        elif self.count == 1:
            what = f"entry {self.entry}"
        else:
            what = f"entries {self.entry} to {self.entry + self.count - 1}"
        known = [f"{name} {value}" for name, value in (("uuid", self.uuid), ("row", self.row)) if value]
        where = f" ({'from ' * (self.count > 1)}{', '.join(known)})" if known else ""
        return f"{self.source or '(no source)'}: {what}{where}: {self.detail}"


@dataclass(frozen=True)
class Verification:
    imported: str
    rows: int
    certified: int  # sources
    entries: int  # of those
    verified: frozenset[str]  # the certified sources with no fault, accepted or not
    faults: Sequence[Fault]
    accepted: Mapping[str, str]  # the reason, for each certified source whose losses were accepted
    fields: Mapping[str, str]
    order_by: Sequence[str]
    unordered: Mapping[str, str]  # why, for each source whose order was not compared
    uncompared: Sequence[str]  # what else a pass would promise, and could not be checked
    notes: Sequence[str]

    @property
    def passed(self) -> bool:
        return not self.faults

    @property
    def gaps(self) -> list[str]:
        """What a pass would promise, and could not be checked."""
        return [
            *(
                f"the order of {counted(count, 'source')} was not compared: {why}"
                for why, count in Counter(self.unordered.values()).items()
            ),
            *self.uncompared,
        ]

    @property
    def status(self) -> str:
        return "failed" if self.faults else "partial" if self.gaps else "passed"

    def of_kind(self, kind: str) -> list[Fault]:
        return [fault for fault in self.faults if fault.kind == kind]

    def heading(self, kind: str) -> str:
        count = sum(fault.count for fault in self.of_kind(kind))
        noun = counted(count, "row") if kind == "false_label" else counted(count, "entry", "entries")
        return f"{noun} {KINDS[kind]}"

    @property
    def summary(self) -> str:
        sources = f"{len(self.verified):,} of {counted(self.certified, 'certified source')}"
        if self.faults:
            kinds = [self.heading(kind) for kind in KINDS if self.of_kind(kind)]
            return f"{', '.join(kinds)}; {sources} without a fault"
        order = "order not compared" if self.unordered else "in order"
        accepted = f"; {len(self.accepted):,} with an accepted loss" if self.accepted else ""
        return f"{sources}: each entry once and whole, {order}{accepted}"

    def remarks(self) -> Iterator[str]:
        """All that is said besides the faults."""
        fields = [f"{role} = {path}" for role, path in self.fields.items() if role not in ("order", "time")]
        read = f"Read {counted(self.rows, 'row')} of {self.imported}"
        yield f"{read}: {'; '.join(fields)}" if fields else read
        if self.order_by:
            yield f"Order is taken from {' or '.join(self.order_by)}"
        yield from (f"not checked: {gap}" for gap in self.gaps)
        yield from (f"note: {note}" for note in self.notes)
        yield from (f"accepted: {source}: {reason}" for source, reason in self.accepted.items())

    def lines(self, most: int) -> Iterator[str]:
        yield from self.remarks()
        for kind in KINDS:
            if faults := self.of_kind(kind):
                yield f"{self.heading(kind)}:"
                yield from (f"  {fault}" for fault in faults[:most])
                if len(faults) > most:
                    yield f"  and {len(faults) - most:,} more, which --json lists"
        verdict = {"failed": "FAILED", "partial": "VERIFIED (partial)", "passed": "VERIFIED"}[self.status]
        yield f"Import {verdict}: {self.summary}"

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": VERSION,
            "passed": self.passed,
            "verdict": self.status,
            "imported": self.imported,
            "rows": self.rows,
            "certified_sources": self.certified,
            "certified_entries": self.entries,
            "verified": sorted(self.verified),
            "faults": [msgspec.structs.asdict(fault) for fault in self.faults],
            "accepted": [{"source": source, "reason": reason} for source, reason in self.accepted.items()],
            "fields": dict(self.fields),
            "order_by": list(self.order_by),
            "order_not_compared": list(self.unordered),
            "not_checked": self.gaps,
            "notes": list(self.notes),
        }
