"""Claude Code's transcripts. The entries are the lines that the legacy parser would index."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec import Struct, field

from memconform.source_audit.reading.digests import Column, column_of, digests_in
from memconform.source_audit.reading.entries import UNNAMED_TOOL, Entry
from memconform.source_audit.reading.links import Links, Targets
from memconform.source_audit.reading.providers.provider import Provider, string_at

_MESSAGES = ("user", "assistant")
_BOOKKEEPING = ("summary", "system", "progress", "attachment", "queue-operation", "file-history-snapshot")
_LONGEST_SESSION_ID = 200  # ids reach STATE, which must hold no text
_NOT_PROMPTS = ("/", "<task-notification")  # a command comes back in other words, and nobody typed a notice


class ClaudeCode(Provider):
    name = "Claude Code"

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._links = _LinkReader(source)

    @staticmethod
    def recognizes(record: dict[str, Any]) -> bool:
        """The legacy parser read every file so. The lines of some other program come out as unread."""
        return True

    def add(self, records: list[Any], numbers: Sequence[int]) -> list[Entry]:
        lines = lines_of(records)
        entries, others = entries_of(lines)
        self._links.add(lines, numbers, entries)
        self.other_uuids += column_of([line.uuid for line in others if line.uuid])
        self.unread += sum(map(_is_unread, others))
        return entries

    def links(self, entry_texts: Column) -> Links:
        return self._links.finish(entry_texts)


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    name: str = UNNAMED_TOOL
    id: str = ""
    tool_use_id: str = ""


class Message(Struct, gc=False):
    content: str | list[Block] | None = None


class Attachment(Struct, gc=False):
    type: str = ""
    prompt: str | list[Block] | None = None
    mode: str = field(default="", name="commandMode")


class Fork(Struct, gc=False):
    session: str = field(default="", name="sessionId")


class Line(Struct, gc=False):
    """The fields of a line that make it an entry or link it to others, in their usual types."""

    type: str = ""
    uuid: str = ""
    timestamp: str = ""
    summary: str = ""
    message: Message | None = None
    parent: str | None = field(default="", name="parentUuid")  # None at the root of a chain
    session: str = field(default="", name="sessionId")
    is_sidechain: bool = field(default=False, name="isSidechain")
    leaf: str = field(default="", name="leafUuid")
    about: str = field(default="", name="messageId")
    operation: str = ""
    content: str | list[Block] | None = None
    attachment: Attachment | None = None
    forked_from: Fork | None = field(default=None, name="forkedFrom")


def lines_of(records: Sequence[Any]) -> list[Line]:
    """As `line_from_json` gives them, but faster."""
    try:
        return msgspec.convert(records, list[Line])
    except (msgspec.ValidationError, UnicodeError):
        half = len(records) // 2
        return lines_of(records[:half]) + lines_of(records[half:]) if half else [line_from_json(records[0])]


def entries_of(lines: Iterable[Line]) -> tuple[list[Entry], list[Line]]:
    """The entries, and the other lines."""
    entries, others = [], []
    for line in lines:
        kind, text, tools = line.type, "", []
        content = "" if line.message is None else line.message.content
        if kind == "assistant":
            if isinstance(content, list):
                texts = []
                for block in content:
                    if block.type == "tool_use":
                        tools.append(block.name)
                    elif block.type == "text" and block.text:
                        texts.append(block.text)
                text = "\n".join(texts)
        elif kind == "user":
            if isinstance(content, str):
                text = content
            elif content and content[0].type != "tool_result":
                text = text_in(content)
        elif kind == "summary":
            text = line.summary
        elif kind == "system" and isinstance(content, str):
            text = content
        if text or tools:
            entries.append(Entry(kind, line.uuid, line.timestamp, text, tools))
        else:
            others.append(line)
    return entries, others


def _is_unread(line: Line) -> bool:
    """Whether a line that is no entry has a shape that Claude Code does not write."""
    content = line.message and line.message.content
    if line.type in _MESSAGES and isinstance(content, list):
        for block in content:  # noqa: SIM110 - most lines come here, and `any` is slower
            if block.text and block.type not in ("text", "tool_result"):
                return True
        return False
    if line.type in _MESSAGES:
        return content != ""
    return line.type not in _BOOKKEEPING and bool(content or not (line.session or line.about or line.leaf))


def text_in(content: str | list[Block] | None) -> str:
    if not isinstance(content, list):
        return content or ""
    return "\n".join([block.text for block in content if block.type == "text" and block.text])


def line_from_json(value: object) -> Line:
    """Any JSON value as a line. A field of an odd type counts as absent."""
    if not isinstance(value, dict):
        return Line()
    kind, message = string_at(value, "type"), value.get("message")
    content = _content(kind, message.get("content")) if isinstance(message, dict) else None
    attached, fork = value.get("attachment"), value.get("forkedFrom")
    return Line(
        kind,
        string_at(value, "uuid"),
        string_at(value, "timestamp"),
        string_at(value, "summary"),
        Message(content),
        parent=None if value.get("parentUuid", "") is None else string_at(value, "parentUuid"),
        session=string_at(value, "sessionId"),
        is_sidechain=value.get("isSidechain") is True,
        leaf=string_at(value, "leafUuid"),
        about=string_at(value, "messageId"),
        operation=string_at(value, "operation"),
        content=_content("", value.get("content")),
        attachment=_attachment(attached) if isinstance(attached, dict) else None,
        forked_from=Fork(string_at(fork, "sessionId")) if isinstance(fork, dict) else None,
    )


def _attachment(fields: dict[str, Any]) -> Attachment:
    return Attachment(
        string_at(fields, "type"), _content("", fields.get("prompt")), string_at(fields, "commandMode")
    )


def _content(kind: str, content: object) -> str | list[Block] | None:
    if not isinstance(content, list):
        return content if isinstance(content, str) else None
    if kind == "user" and content and not isinstance(content[0], dict):
        return _joined(content) if isinstance(content[0], str) else None
    return [
        Block(
            string_at(block, "type"),
            string_at(block, "text"),
            string_at(block, "name", UNNAMED_TOOL),
            string_at(block, "id"),
            string_at(block, "tool_use_id"),
        )
        for block in content
        if isinstance(block, dict)
    ]


def _joined(items: list[object]) -> str:
    """Old clients wrote a prompt as a list of characters, or of words."""
    strings = [item for item in items if isinstance(item, str)]
    are_characters = all(len(string) <= 1 for string in strings[:20])
    return ("" if are_characters else " ").join(strings)


class _LinkReader:
    """What the lines say about each other: parents, tool calls, sessions and the prompt queue.

    A link may lead to any line of the file, earlier or later, so branches and sidechains are ordinary.
    Compaction starts a new chain, whose `logicalParentUuid` is often in another file and is not followed.
    """

    def __init__(self, source: str) -> None:
        self._source = source
        self._uuids, self._calls = Targets(), Targets()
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
