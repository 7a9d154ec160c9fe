"""What holding an import to the record found. It names sources, entries and uuids, and holds no text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final

import msgspec

from memconform.base.text import counted
from memconform.parity.questions import Question

FORMAT = "memconform-verification"
VERSION = 1

# Each kind of fault, as it is said of entries, or of the lines of a transcript.
KINDS: Final = {
    "absent": "absent",
    "cut": "cut",
    "changed": "changed",
    "cut_or_changed": "cut or changed",
    "out_of_order": "out of order",
    "doubled": "doubled",
    "in_another_session": "in another session",
    "inserted": "inserted",
    "wrong_type": "with another type",
    "wrong_tools": "with other tools",
    "wrong_timestamp": "with another time",
    "wrong_uuid": "with another uuid",
    "wrong_label": "with another label",
    "wrong_copy": "said to be from another copy",
    "wrong_sha256": "with another sha256",
    "absent_line": "absent",
    "changed_line": "changed",
    "inserted_line": "inserted",
    "line_out_of_order": "out of order",
    "false_label": "falsely labelled lossless",
}
# The kinds that can be accepted.
LOSSES: Final = frozenset({"absent", "cut", "changed", "cut_or_changed", "absent_line", "changed_line"})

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
    line: int | None = None  # in a transcript, from 1, where the fault is of lines and not of entries

    def __str__(self) -> str:
        if self.line:
            what = (
                f"lines {self.line} to {self.line + self.count - 1}"
                if self.count > 1
                else f"line {self.line}"
            )
        elif self.entry is None:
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
    lossy: int  # the sources without a certificate of which something survives, and was compared
    is_of_lines: bool  # the import is a folder of transcripts
    faultless: frozenset[str]  # the certified sources with no fault, accepted or not
    verified: frozenset[str]  # those of them that no question is about
    faults: Sequence[Fault]
    questions: Sequence[Question]
    accepted: Mapping[str, str]  # the reason, for each certified source whose losses were accepted
    fields: Mapping[str, str]
    order_by: Sequence[str]
    unordered: Sequence[str]  # the sources whose order was not compared
    ignored: Sequence[str]  # what the user has set aside
    notes: Sequence[str]

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def status(self) -> str:
        return "failed" if self.faults else "undecided" if self.questions else "passed"

    def of_kind(self, kind: str) -> list[Fault]:
        return [fault for fault in self.faults if fault.kind == kind]

    def heading(self, kind: str) -> str:
        count = sum(fault.count for fault in self.of_kind(kind))
        nouns = ("row",) if kind == "false_label" else ("line",) if "line" in kind else ("entry", "entries")
        return f"{counted(count, *nouns)} {KINDS[kind]}"

    @property
    def summary(self) -> str:
        sources = f"{len(self.faultless):,} of {counted(self.certified, 'certified source')}"
        if self.faults:
            kinds = [self.heading(kind) for kind in KINDS if self.of_kind(kind)]
            return f"{', '.join(kinds)}; {sources} without a fault"
        if self.questions:
            return f"no fault was found, but {counted(len(self.questions), 'question')} must be answered"
        lossy = f", and what survives of {self.lossy:,} more" if self.lossy else ""
        order = "order not compared" if self.unordered else "in order"
        accepted = f"; {len(self.accepted):,} with an accepted loss" if self.accepted else ""
        unit = "line" if self.is_of_lines else "entry"
        return f"{sources}{lossy}: each {unit} once and whole, {order}{accepted}"

    def remarks(self) -> Iterator[str]:
        """All that is said besides the faults."""
        fields = [f"{role} = {path}" for role, path in self.fields.items() if role != "order"]
        read = f"Read {counted(self.rows, 'row')} of {self.imported}"
        yield f"{read}: {'; '.join(fields)}" if fields else read
        if self.order_by:
            yield f"Order is taken from {' or '.join(self.order_by)}"
        if self.ignored:
            yield f"Set aside, and not checked: {', '.join(self.ignored)}"
        yield from (f"note: {note}" for note in self.notes)
        yield from (f"accepted: {source}: {reason}" for source, reason in self.accepted.items())

    def lines(self, most: int, questions: Sequence[str]) -> Iterator[str]:
        yield from self.remarks()
        for kind in KINDS:
            if faults := self.of_kind(kind):
                yield f"{self.heading(kind)}:"
                yield from (f"  {fault}" for fault in faults[:most])
                if len(faults) > most:
                    yield f"  and {len(faults) - most:,} more, which --json lists"
        yield from questions
        yield f"Import {'VERIFIED' if self.passed else self.status.upper()}: {self.summary}"

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": VERSION,
            "passed": self.passed,
            "verdict": self.status,
            "questions": [{"question": question, "flags": list(flags)} for question, flags in self.questions],
            "imported": self.imported,
            "rows": self.rows,
            "certified_sources": self.certified,
            "certified_entries": self.entries,
            "verified": sorted(self.verified),
            "faults": [msgspec.structs.asdict(fault) for fault in self.faults],
            "accepted": [{"source": source, "reason": reason} for source, reason in self.accepted.items()],
            "fields": {"time" if role == "timestamp" else role: path for role, path in self.fields.items()},
            "order_by": list(self.order_by),
            "order_not_compared": list(self.unordered),
            "not_checked": list(self.ignored),
            "notes": list(self.notes),
        }
