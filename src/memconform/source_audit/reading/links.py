"""What the lines of a transcript say about each other: parents, tool calls, sessions and the prompt queue.

A link may lead to any line of the file, earlier or later, so branches and sidechains are ordinary. Compaction
starts a new chain, whose `logicalParentUuid` is often in another file and is not followed.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from memconform.source_audit.reading.digests import Column, column_of, digests_in
from memconform.source_audit.reading.entries import Block, Entry, Line, text_in

_MESSAGES = ("user", "assistant")
_LONGEST_SESSION_ID = 200  # ids reach STATE, which must hold no text
_NOT_PROMPTS = ("/", "<task-notification")  # a command comes back in other words, and nobody typed a notice


class Broken(Struct, frozen=True, gc=False):
    count: int
    line: int  # the first, from 1


class Links(Struct, frozen=True, gc=False):
    absent_parents: Broken | None
    results_without_call: Broken | None
    continues_elsewhere: bool  # the first line's parent is not in the file
    is_whole_chain: bool  # it has parents, and every one is there
    foreign_summaries: int
    queued_prompts: int
    forked_entries: dict[str, int]  # by the session that they were copied from
    names_itself: bool  # a line carries the source's own name as its session
    has_sessions: bool
    guests: dict[str, Column]  # the uuids of the entries that carry another session's id, by that id


class _Targets:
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

    def broken(self) -> Broken | None:
        if not self._lines:
            return None
        absent = self.absent(sought := b"".join(self._sought))
        lines = [line for line, id in zip(self._lines, digests_in(sought), strict=True) if id in absent]
        return Broken(len(lines), lines[0]) if lines else None


class LinkReader:
    def __init__(self, source: str) -> None:
        self._source = source
        self._uuids, self._calls = _Targets(), _Targets()
        self._first: Line | None = None  # the first line that has a uuid
        self._first_own: int | None = None  # the number of the first line that names this source
        self._has_parents = self._has_sessions = self._has_calls = False
        self._leaves: list[str] = []
        self._enqueued: list[Column] = []
        self._attached: list[Column] = []
        self._forked: defaultdict[str, int] = defaultdict(int)
        self._guests: defaultdict[str, list[Column]] = defaultdict(list)

    def add(self, lines: list[Line], numbers: Sequence[int], entries: list[Entry]) -> None:
        """Most links lead to the last line or the last call, and need no lookup."""
        uuids, calls, parents, answered, unusual = [], [], set(), set(), []
        source, last_uuid, last_call = self._source, "", ""
        for line in lines:
            if line.parent != last_uuid and line.parent:
                parents.add(line.parent)
            if line.uuid:
                uuids.append(last_uuid := line.uuid)
            message = line.message
            if line.session != source or line.forked_from is not None or line.type not in _MESSAGES:
                unusual.append(line)
            if message is not None and type(message.content) is list:
                for block in message.content:
                    if block.id:
                        calls.append(last_call := block.id)
                    elif block.tool_use_id != last_call and block.tool_use_id:
                        answered.add(block.tool_use_id)
        self._first = self._first or next((line for line in lines if line.uuid), None)
        if self._first_own is None and source:
            self._first_own = next(
                (n for n, line in zip(numbers, lines, strict=True) if line.session == source), None
            )
        self._has_parents = self._has_parents or any(line.parent for line in lines)
        self._has_calls |= bool(calls)
        if unmet := self._uuids.unmet(uuids, parents):
            self._seek_parents(unmet, self._judged(lines, numbers))
        if unmet := self._calls.unmet(calls, answered):
            self._seek_calls(unmet, self._judged(lines, numbers))
        if unusual:
            self._add_unusual(unusual, entries)

    def finish(self, entry_texts: Column) -> Links:
        first_parent = self._first and self._first.parent
        continues = bool(first_parent and self._uuids.absent(column_of([first_parent])))
        absent_parents = self._uuids.broken()
        return Links(
            absent_parents,
            self._calls.broken(),
            continues,
            self._has_parents and not (continues or absent_parents),
            len(self._uuids.absent(column_of(self._leaves))) if self._leaves else 0,
            self._queued_prompts(entry_texts) if self._enqueued or self._attached else 0,
            dict(self._forked),
            self._first_own is not None,
            self._has_sessions or self._first_own is not None,
            {session: b"".join(columns) for session, columns in self._guests.items()},
        )

    def _seek_parents(self, unmet: set[str], lines: Iterable[tuple[int, Line]]) -> None:
        unmet -= {self._first and self._first.parent}
        self._uuids.seek([(line.parent or "", number) for number, line in lines if line.parent in unmet])

    def _seek_calls(self, unmet: set[str], lines: Iterable[tuple[int, Line]]) -> None:
        self._calls.seek(
            [
                (block.tool_use_id, number)
                for number, line in lines
                # A file that was stripped of all its links says nothing by lacking this one.
                if self._has_calls or line.session or line.parent != ""
                for block in _blocks(line)
                if block.type == "tool_result" and block.tool_use_id in unmet
            ]
        )

    def _add_unusual(self, lines: list[Line], entries: list[Entry]) -> None:
        self._has_sessions = self._has_sessions or any(line.session for line in lines)
        for line in lines:
            if line.type not in _MESSAGES:
                self._add_other(line)
        for line in _among([line for line in lines if line.forked_from], entries):
            self._forked[_id(line.forked_from.session if line.forked_from else "")] += 1
        # A subagent's lines carry the id of the session that started it, and never were in that file.
        guests = [line for line in lines if not line.is_sidechain and line.session not in ("", self._source)]
        uuids = defaultdict(list)
        for line in _among(guests, entries):
            uuids[line.session].append(line.uuid)
        for session, members in uuids.items():
            self._guests[_id(session)].append(column_of(members))

    def _judged(self, lines: list[Line], numbers: Sequence[int]) -> Iterable[tuple[int, Line]]:
        """All but the lines that another session dropped among ours, whose links lead to its own file."""
        own = self._first_own
        for number, line in zip(numbers, lines, strict=True):
            if own is None or number < own or line.session in ("", self._source):
                yield number, line

    def _add_other(self, line: Line) -> None:
        if line.type == "summary" and line.summary and line.leaf:
            self._leaves.append(line.leaf)
        elif line.operation == "enqueue":
            text = text_in(line.content)
            if text.strip() and not text.startswith(_NOT_PROMPTS):
                self._enqueued.append(column_of([text]))
        elif (queued := line.attachment) and queued.type == "queued_command":
            text = text_in(queued.prompt)
            if text.strip() and queued.mode in ("", "prompt"):
                self._attached.append(column_of([text]))

    def _queued_prompts(self, entry_texts: Column) -> int:
        """A prompt is enqueued, and later becomes a user line, an attachment, or nothing."""
        waiting = Counter(digests_in(b"".join(self._enqueued))) - Counter(
            digests_in(b"".join(self._attached))
        )
        if waiting:
            waiting -= Counter(filter(waiting.__contains__, digests_in(entry_texts)))
        return len(self._attached) + waiting.total()


def _among(lines: list[Line], entries: list[Entry]) -> list[Line]:
    """The lines that are entries and have a uuid."""
    uuids = {entry.uuid for entry in entries} - {""} if lines else set()
    return [line for line in lines if line.uuid in uuids]


def _blocks(line: Line) -> Sequence[Block]:
    return line.message.content if line.message and isinstance(line.message.content, list) else ()


def _id(session: str) -> str:
    return session[:_LONGEST_SESSION_ID]
