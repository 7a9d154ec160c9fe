"""What the lines of a transcript say about each other, where their provider links them."""

from array import array
from collections.abc import Sequence

from msgspec import Struct, field

from memconform.source_audit.reading.digests import Column, column_of, digests_in


class BrokenLinks(Struct, frozen=True, gc=False):
    count: int
    line: int  # the first, from 1


class Links(Struct, frozen=True, gc=False):
    absent_parents: BrokenLinks | None = None
    results_without_call: BrokenLinks | None = None
    continues_elsewhere: bool = False  # the first line's parent is not in the file
    is_whole_chain: bool = False  # it has parents, and every one is there
    foreign_summaries: int = 0
    queued_prompts: int = 0
    forked_entries: dict[str, int] = field(default_factory=dict)  # by the session that they were copied from
    names_itself: bool = False  # a line carries the source's own name as its session
    has_sessions: bool = False
    # The uuids of the entries that carry another session's id, by that id.
    guests: dict[str, Column] = field(default_factory=dict)


class Targets:
    """Ids, and the references that have not met theirs. Only the last batch's ids are kept as text."""

    def __init__(self) -> None:
        self._latest: list[str] = []
        self._earlier: list[Column] = []
        self._sought: list[Column] = []
        self._lines = array("Q")

    def unmet(self, ids: list[str], references: set[str]) -> set[str]:
        """Take in a batch's ids, and give its references that neither it nor the last batch meets."""
        unmet = references.difference(ids, self._latest) if references else references
        if self._latest:
            self._earlier.append(column_of(self._latest))
        self._latest = ids
        return unmet

    def seek(self, references: Sequence[tuple[str, int]]) -> None:
        self._sought.append(column_of([reference for reference, _ in references]))
        self._lines.extend(line for _, line in references)

    def absent(self, references: Column) -> set[int]:
        absent = set(digests_in(references))
        if absent:
            for column in (*self._earlier, column_of(self._latest)):
                absent.difference_update(digests_in(column))
        return absent

    def broken(self) -> BrokenLinks | None:
        if not self._lines:
            return None
        absent = self.absent(sought := b"".join(self._sought))
        lines = [line for line, id in zip(self._lines, digests_in(sought), strict=True) if id in absent]
        return BrokenLinks(len(lines), lines[0]) if lines else None
