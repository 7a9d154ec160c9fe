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
        self.latest: set[str] = set()
        self._earlier: list[Column] = []
        self._sought: list[Column] = []
        self._lines = array("Q")

    def unmet(self, ids: set[str], references: set[str]) -> set[str]:
        """Take in a batch's ids, and give its references that neither it nor the last batch meets."""
        unmet = references - ids - self.latest - {""}
        if self.latest:
            self._earlier.append(column_of(list(self.latest)))
        self.latest = ids
        return unmet

    def seek(self, references: Sequence[tuple[str, int]]) -> None:
        self._sought.append(column_of([reference for reference, _ in references]))
        self._lines.extend(line for _, line in references)

    def absent(self, references: Column) -> set[int]:
        absent = set(digests_in(references))
        if absent:
            for column in (*self._earlier, column_of(list(self.latest))):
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
        self._forked = Counter[str]()
        self._guests: defaultdict[str, list[Column]] = defaultdict(list)

    def add(self, lines: list[Line], numbers: Sequence[int], entries: list[Entry]) -> None:
        """Whole batches go through set operations. Only one with a loose end is read line by line."""
        self._first = self._first or next((line for line in lines if line.uuid), None)
        self._add_sessions(lines, numbers, entries)
        self._add_parents(lines, numbers)
        self._add_tools(lines, numbers)
        for line in [line for line in lines if line.type not in _MESSAGES]:
            self._add_other(line)
        if forked := [line for line in lines if line.forked_from]:
            self._forked.update(_id(line.forked_from.session) for line in _among(forked, entries))  # type: ignore[union-attr]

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
            self._has_sessions,
            {session: b"".join(columns) for session, columns in self._guests.items()},
        )

    def _add_sessions(self, lines: list[Line], numbers: Sequence[int], entries: list[Entry]) -> None:
        sessions = {line.session for line in lines} - {""}
        self._has_sessions |= bool(sessions)
        if self._first_own is None and self._source in sessions:
            self._first_own = next(
                number for number, line in zip(numbers, lines, strict=True) if line.session == self._source
            )
        if others := sessions - {self._source}:
            # A subagent's lines carry the id of the session that started it, and never were in that file.
            guests = [line for line in lines if line.session in others and not line.is_sidechain]
            uuids = defaultdict(list)
            for line in _among(guests, entries):
                uuids[line.session].append(line.uuid)
            for session, members in uuids.items():
                self._guests[_id(session)].append(column_of(members))

    def _add_parents(self, lines: list[Line], numbers: Sequence[int]) -> None:
        parents = {line.parent or "" for line in lines}
        self._has_parents |= any(parents)
        unmet = self._uuids.unmet({line.uuid for line in lines}, parents)
        if self._first:
            unmet.discard(self._first.parent or "")
        if unmet:
            judged = self._judged(lines, numbers)
            self._uuids.seek([(line.parent or "", number) for number, line in judged if line.parent in unmet])

    def _add_tools(self, lines: list[Line], numbers: Sequence[int]) -> None:
        blocks = [
            block
            for line in lines
            if (message := line.message) and type(content := message.content) is list
            for block in content
        ]
        calls = {block.id for block in blocks}
        self._has_calls |= any(calls)
        if unmet := self._calls.unmet(calls, {block.tool_use_id for block in blocks}):
            self._calls.seek(
                [
                    (block.tool_use_id, number)
                    for number, line in self._judged(lines, numbers)
                    # A file that was stripped of all its links says nothing by lacking this one.
                    if self._has_calls or line.session or line.parent != ""
                    for block in _blocks(line)
                    if block.type == "tool_result" and block.tool_use_id in unmet
                ]
            )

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
